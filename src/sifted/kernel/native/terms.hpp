// Replaces jargon terms with their token ids, and passes the rest of each word to another splitter.
// tokenizers/terms.py states the rules and is the reference implementation.
#pragma once

#include <memory>

#include "lexicon.hpp"

namespace sifted {

class Terms final : public Splitter {
  public:
    // A term's id in `terms` is its index in `meanings`.
    Terms(std::unique_ptr<Splitter> base, const Vocabulary &terms, std::vector<Ids> meanings)
        : base_(std::move(base)), terms_(terms), meanings_(std::move(meanings)) {
        cuts_at_punctuation = base_->cuts_at_punctuation;
        for (auto [term, id] : terms)
            if (std::adjacent_find(term.begin(), term.end(), can_cut) != term.end())
                cuts_at_punctuation = false;
    }

    bool split(std::string_view word, bool spaced, Ids &ids) const override {
        size_t done = 0;
        for (size_t at = 0; at < word.size(); ++at) {
            if (at < done || !starts_run(word, at)) continue;
            for (size_t end = std::min(word.size(), at + terms_.longest()); end > at; --end) {
                if (end < word.size() && is_letter_at(word, end)) continue;
                const Id term = terms_.find(word.substr(at, end - at));
                if (term == NO_ID) continue;
                if (at > done) base_->split(word.substr(done, at - done), spaced || done, ids);
                ids.insert(ids.end(), meanings_[term].begin(), meanings_[term].end());
                done = end;
                break;
            }
        }
        if (done < word.size()) base_->split(word.substr(done), spaced || done, ids);
        return done == word.size();
    }

  private:
    // Whether the UTF-8 character that contains byte `at` counts as a letter.
    static bool is_letter_at(std::string_view word, size_t at) {
        for (int i = 0; i < 3 && at > 0 && continues_character(word[at]); ++i) --at;
        const std::string_view two = word.substr(at, 2), three = word.substr(at, 3);
        if (two == "\xC2\xAB" || two == "\xC2\xB7" || two == "\xC2\xBB") return false;
        return is_in_word(word[at]) && !(three >= "\xE2\x80\x90" && three <= "\xE2\x80\xA7");
    }

    static bool starts_run(std::string_view word, size_t at) {
        if (!is_letter_at(word, at) || (at > 0 && is_letter_at(word, at - 1))) return false;
        return !(at > 1 && word[at - 1] == '\'' && is_letter_at(word, at - 2));
    }

    std::unique_ptr<Splitter> base_;
    Lexicon terms_;
    std::vector<Ids> meanings_;
};

}  // namespace sifted
