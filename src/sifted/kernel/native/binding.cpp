// The Python bindings of the kernel. _native.pyi declares their types.
#include <nanobind/nanobind.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include "bpe.hpp"
#include "scanner.hpp"
#include "treebank.hpp"
#include "wordpiece.hpp"

using namespace sifted;

namespace {

template <class Family, class... Options>
auto scanner_of(const nb::dict &ids, size_t rows, bool lowercase, nb::object speller,
                Options... options) {
    return std::make_unique<Scanner>(std::make_unique<Family>(vocabulary_of(ids, rows), options...),
                                     rows, lowercase, std::move(speller));
}

void pool_ids(nb::handle ids, nb::handle offsets, const Table &table, nb::handle out, bool unit,
              size_t threads) {
    const Array held_ids(ids, 1), held_offsets(offsets, 1);
    const auto all = held_ids.as<const Id>("IL");
    const auto starts = held_offsets.as<const int64_t>("lq");
    Sums sums(table, out, unit);
    const size_t count = sums.size();
    check(starts.size() == count + 1, "out has a wrong shape");
    check(starts[0] == 0 && size_t(starts[count]) == all.size() &&
              std::is_sorted(starts.begin(), starts.end()),
          "the offsets do not cover the ids");
    for (Id id : all) check(id < table.size(), "a token's id is beyond the table");
    nb::gil_scoped_release released;
    Ids padded(all.begin(), all.end());
    padded.resize(all.size() + SPARE_IDS);
    share(count, workers_for(4 * all.size(), count, threads), [&](size_t, size_t i, size_t end) {
        for (; i < end; ++i) sums(i, {padded.data() + starts[i], padded.data() + starts[i + 1]});
    });
}

}  // namespace

NB_MODULE(_native, module) {
    nb::set_leak_warnings(false);  // a model is often still alive when the interpreter exits
    nb::class_<Scanner>(module, "Scanner")
        .def("add_terms", &Scanner::add_terms)
        .def("tokenize", &Scanner::tokenize)
        .def("count", &Scanner::count)
        .def("pool", &Scanner::pool)
        .def("pool_one", &Scanner::pool_one);
    nb::class_<Table>(module, "Table").def(nb::init<const nb::tuple &, std::string_view>());
    module.def("treebank", scanner_of<Treebank>);
    module.def("wordpiece", scanner_of<WordPiece, std::string_view, size_t>);
    module.def("bpe", scanner_of<Bpe, const std::vector<std::string_view> &>);
    module.def("pool_ids", pool_ids);
    module.def("instruction_sets", [] {
        std::vector<std::string> names;
        for (const auto &[name, pool] : instruction_sets()) names.push_back(name);
        return names;
    });
}
