// A hash table from a token's UTF-8 bytes to its id, and the interface for splitting words.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace sifted {

using Id = uint32_t;
using Ids = std::vector<Id>;
using Vocabulary = std::vector<std::pair<std::string_view, Id>>;
inline constexpr Id NO_ID = UINT32_MAX;
// A table row is prefetched this many tokens before it is added. The ids to sum must therefore be
// followed in memory by SPARE_IDS more valid ids.
inline constexpr size_t IDS_AHEAD = 16, SPARE_IDS = IDS_AHEAD + 4;

inline uint64_t eight(const void *bytes) {
    uint64_t value;
    std::memcpy(&value, bytes, sizeof value);
    return value;
}

// A multiplicative hash. Use its high bits, which are the best mixed.
inline uint64_t hash_of(std::string_view text) {
    uint64_t hash = 0;
    for (; text.size() >= 8; text.remove_prefix(8))
        hash = (std::rotl(hash, 29) ^ eight(text.data())) * 0x9E3779B97F4A7C15;
    uint64_t last = 1;
    for (uint8_t byte : text) last = last << 8 | byte;
    return (std::rotl(hash, 29) ^ last) * 0x9E3779B97F4A7C15;
}

inline bool continues_character(char byte) { return (byte & 0xC0) == 0x80; }

// ASCII character classes. They are branch-free, so that loops over them can be vectorised.
inline bool is_digit(char c) { return uint8_t(c - '0') < 10; }
inline bool is_letter(char c) { return uint8_t((c | 0x20) - 'a') < 26; }
inline bool is_punctuation(char c) {
    return (uint8_t(c - '!') < 94) & !is_letter(c) & !is_digit(c);
}
inline bool is_in_word(char c) { return (c & 0x80) || is_digit(c) || is_letter(c); }
inline bool can_cut(char left, char right) {
    return is_letter(left) & is_punctuation(right) & (right != '\'');
}

class Lexicon {
  public:
    // Stores only the tokens that start with `prefix`, with the prefix removed.
    explicit Lexicon(const Vocabulary &vocabulary, std::string_view prefix = "")
        : slots_(std::bit_ceil(2 * vocabulary.size() + 2)), tags_(slots_.size()) {
        for (auto [token, id] : vocabulary) {
            if (!token.starts_with(prefix)) continue;
            token.remove_prefix(prefix.size());
            if (token.size() > UINT32_MAX) throw std::invalid_argument("a token is over 4 GB long");
            const size_t at = locate(token);
            const bool is_short = token.size() <= SHORT;
            slots_[at] = {is_short ? hash_of(token) : letters_.size(), uint32_t(token.size()), id};
            tags_[at] = tag_of(hash_of(token));
            if (!is_short) letters_ += token;
            longest_ = std::max(longest_, token.size());
        }
    }

    Id find(std::string_view token) const {
        const size_t at = locate(token);
        return tags_[at] ? slots_[at].id : NO_ID;
    }

    size_t longest() const { return longest_; }

  private:
    // No two texts of up to this many bytes have the same hash, so their letters need not be read.
    static constexpr size_t SHORT = 7;
    struct Slot {
        uint64_t key;  // a short token's hash, or else where the token starts in letters_
        uint32_t size;
        Id id;
    };

    static uint8_t tag_of(uint64_t hash) { return uint8_t(hash >> 24) | 1; }

    // The token's slot, or the empty slot where it would be inserted.
    size_t locate(std::string_view token) const {
        const uint64_t hash = hash_of(token);
        for (size_t at = (hash >> 32) * slots_.size() >> 32;; at = (at + 1) & (slots_.size() - 1)) {
            if (!tags_[at]) return at;
            const Slot &slot = slots_[at];
            if (tags_[at] != tag_of(hash) || slot.size != token.size()) continue;
            if (slot.size <= SHORT ? slot.key == hash
                                   : token == std::string_view(&letters_[slot.key], slot.size))
                return at;
        }
    }

    std::vector<Slot> slots_;
    std::vector<uint8_t> tags_;  // 0 if empty; most lookups miss, and read only these hash bytes
    std::string letters_;
    size_t longest_ = 0;
};

// Turns one word of normalised text into token ids.
class Splitter {
  public:
    virtual ~Splitter() = default;
    // `spaced` is true if the word follows a space, and false if it follows a cut at punctuation.
    // Returns whether the word ends in a jargon term.
    virtual bool split(std::string_view word, bool spaced, Ids &ids) const = 0;

    // True if no token spans a place where `can_cut` holds. The Reader then cuts "fever," in two,
    // which leaves far fewer distinct words to cache.
    bool cuts_at_punctuation = false;
};

}  // namespace sifted
