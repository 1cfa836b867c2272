"""The other forms and spellings of a word: "smoker" and "smokes", "edema" and "oedema"."""

from functools import lru_cache

from sifted.notes.lexicon import Lexicon

_MIN_STEM = 4  # letters that must be left when an ending is exchanged
_MIN_PLURAL_STEM = 3


class WordForms:
    def __init__(self, lexicon: Lexicon) -> None:
        self._endings = [
            ["" if ending == "-" else ending for ending in entry.split()]
            for entry in lexicon.words("word_endings")
        ]
        self.forms = lru_cache(maxsize=4096)(self._forms)
        self._underived = lexicon.word_set("underived_words")
        self._spellings = [
            # The longest first, as "oedem" contains "edem".
            sorted([part, *others], key=len, reverse=True)
            for part, others in lexicon.groups("spelling_variants").items()
        ]
        groups = lexicon.groups("equivalent_words")
        self._equivalents = {
            word: [head, *groups[head]] for word, head in lexicon.heads("equivalent_words").items()
        }

    def _forms(self, word: str, *, with_equivalents: bool = False) -> frozenset[str]:
        """The word's forms, in lower case. Equivalents are words such as "renal" for "kidney"."""
        words = self._respelled(word)
        if with_equivalents:
            known = [other for own in words for other in self._equivalents.get(own, ())]
            words = words.union(*map(self._respelled, known))
        return frozenset().union(*map(self._inflected, words))

    def _respelled(self, word: str) -> set[str]:
        words = {word}
        for parts in self._spellings:
            found = next(filter(word.__contains__, parts), None)
            if found and len(word) > len(found) - 1:
                words |= {own.replace(found, part) for own in words for part in parts}
        return words

    def _inflected(self, word: str) -> set[str]:
        if len(word) < _MIN_PLURAL_STEM or not word.isalpha():
            return {word}
        plurals = {word, word + "s", word + "es" if word.endswith(("s", "x", "sh", "ch")) else word}
        if (
            word.endswith("s")
            and not word.endswith(("ss", "us", "is"))
            and len(word) > _MIN_STEM - 1
        ):
            plurals.add(word[:-1])
        if not self._underived.isdisjoint(plurals):
            return plurals
        forms: set[str] = set()
        for endings in self._endings:
            for ending in endings:
                stem = word[: len(word) - len(ending)]
                if word.endswith(ending) and len(stem) >= _MIN_STEM:
                    forms.update(stem + other for other in endings)
        return plurals | {form for form in forms if form.removesuffix("s") not in self._underived}
