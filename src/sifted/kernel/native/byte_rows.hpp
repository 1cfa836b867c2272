// Sums int8 rows, each multiplied by its integer scale. The sums are exact in any order.
#pragma once

#include <span>

#include "lexicon.hpp"
#include "numbers.hpp"

namespace sifted {

struct ByteRows {
    const int8_t *cells;
    size_t width;
    const uint8_t *scales;  // at most 128, so that the sum of two products fits in 16 bits
    float step;             // converts an integer sum to a float
};

// The maximum number of ids that are summed at once. A 32-bit sum of this many cannot overflow.
inline constexpr size_t STRETCH = 4096;

// The portable version. Sums the columns from `column` to the last.
SIFTED_INLINE void sum_bytes(ByteRows table, std::span<const Id> ids, size_t column, float *out) {
    for (; column < table.width; column += 64) {
        const size_t size = std::min<size_t>(64, table.width - column);
        int32_t sums[64] = {};
        for (Id id : ids) {
            const int8_t *row = table.cells + id * table.width + column;
            for (size_t i = 0; i < size; ++i) sums[i] += int16_t(row[i] * table.scales[id]);
        }
        for (size_t i = 0; i < size; ++i) out[column + i] = float(sums[i]) * table.step;
    }
}

#ifdef SIFTED_AVX2
// Sums four rows at a time: their bytes are interleaved, multiplied in pairs, and the pairs added.
// That takes 40 instructions for 256 columns, against 96 when converting to floats.
SIFTED_AVX2 inline void sum_bytes_avx2(ByteRows table, std::span<const Id> ids, float *out) {
    const size_t count = ids.size(), width = table.width;
    const Id *id = ids.data();
    uint8_t scales[STRETCH + 4];
    for (size_t at = 0; at < count; ++at) scales[at] = table.scales[id[at]];
    std::memset(scales + count, 0, 4);  // cancels any spare ids in the last group of four
    const __m256i ones = _mm256_set1_epi16(1);
    size_t column = 0;
    for (; column + 64 <= width; column += 64) {
        const int8_t *cells = table.cells + column;
        __m256i sums[2][4];
        for (int i = 0; i < 8; ++i) sums[i / 4][i % 4] = _mm256_setzero_si256();
        for (size_t at = 0; at < count; at += 4) {
            int32_t four;
            std::memcpy(&four, scales + at, sizeof four);
            const __m256i times = _mm256_set1_epi32(four);
            const __m256i *rows[4];
            for (int r = 0; r < 4; ++r) {
                rows[r] = reinterpret_cast<const __m256i *>(opaque(cells + id[at + r] * width));
                prefetch(cells + id[at + r + IDS_AHEAD] * width);
            }
            for (int half = 0; half < 2; ++half) {
                __m256i x[4];
                for (int r = 0; r < 4; ++r) x[r] = _mm256_loadu_si256(rows[r] + half);
                const __m256i a = _mm256_unpacklo_epi8(x[0], x[1]),
                              b = _mm256_unpacklo_epi8(x[2], x[3]);
                const __m256i c = _mm256_unpackhi_epi8(x[0], x[1]),
                              d = _mm256_unpackhi_epi8(x[2], x[3]);
                const __m256i mixed[] = {_mm256_unpacklo_epi16(a, b), _mm256_unpackhi_epi16(a, b),
                                         _mm256_unpacklo_epi16(c, d), _mm256_unpackhi_epi16(c, d)};
                for (int i = 0; i < 4; ++i) {
                    const __m256i added =
                        _mm256_madd_epi16(_mm256_maddubs_epi16(times, mixed[i]), ones);
                    sums[half][i] = _mm256_add_epi32(sums[half][i], added);
                }
            }
        }
        // Interleaving stays within 16-byte lanes, so sum i holds four columns from 4 * i and four
        // from 16 + 4 * i.
        for (int i = 0; i < 8; ++i) {
            float *place = out + column + i / 4 * 32 + i % 4 * 4;
            const __m256 values = _mm256_cvtepi32_ps(sums[i / 4][i % 4]) * table.step;
            _mm256_storeu2_m128(place + 16, place, values);
        }
    }
    sum_bytes(table, ids, column, out);
}

// The same with VNNI, which multiplies and adds four bytes in one instruction. Each pass sums
// BLOCKS times 64 columns.
template <size_t BLOCKS>
__attribute__((target("avx512bw,avx512vnni"))) void
sum_bytes_vnni(ByteRows table, std::span<const Id> ids, size_t column, float *out) {
    const size_t count = ids.size(), width = table.width;
    const Id *id = ids.data();
    for (; column + 64 * BLOCKS <= width; column += 64 * BLOCKS) {
        const int8_t *cells = table.cells + column;
        __m512i sums[BLOCKS][4];
        for (size_t i = 0; i < 4 * BLOCKS; ++i) sums[i / 4][i % 4] = _mm512_setzero_si512();
        for (size_t at = 0; at < count; at += 4) {
            uint32_t four = 0;
            const int8_t *rows[4];
            for (size_t r = 0; r < 4; ++r) {
                four |= uint32_t(table.scales[id[at + r]]) << 8 * r;
                rows[r] = opaque(cells + id[at + r] * width);
                const int8_t *later = opaque(cells + id[at + r + IDS_AHEAD] * width);
                for (size_t block = 0; block < BLOCKS; ++block) prefetch(later + 64 * block);
            }
            four &= ~0u >> 8 * (4 - std::min<size_t>(count - at, 4));  // cancels any spare ids
            const __m512i times = _mm512_set1_epi32(int32_t(four));
            for (size_t block = 0; block < BLOCKS; ++block) {
                __m512i x[4];
                for (int r = 0; r < 4; ++r) x[r] = _mm512_loadu_si512(rows[r] + 64 * block);
                const __m512i a = _mm512_unpacklo_epi8(x[0], x[1]),
                              b = _mm512_unpacklo_epi8(x[2], x[3]);
                const __m512i c = _mm512_unpackhi_epi8(x[0], x[1]),
                              d = _mm512_unpackhi_epi8(x[2], x[3]);
                const __m512i mixed[] = {_mm512_unpacklo_epi16(a, b), _mm512_unpackhi_epi16(a, b),
                                         _mm512_unpacklo_epi16(c, d), _mm512_unpackhi_epi16(c, d)};
                for (int i = 0; i < 4; ++i)
                    sums[block][i] = _mm512_dpbusd_epi32(sums[block][i], times, mixed[i]);
            }
        }
        // Lane j of sum i holds four columns from 16 * j + 4 * i, so the lanes are transposed.
        for (size_t block = 0; block < BLOCKS; ++block) {
            const __m512i *s = sums[block];
            const __m512i a = _mm512_shuffle_i32x4(s[0], s[1], 0x44),
                          b = _mm512_shuffle_i32x4(s[2], s[3], 0x44);
            const __m512i c = _mm512_shuffle_i32x4(s[0], s[1], 0xEE),
                          d = _mm512_shuffle_i32x4(s[2], s[3], 0xEE);
            const __m512i ordered[] = {
                _mm512_shuffle_i32x4(a, b, 0x88), _mm512_shuffle_i32x4(a, b, 0xDD),
                _mm512_shuffle_i32x4(c, d, 0x88), _mm512_shuffle_i32x4(c, d, 0xDD)};
            for (int j = 0; j < 4; ++j)
                _mm512_storeu_ps(out + column + 64 * block + 16 * j,
                                 _mm512_cvtepi32_ps(ordered[j]) * table.step);
        }
    }
    if constexpr (BLOCKS > 1)
        sum_bytes_vnni<BLOCKS / 2>(table, ids, column, out);
    else
        sum_bytes(table, ids, column, out);
}
#endif

}  // namespace sifted
