"""The other forms and spellings of a word: "smoker" and "smokes", "edema" and "oedema"."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable
from functools import lru_cache

from sifted.notes.lexicon import Lexicon

_MIN_STEM = 4  # letters that must be left when an ending is exchanged
_MIN_PLURAL_STEM = 3


class _Endings:
    """Exchanges the ending of a word for the others of its group."""

    def __init__(self, entries: Iterable[str]) -> None:
        others = defaultdict(set)
        for entry in entries:
            group = ["" if ending == "-" else ending for ending in entry.split()]
            for ending in group:
                others[ending].update(group)
        self._others = dict(others)
        # For each last letter, the lengths of the endings that a word may have.
        self._lengths = {
            last: sorted({len(x) for x in others if x[-1:] in (last, "")})
            for last in {"", *(x[-1:] for x in others)}
        }

    def exchanged(self, word: str, stems: Container[str] | None) -> list[str]:
        return [
            word[:cut] + other
            for cut in self.cuts(word)
            if stems is None or word[:cut] in stems
            for other in self._others[word[cut:]]
        ]

    def cuts(self, word: str) -> list[int]:
        """Where a known ending starts."""
        lengths = self._lengths.get(word[-1:], self._lengths[""])
        return [
            cut
            for x in lengths
            if (cut := len(word) - x) >= _MIN_STEM and word[cut:] in self._others
        ]


class WordForms:
    """All words are in lower case. Each relation holds in both directions."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._plural_endings = _Endings(lexicon.words("plural_endings"))
        self._endings = _Endings(lexicon.words("word_endings"))
        self.underived = lexicon.word_set("underived_words")
        self._spellings = {
            part: [head, *others]
            for head, others in lexicon.groups("spelling_variants").items()
            for part in (head, *others)
        }
        longest_first = sorted(self._spellings, key=len, reverse=True)  # "oedem" contains "edem"
        self._respelled_part = re.compile("|".join(map(re.escape, longest_first)) or "(?!)")
        self._equivalents: dict[str, set[str]] = defaultdict(set)
        for name in ("equivalent_words", "ordinals"):
            for head, others in lexicon.groups(name).items():
                for word in (head, *others):
                    self._equivalents[word].update((head, *others))

    def stems(self, words: Iterable[str]) -> set[str]:
        """Given these, `inflected` and `derived` may skip the forms that are none of the words."""
        endings = (self._plural_endings, self._endings)
        known = (*words, *self._equivalents)
        return {word[:cut] for word in known for own in endings for cut in own.cuts(word)}

    def inflected(self, word: str, stems: Container[str] | None = None) -> set[str]:
        """The word in the singular and the plural, in American and British spelling."""
        spellings = {word}
        for part in self._respelled_part.findall(word):
            spellings |= {x.replace(part, y) for x in spellings for y in self._spellings[part]}
        forms = set(spellings)
        for own in spellings:
            if len(own) >= _MIN_PLURAL_STEM and own.isalpha():
                forms.add(own + ("es" if own.endswith(("s", "x", "sh", "ch")) else "s"))
                forms.update(self._plural_endings.exchanged(own, stems))
                if len(own) > _MIN_PLURAL_STEM and own[-1] == "s" and own[-2] not in "sui":
                    forms.add(own[:-2] if own.endswith(("sses", "shes")) else own[:-1])
        return forms

    def derived(self, word: str, stems: Container[str] | None = None) -> set[str]:
        """Its other parts of speech: "edematous" for "edema"."""
        if not word.isalpha() or word in self.underived or word.removesuffix("s") in self.underived:
            return set()
        spellings = {word}
        for part in self._respelled_part.findall(word):
            spellings.update(word.replace(part, other) for other in self._spellings[part])
        forms = {form for own in spellings for form in self._endings.exchanged(own, stems)}
        return {x for x in forms - self.underived if x.removesuffix("s") not in self.underived}

    def equivalent(self, inflected: set[str]) -> set[str]:
        """What may stand for a word within a longer name: "renal" for "kidney"."""
        if self._equivalents.keys().isdisjoint(inflected):
            return set()
        others = (self._equivalents[word] for word in inflected if word in self._equivalents)
        return {form for words in others for word in words for form in self.inflected(word)}

    def all_forms(self, word: str, *, with_equivalents: bool = False) -> frozenset[str]:
        forms = self.inflected(word)
        return frozenset(forms).union(
            self.derived(word), self.equivalent(forms) if with_equivalents else ()
        )


word_forms_of = lru_cache(maxsize=4)(WordForms)
