// Caches the token ids of words. All threads share it without a lock, because an entry never
// changes once a slot points to it. Entries are stored in order of first use, so frequent words
// share a few pages. The size is fixed: a word that does not fit is not cached, and the Scanner
// replaces a full cache.
#pragma once

#include <span>

#include "compiler.hpp"
#include "lexicon.hpp"
#include "pages.hpp"

namespace sifted {

class WordCache {
  public:
    // A word's first 16 bytes, padded with zeros. Normalised text contains no NUL.
    struct Key {
        uint64_t low, high;
        bool operator==(const Key &other) const {
            return !((low ^ other.low) | (high ^ other.high));
        }
    };

    // Half a CPU cache line. Up to FEW ids are stored inline, and a longer list directly after the
    // entry. After that come the word's bytes beyond the first 16.
    struct Entry {
        static constexpr size_t FEW = 3;
        Key key;
        Id few[FEW];
        uint8_t size, count;
        bool ends_in_term;
        uint8_t phrase_starts;

        const Id *behind() const { return reinterpret_cast<const Id *>(this + 1); }
        std::span<const Id> ids() const { return {count > FEW ? behind() : few, count}; }
        const char *rest() const {
            return reinterpret_cast<const char *>(behind() + (count > FEW ? count : 0));
        }
    };

    // A lookup in progress: the word's key, its first slot, and the entry that this slot points to.
    struct Probe {
        Key key;
        const Entry *entry;
        uint32_t home;
    };

    // Starts a lookup and prefetches the slot. 16 bytes must be readable at the word's start.
    Probe probe(std::string_view word) const {
        static constexpr uint64_t KEEP[4] = {~0ull, ~0ull};
        const char *keep = reinterpret_cast<const char *>(KEEP + 2) - head_of(word);
        const Key key{eight(word.data()) & eight(keep), eight(word.data() + 8) & eight(keep + 8)};
        uint64_t hash = key.low * 0x9E3779B97F4A7C15 + key.high * 0xC2B2AE3D27D4EB4F;
        if (word.size() > sizeof key) [[unlikely]]
            hash += hash_of(word);
        const uint32_t home = uint32_t(hash >> (64 - SLOT_BITS));
        prefetch(memory_->slots + home);
        return {key, nullptr, home};
    }

    // The second step of a lookup: reads the slot, and prefetches the entry for `find`.
    void follow(Probe &probe) const { prefetch(probe.entry = at(probe.home)); }

    // The last step of a lookup. Returns null if the word is not cached.
    const Entry *find(std::string_view word, const Probe &probe) const {
        if (word.size() < sizeof(Key) && probe.entry->key == probe.key) [[likely]]
            return probe.entry;
        const std::string_view rest = word.substr(head_of(word));
        for (uint32_t slot = probe.home; slot < probe.home + PROBES; ++slot) {
            const Entry *entry = at(slot);
            if (entry == memory_->entries) break;
            if (entry->key == probe.key && entry->size == word.size() &&
                rest == std::string_view(entry->rest(), rest.size()))
                return entry;
        }
        return nullptr;
    }

    void add(std::string_view word, const Probe &probe, std::span<const Id> ids,
             bool ends_in_term, uint8_t phrase_starts) {
        if (word.size() > LONGEST || ids.size() > LONGEST || is_full()) return;
        const std::string_view rest = word.substr(head_of(word));
        const bool few = ids.size() <= Entry::FEW;
        const size_t behind = rest.size() + (few ? 0 : ids.size_bytes());
        const uint32_t size = uint32_t(1 + (behind + sizeof(Entry) - 1) / sizeof(Entry));
        const uint32_t place = used_.fetch_add(size, std::memory_order_relaxed);
        if (place + size > ENTRIES) return;
        Entry *entry = memory_->entries + place;
        const uint8_t letters = uint8_t(word.size()), count = uint8_t(ids.size());
        *entry = {probe.key, {}, letters, count, ends_in_term, phrase_starts};
        std::copy(ids.begin(), ids.end(), const_cast<Id *>(entry->ids().data()));
        rest.copy(const_cast<char *>(entry->rest()), rest.size());
        for (uint32_t slot = probe.home; slot < probe.home + PROBES; ++slot)
            if (uint32_t empty = 0; memory_->slots[slot].compare_exchange_strong(empty, place))
                return;
    }

    bool is_full() const { return used_.load(std::memory_order_relaxed) >= ENTRIES; }

  private:
    static constexpr uint32_t SLOT_BITS = 18, ENTRIES = 229'000, PROBES = 8, LONGEST = 64;
    // 8 MB. An empty slot points to the first entry, which stays zeroed and matches no word.
    struct Memory {
        std::atomic<uint32_t> slots[(1 << SLOT_BITS) + PROBES];
        alignas(64) Entry entries[ENTRIES];
    };

    static size_t head_of(std::string_view word) { return std::min(word.size(), sizeof(Key)); }

    const Entry *at(uint32_t slot) const {
        return memory_->entries + memory_->slots[slot].load(std::memory_order_acquire);
    }

    ZeroPages pages_{sizeof(Memory)};
    Memory *memory_ = static_cast<Memory *>(pages_.start());
    alignas(128) std::atomic<uint32_t> used_ = 1;  // on its own cache line, as it is written
};

}  // namespace sifted
