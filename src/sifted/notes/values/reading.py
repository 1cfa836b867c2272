"""Give each measurement of a sentence its value, and each drug its dose."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise

from sifted.notes.lexicon import Lexicon
from sifted.notes.names.matching import Mention
from sifted.notes.tokens import Tokens, fold
from sifted.notes.values.quantities import Quantity, quantity_at
from sifted.notes.values.units import NO_UNIT, UnitSystem
from sifted.notes.vocabulary.concept import DRUG, MEASUREMENT
from sifted.notes.vocabulary.graph import Vocabulary
from sifted.runtime.memo import Memo

_DOSE_DIMENSIONS = ("g", "U", "Eq", "mol", "L", "%", "puff")
_MAX_LINK_TOKENS = {MEASUREMENT: 14, DRUG: 7}  # between a name and its number
_REACH = 200  # characters after a name
_DIRECT_LINK = re.compile(r"\+?\s{0,3}(?:[:=]|-(?= )|(?:of|is|was|are|were|at)\b)?\s{0,3}")
_DATE_OR_TIME = re.compile(r"\d{1,4}([-/])\d{1,2}\1\d{2,4}|\d{1,2}:\d\d|\d{1,2} ?[ap]\.?m\b")
_NO_VALUE_AFTER = re.compile(
    r"[^\W\d_x]|\+(?!/)| ?x(?! ?10)\b| ?(?:times|fold|views?|points|pack)\b"
)
_TREND = re.compile(r" ?(?:-+>|=>|→|>>?) ?")
_TO = re.compile(r"(?: \([^()]{1,30}\))?(?: [a-z]+){0,4}? to (?:a (?:peak|nadir|low|high) of )?")
_LIST_SEPARATOR = re.compile(r"(?: (?:levels?|counts?))? ?(?:/|,? and |, |&) ?(?:the |his |her )?")
_NEXT_IN_LIST = re.compile(r",? and |, ")
_QUANTITY_BEFORE = re.compile(
    r"(?<![\w./,-])[\d.]+ ?(?:[a-zµμ]+|%)(?:/[a-z]+)? (?:of )?(?:[a-z]+ )??$"
)


class ValueReader:
    def __init__(self, vocabulary: Vocabulary, lexicon: Lexicon) -> None:
        self._concept = vocabulary.concept
        self.units: Memo[int, UnitSystem] = Memo(lambda concept: UnitSystem(vocabulary.concept(concept)))
        self._barriers = lexicon.word_set("value_barriers")
        self._not_before = lexicon.word_set("not_before_values")
        self._goals = lexicon.word_set("goal_words")
        self._before_bare = lexicon.word_set("before_bare_values")
        self._after_bare_dose = lexicon.word_set("dosing_words") | lexicon.word_set(
            "after_bare_doses"
        )
        self._routes = lexicon.word_set("before_dosed_drugs")

    def starts_at(self, text: str, end: int, concept: int) -> bool:
        """Whether a value of this concept stands right after a name that ends here."""
        rest = fold(text[end : end + _REACH // 3])
        link = _DIRECT_LINK.match(rest)
        quantity = link and quantity_at(rest, link.end())
        return bool(
            quantity
            and link
            and link.end()
            and self._accepted(quantity, concept, rest, is_direct=True)
        )

    def values(
        self, text: str, tokens: Tokens, mentions: Sequence[Mention]
    ) -> dict[Mention, Quantity]:
        """The values of one sentence's mentions, which are in order. Their offsets are the note's."""
        valued = [x for x in mentions if self._concept(x.target).kind in _MAX_LINK_TOKENS]
        if not valued:
            return {}
        first = tokens.starts[0]
        sentence = _Sentence(fold(text[first : tokens.ends[-1]]), tokens, first)
        found = self._listed_values(sentence, valued)
        starts = [x.start for x in valued]
        for mention in valued:
            later = bisect_left(starts, mention.end)
            others = (x for x in valued[later : later + 3] if x.target != mention.target)
            limit = next((x.start for x in others), mention.end + _REACH)
            if mention not in found and not self._is_goal(sentence, mention):
                if quantity := self._after(sentence, mention, limit) or self._before(
                    sentence, mention, found
                ):
                    found[mention] = quantity
        return {x: y._replace(start=y.start + first, end=y.end + first) for x, y in found.items()}

    def _is_goal(self, sentence: "_Sentence", mention: Mention) -> bool:
        at = sentence.token_at(mention.start)
        near = sentence.tokens.texts[max(at - 3, 0) : at]
        is_measurement = self._concept(mention.target).kind == MEASUREMENT
        return is_measurement and not self._goals.isdisjoint(near) and "," not in near

    def _after(self, sentence: "_Sentence", mention: Mention, limit: int) -> Quantity | None:
        """The first quantity that suits the concept, before another name or a barrier."""
        for quantity, link in self._quantities_after(sentence, mention, limit):
            previous = link[-1] if link else ""
            if previous in self._not_before:
                continue
            if previous == "from":
                if not (changed := _end_of_change(sentence.folded, quantity)):
                    continue
                quantity = changed
            while arrow := _TREND.match(sentence.folded, quantity.end):
                if not (later := quantity_at(sentence.folded, arrow.end())):
                    break
                quantity = later if later.unit != NO_UNIT else later._replace(unit=quantity.unit)
            is_direct = (
                len(link) < 2
                or previous in self._before_bare
                or previous == "from"
                or bool(quantity.comparator)
            )
            if accepted := self._accepted(
                quantity, mention.target, sentence.folded, is_direct=is_direct
            ):
                return accepted
        return None

    def _quantities_after(
        self, sentence: "_Sentence", mention: Mention, limit: int
    ) -> Iterator[tuple[Quantity, list[str]]]:
        """Each with the tokens between the name and it. Brackets without a value are skipped."""
        texts, starts, _ = sentence.tokens
        kind = self._concept(mention.target).kind
        link: list[str] = []
        position = mention.end
        while len(link) <= _MAX_LINK_TOKENS[kind] and position < limit:
            at = sentence.token_at(position)
            if at == len(texts):
                return
            token, position = texts[at], max(position, starts[at])
            offset = position - sentence.start
            if position >= limit:
                return
            if skipped := _DATE_OR_TIME.match(sentence.folded, offset):
                position = sentence.start + skipped.end()
            elif quantity := _signed_only_apart(sentence.folded, offset):
                yield quantity, link
                link = [*link, token]
                position = sentence.start + quantity.end
            elif token in self._goals and "(" in link[-2:]:  # a reference range before the value
                closing = sentence.folded.find(")", offset)
                position = limit if closing < 0 else sentence.start + closing
            elif token in self._goals or (token in self._barriers and (link or token != ",")):
                if not self._goes_on(token, texts[at + 1 : at + 3], link):
                    return
                link, position = [*link, token], sentence.tokens.ends[at]
            else:
                link, position = [*link, token], sentence.tokens.ends[at]

    def _goes_on(self, barrier: str, following: list[str], link: list[str]) -> bool:
        """Whether a value may still follow: "was normal at 4.1", "was checked and was 9"."""
        if barrier in ("normal", "range"):
            return following[:1] in (["at"], ["("]) and barrier == "normal"
        return barrier in ("and", ",") and bool(
            {"was", "is", "which", "at"}.intersection(following[:1])
        )

    def _before(
        self, sentence: "_Sentence", mention: Mention, taken: dict[Mention, Quantity]
    ) -> Quantity | None:
        """A quantity with its unit before the name: "500 mg of naproxen", "a 35% ejection fraction"."""
        end = mention.start - sentence.start
        match = _QUANTITY_BEFORE.search(sentence.folded, max(end - 40, 0), end)
        quantity = match and quantity_at(sentence.folded, match.start())
        if (
            not quantity
            or quantity.unit == NO_UNIT
            or any(x.end == quantity.end for x in taken.values())
        ):
            return None
        between = sentence.folded[quantity.end : end].split()
        if not self._routes.issuperset(between):
            return None
        return self._accepted(quantity, mention.target, sentence.folded, is_direct=True)

    def _listed_values(
        self, sentence: "_Sentence", valued: list[Mention]
    ) -> dict[Mention, Quantity]:
        """Names and their numbers in two lists: "Na/K 134/4.1", "AST and ALT were 40 and 52"."""
        runs = [[valued[0]]]
        for left, right in pairwise(valued):
            if left.end > right.start:
                continue
            between = (left.end - sentence.start, right.start - sentence.start)
            is_joined = _LIST_SEPARATOR.fullmatch(sentence.folded, *between)
            if is_joined and self._concept(left.target).kind == self._concept(right.target).kind:
                runs[-1].append(right)
            else:
                runs.append([right])
        found: dict[Mention, Quantity] = {}
        for run in (run for run in runs if len(run) > 1):
            first = next(self._quantities_after(sentence, run[-1], run[-1].end + _REACH // 4), None)
            listed = _listed_from(sentence.folded, first[0])[: len(run) + 1] if first else []
            if len(listed) > 1 and len(listed) <= len(run):
                pairs = list(zip(run[-len(listed) :], listed, strict=True))
                own = {
                    x: self._accepted(y, x.target, sentence.folded, is_direct=True)
                    for x, y in pairs
                }
                found |= {x: y for x, y in own.items() if y} if all(own.values()) else {}
        return found

    def _accepted(
        self, quantity: Quantity, concept: int, folded: str, *, is_direct: bool
    ) -> Quantity | None:
        """The quantity with its unit, if it can be a value of the concept."""
        if quantity.unit == NO_UNIT and _NO_VALUE_AFTER.match(folded, quantity.end):
            return None
        if self._concept(concept).kind == DRUG:
            if quantity.unit != NO_UNIT:
                return (
                    quantity
                    if quantity.unit.dimension.partition("/")[0] in _DOSE_DIMENSIONS
                    else None
                )
            following = folded[quantity.end : quantity.end + 12].replace(".", "").split()[:1]
            return quantity if is_direct and self._after_bare_dose.intersection(following) else None
        units = self.units[concept]
        if quantity.unit != NO_UNIT:
            has_no_units = not self._concept(concept).unit and not self._concept(concept).range
            is_known = units.in_usual_unit(quantity.value, quantity.unit) is not None
            return (
                quantity if is_known or (has_no_units and quantity.unit.dimension != "s") else None
            )
        unit = units.unit_of_bare(quantity.value) if is_direct else None
        return None if unit is None else quantity._replace(unit=unit)


class _Sentence:
    """Its folded text starts at offset `start` of the note, which its tokens' offsets refer to."""

    def __init__(self, folded: str, tokens: Tokens, start: int) -> None:
        self.folded, self.tokens, self.start = folded, tokens, start

    def token_at(self, position: int) -> int:
        """The index of the first token that ends after this offset."""
        return bisect_left(self.tokens.ends, position + 1)


def _signed_only_apart(folded: str, offset: int) -> Quantity | None:
    """A dash that touches the name is no minus: "Na-134"."""
    is_link = folded[offset] == "-" and offset > 0 and not folded[offset - 1].isspace()
    return None if is_link else quantity_at(folded, offset)


def _end_of_change(folded: str, first: Quantity) -> Quantity | None:
    """The new value in "from 1.1 to 2.3"."""
    if first.high is not None and " to " in folded[first.start : first.end]:
        return first._replace(value=first.high, high=None)
    to = _TO.match(folded, first.end)
    later = to and quantity_at(folded, to.end())
    return later._replace(unit=first.unit) if later and later.unit == NO_UNIT else later or None


def _listed_from(folded: str, first: Quantity) -> list[Quantity]:
    if first.others:
        return [first._replace(value=x, others=()) for x in (first.value, *first.others)]
    listed = [first]
    while (gap := _NEXT_IN_LIST.match(folded, listed[-1].end)) and (
        later := quantity_at(folded, gap.end())
    ):
        listed.append(later)
    return listed
