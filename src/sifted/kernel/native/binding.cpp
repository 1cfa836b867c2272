// The Python bindings of the kernel. _native.pyi declares their types.
#include <nanobind/nanobind.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include "alignment.hpp"
#include "bpe.hpp"
#include "note_loops.hpp"
#include "scanner.hpp"
#include "signs.hpp"
#include "treebank.hpp"
#include "word_numbers.hpp"
#include "wordpiece.hpp"

using namespace sifted;

namespace {

template <class Family, class... Options>
auto scanner_of(const nb::dict &ids, size_t rows, bool lowercase, nb::object speller,
                Options... options) {
    return std::make_unique<Scanner>(std::make_unique<Family>(vocabulary_of(ids, rows), options...),
                                     rows, lowercase, std::move(speller));
}

// The first half of the texts is paired with the second. Pairs with a text of more than `longest`
// words are skipped.
void match_words(nb::handle unit_vectors, nb::handle words, nb::handle offsets, size_t longest,
                 nb::handle out, size_t threads) {
    const Array vectors(unit_vectors, 2), held_out(out, 1, true);
    const float *rows = vectors.as<const float>("f").data();
    const IdLists texts(words, offsets, vectors.shape(0));
    const auto best = held_out.as<float>("f");
    check(best.size() == texts.all.size(), "out has a wrong shape");
    const size_t pairs = texts.size() / 2, width = vectors.shape(1);
    nb::gil_scoped_release released;
    share(pairs, workers_for(16 * best.size(), pairs, threads), [&](size_t, size_t i, size_t end) {
        for (; i < end; ++i)
            if (std::max(texts[i].size(), texts[pairs + i].size()) <= longest)
                best_cosines(rows, width, texts[i], texts[pairs + i], best.data() + texts.starts[i],
                             best.data() + texts.starts[pairs + i]);
    });
}

void pool_ids(nb::handle ids, nb::handle offsets, const Table &table, nb::handle out, bool unit,
              size_t threads) {
    const IdLists texts(ids, offsets, table.size());
    const auto all = texts.all;
    const auto starts = texts.starts;
    Sums sums(table, out, unit);
    const size_t count = sums.size();
    check(texts.size() == count, "out has a wrong shape");
    nb::gil_scoped_release released;
    Ids padded(all.begin(), all.end());
    padded.resize(all.size() + SPARE_IDS);
    share(count, workers_for(4 * all.size(), count, threads), [&](size_t, size_t i, size_t end) {
        for (; i < end; ++i) sums(i, {padded.data() + starts[i], padded.data() + starts[i + 1]});
    });
}

void improve_hits(const nb::tuple &lists, const nb::tuple &queries, nb::handle hits,
                  std::string_view simd, size_t threads) {
    const SignSearch search(lists, queries, hits);
    const size_t count = search.size(), parts = workers_for(64 * count, count, threads);
    nb::gil_scoped_release released;
    share(parts, parts, [&](size_t, size_t part, size_t end) {
        search_signs(search, count * part / parts, count * end / parts, simd);
    });
}

}  // namespace

NB_MODULE(_native, module) {
    nb::set_leak_warnings(false);  // a model is often still alive when the interpreter exits
    nb::class_<Scanner>(module, "Scanner")
        .def("add_terms", &Scanner::add_terms)
        .def("add_phrases", &Scanner::add_phrases)
        .def("tokenize", &Scanner::tokenize)
        .def("count", &Scanner::count)
        .def("pool", &Scanner::pool)
        .def("pool_one", &Scanner::pool_one);
    nb::class_<Table>(module, "Table").def(nb::init<const nb::tuple &, std::string_view>());
    nb::class_<WordNumbers>(module, "WordNumbers")
        .def(nb::init<>())
        .def("number", &WordNumbers::number)
        .def("words", &WordNumbers::words);
    module.def("treebank", scanner_of<Treebank>);
    module.def("wordpiece", scanner_of<WordPiece, std::string_view, size_t>);
    module.def("bpe", scanner_of<Bpe, const std::vector<std::string_view> &>);
    module.def("pool_ids", pool_ids);
    module.def("match_words", match_words);
    module.def("improve_hits", improve_hits);
    module.def("cut_tokens", cut_tokens);
    module.def("marked_chunks", marked_chunks);
    module.def("longest_matches", longest_matches);
    module.def("candidate_names", candidate_names);
    module.def("instruction_sets", [] {
        std::vector<std::string> names;
        for (const auto &[name, pool] : instruction_sets()) names.push_back(name);
        return names;
    });
}
