// Cuts texts at white space, as Python's `str.split` does, and numbers the distinct words in order
// of first appearance. kernel/numbering.py is the reference implementation.
#pragma once

#include "arguments.hpp"

namespace sifted {

class WordNumbers {
  public:
    // Returns two buffers: each word's number (uint32), and each text's offset into them (int64).
    // `as_text` raises an error for any item that is neither a str nor a missing value.
    SIFTED_FLATTEN std::pair<nb::bytes, nb::bytes> number(nb::tuple given, nb::handle as_text) {
        const Texts texts(given);
        Ids numbers;
        std::vector<int64_t> offsets{0};
        letters_.resize(starts_.back());  // an earlier call may have failed within a word
        uint64_t hash = 0;
        const auto read = [&](uint32_t c) {
            if (!Py_UNICODE_ISSPACE(c)) {
                letters_.push_back(c);
                hash = (std::rotl(hash, 5) ^ (c + 1)) * 0x9E3779B97F4A7C15;
            } else if (letters_.size() > starts_.back()) {
                numbers.push_back(end_word(uint32_t(std::exchange(hash, 0) >> 32)));
            }
            return true;
        };
        const auto read_block = [&](Text::AsciiBlock block) {
            for (uint8_t c : block) read(c);
        };
        for (size_t i = 0; i < texts.size(); ++i) {
            texts.ask_memory_for(i + 8);
            if (!texts[i].all_code_points(read, read_block)) as_text(given[i]);
            read(' ');
            offsets.push_back(int64_t(numbers.size()));
        }
        return {bytes_of(numbers), bytes_of(offsets)};
    }

    nb::list words() const {
        nb::list words;
        for (Id number = 0; number + 1 < starts_.size(); ++number) {
            const auto word = letters_of(number);
            PyObject *text = PyUnicode_FromKindAndData(4, word.data(), Py_ssize_t(word.size()));
            if (!text) throw nb::python_error();
            words.append(nb::steal(text));
        }
        return words;
    }

  private:
    struct Slot {
        uint32_t hash = 0;
        Id number = NO_ID;
    };

    std::span<const uint32_t> letters_of(Id number) const {
        return {letters_.data() + starts_[number], letters_.data() + starts_[number + 1]};
    }

    // The number of the word at the end of letters_, which stays there only if it is new.
    Id end_word(uint32_t hash) {
        const auto word = std::span(letters_).subspan(starts_.back());
        Slot &slot =
            locate(hash, [&](Id other) { return std::ranges::equal(word, letters_of(other)); });
        if (slot.number != NO_ID) {
            letters_.resize(starts_.back());
            return slot.number;
        }
        const Id number = Id(starts_.size() - 1);
        starts_.push_back(letters_.size());
        slot = {hash, number};
        if (2 * starts_.size() > slots_.size())
            for (Slot old : std::exchange(slots_, std::vector<Slot>(2 * slots_.size())))
                if (old.number != NO_ID) locate(old.hash, [](Id) { return false; }) = old;
        return number;
    }

    // The slot whose word passes `is_same`, or the empty slot where it would be inserted.
    template <class IsSame> Slot &locate(uint32_t hash, IsSame is_same) {
        for (size_t at = hash * slots_.size() >> 32;; at = (at + 1) & (slots_.size() - 1)) {
            Slot &slot = slots_[at];
            if (slot.number == NO_ID || (slot.hash == hash && is_same(slot.number))) return slot;
        }
    }

    std::vector<Slot> slots_ = std::vector<Slot>(64);
    std::vector<uint32_t> letters_;  // the code points of the distinct words
    std::vector<size_t> starts_{0};  // where each word starts in letters_, and where the last ends
};

}  // namespace sifted
