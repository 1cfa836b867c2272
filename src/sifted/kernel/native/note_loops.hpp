// The note reader's inner loops. They walk Python's own strings, lists and dicts, so they hold the
// GIL. kernel/note_loops.py is the reference implementation, and says what each does.
#pragma once

#include <bitset>

#include "arguments.hpp"

namespace sifted {

// A str's code points. Beyond either end they are 0.
class CodePoints {
  public:
    explicit CodePoints(const nb::str &text)
        : size(nb::len(text)), text_(text), kind_(PyUnicode_KIND(text.ptr())),
          data_(PyUnicode_DATA(text.ptr())) {}

    Py_UCS4 operator[](size_t at) const { return at < size ? PyUnicode_READ(kind_, data_, at) : 0; }

    // The first place from `at` on whose code point does not pass.
    template <class Passes> size_t skip(size_t at, Passes passes) const {
        while (at < size && passes((*this)[at])) ++at;
        return at;
    }

    nb::object slice(size_t start, size_t end) const {
        PyObject *part = PyUnicode_Substring(text_.ptr(), Py_ssize_t(start), Py_ssize_t(end));
        if (!part) throw nb::python_error();
        return nb::steal(part);
    }

    const size_t size;

  private:
    const nb::handle text_;
    const int kind_;
    const void *const data_;
};

// The classes of Python's regular expressions.
namespace unicode {
inline constexpr auto is_space = [](Py_UCS4 c) { return bool(Py_UNICODE_ISSPACE(c)); };
inline constexpr auto is_lower_ascii = [](Py_UCS4 c) { return c >= 'a' && c <= 'z'; };
inline constexpr auto is_accent = [](Py_UCS4 c) { return c >= 0x300 && c <= 0x36F; };
inline constexpr auto is_decimal = [](Py_UCS4 c) {
    return c < 0x80 ? is_digit(char(c)) : bool(Py_UNICODE_ISDECIMAL(c));
};
inline constexpr auto is_alphanumeric = [](Py_UCS4 c) {
    return c < 0x80 ? is_letter(char(c)) || is_digit(char(c)) : bool(Py_UNICODE_ISALNUM(c));
};
inline bool is_word(Py_UCS4 c) { return c == '_' || is_alphanumeric(c); }
}  // namespace unicode

// The end of the token that starts at `start`. The cases are the alternatives of `TOKEN`.
inline size_t token_end(const CodePoints &text, size_t start) {
    using namespace unicode;
    size_t at = start;
    while (is_lower_ascii(text[at]) && text[at + 1] == '.') at += 2;
    if (at >= start + 4) return at + (is_lower_ascii(text[at]) && !is_word(text[at + 1]));

    const size_t digits_end = at = text.skip(start, is_decimal);
    while (at > start && (text[at] == '.' || text[at] == ',') && is_decimal(text[at + 1]))
        at = text.skip(at + 1, is_decimal);
    if (at > digits_end) return at;

    const auto in_letters = [](Py_UCS4 c) { return is_alphanumeric(c) || is_accent(c); };
    if (is_alphanumeric(text[start])) {
        at = text.skip(start, in_letters);
        const bool goes_on = text[at] == '\'' && is_alphanumeric(text[at + 1]);
        return goes_on ? text.skip(at + 1, in_letters) : at;
    }
    const bool is_free_point =
        text[start] == '.' && text[start - 1] != '.' && !is_word(text[start - 1]);
    return is_free_point ? text.skip(start + 1, is_decimal) : start + 1;
}

inline nb::tuple cut_tokens(const nb::str &given, int64_t offset) {
    check(offset >= 0 && offset < INT64_MAX / 2, "the offset is out of range");
    const CodePoints text(given);
    nb::list tokens, starts, ends;
    for (size_t at = 0; (at = text.skip(at, unicode::is_space)) < text.size;) {
        const size_t end = token_end(text, at);
        tokens.append(text.slice(at, end));
        starts.append(at + offset);
        ends.append(end + offset);
        at = end;
    }
    return nb::make_tuple(tokens, starts, ends);
}

// A dict's value for a key, or a null object.
inline nb::object value_in(nb::handle dict, nb::handle key) {
    check(PyDict_Check(dict.ptr()), "a table is not a dict");
    PyObject *value = PyDict_GetItemWithError(dict.ptr(), key.ptr());
    if (!value && PyErr_Occurred()) throw nb::python_error();
    return nb::borrow(value);
}

inline nb::tuple marked_chunks(const nb::str &given, const nb::dict &marks) {
    const CodePoints text(given);
    nb::list starts, found;
    for (size_t at = 0; (at = text.skip(at, unicode::is_space)) < text.size;) {
        const size_t end = text.skip(at, [](Py_UCS4 c) { return !unicode::is_space(c); });
        const nb::object chunk = text.slice(at, end);
        nb::object mark = value_in(marks, chunk);
        if (!mark.is_valid()) mark = marks.attr("__getitem__")(chunk);  // a `Memo` computes it
        if (nb::bool_(mark)) starts.append(at), found.append(mark);
        at = end;
    }
    return nb::make_tuple(starts, found);
}

inline nb::list longest_matches(const nb::dict &first_edges, nb::handle fillers,
                                nb::handle edges_of, nb::handle given) {
    static const nb::handle VALUE = PyUnicode_InternFromString("value");
    static const nb::handle EDGES = PyUnicode_InternFromString("edges");
    const nb::tuple tokens(given);  // `edges_of` cannot change this copy
    nb::list matches;
    for (size_t start = 0, end = 0; start < tokens.size(); start = end) {
        end = start + 1;
        nb::object state = value_in(first_edges, tokens[start]);
        if (!state.is_valid()) continue;
        nb::object value = nb::getattr(state, VALUE);
        for (size_t at = end; at < tokens.size(); ++at) {
            nb::object edges = nb::getattr(state, EDGES);
            nb::object next = value_in(edges.is_none() ? edges_of(state) : edges, tokens[at]);
            if (next.is_valid()) {
                state = std::move(next);
                nb::object own = nb::getattr(state, VALUE);
                if (!own.is_none()) value = std::move(own), end = at + 1;
                continue;
            }
            const int is_filler = PySequence_Contains(fillers.ptr(), nb::handle(tokens[at]).ptr());
            if (is_filler < 0) throw nb::python_error();
            if (!is_filler) break;
        }
        if (!value.is_none()) matches.append(nb::make_tuple(start, end, value));
    }
    return matches;
}

template <class Type> Type field_of(nb::handle tuple, size_t position) {
    check(PyTuple_Check(tuple.ptr()) && position < size_t(PyTuple_GET_SIZE(tuple.ptr())),
          "a tuple is too short");
    return nb::cast<Type>(nb::handle(PyTuple_GET_ITEM(tuple.ptr(), position)));
}

// The words of the index that some words of a note can stand for, and where.
class Occurrences {
  public:
    void add(nb::handle id, size_t position) {
        all_.push_back({number_of(id), position, nb::borrow(id)});
    }

    // Call this after the last `add`.
    void sort() {
        std::ranges::stable_sort(all_, {}, &Occurrence::id);
        for (const Occurrence &own : all_) may_have_.set(own.id % may_have_.size());
    }

    bool has(nb::handle given) const {
        const size_t id = number_of(given);
        return may_have_[id % may_have_.size()] && !range_of(id).empty();
    }

    nb::list positions(nb::handle id) const {
        nb::list found;
        for (const Occurrence &own : range_of(number_of(id))) found.append(own.position);
        return found;
    }

    // A dict's values for these ids, in the order of the ids. It walks whichever is shorter.
    std::vector<nb::object> values_in(const nb::dict &by_id) const {
        std::vector<std::pair<size_t, nb::object>> found;
        if (by_id.size() < 2 * all_.size()) {
            for (auto [id, value] : by_id)
                if (has(id)) found.emplace_back(number_of(id), nb::borrow(value));
            std::ranges::sort(found, {}, &decltype(found)::value_type::first);
        } else {
            for (const Occurrence &own : all_)
                if (nb::object value = value_in(by_id, own.object); value.is_valid())
                    found.emplace_back(own.id, std::move(value));
        }
        std::vector<nb::object> values;
        for (auto &[id, value] : found) values.push_back(std::move(value));
        return values;
    }

  private:
    struct Occurrence {
        size_t id, position;
        nb::object object;  // the id, as a key
    };

    static size_t number_of(nb::handle id) {
        const Py_ssize_t number = PyLong_AsSsize_t(id.ptr());
        if (number == -1 && PyErr_Occurred()) throw nb::python_error();
        return size_t(number);
    }

    std::span<const Occurrence> range_of(size_t id) const {
        const auto [first, last] = std::ranges::equal_range(all_, id, {}, &Occurrence::id);
        return {first, last};
    }

    std::vector<Occurrence> all_;
    std::bitset<2048> may_have_;
};

inline nb::list candidate_names(const nb::list &words, size_t first, size_t last) {
    constexpr size_t FITS = 1, BRANCHES = 2, SPELLING_WORDS = 1;
    check(first <= last && last <= words.size(), "the range is beyond the words");
    Occurrences present;
    std::vector<nb::dict> branches;
    for (size_t position = first; position < last; ++position) {
        for (auto [id, fit] : field_of<nb::dict>(words[position], FITS)) present.add(id, position);
        for (nb::handle branch : field_of<nb::tuple>(words[position], BRANCHES))
            branches.push_back(nb::cast<nb::dict>(branch));
    }
    present.sort();

    nb::list candidates;
    nb::set seen;
    for (const nb::dict &branch : branches)
        for (const nb::object &spellings : present.values_in(branch))
            for (nb::handle spelling : spellings) {
                const auto ids = field_of<nb::tuple>(spelling, SPELLING_WORDS);
                bool has_all = true;
                for (nb::handle id : ids) has_all = has_all && present.has(id);
                if (!has_all || seen.contains(spelling)) continue;
                seen.add(spelling);
                nb::list positions;
                for (nb::handle id : ids) positions.append(present.positions(id));
                candidates.append(nb::make_tuple(spelling, positions));
            }
    return candidates;
}

}  // namespace sifted
