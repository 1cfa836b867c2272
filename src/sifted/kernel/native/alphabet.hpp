// Normalises text one character at a time. A character's "spelling" is its normalised UTF-8 form.
// ASCII is handled here. The kernel has no Unicode tables: on first sight, it asks Python for the
// spelling of every other character, and of every cluster of a character and its marks.
#pragma once

#include <array>
#include <atomic>
#include <cstring>
#include <deque>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "clusters.hpp"
#include "compiler.hpp"
#include "text.hpp"

namespace sifted {

class Alphabet {
  public:
    // Normalised text is followed by this many spaces, so that it can be read in whole blocks.
    static constexpr size_t PADDING = 64;

    explicit Alphabet(bool lowercase) : case_bit_(lowercase ? 0x20 : 0) {
        for (uint8_t c = 0; c < 128; ++c) {
            letter(c).bytes[0] = char(spell_ascii(c, case_bit_));
            letter(c).size = 1;
        }
    }

    // Records the spelling of each new character and cluster of the text, from `ask(code points)`.
    // `ask` returns nothing if the spelling depends on the neighbouring characters. Such a
    // character joins the cluster before it. Returns true if every cluster has a spelling. Calls
    // must not overlap. A known Letter never moves or changes, so `spell` needs no lock.
    template <class Ask> bool learn(const Text &text, Ask ask) {
        if (text.form == Text::Form::Ascii) return true;
        uint32_t node = ' ', cluster[LONGEST_CLUSTER] = {' '};
        size_t size = 1;  // of the cluster
        const auto skip = [&](Text::AsciiBlock block) {
            cluster[0] = node = block.back(), size = 1;
        };
        const auto learn_one = [&](uint32_t c) {
            Letter &known = letter(c);
            if (known.size == UNKNOWN && c >= FIRST_IDEOGRAPH && c <= LAST_IDEOGRAPH)
                remember_ideographs(ask({FIRST_IDEOGRAPH}));
            if (known.size == UNKNOWN) remember(known, ask({c}));
            if (known.size != CONTEXTUAL) {
                cluster[0] = node = c, size = 1;
                return true;
            }
            if (size == LONGEST_CLUSTER) return false;
            cluster[size++] = c;
            const uint32_t parent = std::exchange(node, clusters_.find(node, c));
            if (node == clusters_.NO_NODE) {
                const std::optional<std::string> spelling =
                    ask(std::vector(cluster, cluster + size));
                node = clusters_.add(parent, c, [&](Letter &added) { remember(added, spelling); });
            }
            return node != clusters_.NO_NODE && clusters_[node].size != CONTEXTUAL;
        };
        return text.all_code_points(learn_one, skip);
    }

    // Writes the text as normalised UTF-8 at `start` in `buffer`, with a space before each word.
    // Returns the end position, or 0 if the text has a character or cluster for which `learn` has
    // recorded no spelling.
    size_t spell(const Text &text, std::vector<char> &buffer, size_t start) const {
        size_t size = text.size;
        char *out = room(buffer, start + 1, size);
        const auto *bytes = static_cast<const uint8_t *>(text.data);
        const bool may_be_ascii = text.form == Text::Form::Ascii || text.form == Text::Form::Utf8;
        if (text.form == Text::Form::Spelled) {
            std::memcpy(out, bytes, size);
        } else if (!(may_be_ascii && spell_ascii(bytes, size, case_bit_, out))) {
            const std::optional<size_t> written = spell_unicode(text, buffer, start + 1);
            if (!written) return 0;
            size = *written;
        }
        std::memset(room(buffer, start + 1, size) + size, ' ', PADDING);
        buffer[start] = ' ';
        return start + 1 + size;
    }

  private:
    static constexpr uint8_t UNKNOWN = 255, CONTEXTUAL = 254;
    static constexpr size_t PAGE = 256, LONGEST_CLUSTER = 6;
    static constexpr uint32_t FIRST_IDEOGRAPH = 0x4E00, LAST_IDEOGRAPH = 0x9FFF;
    struct Letter {
        char bytes[15] = {};
        std::atomic<uint8_t> size = UNKNOWN;
    };
    using Page = std::array<Letter, PAGE>;

    // Makes room for `size` bytes and the padding at `start`.
    static char *room(std::vector<char> &buffer, size_t start, size_t size) {
        const size_t needed = start + size + PADDING;
        if (buffer.size() < needed) buffer.resize(needed + needed / 4);
        return buffer.data() + start;
    }

    // Returns the number of bytes written, or nothing if a spelling is unknown. It is flattened so
    // that its variables stay in registers.
    SIFTED_FLATTEN std::optional<size_t> spell_unicode(const Text &text, std::vector<char> &buffer,
                                                       size_t start) const {
        size_t size = 0, limit = text.size, cluster_start = 0;
        uint32_t node = ' ';
        char *out = room(buffer, start, limit);
        const auto next = [&] {
            if (size > limit) [[unlikely]]
                out = room(buffer, start, limit = size + size / 2);
            return out + size;
        };
        const auto write_ascii = [&](Text::AsciiBlock block) {
            spell_ascii(block.data(), block.size(), case_bit_, next());
            size += block.size();
            node = block.back(), cluster_start = size - 1;
        };
        const auto write = [&](uint32_t c) {
            const Page *page = pages_[c / PAGE].load(std::memory_order_acquire);
            if (!page) return false;
            const Letter *known = &(*page)[c % PAGE];
            size_t length = known->size.load(std::memory_order_acquire);
            if (length == CONTEXTUAL) {  // the longer cluster is written over the shorter
                if ((node = clusters_.find(node, c)) == clusters_.NO_NODE) return false;
                known = &clusters_[node];
                length = known->size, size = cluster_start;
            } else {
                node = c, cluster_start = size;
            }
            if (length > sizeof known->bytes) return false;
            std::memcpy(next(), static_cast<const void *>(known), sizeof *known);
            size += length;
            return true;
        };
        return text.all_code_points(write, write_ascii) ? std::optional(size) : std::nullopt;
    }

    static uint8_t spell_ascii(uint8_t c, uint8_t case_bit) {
        return c < ' ' || c == 0x7F ? ' ' : c | (uint8_t(c - 'A') < 26 ? case_bit : 0);
    }

    // Normalises `size` bytes, and returns whether they were all ASCII. The last block overlaps the
    // one before it.
    static bool spell_ascii(const uint8_t *in, size_t size, uint8_t case_bit,
                            char *__restrict out) {
        constexpr size_t BLOCK = 16;
        uint8_t seen[BLOCK] = {};
        const auto spell = [&](size_t at, size_t count) {
            for (size_t i = 0; i < count; ++i) {
                seen[i] |= in[at + i];
                out[at + i] = char(spell_ascii(in[at + i], case_bit));
            }
        };
        if (size < BLOCK)
            spell(0, size);
        else
            for (size_t at = 0; at < size; at += BLOCK) spell(std::min(at, size - BLOCK), BLOCK);
        uint64_t halves[2];
        std::memcpy(halves, seen, sizeof seen);
        return !((halves[0] | halves[1]) & 0x8080808080808080);
    }

    // There are too many CJK ideographs to ask about each. All are treated like the first: they are
    // kept, perhaps with spaces around them.
    void remember_ideographs(std::optional<std::string> spelling) {
        const size_t at = spelling ? spelling->find("\xE4\xB8\x80") : std::string::npos;
        for (uint32_t c = FIRST_IDEOGRAPH; at != std::string::npos && c <= LAST_IDEOGRAPH; ++c) {
            const char bytes[] = {char(0xE0 | c >> 12), char(0x80 | (c >> 6 & 63)),
                                  char(0x80 | (c & 63))};
            std::memcpy(spelling->data() + at, bytes, sizeof bytes);
            remember(letter(c), spelling);
        }
    }

    static void remember(Letter &known, const std::optional<std::string> &spelling) {
        if (known.size != UNKNOWN) return;  // another thread recorded it while this one asked
        if (spelling && spelling->size() <= sizeof known.bytes)
            known.size = uint8_t(spelling->copy(known.bytes, sizeof known.bytes));
        else
            known.size = CONTEXTUAL;
    }

    Letter &letter(uint32_t c) {
        auto &page = pages_[c / PAGE];
        if (!page) page = &owned_.emplace_back();
        return (*page)[c % PAGE];
    }

    uint8_t case_bit_;
    Clusters<Letter> clusters_;
    std::deque<Page> owned_;
    std::array<std::atomic<Page *>, 0x110000 / PAGE> pages_ = {};
};

}  // namespace sifted
