// Treebank-like word tokens. tokenizers/words.py has the rules and is the reference implementation.
#pragma once

#include "lexicon.hpp"

namespace sifted {

class Treebank final : public Splitter {
  public:
    explicit Treebank(const Vocabulary &vocabulary) : words_(vocabulary) {}

    bool split(std::string_view word, bool, Ids &ids) const override {
        if (clitic_size(word) == word.size()) {
            add(word, ids);
            return false;
        }
        for (size_t at = 0, end; at < word.size(); at = end + 1) {
            for (end = at; end < word.size();) {
                if (!is_in_word(word[end]) && !(end > at && joins(word, end))) break;
                ++end;
            }
            if (end == at) continue;
            std::string_view stem = word.substr(at, end - at);
            const bool dotted = word.substr(end).starts_with('.') && stem.find('.') != stem.npos;
            if (dotted && add(word.substr(at, end + 1 - at), ids)) continue;
            const std::string_view clitic = stem.substr(stem.size() - clitic_size(stem));
            stem.remove_suffix(clitic.size());
            if (!add(stem, ids)) add_parts(stem, ids);
            add(clitic, ids);
        }
        return false;
    }

  private:
    static bool joins(std::string_view word, size_t at) {
        if (at + 1 == word.size()) return false;
        if (word[at] == ',' || word[at] == ':')
            return is_digit(word[at - 1]) && is_digit(word[at + 1]);
        return std::string_view("-'./_&").find(word[at]) != word.npos && is_in_word(word[at + 1]);
    }

    static size_t clitic_size(std::string_view word) {
        for (std::string_view clitic : {"n't", "'s", "'m", "'d", "'ll", "'re", "'ve", "N'T", "'S",
                                        "'M", "'D", "'LL", "'RE", "'VE"})
            if (word.ends_with(clitic)) return clitic.size();
        return 0;
    }

    bool add(std::string_view token, Ids &ids) const {
        const Id id = token.empty() ? NO_ID : words_.find(token);
        if (id != NO_ID) ids.push_back(id);
        return id != NO_ID;
    }

    void add_parts(std::string_view stem, Ids &ids) const {
        for (size_t at = 0, end; at < stem.size(); at = end + 1) {
            end = std::find_if_not(stem.begin() + at, stem.end(), is_in_word) - stem.begin();
            add(stem.substr(at, end - at), ids);
        }
    }

    Lexicon words_;
};

}  // namespace sifted
