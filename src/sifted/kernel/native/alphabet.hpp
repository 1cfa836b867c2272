// Normalisation, a character at a time. ASCII is done here. The kernel knows no other Unicode:
// Python supplies the spelling of every other character when it is first met.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

namespace sifted {

struct Text {
    // `Spelled` is UTF-8 that Python has normalised; the others are a str's own storage.
    enum class Form : uint8_t { Ascii, Ucs1, Ucs2, Ucs4, Spelled };
    const void *data;
    size_t size;
    Form form;

    // Calls `use(characters)` with the storage as an array of code points.
    template <class Use> auto with_code_points(Use use) const {
        if (form == Form::Ucs4) return use(static_cast<const uint32_t *>(data));
        if (form == Form::Ucs2) return use(static_cast<const uint16_t *>(data));
        return use(static_cast<const uint8_t *>(data));
    }
};

class Alphabet {
  public:
    // Spelled text is followed by this many spaces, so that it can be read in whole blocks.
    static constexpr size_t PADDING = 64;

    explicit Alphabet(bool lowercase) : case_bit_(lowercase ? 0x20 : 0) {
        for (uint8_t c = 0; c < 128; ++c) letter(c) = {{char(spell_ascii(c, case_bit_))}, 1};
    }

    // Learns the text's new characters from `ask(code point)`, which returns nothing for one whose
    // spelling depends on its neighbours. Returns whether the text is free of those.
    // Callers take turns. Letters never move or change once known, so `spell` needs no lock.
    template <class Ask> bool learn(const Text &text, Ask ask) {
        return text.with_code_points([&](auto *characters) {
            for (size_t i = 0; i < text.size; ++i) {
                Letter &known = letter(characters[i]);
                if (known.size == UNKNOWN) remember(known, ask(characters[i]));
                if (known.size == CONTEXTUAL) return false;
            }
            return true;
        });
    }

    // Writes the text into `buffer` as normalised UTF-8, a space before each word; returns the size.
    size_t spell(const Text &text, std::vector<char> &buffer) const {
        const auto room = [&](size_t size) {
            if (buffer.size() <= size + PADDING) buffer.resize(1 + size + size / 4 + PADDING);
            return buffer.data() + 1;
        };
        size_t size = text.size;
        if (text.form == Text::Form::Ascii) {
            spell_ascii(static_cast<const uint8_t *>(text.data), size, case_bit_, room(size));
        } else if (text.form == Text::Form::Spelled) {
            std::memcpy(room(size), text.data, size);
        } else {
            size = text.with_code_points([&](auto *characters) {
                size_t written = 0;
                for (size_t i = 0, n = text.size; i < n; ++i) {
                    const uint32_t c = characters[i];
                    const Letter &known = (*pages_[c / PAGE])[c % PAGE];
                    std::memcpy(room(written) + written, &known, sizeof known);
                    written += known.size;
                }
                return written;
            });
        }
        std::memset(room(size) + size, ' ', PADDING);
        buffer[0] = ' ';
        return 1 + size;
    }

  private:
    static constexpr uint8_t UNKNOWN = 255, CONTEXTUAL = 254;
    static constexpr size_t PAGE = 256;
    struct Letter {
        char bytes[15] = {};
        uint8_t size = UNKNOWN;
    };

    static uint8_t spell_ascii(uint8_t c, uint8_t case_bit) {
        return c < ' ' || c == 0x7F ? ' ' : c | (uint8_t(c - 'A') < 26 ? case_bit : 0);
    }

    static void spell_ascii(const uint8_t *in, size_t size, uint8_t case_bit, char *__restrict out) {
        for (size_t i = 0; i < size; ++i) out[i] = char(spell_ascii(in[i], case_bit));
    }

    template <class Spelling> static void remember(Letter &known, const Spelling &spelling) {
        if (known.size != UNKNOWN) return;  // another thread learned it while this one asked
        if (spelling && spelling->size() <= sizeof known.bytes)
            known.size = uint8_t(spelling->copy(known.bytes, sizeof known.bytes));
        else
            known.size = CONTEXTUAL;
    }

    Letter &letter(uint32_t c) {
        auto &page = pages_[c / PAGE];
        if (!page) page = std::make_unique<std::array<Letter, PAGE>>();
        return (*page)[c % PAGE];
    }

    uint8_t case_bit_;
    std::array<std::unique_ptr<std::array<Letter, PAGE>>, 0x110000 / PAGE> pages_;
};

}  // namespace sifted
