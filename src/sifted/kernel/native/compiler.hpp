// Optimisation hints for compilers that support them. None changes a result.
#pragma once

#if defined(__GNUC__)
#define SIFTED_INLINE inline __attribute__((always_inline))
#define SIFTED_FLATTEN __attribute__((flatten))
#else
#define SIFTED_INLINE inline
#define SIFTED_FLATTEN
#endif

namespace sifted {

// Must be inlined. Otherwise GCC decides that the call has no effect, and removes it.
SIFTED_INLINE void prefetch([[maybe_unused]] const void *address) {
#ifdef __GNUC__
    __builtin_prefetch(address);
#endif
}

// Prefetches only as far as the second-level cache, which can wait for more lines at once than the
// first. Summing rows of a kilobyte is a fifth faster this way.
SIFTED_INLINE void prefetch_far([[maybe_unused]] const void *address) {
#ifdef __GNUC__
    __builtin_prefetch(address, 0, 2);
#endif
}

// Hides a pointer's origin from GCC, which would otherwise use a register for each offset from it.
template <class T> SIFTED_INLINE T *opaque(T *pointer) {
#ifdef __GNUC__
    asm("" : "+r"(pointer));
#endif
    return pointer;
}

}  // namespace sifted
