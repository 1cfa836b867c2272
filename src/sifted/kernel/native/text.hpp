// A non-owning view of a text, in whichever encoding its owner uses.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

namespace sifted {

struct Text {
    // The first four are the internal encodings of a Python str. `Utf8` comes from an Arrow column
    // or a file. `Spelled` is UTF-8 that Python has already normalised. `Foreign` is anything that
    // the kernel cannot read, and that Python must normalise.
    enum class Form : uint8_t { Ascii, Ucs1, Ucs2, Ucs4, Utf8, Spelled, Foreign };
    const void *data = nullptr;
    size_t size = 0;
    Form form = Form::Foreign;

    using AsciiBlock = std::array<uint8_t, 16>;

    // True if `holds(code point)` is true for every code point. Invalid UTF-8 gives false. Most of
    // a text with a few accents or quotes is passed to `skip(AsciiBlock)` instead.
    template <class Holds, class Skip> bool all_code_points(Holds holds, Skip skip) const {
        if (form == Form::Ucs4) return all_of<uint32_t, false>(holds, skip);
        if (form == Form::Ucs2) return all_of<uint16_t, false>(holds, skip);
        if (form == Form::Utf8) return all_of<uint8_t, true>(holds, skip);
        return form != Form::Foreign && all_of<uint8_t, false>(holds, skip);
    }

  private:
    static constexpr uint32_t INVALID = UINT32_MAX;

    template <class Unit, bool IS_UTF8, class Holds, class Skip>
    bool all_of(Holds holds, Skip skip) const {
        for (auto *at = static_cast<const Unit *>(data), *end = at + size; at < end;) {
            AsciiBlock block;
            const size_t count = std::min<size_t>(block.size(), end - at);
            if (count == block.size() && copy_ascii(at, block)) {
                skip(block);
                at += count;
                continue;
            }
            for (const Unit *block_end = at + count; at < block_end;) {
                uint32_t c = *at++;
                if constexpr (IS_UTF8)
                    if (c >= 0x80 && (c = decode(c, at, end)) == INVALID) return false;
                if (!holds(c)) return false;
            }
        }
        return true;
    }

    // Returns whether all the units were ASCII.
    template <class Unit> static bool copy_ascii(const Unit *units, AsciiBlock &block) {
        Unit seen = 0;
        for (size_t i = 0; i < block.size(); ++i) seen |= units[i], block[i] = uint8_t(units[i]);
        return seen < 0x80;
    }

    // The code point that starts with the byte `c`. Moves `at` past its other bytes.
    static uint32_t decode(uint32_t c, const uint8_t *&at, const uint8_t *end) {
        static constexpr uint32_t LEAST[] = {0, 0x80, 0x800, 0x10000};
        const int more = (c >= 0xC0) + (c >= 0xE0) + (c >= 0xF0);
        if (!more || c > 0xF4 || end - at < more) return INVALID;
        c &= 0x3F >> more;
        for (int i = 0; i < more; ++i) {
            if ((*at & 0xC0) != 0x80) return INVALID;
            c = c << 6 | (*at++ & 0x3F);
        }
        return c < LEAST[more] || c > 0x10FFFF || c >> 11 == 0x1B ? INVALID : c;
    }
};

}  // namespace sifted
