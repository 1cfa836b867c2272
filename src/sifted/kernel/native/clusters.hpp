// The spellings of clusters: a character with the combining marks that follow it, as in Hindi and
// Thai. It is a trie in a hash table of fixed size. Entries never change, so readers need no lock.
#pragma once

#include <atomic>
#include <cstdint>

#include "pages.hpp"

namespace sifted {

template <class Spelling> class Clusters {
  public:
    // A node is a single character's code point, or FIRST_NODE plus a slot.
    static constexpr uint32_t FIRST_NODE = 0x110000, NO_NODE = UINT32_MAX;

    // The node for `parent` followed by `mark`.
    uint32_t find(uint32_t parent, uint32_t mark) const {
        const uint32_t slot = locate(key_of(parent, mark));
        const bool found = slots_[slot].key.load(std::memory_order_acquire) == key_of(parent, mark);
        return found ? FIRST_NODE + slot : NO_NODE;
    }

    // Adds a node, whose spelling `write` fills in, unless the table is full. Calls must not
    // overlap.
    template <class Write> uint32_t add(uint32_t parent, uint32_t mark, Write write) {
        Slot &slot = slots_[locate(key_of(parent, mark))];
        if (!slot.key && used_ < SLOTS / 2) {
            ++used_;
            write(*new (&slot.spelling) Spelling);
            slot.key = key_of(parent, mark);
        }
        return find(parent, mark);
    }

    const Spelling &operator[](uint32_t node) const { return slots_[node - FIRST_NODE].spelling; }

  private:
    static constexpr uint32_t SLOT_BITS = 15, SLOTS = 1 << SLOT_BITS;
    struct Slot {
        std::atomic<uint64_t> key;  // 0 if empty; a mark is never 0
        Spelling spelling;
    };

    static uint64_t key_of(uint32_t parent, uint32_t mark) { return uint64_t(parent) << 32 | mark; }

    // The key's slot, or the empty slot where it would be inserted.
    uint32_t locate(uint64_t key) const {
        uint32_t slot = uint32_t(key * 0x9E3779B97F4A7C15 >> (64 - SLOT_BITS));
        for (uint64_t held;
             (held = slots_[slot].key.load(std::memory_order_relaxed)) && held != key;)
            slot = (slot + 1) % SLOTS;
        return slot;
    }

    ZeroPages pages_{SLOTS * sizeof(Slot)};
    Slot *slots_ = static_cast<Slot *>(pages_.start());
    uint32_t used_ = 0;
};

}  // namespace sifted
