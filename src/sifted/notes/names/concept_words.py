"""What a vocabulary adds to the reading of one word: misspellings, and narrower heads."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from sifted.notes.lexicon import Lexicon
from sifted.notes.names.index import Spelling
from sifted.notes.names.spelling_errors import SpellingErrors, is_likely_slip
from sifted.notes.names.words import Closeness, WordReader
from sifted.notes.vocabulary.concept import AMBIGUOUS_MARK
from sifted.notes.vocabulary.graph import Vocabulary


class ConceptWordReader(WordReader):
    def __init__(self, vocabulary: Vocabulary, lexicon: Lexicon) -> None:
        super().__init__(vocabulary.index, lexicon)
        self._vocabulary = vocabulary
        self._distinct_endings = lexicon.words("distinct_endings")
        self._heads = {
            concept: [self.index.ids[x] for x in (head, *others) if x in self.index.ids]
            for head, others in lexicon.groups("composing_heads").items()
            for concept in self._concepts_named([head, *others])
        }
        self._never_heads = self._concepts_named(lexicon.words("never_composing"))

    def screen(self) -> None:
        """A misspelling or a narrower head may have any letters."""

    def _concepts_named(self, words: Iterable[str]) -> set[int]:
        ids = [self.index.ids[word] for word in words if word in self.index.ids]
        return {self._vocabulary.name(x.name)[0] for id in ids for x in self.index.branch(id).alone}

    @cached_property
    def _errors(self) -> SpellingErrors:
        return SpellingErrors(self.index.words, self._distinct_endings)

    def _names(self, word: str, fits: dict[int, Closeness]) -> Iterator[tuple[Spelling, Closeness]]:
        """Among thousands of names, many a word looks derived by chance: "number", "corner"."""
        is_common = word in self._vocabulary.common_words
        may_be_derived = word.endswith(("ed", "ing")) or not (
            is_common or word.endswith(("er", "ers"))
        )
        return (
            x for x in super()._names(word, fits) if may_be_derived or x[1] != Closeness.DERIVED
        )

    def _guessed_fits(self, word: str) -> dict[int, Closeness]:
        """A misspelling counts if it is near one word only, in any of that word's forms."""
        is_known = word in self._vocabulary.english_words or word in self._forms.underived
        is_unknown = word.isalpha() and not is_known
        if near := is_unknown and self._errors.near(word):
            is_one_word = self._forms.all_forms(near[0]).issuperset(near)
            if is_one_word and (slips := [x for x in near if is_likely_slip(word, x)]):
                return {
                    id: max(fit, Closeness.MISSPELT)
                    for id, fit in self._fits(slips[0]).items()
                    if fit <= Closeness.INFLECTED
                }
        is_ordinary = word in self._vocabulary.english_words and not word.startswith("re")
        return {} if is_ordinary or word.endswith("er") else super()._guessed_fits(word)

    def _broader_fits(self, names: tuple[tuple[Spelling, Closeness], ...]) -> dict[int, Closeness]:
        """An adenocarcinoma is a cancer, so one of the colon is a colon cancer."""
        fits: dict[int, Closeness] = {}
        for spelling, fit in names:
            concept, name = self._vocabulary.name(spelling.name)
            above = self._vocabulary.above(concept)
            is_certain = (
                fit != Closeness.DERIVED and not name.endswith(AMBIGUOUS_MARK) and len(name) > 2
            )
            if is_certain and self._never_heads.isdisjoint(above):
                heads = (id for x in above if x in self._heads for id in self._heads[x])
                fits |= dict.fromkeys(heads, Closeness.NARROWER)
        return fits
