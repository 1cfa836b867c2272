// Replaces each run of token ids that spells a known name with the id of that name's row.
// tokenizers/phrases.py states the rules and is the reference implementation.
#pragma once

#include <bitset>
#include <span>

#include "compiler.hpp"
#include "lexicon.hpp"
#include "pages.hpp"

namespace sifted {

// A trie whose edges are in one hash table. A node's number is the slot of the edge that leads to
// it. The search for that slot starts at the hash of the whole prefix, so it can be prefetched.
class Phrases {
  public:
    // All ids must be below `joins.size()`.
    Phrases(std::span<const Id> ids, std::span<const int64_t> offsets, std::span<const Id> rows,
            std::span<const uint8_t> joins)
        : flags_(joins.begin(), joins.end()), size_(2 * count_edges(ids, offsets) + 2),
          pages_(size_ * sizeof(Edge)) {
        for (uint8_t &flags : flags_) flags &= JOINS_LEFT | JOINS_RIGHT;
        for (size_t i = 0; i < rows.size(); ++i)
            add(ids.subspan(offsets[i], offsets[i + 1] - offsets[i]), rows[i]);
    }

    // Where phrases may start within a word, which is cached with its ids.
    static constexpr uint8_t AT_FIRST = 1, AT_LATER = 2;
    uint8_t starts_in(std::span<const Id> word) const {
        uint8_t starts = 0;
        for (size_t at = 0; at < word.size(); ++at) {
            if (at && are_joined(word[at - 1], word[at])) continue;
            const Match match = longest(word.subspan(at));
            if (match.size || match.may_go_on) starts |= at ? AT_LATER : AT_FIRST;
        }
        return starts;
    }

    // Keeps the places where a phrase is likely, without a branch that could be mispredicted. Two
    // more valid ids must follow each place.
    std::span<uint32_t> likely(const Id *ids, std::span<uint32_t> places) const {
        size_t kept = 0;
        for (const uint32_t at : places) {
            const uint64_t pair = extended(extended(0, ids[at]), ids[at + 1]);
            places[kept] = at;
            kept += bool(flags_[ids[at]] & IS_PHRASE) | pairs_[pair >> (64 - PAIR_BITS)] |
                    first_triples_[extended(pair, ids[at + 2]) >> (64 - TRIPLE_BITS)];
        }
        for (const uint32_t at : places.first(kept)) {
            uint64_t hash = 0;
            for (int i = 0; i < 3; ++i) prefetch(edges_ + home(hash = extended(hash, ids[at + i])));
        }
        return places.first(kept);
    }

    // Replaces the phrases of the text from `start` to `end` in place, and returns its new end. It
    // takes the text's places from the front of `places`, which are in ascending order.
    size_t replace(Id *ids, size_t start, size_t end, std::span<uint32_t> &places) const {
        size_t kept = start, done = start;
        const auto keep_until = [&](size_t until) {
            if (kept != done) std::memmove(ids + kept, ids + done, (until - done) * sizeof(Id));
            kept += until - done;
        };
        for (; !places.empty() && places[0] < end; places = places.subspan(1)) {
            const size_t at = places[0];
            if (at < done || (at > done && are_joined(ids[at - 1], ids[at]))) continue;
            const Match match = longest({ids + at, end - at});
            if (!match.size) continue;
            keep_until(at);
            ids[kept++] = match.row;
            done = at + match.size;
        }
        keep_until(end);
        return kept;
    }

  private:
    static constexpr uint8_t JOINS_LEFT = 1, JOINS_RIGHT = 2, IS_PHRASE = 4;
    static constexpr size_t PAIR_BITS = 18, TRIPLE_BITS = 21;
    static constexpr uint32_t ROOT = UINT32_MAX;
    struct Edge {
        uint32_t from;
        Id id;
        Id row : 30, ends : 1, goes_on : 1;  // an empty slot has neither
    };
    struct Match {
        Id row;
        size_t size;
        bool may_go_on;  // whether the whole text starts a longer phrase
    };

    // No fewer than the trie has: each sequence's ids beyond those it shares with the one before.
    static size_t count_edges(std::span<const Id> ids, std::span<const int64_t> offsets) {
        size_t count = 0;
        for (size_t i = 0; i + 1 < offsets.size(); ++i) {
            const Id *own = ids.data() + offsets[i], *end = ids.data() + offsets[i + 1];
            count += end - std::mismatch(own, end, ids.data() + offsets[i - (i > 0)], own).first;
        }
        return count;
    }

    static uint64_t extended(uint64_t hash, Id id) { return (hash + id + 1) * 0x9E3779B97F4A7C15; }
    bool are_joined(Id left, Id right) const {
        return (flags_[left] & JOINS_RIGHT) && (flags_[right] & JOINS_LEFT);
    }
    size_t home(uint64_t hash) const { return (hash >> 32) * size_ >> 32; }

    void add(std::span<const Id> phrase, Id row) {
        if (phrase.empty()) throw std::invalid_argument("a phrase is empty");
        uint32_t node = ROOT;
        uint64_t hash = 0;
        for (size_t size = 1; size <= phrase.size(); ++size) {
            const Id id = phrase[size - 1];
            const uint32_t from = std::exchange(node, locate(hash = extended(hash, id), node, id));
            Edge &edge = edges_[node];
            edge.from = from, edge.id = id;
            if (size == 3) first_triples_.set(hash >> (64 - TRIPLE_BITS));
            if (size < phrase.size())
                edge.goes_on = true;
            else
                edge.ends = true, edge.row = row;
        }
        if (phrase.size() == 1) flags_[phrase[0]] |= IS_PHRASE;
        if (phrase.size() == 2) pairs_.set(hash >> (64 - PAIR_BITS));
    }

    // The edge's slot, or the empty slot where it would be inserted.
    uint32_t locate(uint64_t hash, uint32_t from, Id id) const {
        for (size_t at = home(hash);; at = at + 1 < size_ ? at + 1 : 0) {
            const Edge &edge = edges_[at];
            if ((edge.id == id && edge.from == from) || !(edge.ends || edge.goes_on))
                return uint32_t(at);
        }
    }

    // The longest phrase that the text starts with. Its size is 0 if there is none.
    Match longest(std::span<const Id> text) const {
        Match best{};
        uint32_t node = ROOT;
        uint64_t hash = 0;
        for (size_t size = 1; size <= text.size(); ++size) {
            const Id id = text[size - 1];
            const Edge &edge = edges_[node = locate(hash = extended(hash, id), node, id)];
            if (edge.ends && (size == text.size() || !are_joined(id, text[size])))
                best = {edge.row, size, false};
            if (!edge.goes_on) return best;
        }
        best.may_go_on = true;
        return best;
    }

    std::vector<uint8_t> flags_;
    size_t size_;
    ZeroPages pages_;
    Edge *edges_ = static_cast<Edge *>(pages_.start());
    // The hashes of the phrases of two ids, and of the first three ids of the longer ones.
    std::bitset<size_t(1) << PAIR_BITS> pairs_;
    std::bitset<size_t(1) << TRIPLE_BITS> first_triples_;
};

}  // namespace sifted
