// Sums table rows and scales the sum. One template is compiled for each instruction set. Every
// column is added in token order whatever the vector width, so all of them give the same bits.
#pragma once

#include <cmath>
#include <cstring>
#include <span>

#include "lexicon.hpp"

#if defined(__GNUC__)
#define SIFTED_INLINE inline __attribute__((always_inline))
#else
#define SIFTED_INLINE inline
#endif

namespace sifted {

struct Rows {
    const float *data;
    size_t width;
};

// Sums REGISTERS vectors of columns from `column` on, in registers throughout.
template <class Vector, size_t REGISTERS>
SIFTED_INLINE void sum_columns(Rows table, std::span<const Id> ids, size_t column, float *out) {
    constexpr size_t LANES = sizeof(Vector) / sizeof(float);
    Vector sums[REGISTERS] = {};
    for (Id id : ids) {
        const float *row = table.data + id * table.width + column;
        for (size_t r = 0; r < REGISTERS; ++r) {
            Vector values;
            std::memcpy(&values, row + r * LANES, sizeof values);
            sums[r] += values;
        }
    }
    for (size_t r = 0; r < REGISTERS; ++r) {
        const Vector sum = sums[r];
        std::memcpy(out + column + r * LANES, &sum, sizeof sum);
    }
}

// Covers the columns with as many registers as fit, then half as many, down to single floats.
template <class Vector, size_t REGISTERS>
SIFTED_INLINE void sum_rows(Rows table, std::span<const Id> ids, size_t column, float *out) {
    constexpr size_t STEP = REGISTERS * sizeof(Vector) / sizeof(float);
    for (; column + STEP <= table.width; column += STEP)
        sum_columns<Vector, REGISTERS>(table, ids, column, out);
    if constexpr (REGISTERS > 1)
        sum_rows<Vector, REGISTERS / 2>(table, ids, column, out);
    else if constexpr (STEP > 1)
        sum_rows<float, STEP / 2>(table, ids, column, out);
}

SIFTED_INLINE double length_of(const float *row, size_t width) {
    constexpr size_t LANES = 16;
    double squares[LANES] = {}, total = 0;
    size_t column = 0;
    for (; column + LANES <= width; column += LANES)
        for (size_t i = 0; i < LANES; ++i) squares[i] += double(row[column + i]) * row[column + i];
    for (; column < width; ++column) total += double(row[column]) * row[column];
    for (double square : squares) total += square;
    return std::sqrt(total);
}

// Writes the sum of the rows, at unit length or as their mean. Zeros stay zeros.
template <class Vector, size_t REGISTERS>
SIFTED_INLINE void pool_with(Rows table, std::span<const Id> ids, bool unit, float *out) {
    // A long text is summed in stretches, or float32 would lose its late tokens. As in twin.py.
    constexpr size_t STRETCH = 4096;
    std::vector<float> later(ids.size() > STRETCH ? table.width : 0);
    for (size_t at = 0; at == 0 || at < ids.size(); at += STRETCH) {
        const auto stretch = ids.subspan(at, std::min(STRETCH, ids.size() - at));
        sum_rows<Vector, REGISTERS>(table, stretch, 0, at ? later.data() : out);
        if (at)
            for (size_t i = 0; i < table.width; ++i) out[i] += later[i];
    }
    const double divisor = unit ? length_of(out, table.width) : double(ids.size());
    const double scale = divisor > 0 ? 1 / divisor : 0;
    for (size_t i = 0; i < table.width; ++i) out[i] = float(out[i] * scale);
}

using Pool = void (*)(Rows, std::span<const Id>, bool, float *);

#if defined(__GNUC__)
using Floats4 = float __attribute__((vector_size(16)));  // SSE2 on x86-64, NEON on Arm
#else
using Floats4 = float;
#endif

inline void pool_plain(Rows table, std::span<const Id> ids, bool unit, float *out) {
    pool_with<Floats4, 8>(table, ids, unit, out);
}

#if defined(__GNUC__) && defined(__x86_64__)
#define SIFTED_X86
using Floats8 = float __attribute__((vector_size(32)));
using Floats16 = float __attribute__((vector_size(64)));

__attribute__((target("avx2"))) inline void pool_avx2(Rows table, std::span<const Id> ids,
                                                      bool unit, float *out) {
    pool_with<Floats8, 16>(table, ids, unit, out);
}

__attribute__((target("avx512f"))) inline void pool_avx512(Rows table, std::span<const Id> ids,
                                                           bool unit, float *out) {
    pool_with<Floats16, 16>(table, ids, unit, out);
}
#endif

// The versions that this processor can run, fastest first.
inline const std::vector<std::pair<std::string, Pool>> &instruction_sets() {
    static const auto usable = [] {
        std::vector<std::pair<std::string, Pool>> found;
#ifdef SIFTED_X86
        if (__builtin_cpu_supports("avx512f")) found.emplace_back("avx512", pool_avx512);
        if (__builtin_cpu_supports("avx2")) found.emplace_back("avx2", pool_avx2);
#endif
        found.emplace_back("plain", pool_plain);
        return found;
    }();
    return usable;
}

}  // namespace sifted
