// BERT's WordPiece: splits off each punctuation mark, then greedily takes the longest known piece.
#pragma once

#include <array>

#include "lexicon.hpp"

namespace sifted {

class WordPiece final : public Splitter {
  public:
    WordPiece(const Vocabulary &vocabulary, std::string_view prefix, size_t max_characters)
        : first_(vocabulary), later_(vocabulary, prefix), max_characters_(max_characters) {
        cuts_at_punctuation = true;
        for (auto [token, id] : vocabulary) {
            if (token.starts_with(prefix)) note(token.substr(prefix.size()), later_reach_);
            note(token, first_reach_);
        }
    }

    // The Alphabet has already put spaces around punctuation that is not ASCII.
    bool split(std::string_view word, bool, Ids &ids) const override {
        while (!word.empty()) {
            size_t run = std::find_if(word.begin(), word.end(), is_punctuation) - word.begin();
            run = std::max<size_t>(run, 1);
            add_pieces(word.substr(0, run), ids);
            word.remove_prefix(run);
        }
        return false;
    }

  private:
    // Indexed by a hash of three bytes: an upper bound on the length of the tokens that start with
    // them. 255 means no bound.
    using Reach = std::array<uint8_t, 1 << 15>;

    static size_t start_of(std::string_view text) { return hash_of({text.data(), 3}) >> 49; }

    static void note(std::string_view token, Reach &reach) {
        if (token.size() < 3) return;
        uint8_t &longest = reach[start_of(token)];
        longest = uint8_t(std::clamp<size_t>(token.size(), longest, 255));
    }

    // A run that is too long or has an unknown piece is the unknown token, which adds no ids.
    void add_pieces(std::string_view run, Ids &ids) const {
        if (run.size() - std::count_if(run.begin(), run.end(), continues_character) >
            max_characters_)
            return;
        const size_t before = ids.size();
        for (const Lexicon *lexicon = &first_; !run.empty(); lexicon = &later_) {
            size_t size = std::min(run.size(), lexicon->longest());
            if (size >= 3) {
                const uint8_t reach =
                    (lexicon == &first_ ? first_reach_ : later_reach_)[start_of(run)];
                if (reach < 255) size = std::clamp<size_t>(reach, 2, size);
            }
            Id id = NO_ID;
            for (; size > 0; --size) {
                if (size < run.size() && continues_character(run[size])) continue;
                if ((id = lexicon->find(run.substr(0, size))) != NO_ID) break;
            }
            if (id == NO_ID) return ids.resize(before);
            ids.push_back(id);
            run.remove_prefix(size);
        }
    }

    Lexicon first_, later_;
    Reach first_reach_ = {}, later_reach_ = {};
    size_t max_characters_;
};

}  // namespace sifted
