// Matches the words of two short texts. kernel/alignment.py is the reference implementation.
#pragma once

#include <span>

#include "lexicon.hpp"
#include "numbers.hpp"

namespace sifted {

// Uses only the base instruction set, so it gives the same bits whichever the tables are summed
// with.
inline float dot(const float *left, const float *right, size_t width) {
    constexpr size_t SUMS = 4, STEP = SUMS * LANES<Floats4>;
    Floats4 sums[SUMS] = {};
    size_t column = 0;
    for (; column + STEP <= width; column += STEP)
        for (size_t i = 0; i < SUMS; ++i) {
            Floats4 x, y;
            widen(left + column + i * LANES<Floats4>, x);
            widen(right + column + i * LANES<Floats4>, y);
            sums[i] += x * y;
        }
    const Floats4 sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    float lanes[LANES<Floats4>], total = 0;
    std::memcpy(lanes, &sum, sizeof lanes);
    for (float lane : lanes) total += lane;
    for (; column < width; ++column) total += left[column] * right[column];
    return total;
}

// Writes each word's highest cosine with a word of the other text. The words are indices of
// `unit_rows`. A word that is in both texts gets 1, and needs no product.
inline void best_cosines(const float *unit_rows, size_t width, std::span<const Id> left,
                         std::span<const Id> right, float *left_out, float *right_out) {
    const auto mark_shared = [](std::span<const Id> words, std::span<const Id> others, float *out) {
        for (Id word : words) *out++ = std::count(others.begin(), others.end(), word) ? 1 : -1;
    };
    mark_shared(left, right, left_out);
    mark_shared(right, left, right_out);
    for (size_t i = 0; i < left.size(); ++i)
        for (size_t j = 0; j < right.size(); ++j) {
            if (left_out[i] == 1 && right_out[j] == 1) continue;
            const float cosine = std::min(
                1.f, dot(unit_rows + left[i] * width, unit_rows + right[j] * width, width));
            left_out[i] = std::max(left_out[i], cosine);
            right_out[j] = std::max(right_out[j], cosine);
        }
}

}  // namespace sifted
