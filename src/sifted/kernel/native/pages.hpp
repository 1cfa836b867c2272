// Allocation with huge pages. This affects only speed, so a failed `madvise` is ignored.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace sifted {

inline constexpr uintptr_t PAGE = 2 << 20;

// Zeroed memory, in huge pages if available. Pages that are never touched cost nothing.
class ZeroPages {
  public:
    explicit ZeroPages(size_t size) : memory_(std::calloc(size + PAGE, 1), std::free) {
        if (!memory_) throw std::bad_alloc();
#ifdef __linux__
        madvise(start(), size, MADV_HUGEPAGE);
#endif
    }

    void *start() const {
        return reinterpret_cast<void *>((reinterpret_cast<uintptr_t>(memory_.get()) + PAGE - 1) &
                                        -PAGE);
    }

  private:
    std::unique_ptr<void, void (*)(void *)> memory_;
};

// Pre-faults a new output array in chunks, which is twice as fast as one page fault per page. NumPy
// requests huge pages for large arrays. These are faster still, unless the system must first
// compact memory, or a virtual machine must reclaim it from its host. If they turn out to be slow,
// the rest of the array uses small pages.
class FreshRows {
  public:
    FreshRows(char *data, size_t count, size_t width)
        : data_(data), width_(width), end_(reinterpret_cast<uintptr_t>(data + count * width)) {}

    char *row(size_t index) {
        char *row = data_ + index * width_;
        const uintptr_t start = reinterpret_cast<uintptr_t>(row), part = (start + PART - 1) & -PART;
        if (part < start + width_ && part + PART <= end_) [[unlikely]]
            fetch(part);
        return row;
    }

  private:
    static constexpr uintptr_t PART = 128 << 10;
    // In microseconds: the time to pre-fault a chunk in small pages, and how much extra time huge
    // pages may take in total before they are turned off.
    static constexpr int64_t SMALL = 60, PATIENCE = 5000;

    void fetch([[maybe_unused]] uintptr_t part) {
#ifdef __linux__
        constexpr int POPULATE_WRITE = 23;  // since Linux 5.14; older headers do not define it
        const auto began = std::chrono::steady_clock::now();
        madvise(reinterpret_cast<void *>(part), PART, POPULATE_WRITE);
        const auto took = (std::chrono::steady_clock::now() - began) / std::chrono::microseconds(1);
        behind_ = std::max<int64_t>(behind_ + took - SMALL, 0);
        if (behind_ > PATIENCE && huge_.exchange(false))
            madvise(reinterpret_cast<void *>(part), (end_ - part) & -PART, MADV_NOHUGEPAGE);
#endif
    }

    char *data_;
    size_t width_;  // in bytes
    uintptr_t end_;
    std::atomic<int64_t> behind_ = 0;
    std::atomic<bool> huge_ = true;
};

}  // namespace sifted
