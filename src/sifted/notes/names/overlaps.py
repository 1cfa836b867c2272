"""Decide among names that share words. The longest wins, unless that would lose a fact."""

from typing import NamedTuple

from sifted.notes.lexicon import Lexicon
from sifted.notes.names.matching import NameMatch
from sifted.notes.names.words import Closeness, NoteWord
from sifted.notes.vocabulary.concept import CONDITION, DRUG, MEASUREMENT, OTHER
from sifted.notes.vocabulary.graph import Vocabulary


class ConceptMatch(NamedTuple):
    concept: int
    kind: str
    match: NameMatch


class OverlapRules:
    def __init__(self, vocabulary: Vocabulary, lexicon: Lexicon) -> None:
        self._above = vocabulary.above
        self._list_words = lexicon.word_set("phrase_conjunctions") | {","}
        self._implying_words = lexicon.word_set("implying_words")
        self._past_auxiliaries = lexicon.word_set("action_markers")
        self._measured_untaken = lexicon.word_set("measured_untaken")
        self._salts = lexicon.word_set("salts")

    def resolve(self, candidates: list[ConceptMatch], words: list[NoteWord]) -> list[ConceptMatch]:
        if len(candidates) < 2:
            return [x for x in candidates if self._is_phrase(x, [], words)]
        at: dict[int, list[ConceptMatch]] = {}
        for candidate in candidates:
            for position in candidate.match.positions:
                at.setdefault(position, []).append(candidate)

        is_apart = len(at) == sum([len(x.match.positions) for x in candidates])
        if is_apart and all(x.match.is_contiguous for x in candidates):  # the usual case
            return [x for x in candidates if not self._is_salt(x, at, words)]

        def rivals(own: ConceptMatch) -> list[ConceptMatch]:
            return [x for position in own.match.positions for x in at[position] if x is not own]

        unreal = {
            x
            for x in candidates
            if not x.match.is_contiguous and not self._is_phrase(x, rivals(x), words)
        }
        return [
            candidate
            for candidate in candidates
            if not (unreal and candidate in unreal)
            and not self._is_salt(candidate, at, words)
            and not any(
                self._hides(x, candidate, words)
                for x in rivals(candidate)
                if not (unreal and x in unreal)
            )
        ]

    def _is_phrase(
        self, own: ConceptMatch, rivals: list[ConceptMatch], words: list[NoteWord]
    ) -> bool:
        """Whether words that stand apart are a name, given the other names that have them."""
        match = own.match
        if match.is_contiguous:
            return True
        if any(x.concept == own.concept and x.match.is_contiguous for x in rivals):
            return False  # "abdominal pain and bloating" needs no modifier for its bloating
        is_action = (
            match.fit >= Closeness.DERIVED
            and words[match.head].text.endswith("ed")
            and words[match.head - 1].text in self._past_auxiliaries
        )
        if is_action and own.kind == CONDITION:  # "the artery was dissected" is no dissection
            return False
        if self._spans_list(match, words):
            return match.fit != Closeness.DERIVED  # not "diabetes and peripheral neuropathy"
        heads = [x.concept for x in rivals if x.match.positions == (match.head,)]
        for concept, _, other in rivals:
            if not other.is_contiguous or set(other.positions) <= set(match.positions):
                continue
            if match.head not in other.positions:  # "blood pressure test" is no blood test
                return False
            # "Chronic pulmonary hypertension" is no chronic hypertension.
            kinds = (x for x in heads if x in self._above(own.concept))
            if other.head != match.head or not self._above(concept).issuperset(kinds):
                return False
        return True

    def _hides(self, longer: ConceptMatch, shorter: ConceptMatch, words: list[NoteWord]) -> bool:
        outer, inner = set(longer.match.positions), set(shorter.match.positions)
        if longer.kind == OTHER and not outer <= inner:  # "breast cancer center"
            return shorter.match.head in outer
        if words[shorter.match.positions[0]].text == "no" and not outer <= inner:
            return True  # "no appetite change" is no loss of appetite
        is_kind_of_it = shorter.concept in self._above(longer.concept)
        if outer == inner:  # the same concept of two vocabularies is each one's kind
            return is_kind_of_it and longer.concept not in self._above(shorter.concept)
        if not inner < outer:
            return (
                is_kind_of_it
                and shorter.match.fit == Closeness.NARROWER
                and shorter.match.head in outer
            )
        if not longer.match.is_contiguous and longer.match.head not in inner:
            return False
        if longer.match.fit == Closeness.NARROWER:  # "colon adenocarcinoma" is both
            return is_kind_of_it
        first = longer.match.positions[0]
        if first and words[first - 1].text == "non" and is_kind_of_it and first not in inner:
            return False  # "non-bloody emesis" is still emesis
        rest = {words[position].text for position in outer - inner}
        if longer.kind == MEASUREMENT and words[shorter.match.head].text in self._measured_untaken:
            return True
        if longer.kind != shorter.kind:  # "hernia repair", but "insulin resistance"
            return self._implying_words.isdisjoint(rest)
        # Each part of "no nausea or vomiting" is denied, which a denial of the whole does not say.
        is_part = (
            is_kind_of_it
            and not self._list_words.isdisjoint(rest)
            and len(longer.match.positions) <= 2 * len(inner) + 2
        )
        return not is_part

    def _spans_list(self, match: NameMatch, words: list[NoteWord]) -> bool:
        between = set(range(match.positions[0], match.positions[-1])).difference(match.positions)
        return any(words[position].text in self._list_words for position in between)

    def _is_salt(
        self, own: ConceptMatch, at: dict[int, list[ConceptMatch]], words: list[NoteWord]
    ) -> bool:
        """As is the second word of "losartan potassium"."""
        position = own.match.positions[0]
        is_salt = len(own.match.positions) == 1 and words[position].text in self._salts
        return is_salt and any(x.kind == DRUG for x in at.get(position - 1, ()))
