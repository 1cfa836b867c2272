"""Find a vocabulary's concepts in a note. The longest name wins."""

import re
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from sifted.kernel.arrays import Mask
from sifted.notes.abbreviations import uses_built_in_abbreviations
from sifted.notes.assertions import ParsedNote
from sifted.notes.lexicon import Lexicon
from sifted.notes.names.concept_words import ConceptWordReader
from sifted.notes.names.finder import Chosen, NameFinder
from sifted.notes.names.matching import Mention, NameMatch, NameMatcher
from sifted.notes.names.overlaps import ConceptMatch, OverlapRules
from sifted.notes.names.senses import Certainty, NameContext, NameSense, SenseChooser, SenseScorer
from sifted.notes.names.spellings import is_abbreviation, words_of
from sifted.notes.names.text_filter import TextFilter
from sifted.notes.names.words import Closeness
from sifted.notes.values.quantities import Quantity
from sifted.notes.values.reading import ValueReader, ValueSentence
from sifted.notes.vocabulary.concept import AMBIGUOUS_MARK, CONDITION, DRUG, KINDS, MEASUREMENT
from sifted.notes.vocabulary.graph import Vocabulary
from sifted.runtime.memo import Memo

_MAX_ABBREVIATION_LENGTH = 5
_MAX_INSPECTED_CONCEPTS = 2000
# A title, with any first name or initial.
_TITLE = re.compile(r"\b(?:Dr|Mr|Mrs|Ms|Prof)\.? (?:[A-Z][a-z]+ |[A-Z]\. )?$")
_MAX_TITLE_LENGTH = 25  # characters
_VALUE_REACH = 80  # characters on each side of a name


class _Name(NamedTuple):
    text: str
    concept: int
    kind: str
    source: int
    is_preferred: bool
    is_ambiguous: bool
    is_abbreviation: bool
    is_turned_off: bool  # by the user's rules
    capitals: frozenset[str]  # its words that are other words in lower case: "renal US"
    may_be_surname: bool  # "Foley"

    @property
    def is_plain(self) -> bool:
        return not (
            self.is_ambiguous or self.is_abbreviation or self.capitals or self.may_be_surname
        )


class ConceptFinder(NameFinder):
    def __init__(self, vocabulary: Vocabulary, lexicon: Lexicon, score_senses: SenseScorer) -> None:
        super().__init__(NameMatcher(ConceptWordReader(vocabulary, lexicon), lexicon))
        self.vocabulary = vocabulary
        self.values = ValueReader(vocabulary, lexicon)
        self._lexicon = lexicon
        self._chooser = SenseChooser(lexicon, vocabulary.common_words, score_senses)
        self._overlaps = OverlapRules(vocabulary, lexicon)
        self._function_words = lexicon.word_set("site_links") | {"the"}
        self._names = Memo(self._name)
        self._descriptions = Memo(self._description)

    def filter_for(self, is_wanted: Mask) -> TextFilter:
        """A filter that every text with one of these concepts passes."""
        words, wanted = self._chooser.function_words, np.flatnonzero(is_wanted)
        if len(wanted) <= _MAX_INSPECTED_CONCEPTS:
            kinds = {self.vocabulary.concept(x).kind for x in wanted.tolist()}
            words |= self._chooser.units if kinds == {CONDITION} else set()
        return TextFilter(self._matcher.reader, self.vocabulary.names_among(is_wanted), words)

    def named(
        self, phrase: str, *, kinds: Collection[str] = KINDS, if_unambiguous: bool = False
    ) -> list[int]:
        """The concepts that someone means who asks for this whole phrase, in any case."""
        whole = [x for x in self._whole_matches(phrase) if self._names[x.name].kind in kinds]
        concepts = []
        for group in self._by_source(whole):
            names = [self._names[match.name] for match in group]
            as_typed = [name for name in names if name.text == phrase.strip()]
            names = self._likeliest([x for x in names if not x.is_ambiguous]) or as_typed or names
            if if_unambiguous and (len(group) > 1 or names[0].is_ambiguous):
                names = names if all(self._names[x.name].is_plain for x in group) else []
            if len({name.concept for name in names}) == 1 or not any(x.is_ambiguous for x in names):
                concepts += [name.concept for name in names]
        return list(dict.fromkeys(concepts))

    def _whole_matches(self, phrase: str) -> list[NameMatch]:
        words = self._context_of(phrase).sentence.words
        content = {
            x
            for x, word in enumerate(words)
            if any(map(str.isalnum, word.text)) and word.text not in self._function_words
        }
        matches = self._matcher.matches(words)
        return [x for x in matches if content.issubset(x.positions) and x.fit <= Closeness.DERIVED]

    def is_broad_term(self, phrase: str) -> bool:
        """Whether it is ambiguous only among clinical things, as "opacity" is and "cold" is not."""
        is_everyday = all(word in self.vocabulary.common_words for word in words_of(phrase))
        if is_everyday or len(phrase) <= _MAX_ABBREVIATION_LENGTH:
            return False
        closest = (x for group in self._by_source(self._whole_matches(phrase)) for x in group)
        return all(self._names[x.name].is_ambiguous for x in closest) and bool(self.named(phrase))

    def _choose(self, matches: list[NameMatch], context: NameContext) -> Chosen:
        groups: dict[tuple[int, ...], list[NameMatch]] = defaultdict(list)
        for match in matches:
            groups[match.positions].append(match)
        candidates = []
        for group in groups.values():
            name = self._names[group[0].name]
            if len(group) == 1 and name.is_plain:  # the usual case
                candidates.append(ConceptMatch(name.concept, name.kind, group[0]))
            else:
                for rivals in self._by_source([x for x in group if self._has_case(x, context)]):
                    candidates += self._meant(rivals, context)
        kept = self._overlaps.resolve(candidates, context.sentence.words)
        return [(x.concept, x.match) for x in kept]

    def _deciding(self, matches: list[NameMatch], only: TextFilter) -> list[NameMatch]:
        kept = [x for x in matches if only.is_wanted[x.name]]
        if any(self._names[x.name].kind in (DRUG, MEASUREMENT) for x in kept):
            return matches
        count = 0
        while count < len(kept):  # those that share a word with one that is kept
            count, taken = len(kept), {position for x in kept for position in x.positions}
            kept = [x for x in matches if not taken.isdisjoint(x.positions)]
        return kept

    def _by_source(self, matches: list[NameMatch]) -> list[list[NameMatch]]:
        """For each source, its matches of the closest fit."""
        if len(matches) < 2:
            return [matches] if matches else []
        groups: dict[int, list[NameMatch]] = defaultdict(list)
        for match in sorted(matches, key=lambda match: match.fit):
            group = groups[self._names[match.name].source]
            if not group or group[0].fit == match.fit:
                group.append(match)
        return list(groups.values())

    def _has_case(self, match: NameMatch, context: NameContext) -> bool:
        name = self._names[match.name]
        if name.is_abbreviation:
            written = context.written(match.positions[0], match.positions[-1])
            if (
                name.kind == CONDITION
                and not written.isupper()
                and written.lower() in self._chooser.units
            ):
                return False  # "mm" is no myeloma
            certainty = self._chooser.certainty(name.text, match, context)
            return not name.is_turned_off and certainty != Certainty.NOT_MEANT
        words = context.sentence.words
        if name.may_be_surname:
            start = context.sentence.starts[match.positions[0]]
            return not _TITLE.search(context.text, max(start - _MAX_TITLE_LENGTH, 0), start)
        own = (x for x in match.positions if words[x].text in name.capitals)
        return all(context.written(x, x).isupper() for x in own)

    def _meant(self, rivals: list[NameMatch], context: NameContext) -> list[ConceptMatch]:
        """Of one source's names for the same words, the one that is meant here, if any."""
        matches = {self._names[match.name]: match for match in rivals}
        if rivals[0].fit == Closeness.NARROWER:  # these are not rivals: each one holds
            return [
                ConceptMatch(x.concept, x.kind, matches[x]) for x in matches if not x.is_ambiguous
            ]
        values = {x: self._value_of(x, matches[x], context) for x in matches}
        names = [x for x in matches if values[x]]
        names = names or [x for x in matches if not (x.kind == MEASUREMENT and x.is_ambiguous)]
        doubtful = [x for x in names if x.is_ambiguous]
        names = self._likeliest([x for x in names if not x.is_ambiguous]) + doubtful
        meanings = [self._meaning(x, matches[x], values[x], context) for x in names]
        index = self._chooser.choose(meanings, rivals[0], context) if names else None
        if index is None:
            return []
        return [ConceptMatch(names[index].concept, names[index].kind, matches[names[index]])]

    def _value_of(self, name: _Name, match: NameMatch, context: NameContext) -> Quantity | None:
        if name.kind not in (MEASUREMENT, DRUG):
            return None
        start, end = (
            context.sentence.starts[match.positions[0]],
            context.sentence.ends[match.positions[-1]],
        )
        near = context.tokens.within(max(start - _VALUE_REACH, 0), end + _VALUE_REACH)
        sentence = ValueSentence.of(context.text, near)
        return sentence and self.values.adjacent(
            sentence, Mention(name.concept, start, end, start, end)
        )

    def _meaning(
        self, name: _Name, match: NameMatch, value: Quantity | None, context: NameContext
    ) -> NameSense:
        """A unit shows the sense of any name, and a number that of "Na". "T" needs a decimal."""
        is_shown = value is not None and (
            not value.is_unit_assumed
            or bool(value.others)
            or (name.is_abbreviation and (len(name.text) > 1 or not value.value.is_integer()))
        )
        certainty = (
            self._chooser.certainty(name.text, match, context)
            if name.is_abbreviation
            else Certainty.SURE
        )
        return NameSense(
            self._descriptions[name.concept],
            is_shown or not name.is_ambiguous,
            certainty,
            name.is_abbreviation and name.kind == CONDITION,
        )

    def _likeliest(self, names: list[_Name]) -> list[_Name]:
        """Where concepts share a name: the one that prefers it, or else the broadest."""
        names = list({name.concept: name for name in reversed(names)}.values())[::-1]
        if len(names) < 2:
            return names
        names = [name for name in names if name.is_preferred] or names
        above = self.vocabulary.above
        broadest = [x for x in names if all(x.concept in above(y.concept) for y in names)]
        return broadest[:1] or names

    def _may_be_heading(self, mention: Mention, heading: str, note: ParsedNote) -> bool:
        """A problem may head its own plan, but "Allergies:" and "PE:" only name a section."""
        return not note.reader.headings.canonical(heading)

    def _words_of_senses(self, short_form: str) -> set[str]:
        names = (
            x for concept in self.named(short_form) for x in self.vocabulary.concept(concept).names
        )
        return {word for name in names for word in words_of(name)}

    def _name(self, number: int) -> _Name:
        concept, marked = self.vocabulary.name(number)
        text, entry = marked.rstrip(AMBIGUOUS_MARK), self.vocabulary.concept(concept)
        source = self.vocabulary.source_of(concept)
        is_on = uses_built_in_abbreviations(self._lexicon, of_conditions=entry.kind == CONDITION)
        in_capitals = [x.lower() for x in text.split() if x.isupper() and len(x) > 1]
        return _Name(
            text,
            concept,
            entry.kind,
            source,
            is_preferred=text == entry.name,
            is_ambiguous=text + AMBIGUOUS_MARK in entry.synonyms,
            is_abbreviation=is_abbreviation(text),
            is_turned_off=self.vocabulary.sources[source] is None and not is_on,
            capitals=frozenset(
                () if text.isupper() else filter(self._chooser.is_everyday, in_capitals)
            ),
            may_be_surname=entry.kind != DRUG and text.istitle() and text.isalpha(),
        )

    def _description(self, number: int) -> str:
        concept = self.vocabulary.concept(number)
        parents = [self.vocabulary.concept(x).name for x in self.vocabulary.parents(number)]
        return " ".join(
            words_of(" ".join([concept.name, *([concept.context] if concept.context else parents)]))
        )
