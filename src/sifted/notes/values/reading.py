"""Give each measurement of a sentence its value, and each drug its dose."""

import re
from bisect import bisect_left
from collections.abc import Container, Iterator, Sequence
from itertools import chain, islice, pairwise, takewhile
from typing import NamedTuple

from sifted.notes.lexicon import Lexicon
from sifted.notes.names.matching import Mention
from sifted.notes.tokens import Tokens, fold
from sifted.notes.values.fitting import QuantityRules
from sifted.notes.values.quantities import Quantity, last_of_trend, listed_from, quantity_at
from sifted.notes.values.tables import newest_in_row
from sifted.notes.values.units import NO_UNIT
from sifted.notes.vocabulary.concept import DRUG, MEASUREMENT
from sifted.notes.vocabulary.graph import Vocabulary

_MAX_LINK_TOKENS = {MEASUREMENT: 14, DRUG: 7}  # between a name and its number
_REACH = 200  # characters after a name
_REACH_BEFORE = 50
_SPECIMEN_REACH, _MAX_GOAL_DISTANCE = 30, 6  # tokens
_VALUE_AFTER_BRACKET = re.compile(r"[)\]][\s:=|]*[<>]?\d")
_IN_SLASHED_LIST = re.compile(
    r"(?P<later>(?:/[a-z][a-z\d]*)*)\)?[ :=]*(?:were |of )?(?=[\d.]+/[\d.])"
)
_DATE_OR_TIME = re.compile(r"\d{1,4}([-/])\d{1,2}\1\d{2,4}|\d{1,2}:\d\d|\d{1,2} ?[ap]\.?m\b")
# A flow sheet has the day's range before the last value: "[72-96] 84", "(90-164)/(68-90) 142/78".
_DAYS_RANGE = re.compile(r"(?:\[\d[^\]]*-[^\]]*\]|\(\d+-\d+\)/\(\d+-\d+\)) +(?=\d)")
_LIST_SEPARATOR = re.compile(r"(?: (?:levels?|counts?))? ?(?:/|,? and |, |&) ?(?:the |his |her )?")
_NUMBER_START = re.compile(r"(?<![\w./,'(-])\.?\d")
_DIGIT = re.compile(r"\d")
_RANGE = re.compile(r"\d(?: to | ?- ?)\d")  # "down 2 to 3 kg", and not "down 2 kg to 78 kg"
_REMARK = re.compile(r"\([^()]*\)")


class ValueSentence(NamedTuple):
    """Its folded text starts at offset `start` of the note, which all other offsets refer to."""

    folded: str
    tokens: Tokens
    start: int
    note: str

    @classmethod
    def of(cls, text: str, tokens: Tokens) -> "ValueSentence | None":
        """None if the tokens of this note have no digit, and so no value."""
        start, end = tokens.starts[0], tokens.ends[-1]
        has_digit = _DIGIT.search(text, start, end)
        return cls(fold(text[start:end]), tokens, start, text) if has_digit else None

    def token_at(self, position: int) -> int:
        """The index of the first token that ends after this offset."""
        return bisect_left(self.tokens.ends, position + 1)


class _Linked(NamedTuple):
    quantity: Quantity
    link: list[str]  # the tokens between a name and it


class ValueReader:
    """The offsets of a `Quantity` are into its sentence."""

    def __init__(self, vocabulary: Vocabulary, lexicon: Lexicon) -> None:
        self._concept = vocabulary.concept
        self._rules = QuantityRules(vocabulary, lexicon)
        self._barriers = lexicon.word_set("value_barriers")
        self._not_before = lexicon.word_set("not_before_values")
        self._before_origins = lexicon.word_set("before_origins")
        self._differences = lexicon.word_set("difference_verbs")
        self._goals = lexicon.word_set("goal_words")
        self._thresholds = lexicon.word_set("threshold_words")
        self._before_met_goals = lexicon.word_set("before_met_goals")
        self._after_goals = lexicon.word_set("actual_value_words")
        self._paired_names = lexicon.groups("paired_measurements").keys()
        self._references = lexicon.word_set("reference_range_words")
        self._links = lexicon.word_set("value_links")
        self._before_names = lexicon.word_set("between_value_and_name")

    def adjacent(self, sentence: ValueSentence, mention: Mention) -> Quantity | None:
        """The value that shows what a name means. That of "saturation 4%" is not of oxygen."""
        found = self._adjacent(sentence, mention)
        is_paired = self._concept(mention.target).name in self._paired_names
        if not found or (is_paired and not found.others):  # a tourniquet's "250 mmHg pressure"
            return None
        return found if self._rules.is_plausible(found, mention.target) else None

    def parts(
        self, whole: Mention, pair: Quantity, concepts: Sequence[int]
    ) -> Iterator[tuple[Mention, Quantity]]:
        """A blood pressure of 150/90 is also a systolic and a diastolic one."""
        for concept, value in zip(concepts, (pair.value, *pair.others), strict=False):
            own = pair._replace(value=value, others=())
            if pair.is_unit_assumed or not self._rules.is_plausible(own, concept):
                own = own._replace(unit=NO_UNIT)
            if fitted := self._rules.fitted(own, concept, "", is_direct=True):
                yield whole._replace(target=concept), fitted

    def _adjacent(self, sentence: ValueSentence, mention: Mention) -> Quantity | None:
        """The value that only linking words part from a name."""
        slashed = _IN_SLASHED_LIST.match(sentence.folded, mention.end - sentence.start)
        if slashed and (later := quantity_at(sentence.folded, slashed.end())):  # "Na/K 134/4.1"
            own = listed_from(sentence.folded, later)[-1 - slashed["later"].count("/") :][0]
            is_listed = slashed["later"] or sentence.folded[
                : mention.start - sentence.start
            ].endswith("/")
            if is_listed and (
                found := self._rules.fitted(own, mention.target, sentence.folded, is_direct=True)
            ):
                return found._replace(is_unit_assumed=False)
        first = next(self._quantities_after(sentence, mention, mention.end + _REACH_BEFORE), None)
        if first and self._is_reference(*first):
            after = self._after(sentence, mention, mention.end + _REACH_BEFORE)
            return after.quantity if after else None
        is_linked = first and first.quantity.start + sentence.start > mention.end
        if first and is_linked and self._links.issuperset(first.link):
            found = self._rules.fitted(
                first.quantity, mention.target, sentence.folded, is_direct=True
            )
            return found or self._before(sentence, mention, ())
        return self._before(sentence, mention, ())

    def values(
        self, sentence: ValueSentence, mentions: Sequence[Mention], paired: Container[int]
    ) -> dict[Mention, Quantity]:
        """The values of a sentence's measurements and drugs, which are in order.

        `paired` has the concepts whose value is two numbers.
        """
        found = self._listed_values(sentence, mentions, paired)
        starts = [x.start for x in mentions]
        for mention in mentions:
            if mention in found:
                continue
            later = bisect_left(starts, mention.end)
            others = (x.start for x in mentions[later : later + 3] if x.target != mention.target)
            limit = next(others, mention.end + _REACH)
            if (goal := self._goal_of(sentence, mention, limit)) is not None:
                if actual := self._beside_goal(sentence, mention, goal, limit):
                    found[mention] = actual
                if goal < sentence.token_at(mention.start) or actual:
                    continue
            after = self._after(sentence, mention, limit)
            # In "2.1 mg/dL phosphate, 26 mg/dL urea", the number after the comma is the next one's.
            is_doubtful = not after or after.link[:1] == [","]
            taken = {x.end for x in found.values()}
            if is_doubtful and (before := self._before(sentence, mention, taken)):
                after = _Linked(before, [])
            if after:
                found[mention] = (
                    _as_pair(after.quantity, sentence.folded)
                    if mention.target in paired
                    else after.quantity
                )
        texts = sentence.tokens.texts
        return {
            mention: quantity
            for mention, quantity in found.items()
            for at in [sentence.token_at(mention.end)]
            for before in [texts[max(at - _SPECIMEN_REACH, 0) : at]]
            if not self._rules.is_of_other_specimen(mention.target, before)
            and not (quantity.comparator and not self._thresholds.isdisjoint(before))
        }

    def _goal_of(self, sentence: ValueSentence, mention: Mention, limit: int) -> int | None:
        """The index of a word that makes a measurement's first number a goal."""
        if self._concept(mention.target).kind != MEASUREMENT:
            return None
        texts, at = sentence.tokens.texts, sentence.token_at(mention.start)
        before = takewhile(lambda x: texts[x] != ",", reversed(range(max(at - 3, 0), at)))
        after = takewhile(
            lambda x: not texts[x][-1].isdigit(),
            range(sentence.token_at(mention.end), sentence.token_at(limit)),
        )
        near = chain(before, islice(after, _MAX_GOAL_DISTANCE))
        return next((x for x in near if texts[x] in self._goals), None)

    def _beside_goal(
        self, sentence: ValueSentence, mention: Mention, goal: int, limit: int
    ) -> Quantity | None:
        """What was measured, in "A1c above goal at 9.1" and "A1c goal <7, last was 9.1"."""
        texts, _, ends = sentence.tokens
        is_compared = goal > 0 and texts[goal - 1] in self._before_met_goals
        if is_compared and ends[goal] > mention.end:
            own = self._after(sentence, mention._replace(end=ends[goal]), limit)
            if own and own.link and "of" not in own.link and _is_point(own.quantity):
                return own.quantity
        has_number = False
        for at in range(max(goal, sentence.token_at(mention.end)), sentence.token_at(limit)):
            is_aside_end = texts[at] == ")" and texts[goal - 1] == "("
            if has_number and (texts[at] in self._after_goals or is_aside_end):
                own = self._after(sentence, mention._replace(end=ends[at]), limit)
                if own and self._links.issuperset(own.link) and _is_point(own.quantity):
                    return own.quantity
            has_number = has_number or texts[at][-1].isdigit()
        return None

    def _after(self, sentence: ValueSentence, mention: Mention, limit: int) -> _Linked | None:
        """The first quantity that suits the concept, before another name or a barrier."""
        for quantity, link in self._quantities_after(sentence, mention, limit):
            previous = link[-1] if link else ""
            is_range_before_value = (  # "K (3.5-5.0): 5.9"
                previous in ("(", "[")
                and quantity.high is not None
                and _VALUE_AFTER_BRACKET.match(sentence.folded, quantity.end)
            )
            if previous in self._not_before or is_range_before_value:
                continue
            is_origin = previous in self._before_origins
            is_range = _RANGE.search(sentence.folded, quantity.start, quantity.end)
            if (is_range and is_origin and previous != "from") or self._is_reference(
                quantity, link
            ):
                continue
            latest = last_of_trend(sentence.folded, quantity, is_origin=is_origin)
            latest = latest and newest_in_row(
                sentence.note, sentence.start, sentence.folded, latest
            )
            is_direct = (
                len(link) < 2 or previous in self._links or is_origin or bool(quantity.comparator)
            )
            if latest and (
                found := self._rules.fitted(
                    latest, mention.target, sentence.folded, is_direct=is_direct
                )
            ):
                return _Linked(found, link)
        return None

    def _is_reference(self, quantity: Quantity, link: list[str]) -> bool:
        """As is "normal 3.5-5.0", but not "normal at 4.1"."""
        near = link[-3:]
        if ")" in near:  # which has closed the reference
            near = near[near.index(")") :]
        if self._references.isdisjoint(near):
            return False
        is_bracketed = (
            "(" in link
            and ")" not in link
            and not self._references.isdisjoint(link[link.index("(") :])
        )
        return is_bracketed or quantity.high is not None or bool(quantity.comparator)

    def _quantities_after(
        self, sentence: ValueSentence, mention: Mention, limit: int
    ) -> Iterator[_Linked]:
        """After a barrier, only linking words may follow: "was normal, measuring at 40%"."""
        texts, starts, ends = sentence.tokens
        most = _MAX_LINK_TOKENS[self._concept(mention.target).kind]
        link: list[str] = []
        position, is_past_barrier = mention.end, False
        while len(link) <= most and (at := sentence.token_at(position)) < len(texts):
            token, position = texts[at], max(position, starts[at])
            offset = position - sentence.start
            if position >= limit or token in self._goals:
                return
            skippable = _DAYS_RANGE if token in ("[", "(") else _DATE_OR_TIME
            if skipped := skippable.match(sentence.folded, offset):
                position = sentence.start + skipped.end()
                continue
            if quantity := _signed_only_apart(sentence.folded, offset):
                is_next_item = is_past_barrier and link[-1] in self._barriers
                if is_next_item:
                    return
                yield _Linked(quantity, link)
            elif token in (";", ".") or (is_past_barrier and token not in self._links):
                return
            is_past_barrier = is_past_barrier or (
                token in self._barriers and (token != "," or not _is_empty(link))
            )
            link = [*link, token]
            position = sentence.start + quantity.end if quantity else ends[at]

    def _before(
        self, sentence: ValueSentence, mention: Mention, taken: Container[int]
    ) -> Quantity | None:
        """A quantity with its unit before the name: "500 mg of naproxen", "160 cm tall"."""
        end = mention.start - sentence.start
        for number in _NUMBER_START.finditer(sentence.folded, max(end - _REACH_BEFORE, 0), end):
            quantity = quantity_at(sentence.folded, number.start())
            if (
                not quantity
                or quantity.unit == NO_UNIT
                or quantity.end in taken
                or quantity.end > end
            ):
                continue
            between = _REMARK.sub("", sentence.folded[quantity.end : end]).split()
            earlier = sentence.folded[max(number.start() - _REACH_BEFORE, 0) : number.start()]
            is_difference = not self._differences.isdisjoint(earlier.split()[-2:])
            if self._before_names.issuperset(between) and not is_difference:
                return self._rules.fitted(quantity, mention.target, sentence.folded, is_direct=True)
        return None

    def _listed_values(
        self, sentence: ValueSentence, mentions: Sequence[Mention], paired: Container[int]
    ) -> dict[Mention, Quantity]:
        """Names and their numbers in two lists: "Na/K 134/4.1", "AST and ALT were 40 and 52"."""
        runs = [[mentions[0]]]
        for left, right in pairwise(mentions):
            if left.end <= right.start:
                between = (left.end - sentence.start, right.start - sentence.start)
                is_alike = self._concept(left.target).kind == self._concept(right.target).kind
                if is_alike and _LIST_SEPARATOR.fullmatch(sentence.folded, *between):
                    runs[-1].append(right)
                else:
                    runs.append([right])
        found: dict[Mention, Quantity] = {}
        for run in (run for run in runs if len(run) > 1 and run[-1].target not in paired):
            first = next(self._quantities_after(sentence, run[-1], run[-1].end + _REACH // 4), None)
            listed = listed_from(sentence.folded, first.quantity) if first else []
            if 1 < len(listed) <= len(run):
                pairs = zip(run[-len(listed) :], listed, strict=True)
                own = {
                    x: self._rules.fitted(y, x.target, sentence.folded, is_direct=True)
                    for x, y in pairs
                }
                found |= {x: y for x, y in own.items() if y} if all(own.values()) else {}
        return found


def _is_point(quantity: Quantity) -> bool:
    return quantity.high is None and not quantity.comparator


def _is_empty(link: list[str]) -> bool:
    """Whether only a remark has followed the name, as in "glucose (FPG), 555"."""
    return (
        not link
        or (link[0], link[-1]) == ("(", ")")
        or link in (["level"], ["count"], ["+"], ["-"])
    )


def _signed_only_apart(folded: str, offset: int) -> Quantity | None:
    """A dash that touches the name is no minus: "Na-134"."""
    is_link = folded[offset] in "-−" and offset > 0 and not folded[offset - 1].isspace()
    return None if is_link and folded[offset - 1] not in "(:=" else quantity_at(folded, offset)


def _as_pair(quantity: Quantity, folded: str) -> Quantity:
    """As are "120 and 80 mmHg" and an H&H of "8 and 24". "120 and 140" are two readings."""
    first, *others = listed_from(folded, quantity)
    if len(others) != 1 or first.value <= others[0].value < 2 * first.value:
        return quantity
    is_alike = others[0].unit in (first.unit, NO_UNIT)
    return quantity._replace(others=(others[0].value,)) if is_alike else quantity
