// The numeric types of tables and outputs, and their conversion to and from SIMD float vectors.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "compiler.hpp"

#if defined(__GNUC__) && defined(__x86_64__)
#include <immintrin.h>
#define SIFTED_AVX2 __attribute__((target("avx2,f16c,fma")))
#define SIFTED_AVX512 __attribute__((target("avx512f,avx512bw,avx512vl,f16c,fma")))
#endif

namespace sifted {

// `Bytes` is the binary output: one bit for each value, packed into unsigned bytes.
enum class Kind { Float32, Float16, Int8, Bytes };

struct Half {
    uint16_t bits;
};

template <class Vector> inline constexpr size_t LANES = sizeof(Vector) / sizeof(float);

#if defined(__GNUC__)
using Floats4 = float __attribute__((vector_size(16)));  // SSE2 on x86-64, NEON on Arm
#else
using Floats4 = float;
#endif

// These two conversions do not handle infinity or NaN, which no table or unit vector contains.
inline float value_of(Half cell) {
    const uint32_t sign = (cell.bits & 0x8000u) << 16, size = (cell.bits & 0x7FFFu) << 13;
    return std::bit_cast<float>(sign | size) * 0x1p112f;
}

inline Half half_of(float value) {
    const uint32_t bits = std::bit_cast<uint32_t>(value), size = bits & 0x7FFFFFFF;
    const uint32_t normal = (size - (112 << 23) + 0xFFF + (size >> 13 & 1)) >> 13;  // ties to even
    const uint32_t tiny = std::bit_cast<uint32_t>(std::fabs(value) + 0.5f) & 0x7FF;
    return {uint16_t((bits >> 16 & 0x8000) | (size < 113 << 23 ? tiny : normal))};
}

template <class Vector> SIFTED_INLINE void widen(const float *cells, Vector &values) {
    std::memcpy(&values, cells, sizeof values);
}

template <class Vector> SIFTED_INLINE void widen(const Half *cells, Vector &values) {
    float lanes[LANES<Vector>];
    for (size_t i = 0; i < LANES<Vector>; ++i) lanes[i] = value_of(cells[i]);
    std::memcpy(&values, lanes, sizeof values);
}

// Converts LANES<Vector> floats to float16. The last argument only selects the overload.
template <class Vector> SIFTED_INLINE void halve(const float *values, Half *out, Vector *) {
    for (size_t i = 0; i < LANES<Vector>; ++i) out[i] = half_of(values[i]);
}

#ifdef SIFTED_AVX2
using Floats8 = float __attribute__((vector_size(32)));
using Floats16 = float __attribute__((vector_size(64)));

SIFTED_AVX2 inline void widen(const Half *cells, Floats8 &values) {
    values = _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i *>(cells)));
}

SIFTED_AVX2 inline void halve(const float *values, Half *out, Floats8 *) {
    _mm_storeu_si128(reinterpret_cast<__m128i *>(out), _mm256_cvtps_ph(_mm256_loadu_ps(values), 0));
}

SIFTED_AVX512 inline void widen(const Half *cells, Floats16 &values) {
    values = _mm512_cvtph_ps(_mm256_loadu_si256(reinterpret_cast<const __m256i *>(cells)));
}

SIFTED_AVX512 inline void halve(const float *values, Half *out, Floats16 *) {
    const __m256i halves = _mm512_cvtps_ph(_mm512_loadu_ps(values), 0);
    _mm256_storeu_si256(reinterpret_cast<__m256i *>(out), halves);
}
#endif

// Converts a unit vector to float16, int8 or bits, like `quantise_vectors` in precision.py.
template <class Vector>
SIFTED_INLINE void narrow(const float *__restrict unit, size_t width, Kind kind, void *out) {
    if (kind == Kind::Float16) {
        Half *halves = static_cast<Half *>(out);
        size_t at = 0;
        for (; at + LANES<Vector> <= width; at += LANES<Vector>)
            halve(unit + at, halves + at, static_cast<Vector *>(nullptr));
        for (; at < width; ++at) halves[at] = half_of(unit[at]);
    } else if (kind == Kind::Int8) {
        // The product is exact in a double. Adding 1.5 * 2^52 rounds it to an integer, which ends
        // up in the lowest bits.
        for (size_t at = 0; at < width; ++at)
            static_cast<uint8_t *>(out)[at] =
                uint8_t(std::bit_cast<uint64_t>(127.0 * unit[at] + 0x1.8p52));
    } else {
        for (size_t at = 0; at < width; at += 64) {
            const size_t size = std::min<size_t>(64, width - at);
            uint8_t signs[64] = {};
            for (size_t i = 0; i < size; ++i) signs[i] = unit[at + i] > 0;
            for (size_t i = 0; i < size; i += 8) {
                uint64_t eight;
                std::memcpy(&eight, signs + i, sizeof eight);
                static_cast<uint8_t *>(out)[(at + i) / 8] =
                    uint8_t(eight * 0x8040201008040201 >> 56);
            }
        }
    }
}

}  // namespace sifted
