// Sums table rows and scales the sum. One template is compiled for each instruction set. Each
// column is added in token order at every vector width, so all give bit-identical results.
#pragma once

#include <span>
#include <type_traits>

#include "byte_rows.hpp"

namespace sifted {

struct Rows {
    const void *cells;
    Kind kind;
    size_t width;
    // One scale for each row, except in float32 tables. The scales of float16 rows are powers of
    // two, so the result is the same whether or not the compiler fuses multiply and add.
    const void *scales = nullptr;
    float step = 1;
};

struct Pooling {
    Rows table;
    bool unit;  // true scales the sum to unit length, and false gives the mean
    Kind output;
};

// Sums REGISTERS SIMD vectors of columns, starting at `column`. The sums stay in registers.
template <class Cell, class Vector, size_t REGISTERS>
SIFTED_INLINE void sum_columns(Rows table, std::span<const Id> ids, size_t column, float *out) {
    Vector sums[REGISTERS];
    for (size_t r = 0; r < REGISTERS; ++r) sums[r] = Vector{};
    const Cell *cells = static_cast<const Cell *>(table.cells) + column;
    for (const Id *at = ids.data(), *end = at + ids.size(); at < end; ++at) {
        const Id id = *at;
        const Cell *row = opaque(cells + id * table.width);
        const Cell *later = opaque(cells + at[IDS_AHEAD] * table.width);
        for (size_t i = 0; i < REGISTERS * LANES<Vector>; i += 64 / sizeof(Cell))
            prefetch_far(later + i);
        for (size_t r = 0; r < REGISTERS; ++r) {
            Vector values;
            widen(row + r * LANES<Vector>, values);
            if constexpr (std::is_same_v<Cell, float>)
                sums[r] += values;
            else
                sums[r] += values * static_cast<const float *>(table.scales)[id];
        }
    }
    for (size_t r = 0; r < REGISTERS; ++r) {
        const Vector sum = sums[r];
        std::memcpy(out + column + r * LANES<Vector>, &sum, sizeof sum);
    }
}

// Sums blocks of REGISTERS vectors, then the remaining columns in ever smaller blocks, down to
// single floats.
template <class Cell, class Vector, size_t REGISTERS>
SIFTED_INLINE void sum_rows(Rows table, std::span<const Id> ids, size_t column, float *out) {
    constexpr size_t STEP = REGISTERS * LANES<Vector>;
    for (; column + STEP <= table.width; column += STEP)
        sum_columns<Cell, Vector, REGISTERS>(table, ids, column, out);
    if constexpr (REGISTERS > 1)
        sum_rows<Cell, Vector, REGISTERS / 2>(table, ids, column, out);
    else if constexpr (STEP > 1)
        sum_rows<Cell, float, STEP / 2>(table, ids, column, out);
}

template <class Vector>
SIFTED_INLINE void sum_bytes_with(Rows table, std::span<const Id> ids, float *out) {
    const ByteRows bytes{static_cast<const int8_t *>(table.cells), table.width,
                         static_cast<const uint8_t *>(table.scales), table.step};
#ifdef SIFTED_AVX2
    if (LANES<Vector> == 16 && __builtin_cpu_supports("avx512vnni"))
        return sum_bytes_vnni<4>(bytes, ids, 0, out);
    if constexpr (LANES<Vector> >= 8) return sum_bytes_avx2(bytes, ids, out);
#endif
    sum_bytes(bytes, ids, 0, out);
}

SIFTED_INLINE double length_of(const float *row, size_t width) {
    constexpr size_t SUMS = 16;
    double squares[SUMS], rest = 0;
    size_t column = width < SUMS ? 0 : SUMS;
    for (size_t i = 0; i < SUMS; ++i) squares[i] = column ? double(row[i]) * row[i] : 0;
    for (; column + SUMS <= width; column += SUMS)
        for (size_t i = 0; i < SUMS; ++i) squares[i] += double(row[column + i]) * row[column + i];
    for (; column < width; ++column) rest += double(row[column]) * row[column];
    for (size_t half = SUMS / 2; half; half /= 2)
        for (size_t i = 0; i < half; ++i) squares[i] += squares[i + half];
    return std::sqrt(squares[0] + rest);
}

// Writes the sum of the rows, scaled to unit length or to their mean. A zero sum stays zero.
// Converting float16 needs registers too, so its sums use only REGISTERS of them.
// `spare` must have room for two rows, and SPARE_IDS valid ids must follow `ids`.
template <class Vector, size_t REGISTERS>
SIFTED_INLINE void pool_with(const Pooling &job, std::span<const Id> ids, float *spare, void *out) {
    // A long text is summed STRETCH tokens at a time, as in reference.py. Otherwise float32
    // rounding would lose its later tokens.
    const Rows table = job.table;
    if (job.output == Kind::Float32)
        for (size_t i = 0; i < table.width; i += 16) prefetch(static_cast<float *>(out) + i);
    float *sum = spare, *later = spare + table.width;
    for (size_t at = 0; at == 0 || at < ids.size(); at += STRETCH) {
        const auto stretch = ids.subspan(at, std::min(STRETCH, ids.size() - at));
        float *into = at ? later : sum;
        if (table.kind == Kind::Float32)
            sum_rows<float, Vector, 16>(table, stretch, 0, into);
        else if (table.kind == Kind::Float16)
            sum_rows<Half, Vector, REGISTERS>(table, stretch, 0, into);
        else
            sum_bytes_with<Vector>(table, stretch, into);
        if (at)
            for (size_t i = 0; i < table.width; ++i) sum[i] += later[i];
    }
    const double divisor = job.unit ? length_of(sum, table.width) : double(ids.size());
    const double scale = divisor > 0 ? 1 / divisor : 0;
    float *scaled = job.output == Kind::Float32 ? static_cast<float *>(out) : later;
    if (scale < 1e30)
        for (size_t i = 0; i < table.width; ++i) scaled[i] = sum[i] * float(scale);
    else
        for (size_t i = 0; i < table.width; ++i) scaled[i] = float(sum[i] * scale);
    if (job.output != Kind::Float32) narrow<Vector>(scaled, table.width, job.output, out);
}

using Pool = void (*)(const Pooling &, std::span<const Id>, float *, void *);

inline void pool_plain(const Pooling &job, std::span<const Id> ids, float *spare, void *out) {
    pool_with<Floats4, 8>(job, ids, spare, out);
}

#ifdef SIFTED_AVX2
SIFTED_AVX2
SIFTED_FLATTEN inline void pool_avx2(const Pooling &job, std::span<const Id> ids, float *spare,
                                     void *out) {
    pool_with<Floats8, 8>(job, ids, spare, out);
}

SIFTED_AVX512 SIFTED_FLATTEN inline void pool_avx512(const Pooling &job, std::span<const Id> ids,
                                                     float *spare, void *out) {
    pool_with<Floats16, 16>(job, ids, spare, out);
}
#endif

// The instruction sets that this processor supports, fastest first.
inline const std::vector<std::pair<std::string, Pool>> &instruction_sets() {
    static const auto usable = [] {
        std::vector<std::pair<std::string, Pool>> found;
#ifdef SIFTED_AVX2
        if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl"))
            found.emplace_back("avx512", pool_avx512);
        // Every processor with AVX2 and FMA also has F16C, which some compilers cannot test for.
        if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
            found.emplace_back("avx2", pool_avx2);
#endif
        found.emplace_back("plain", pool_plain);
        return found;
    }();
    return usable;
}

}  // namespace sifted
