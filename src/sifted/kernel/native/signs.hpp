// Searches inverted lists of sign bits by Hamming distance. kernel/signs.py is the reference
// implementation, and describes the arrays.
#pragma once

#include "arguments.hpp"

namespace sifted {

class SignSearch {
  public:
    SignSearch(const nb::tuple &lists, const nb::tuple &queries, nb::handle hits)
        : signs_(lists[0], 2), rows_(lists[1], lists[2], NO_ID), query_signs_(queries[0], 2),
          probes_(queries[1], 2), query_rows_(queries[2], 1), hits_(hits, 2, true) {
        check(signs_.shape(0) == WORDS && signs_.shape(1) == rows_.all.size() &&
                  query_signs_.shape(0) == size() && query_signs_.shape(1) == WORDS &&
                  probes_.shape(0) == size() && query_rows_.shape(0) == size() && hits_.shape(1),
              "an array has a wrong shape");
    }

    size_t size() const { return hits_.shape(0); }

    // Serves the queries from `first` to `last`. Each list is read once, for all that probe it.
    SIFTED_INLINE void run(size_t first, size_t last) const {
        const size_t probe_count = probes_.shape(1), depth = hits_.shape(1);
        const Id *probes = probes_.as<const Id>("IL").data();
        const uint64_t *signs = signs_.as<const uint64_t>("LQ").data();
        const uint64_t *queries = query_signs_.as<const uint64_t>("LQ").data();
        const auto query_rows = query_rows_.as<const int64_t>("lq");
        int64_t *hits = hits_.as<int64_t>("lq").data();

        std::vector<std::vector<size_t>> visitors(rows_.size());
        for (size_t query = first; query < last; ++query) {
            std::make_heap(hits + query * depth, hits + (query + 1) * depth);
            for (Id list : std::span(probes + query * probe_count, probe_count)) {
                check(list < visitors.size(), "a probe is beyond the lists");
                visitors[list].push_back(query);
            }
        }
        for (size_t list = 0; list < visitors.size(); ++list)
            for (size_t query : visitors[list]) {
                const auto rows = rows_[list];
                const auto end = std::lower_bound(rows.begin(), rows.end(), query_rows[query]);
                scan(signs + rows_.starts[list], {rows.begin(), end}, queries + query * WORDS,
                     {hits + query * depth, depth});
            }
        for (size_t query = first; query < last; ++query)
            std::sort_heap(hits + query * depth, hits + (query + 1) * depth);
    }

  private:
    static constexpr size_t WORDS = 4, ROW_BITS = 32, BLOCK = 64;

    // Few entries are close enough, so a whole block is ruled out first, in a loop that vectorises.
    SIFTED_INLINE void scan(const uint64_t *signs, std::span<const Id> rows, const uint64_t *query,
                            std::span<int64_t> heap) const {
        const size_t stride = rows_.all.size();
        for (size_t start = 0; start < rows.size(); start += BLOCK) {
            const size_t count = std::min(BLOCK, rows.size() - start);
            int64_t hits[BLOCK], lowest = INT64_MAX;
            for (size_t i = 0; i < count; ++i) {
                int64_t distance = 0;
                for (size_t word = 0; word < WORDS; ++word)
                    distance += std::popcount(signs[word * stride + start + i] ^ query[word]);
                hits[i] = distance << ROW_BITS;
                lowest = std::min(lowest, hits[i]);
            }
            if (lowest > heap.front()) continue;
            for (size_t i = 0; i < count; ++i)
                if (const int64_t hit = hits[i] | rows[start + i]; hit < heap.front()) {
                    std::pop_heap(heap.begin(), heap.end());
                    heap.back() = hit;
                    std::push_heap(heap.begin(), heap.end());
                }
        }
    }

    Array signs_;
    IdLists rows_;
    Array query_signs_, probes_, query_rows_, hits_;
};

#ifdef SIFTED_AVX2
__attribute__((target("avx512vpopcntdq"))) SIFTED_FLATTEN inline void
search_avx512(const SignSearch &search, size_t first, size_t last) {
    search.run(first, last);
}

SIFTED_AVX2 SIFTED_FLATTEN inline void search_avx2(const SignSearch &search, size_t first,
                                                   size_t last) {
    search.run(first, last);
}
#endif

// `simd` is one of `instruction_sets()`. They differ only in how they count bits.
inline void search_signs(const SignSearch &search, size_t first, size_t last,
                         [[maybe_unused]] std::string_view simd) {
#ifdef SIFTED_AVX2
    if (simd == "avx512" && __builtin_cpu_supports("avx512vpopcntdq"))
        return search_avx512(search, first, last);
    if (simd != "plain") return search_avx2(search, first, last);
#endif
    search.run(first, last);
}

}  // namespace sifted
