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

    // Works in place, and returns the new count. Two more valid ids must follow in memory.
    size_t replace(Id *ids, size_t count) const {
        size_t kept = 0, done = 0;
        const auto keep_until = [&](size_t end) {
            if (kept != done) std::memmove(ids + kept, ids + done, (end - done) * sizeof(Id));
            kept += end - done;
        };
        uint8_t previous = 0;
        for (size_t first = 0; first < count; first += 64) {
            uint64_t starts = may_start(ids + first, std::min<size_t>(64, count - first), previous);
            for (uint64_t rest = starts; rest; rest &= rest - 1) {
                const Id *own = ids + first + std::countr_zero(rest);
                uint64_t hash = 0;
                for (int i = 0; i < 3; ++i) prefetch(edges_ + home(hash = extended(hash, own[i])));
            }
            for (; starts; starts &= starts - 1) {
                const size_t at = first + std::countr_zero(starts);
                if (at < done) continue;
                const Match match = longest({ids + at, count - at});
                if (!match.size) continue;
                keep_until(at);
                ids[kept++] = match.row;
                done = at + match.size;
            }
        }
        keep_until(count);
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
    static bool are_joined(uint8_t left, uint8_t right) { return left >> 1 & right & 1; }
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
            if (size < phrase.size()) edge.goes_on = true;
            else edge.ends = true, edge.row = row;
        }
        if (phrase.size() == 1) flags_[phrase[0]] |= IS_PHRASE;
        if (phrase.size() == 2) pairs_.set(hash >> (64 - PAIR_BITS));
    }

    // Bit i is set if a phrase may start at ids[i]. This has no branch that could be mispredicted.
    uint64_t may_start(const Id *ids, size_t count, uint8_t &previous_flags) const {
        uint64_t starts = 0;
        uint8_t previous = previous_flags;
        for (size_t i = 0; i < count; ++i) {
            const uint8_t flags = flags_[ids[i]];
            const uint64_t pair = extended(extended(0, ids[i]), ids[i + 1]);
            const bool fits = bool(flags & IS_PHRASE) | pairs_[pair >> (64 - PAIR_BITS)] |
                              first_triples_[extended(pair, ids[i + 2]) >> (64 - TRIPLE_BITS)];
            starts |= uint64_t(fits & !are_joined(std::exchange(previous, flags), flags)) << i;
        }
        previous_flags = previous;
        return starts;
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
            if (edge.ends && (size == text.size() || !are_joined(flags_[id], flags_[text[size]])))
                best = {edge.row, size};
            if (!edge.goes_on) break;
        }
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
