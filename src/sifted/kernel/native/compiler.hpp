// Optimisation hints for compilers that support them. None changes a result.
#pragma once

#if defined(__GNUC__)
#define SIFTED_INLINE inline __attribute__((always_inline))
#else
#define SIFTED_INLINE inline
#endif

namespace sifted {

// Must be inlined. Otherwise GCC decides that the call has no effect, and removes it.
SIFTED_INLINE void prefetch([[maybe_unused]] const void *address) {
#ifdef __GNUC__
    __builtin_prefetch(address);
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
