// Validates Python's arrays and texts, and reads them without copying.
#pragma once

#include <nanobind/nanobind.h>

#include <optional>

#include "pages.hpp"
#include "rows.hpp"
#include "text.hpp"

namespace sifted {

namespace nb = nanobind;

inline void check(bool holds, const char *message) {
    if (!holds) throw std::invalid_argument(message);
}

template <class T> nb::bytes bytes_of(const std::vector<T> &items) {
    return nb::bytes(items.data(), items.size() * sizeof(T));
}

// A contiguous array, accessed through the buffer protocol. Its type is known only at run time.
class Array {
  public:
    Array(nb::handle object, int axes, bool writable = false) {
        const int flags = PyBUF_C_CONTIGUOUS | PyBUF_FORMAT | (writable ? PyBUF_WRITABLE : 0);
        if (PyObject_GetBuffer(object.ptr(), &held_.view, flags) < 0) throw nb::python_error();
        check(held_.view.ndim == axes, "an array has a wrong shape");
    }

    // A writable one-dimensional array. Its format string is not requested, because NumPy is slow
    // to build it.
    explicit Array(nb::handle object) {
        if (PyObject_GetBuffer(object.ptr(), &held_.view, PyBUF_CONTIG) < 0)
            throw nb::python_error();
        check(held_.view.ndim == 1, "an array has a wrong shape");
    }

    size_t shape(int axis) const { return size_t(held_.view.shape[axis]); }
    size_t item_size() const { return size_t(held_.view.itemsize); }
    char *bytes() const { return static_cast<char *>(held_.view.buf); }

    // A typed view. `codes` are the accepted format characters, as in Python's struct module.
    template <class T> std::span<T> as(std::string_view codes) const {
        check(item_size() == sizeof(T) && codes.find(code()) != codes.npos, WRONG_TYPE);
        return {reinterpret_cast<T *>(bytes()), shape(0)};
    }

    Kind kind() const {
        const size_t kind = std::string_view("febB").find(code());
        check(kind != std::string_view::npos, WRONG_TYPE);
        return Kind(kind);
    }

  private:
    static constexpr const char *WRONG_TYPE = "an array has a wrong type";

    char code() const {
        const char *format = held_.view.format;
        const bool aligned = reinterpret_cast<uintptr_t>(bytes()) % item_size() == 0 || !shape(0);
        return aligned ? format[*format == '<' || *format == '='] : '?';
    }

    struct Held {
        Py_buffer view = {};
        Held() = default;
        Held(const Held &) = delete;
        ~Held() { PyBuffer_Release(&view); }
    } held_;
};

// A tuple of str, or a `PackedTexts`. Both are immutable, so they can be read without the GIL.
class Texts {
  public:
    // A longer text is passed to Python, which raises the error. Must match runtime/limits.py.
    static constexpr size_t LONGEST = 200'000'000;

    explicit Texts(nb::handle given) : given_(given) {
        if (PyTuple_Check(given.ptr())) {
            size_ = size_t(PyTuple_GET_SIZE(given.ptr()));
            return;
        }
        data_.emplace(given.attr("data"), 1);
        offsets_ = held_offsets_.emplace(given.attr("offsets"), 1).as<const int64_t>("lq");
        check(!offsets_.empty(), "there are no offsets");
        size_ = offsets_.size() - 1;
    }

    size_t size() const { return size_; }
    nb::object object(size_t index) const { return given_[nb::int_(index)]; }

    Text operator[](size_t index) const {
        const Text text = data_ ? packed(index) : of_str(PyTuple_GET_ITEM(given_.ptr(), index));
        return text.size <= LONGEST ? text : Text{};
    }

    // Prefetches a text. A short str stores its characters directly after its header.
    SIFTED_INLINE void ask_memory_for(size_t index) const {
        if (data_ || index >= size_) return;
        const auto start = reinterpret_cast<uintptr_t>(PyTuple_GET_ITEM(given_.ptr(), index));
        for (size_t at = 0; at < 256; at += 64) prefetch(reinterpret_cast<void *>(start + at));
    }

    // The total length, estimated from a sample of the texts.
    size_t characters() const {
        const size_t step = 1 + size_ / 64;
        size_t sum = 0;
        for (size_t index = 0; index < size_; index += step) sum += 8 + (*this)[index].size;
        return sum * step;
    }

  private:
    Text packed(size_t index) const {
        const uint64_t start = offsets_[index], end = offsets_[index + 1];
        check(start <= end && end <= data_->shape(0), "a text lies outside its column's data");
        return {data_->bytes() + start, size_t(end - start), Text::Form::Utf8};
    }

    static Text of_str(PyObject *object) {
        if (!PyUnicode_Check(object)) return {};
#if PY_VERSION_HEX < 0x030C0000
        if (!PyUnicode_IS_READY(object)) return {};
#endif
        const Text::Form form = PyUnicode_IS_ASCII(object)    ? Text::Form::Ascii
                                : PyUnicode_KIND(object) == 1 ? Text::Form::Ucs1
                                : PyUnicode_KIND(object) == 2 ? Text::Form::Ucs2
                                                              : Text::Form::Ucs4;
        return {PyUnicode_DATA(object), size_t(PyUnicode_GET_LENGTH(object)), form};
    }

    nb::handle given_;
    size_t size_;
    std::optional<Array> data_, held_offsets_;
    std::span<const int64_t> offsets_;
};

// The ids of many texts, each checked to be below `rows`. Text i has those from starts[i] to
// starts[i + 1].
struct IdLists {
    IdLists(nb::handle ids, nb::handle offsets, size_t rows)
        : held_ids(ids, 1), held_offsets(offsets, 1), all(held_ids.as<const Id>("IL")),
          starts(held_offsets.as<const int64_t>("lq")) {
        check(!starts.empty() && starts[0] == 0 && size_t(starts.back()) == all.size() &&
                  std::is_sorted(starts.begin(), starts.end()),
              "the offsets do not cover the ids");
        for (Id id : all) check(id < rows, "a token's id is beyond the table");
    }

    size_t size() const { return starts.size() - 1; }
    std::span<const Id> operator[](size_t i) const {
        return all.subspan(starts[i], starts[i + 1] - starts[i]);
    }

    Array held_ids, held_offsets;
    std::span<const Id> all;
    std::span<const int64_t> starts;
};

// A `FoldedRows` from precision.py, and the summing function for the chosen instruction set.
class Table {
  public:
    Table(const nb::tuple &given, std::string_view simd)
        : cells_(given[0], 2), pool_(pool_named(simd)),
          rows_{cells_.bytes(), cells_.kind(), cells_.shape(1)} {
        check(rows_.kind != Kind::Bytes, "a table cannot be of unsigned bytes");
        if (rows_.kind == Kind::Float32) return;
        rows_.scales = scales_.emplace(given[1], 1).bytes();
        rows_.step = nb::cast<float>(given[2]);
        const Kind kind = rows_.kind == Kind::Int8 ? Kind::Bytes : Kind::Float32;
        check(scales_->shape(0) == size() && scales_->kind() == kind,
              "the scales do not match the table");
    }

    size_t size() const { return cells_.shape(0); }
    size_t width() const { return rows_.width; }

    void pool(std::span<const Id> ids, bool unit, Kind output, void *out) const {
        constexpr size_t USUAL = 1024;
        alignas(64) float usual[2 * USUAL];
        std::vector<float> wide(width() > USUAL ? 2 * width() : 0);
        pool_({rows_, unit, output}, ids, wide.empty() ? usual : wide.data(), out);
    }

  private:
    static Pool pool_named(std::string_view name) {
        for (const auto &[known, pool] : instruction_sets())
            if (known == name) return pool;
        throw std::invalid_argument("this processor lacks that instruction set");
    }

    Array cells_;
    std::optional<Array> scales_;
    Pool pool_;
    Rows rows_;
};

// Pools a text's token ids, and writes the result to that text's row of `out`.
class Sums {
  public:
    Sums(const Table &table, nb::handle out, bool unit)
        : table_(table), out_(out, 2, true), kind_(out_.kind()), unit_(unit),
          fresh_(out_.bytes(), out_.shape(0), out_.shape(1) * out_.item_size()) {
        const size_t width = kind_ == Kind::Bytes ? (table.width() + 7) / 8 : table.width();
        check(out_.shape(1) == width, "out has a wrong shape");
    }

    size_t size() const { return out_.shape(0); }

    void operator()(size_t index, std::span<const Id> ids) {
        table_.pool(ids, unit_, kind_, fresh_.row(index));
    }

  private:
    const Table &table_;
    Array out_;
    Kind kind_;
    bool unit_;
    FreshRows fresh_;
};

}  // namespace sifted
