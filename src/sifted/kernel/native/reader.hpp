// Tokenizes texts on one thread: normalises each, finds its words, and gets each word's ids from
// the cache or from the splitter.
#pragma once

#include "alphabet.hpp"
#include "phrases.hpp"
#include "word_cache.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace sifted {

static_assert(std::endian::native == std::endian::little);

// Many texts are read before any is summed. The word cache and the table then do not compete for
// the CPU cache, and table rows can be prefetched.
class alignas(128) Reader {  // aligned, so that two threads' readers share no cache line
  public:
    Reader(const Alphabet &alphabet, const Splitter &splitter, const Phrases *phrases)
        : alphabet_(alphabet), splitter_(splitter), phrases_(phrases) {}

    // Buffers the text's words for `hand_over`. Returns false if the Alphabet cannot normalise it.
    bool read(size_t index, const Text &text) {
        const size_t start = bounds_[words_], end = alphabet_.spell(text, spelled_, start);
        if (!end) return false;
        if (end >= UINT32_MAX) throw std::length_error("a text is spelled with over 4 GB");
        for (size_t block = start + 1; block <= end; block += 64) {
            uint64_t starts = find_starts(spelled_.data() + block);
            if (end - block < 63) starts &= (uint64_t(2) << (end - block)) - 1;
            note_starts(starts, uint32_t(block));
        }
        held_.push_back({index, words_});
        return true;
    }

    bool is_full() const { return words_ >= 4096; }

    // Calls `use(index, ids)` for each buffered text. SPARE_IDS valid ids follow `ids` in memory.
    template <class Use> void hand_over(WordCache &cache, Use use) {
        grown(ends_, 1 + words_);
        for (size_t first = 0; first < words_; first += WORDS_AT_ONCE)
            look_up(cache, first, std::min(WORDS_AT_ONCE, words_ - first));
        Id *ids = grown(ids_, ends_[words_] + SPARE_IDS);
        std::fill_n(ids_.begin() + ends_[words_], SPARE_IDS,
                    0);  // copying from the cache left stray bytes here
        std::span<uint32_t> places(phrase_places_.data(), std::exchange(phrase_place_count_, 0));
        if (phrases_) places = phrases_->likely(ids, places);
        size_t start = 0;
        for (const auto [index, words] : held_) {
            const size_t end = ends_[words];
            const size_t kept = phrases_ ? phrases_->replace(ids, start, end, places) : end;
            use(index, std::span<const Id>(ids + std::exchange(start, end), ids + kept));
        }
        held_.clear(), words_ = 0;
    }

    // Frees the buffers if a very long text has made them large.
    void trim() {
        if (spelled_.size() < (1 << 20)) return;
        spelled_ = std::vector<char>(), ids_ = Ids(), pieces_ = Ids();
        bounds_ = Places(1), ends_ = Places(), phrase_places_ = Places();
    }

  private:
    static constexpr size_t WORDS_AT_ONCE = 256;

    template <class T> static T *grown(std::vector<T> &items, size_t size) {
        if (items.size() < size) [[unlikely]]
            items.resize(size + size / 2);
        return items.data();
    }

    // Appends the position of each set bit to bounds_. It writes 16 at a time, even past the last,
    // because a loop that stopped exactly there would be mispredicted.
    void note_starts(uint64_t starts, uint32_t block) {
        uint32_t *bounds = grown(bounds_, words_ + 65) + words_ + 1;
        words_ += count_bits(starts);
        for (; starts; bounds += 16)
            for (int i = 0; i < 16; ++i, starts &= starts - 1)
                bounds[i] = block + std::countr_zero(starts | uint64_t(1) << 63);
    }

    // std::popcount is a library call on x86-64's base instruction set.
    static size_t count_bits(uint64_t bits) {
        bits -= bits >> 1 & 0x5555555555555555;
        bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333);
        return ((bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101 >> 56;
    }

    // Returns a mask for 64 characters, in which bit i is set if a word starts at letters[i].
    uint64_t find_starts(const char *letters) const {
        const uint8_t cuts = splitter_.cuts_at_punctuation;
        uint8_t flags[64];
        for (int i = 0; i < 64; ++i) {
            const bool cut = cuts & can_cut(letters[i - 1], letters[i]);
            flags[i] = uint8_t(-((letters[i] == ' ') | cut));
        }
        uint64_t starts = 0;
#ifdef __SSE2__
        for (int i = 0; i < 64; i += 16)
            starts |=
                uint64_t(_mm_movemask_epi8(_mm_loadu_si128(reinterpret_cast<__m128i *>(flags + i))))
                << i;
#else
        for (int i = 0; i < 64; i += 8)
            starts |= ((eight(flags + i) & 0x0101010101010101) * 0x0102040810204080 >> 56) << i;
#endif
        return starts;
    }

    void look_up(WordCache &cache, size_t first, size_t words) {
        // An entry's inline ids are copied with one fixed-size move, which includes the four bytes
        // after them.
        constexpr size_t FEW = WordCache::Entry::FEW, AT_ONCE = FEW + 1;
        char *letters = spelled_.data();
        uint32_t *bounds = bounds_.data() + first;
        const auto word = [=](size_t i) {
            return std::string_view(letters + bounds[i], bounds[i + 1] - bounds[i]);
        };
        WordCache::Probe probes[WORDS_AT_ONCE];
        for (size_t i = 0; i < words; ++i) probes[i] = cache.probe(word(i));
        for (size_t i = 0; i < words; ++i) cache.follow(probes[i]);

        uint32_t *ends = ends_.data() + first;
        size_t count = ends[0];
        Id *ids = grown(ids_, count + words * AT_ONCE);
        bool after_term = after_term_;
        size_t placed = phrase_place_count_;
        uint32_t *places = grown(phrase_places_, placed + words);
        for (size_t i = 0; i < words; ends[++i] = uint32_t(count)) {
            // What follows a term counts as spaced, so a space replaces the term's last letter.
            if (after_term & (letters[bounds[i]] != ' ')) [[unlikely]] {
                letters[--bounds[i]] = ' ';
                cache.follow(probes[i] = cache.probe(word(i)));
            }
            const WordCache::Entry *entry = cache.find(word(i), probes[i]);
            after_term = entry ? entry->ends_in_term : split(word(i));
            const uint8_t starts = entry ? entry->phrase_starts : phrase_starts();
            places[placed] = uint32_t(count);
            placed += starts & Phrases::AT_FIRST;
            if (starts & Phrases::AT_LATER) [[unlikely]] {
                const size_t size = entry ? entry->count : pieces_.size();
                places = grown(phrase_places_, placed + size + words);
                for (size_t at = 1; at < size; ++at) places[placed++] = uint32_t(count + at);
            }
            if (entry && entry->count <= FEW) [[likely]] {
                const char *few = reinterpret_cast<const char *>(entry) + sizeof entry->key;
                std::memcpy(ids + count, few, AT_ONCE * sizeof(Id));
                count += entry->count;
                continue;
            }
            const auto pieces = entry ? entry->ids() : std::span<const Id>(pieces_);
            if (!entry) cache.add(word(i), probes[i], pieces, after_term, starts);
            if (count + pieces.size() >= UINT32_MAX) throw std::length_error("too many tokens");
            ids = grown(ids_, count + pieces.size() + words * AT_ONCE);
            std::copy(pieces.begin(), pieces.end(), ids + count);
            count += pieces.size();
        }
        after_term_ = after_term;
        phrase_place_count_ = placed;
    }

    uint8_t phrase_starts() const { return phrases_ ? phrases_->starts_in(pieces_) : 0; }

    // Puts the word's ids in pieces_, and returns whether it ends in a term.
    bool split(std::string_view word) {
        pieces_.clear();
        const bool spaced = word[0] == ' ';
        return word.size() > spaced && splitter_.split(word.substr(spaced), spaced, pieces_);
    }

    struct Held {
        size_t index, words;  // `words` counts the buffered words up to this text's end
    };
    using Places = std::vector<uint32_t>;
    const Alphabet &alphabet_;
    const Splitter &splitter_;
    const Phrases *phrases_;  // or null
    std::vector<Held> held_;
    std::vector<char> spelled_;
    Ids ids_, pieces_;
    // Word i spans bounds_[i] to bounds_[i + 1] in spelled_, and its ids span ends_[i] to ends_[i +
    // 1] in ids_.
    Places bounds_ = Places(1), ends_;
    Places phrase_places_;  // where in ids_ a phrase may start
    size_t words_ = 0, phrase_place_count_ = 0;
    bool after_term_ = false;
};

}  // namespace sifted
