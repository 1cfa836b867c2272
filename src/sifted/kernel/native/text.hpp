// A non-owning view of a text, in whichever encoding its owner uses.
#pragma once

#include <algorithm>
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

    // True if `holds(code point)` is true for every code point. Invalid UTF-8 gives false.
    template <class Holds> bool all_code_points(Holds holds) const {
        const auto all = [&](auto *first) {
            for (auto *at = first, *end = first + size; at < end; ++at)
                if (!holds(uint32_t(*at))) return false;
            return true;
        };
        if (form == Form::Ucs4) return all(static_cast<const uint32_t *>(data));
        if (form == Form::Ucs2) return all(static_cast<const uint16_t *>(data));
        if (form == Form::Utf8) return all_of_utf8(holds);
        return form != Form::Foreign && all(static_cast<const uint8_t *>(data));
    }

  private:
    template <class Holds> bool all_of_utf8(Holds holds) const {
        static constexpr uint32_t LEAST[] = {0, 0x80, 0x800, 0x10000};
        for (auto *at = static_cast<const uint8_t *>(data), *end = at + size; at < end;) {
            uint32_t c = *at++;
            if (c >= 0x80) {
                const int more = (c >= 0xC0) + (c >= 0xE0) + (c >= 0xF0);
                if (!more || c > 0xF4 || end - at < more) return false;
                c &= 0x3F >> more;
                for (int i = 0; i < more; ++i) {
                    if ((*at & 0xC0) != 0x80) return false;
                    c = c << 6 | (*at++ & 0x3F);
                }
                if (c < LEAST[more] || c > 0x10FFFF || c >> 11 == 0x1B) return false;
            }
            if (!holds(c)) return false;
        }
        return true;
    }
};

}  // namespace sifted
