// SentencePiece-style byte-pair encoding with byte fallback, as in Llama 2.
#pragma once

#include <array>
#include <bitset>
#include <cstdio>

#include "lexicon.hpp"

namespace sifted {

class Bpe final : public Splitter {
  public:
    // Each merge has the form "left right". Earlier merges have priority.
    Bpe(const Vocabulary &vocabulary, const std::vector<std::string_view> &merges)
        : tokens_(vocabulary), merges_(std::bit_ceil(2 * merges.size() + 2)),
          word_start_(require("\xE2\x96\x81")) {
        for (unsigned byte = 0; byte < 256; ++byte) {
            char name[8], letter = char(byte);
            std::snprintf(name, sizeof name, "<0x%02X>", byte);
            bytes_[byte] = require(name);
            if (Id id = tokens_.find({&letter, 1}); id != NO_ID) bytes_[byte] = id;
        }
        cuts_at_punctuation = true;
        for (std::string_view merge : merges) add_merge(merge);
    }

    // A token can never span two characters that no merge joins, so the word is first cut at such
    // places. That makes numbers, punctuation and scripts without spaces fast to split.
    bool split(std::string_view word, bool spaced, Ids &ids) const override {
        size_t start = ids.size();
        if (spaced) ids.push_back(word_start_);
        for (size_t at = 0, end; at < word.size(); at = end) {
            for (end = at + 1; end < word.size() && continues_character(word[end]);) ++end;
            const bool apart = at > 0 && !joinable_[byte_pair(word[at - 1], word[at])];
            if (apart || ids.size() - start >= LONGEST_RUN) {
                merge_from(start, ids);
                start = ids.size();
            }
            const std::string_view character = word.substr(at, end - at);
            if (Id id = character.size() > 1 ? tokens_.find(character) : NO_ID; id != NO_ID)
                ids.push_back(id);
            else
                for (uint8_t byte : character) ids.push_back(bytes_[byte]);
        }
        merge_from(start, ids);
        return false;
    }

  private:
    // A longer run of letters is cut, which bounds memory and keeps the running time linear.
    static constexpr size_t LONGEST_RUN = 1 << 16;
    static constexpr size_t FEW = 32;
    static constexpr uint32_t NO_RANK = UINT32_MAX;
    struct Merge {
        Id left = NO_ID, right = NO_ID;
        uint32_t rank = NO_RANK;
    };

    static size_t byte_pair(uint8_t left, uint8_t right) { return left * 256u + right; }

    Id require(std::string_view token) const {
        if (Id id = tokens_.find(token); id != NO_ID) return id;
        throw std::invalid_argument("the vocabulary lacks the token '" + std::string(token) + "'");
    }

    void add_merge(std::string_view merge) {
        const size_t space = merge.find(' ');
        if (space == merge.npos || space == 0 || space + 1 == merge.size())
            throw std::invalid_argument("the merge '" + std::string(merge) + "' is not a pair");
        const std::string_view left = merge.substr(0, space), right = merge.substr(space + 1);
        const Merge added{require(left), require(right), uint32_t(merged_.size())};
        merges_[locate(added.left, added.right)] = added;
        merged_.push_back(require(std::string(left).append(right)));
        joinable_.set(byte_pair(left.back(), right.front()));
        if (can_cut(left.back(), right.front())) cuts_at_punctuation = false;
    }

    // The pair's slot in the hash table, or the empty slot where it would be inserted.
    size_t locate(Id left, Id right) const {
        for (size_t at = ((uint64_t(left) << 32 | right) * 0x9E3779B97F4A7C15) >> 37;; ++at) {
            at &= merges_.size() - 1;
            const Merge &slot = merges_[at];
            if (slot.rank == NO_RANK || (slot.left == left && slot.right == right)) return at;
        }
    }

    uint32_t rank_of(Id left, Id right) const { return merges_[locate(left, right)].rank; }

    // Applies the merges to ids[start:].
    void merge_from(size_t start, Ids &ids) const {
        const size_t n = ids.size() - start;
        if (n < 2) return;
        ids.resize(start + (n <= FEW ? merge_few(&ids[start], n) : merge_many(&ids[start], n)));
    }

    // For short runs: finds each merge by a branch-free scan of all pairs. Returns the number of
    // symbols that remain.
    size_t merge_few(Id *symbols, size_t n) const {
        uint64_t pairs[FEW];  // the rank in the high 32 bits, the position in the low
        uint8_t previous[FEW + 1], next[FEW];
        for (size_t at = 0; at < n; ++at) {
            previous[at + 1] = uint8_t(at), next[at] = uint8_t(at + 1);
            pairs[at] = candidate(symbols, n, at, at + 1);
        }
        while (true) {
            uint64_t best = UINT64_MAX;
            for (size_t at = 0; at < n; ++at) best = std::min(best, pairs[at]);
            if (best >> 32 == NO_RANK) break;
            const uint8_t at = uint8_t(best), gone = next[at];
            symbols[at] = merged_[best >> 32];
            previous[next[at] = next[gone]] = at;
            pairs[gone] = UINT64_MAX;
            pairs[at] = candidate(symbols, n, at, next[at]);
            if (at > 0) pairs[previous[at]] = candidate(symbols, n, previous[at], at);
        }
        size_t kept = 0;
        for (size_t at = 0; at < n; at = next[at]) symbols[kept++] = symbols[at];
        return kept;
    }

    uint64_t candidate(const Id *symbols, size_t n, size_t at, size_t next) const {
        return uint64_t(next < n ? rank_of(symbols[at], symbols[next]) : NO_RANK) << 32 | at;
    }

    // For long runs: a tournament tree finds each merge, so the time is O(n log n).
    size_t merge_many(Id *symbols, size_t n) const {
        struct Link {
            uint32_t previous, next;
        };
        std::vector<Link> links(n);
        std::vector<uint64_t> tree(2 * n);
        const auto pair_at = [&](uint32_t at) { return candidate(symbols, n, at, links[at].next); };
        const auto update = [&](uint32_t at, uint64_t best) {
            size_t node = n + at;
            for (; node > 1; node /= 2) tree[node] = best, best = std::min(best, tree[node ^ 1]);
            tree[node] = best;
        };

        for (uint32_t at = 0; at < n; ++at) links[at] = {at - 1, at + 1};
        for (uint32_t at = 0; at < n; ++at) tree[n + at] = pair_at(at);
        for (size_t node = n - 1; node > 0; --node)
            tree[node] = std::min(tree[2 * node], tree[2 * node + 1]);
        while (tree[1] >> 32 != NO_RANK) {
            const uint32_t at = uint32_t(tree[1]), gone = links[at].next;
            symbols[at] = merged_[tree[1] >> 32];
            if ((links[at].next = links[gone].next) < n) links[links[at].next].previous = at;
            update(gone, UINT64_MAX);
            update(at, pair_at(at));
            if (at > 0) update(links[at].previous, pair_at(links[at].previous));
        }
        size_t kept = 0;
        for (uint32_t at = 0; at < n; at = links[at].next) symbols[kept++] = symbols[at];
        return kept;
    }

    Lexicon tokens_;
    std::vector<Merge> merges_;
    Id word_start_;
    Ids merged_;                   // by rank: the token that the merge produces
    std::array<Id, 256> bytes_;    // by byte: its own token, or else its fallback token
    std::bitset<65536> joinable_;  // by byte pair: whether some merge joins the two
};

}  // namespace sifted
