"""Find the cues, and the other words that bound their scope, in a sentence's tokens."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations
from typing import NamedTuple, TypeAlias

from sifted.errors import SiftedError, suggest_choices
from sifted.notes.automaton import Automaton
from sifted.notes.lexicon import Lexicon
from sifted.notes.patterns import PatternParser, Slot
from sifted.notes.statuses import ENDED, PAST, UNASSERTED, check_status
from sifted.notes.vocabulary.concept import CONDITION, REPORTED_KINDS
from sifted.runtime.memo import Memo

# The traits of a class of cues, which data/assertions.toml explains.
FORWARD, BACKWARD = "forward", "backward"
SENTENCE, CLAUSE, LIST, ITEM, PHRASE, WORD = REACHES = (
    "sentence",
    "clause",
    "list",
    "item",
    "phrase",
    "word",
)
SUBJECT, PRIVATIVE, INDEFINITE, SEMICOLONS, LINKED, INTRANSITIVE, NEAREST = _CONDITIONS = (
    *("subject", "privative", "indefinite", "semicolons", "linked", "intransitive", "nearest"),
)
UNKNOWN_KIND = "unknown"  # of a phrase that no vocabulary has
# These conditions have cues of their own, besides those of all conditions.
HABIT, INFECTION = CONDITION_KINDS = ("habit", "infection")
_KINDS = (*REPORTED_KINDS, *CONDITION_KINDS, UNKNOWN_KIND)
_NO_STATUS = "none"
_MAX_CUE_REST = 6  # tokens of a cue after the phrase that hides its start

_PLAIN_LISTS = (
    "pseudo_cues",
    "resuming_cues",
    "asides",
    "definite_words",
    "affirming_words",
    "affirming_endings",
    "negated_verbs",
)


class CueClass(NamedTuple):
    name: str  # of its table of cues, and of its key among the terminators
    is_forward: bool
    reach: str
    conditions: frozenset[str]
    kinds: frozenset[str]  # empty if it is for every kind


class Cue(NamedTuple):
    status: str
    reach: str
    conditions: frozenset[str] = frozenset()
    class_name: str = ""


class Roles:
    """What a phrase does, given the lists that it is on. data/assertions.toml explains each list.

    Args:
        entries: Each list's name, with the key that the phrase stands under, or "".
        classes: The classes of cues, by name.
    """

    def __init__(self, entries: list[tuple[str, str]], classes: dict[str, CueClass]) -> None:
        # A class for one kind of concept replaces what the phrase means for all kinds.
        own = [(name, key) for name, key in entries if name in classes and classes[name].kinds]
        if own:
            entries = [x for x in entries if x[0] not in classes and x[0] != "pseudo_cues"] + own
        if any(name == "pseudo_cues" or key == _NO_STATUS for name, key in entries):
            entries = []
        self.entries = entries = sorted(set(entries))
        names = {name for name, _ in entries}
        self.forward: list[Cue] = []
        self.backward: list[Cue] = []
        for name, status in entries:
            if cue_class := classes.get(name):
                cue = Cue(status, cue_class.reach, cue_class.conditions, name)
                (self.forward if cue_class.is_forward else self.backward).append(cue)
        self.unasserts = any(x.status in UNASSERTED for x in (*self.forward, *self.backward))
        self.terminates = {key for name, key in entries if name == "terminators"}
        self.only_terminates = names == {"terminators"}
        self.ends_clause = "all" in self.terminates
        self.separator = next((key for name, key in entries if name == "list_separators"), "")
        self.resumes = "resuming_cues" in names
        self.starts_aside = "asides" in names
        self.is_definite = "definite_words" in names
        self.affirms_next = "affirming_words" in names
        self.affirms_previous = "affirming_endings" in names
        self.negates_verb = "negated_verbs" in names
        self.overrides = {key for name, key in entries if name == "section_overrides"}

    def ends(self, cue: Cue) -> bool:
        return cue.status in self.terminates or cue.class_name in self.terminates


# A phrase in a sentence: its first token, the token after its last, and its roles.
Marker: TypeAlias = tuple[int, int, Roles]


def cue_classes(lexicon: Lexicon, kind: str) -> dict[str, CueClass]:
    """The classes that apply to this kind of concept. With "", those that apply to every kind."""
    classes = {}
    known = (FORWARD, BACKWARD, *REACHES, *_CONDITIONS, *_KINDS)
    for name, traits in lexicon.groups("cue_classes").items():
        for trait in set(traits).difference(known):
            raise SiftedError(
                f"The cues {name} have the trait {trait!r}. {suggest_choices(trait, known)}"
            )
        reach = next((x for x in reversed(traits) if x in REACHES), CLAUSE)
        kinds = frozenset(traits).intersection(_KINDS)
        if not kinds or kind in kinds or (kind in CONDITION_KINDS and CONDITION in kinds):
            conditions = frozenset(traits).intersection(_CONDITIONS)
            classes[name] = CueClass(name, BACKWARD not in traits, reach, conditions, kinds)
    return classes


class CueScanner:
    """Finds every phrase of the assertion lists.

    Attributes:
        forward_triggers: Every forward cue has one of these tokens, so a text without any needs no
            scan. `backward_triggers` is the same for backward cues, and
            `unasserting_triggers` for the cues that give one of `UNASSERTED`.
    """

    def __init__(
        self, lexicon: Lexicon, parser: PatternParser, classes: dict[str, CueClass]
    ) -> None:
        patterns = [
            (parser.slots(pattern), (name, key))
            for name, key, pattern in _entries(lexicon, classes)
        ]
        self.fillers = lexicon.word_set("fillers")
        self._not_objects = lexicon.word_set("phrase_ends") - {"the"}
        self._longest = Automaton(patterns, partial(Roles, classes=classes), self.fillers).scan
        self._terminators = Memo(self._with_inner_terminators)
        self.forward_triggers: set[str] = set()
        self.backward_triggers: set[str] = set()
        self.unasserting_triggers: set[str] = set()
        for slots, (name, status) in patterns:
            if name == "resuming_cues":
                self.forward_triggers |= _triggers(slots)
            elif name in classes and status != _NO_STATUS:
                own = self.forward_triggers if classes[name].is_forward else self.backward_triggers
                own |= (triggers := _triggers(slots))
                self.unasserting_triggers |= triggers if status in UNASSERTED else set()

    def scan(self, tokens: Sequence[str]) -> list[Marker]:
        markers = self._longest(tokens)
        for index, (start, end, roles) in enumerate(markers):
            if roles.only_terminates and end - start > 1:
                markers[index] = start, end, self._terminators[tuple(tokens[start:end])]
        return markers

    def with_hidden_cues(self, tokens: Sequence[str], markers: list[Marker]) -> list[Marker]:
        """The markers of `scan`, cut anew where another phrase hides the start of a forward cue."""
        for index, (start, end, roles) in enumerate(markers):
            may_hide = end - start > 1 and (roles.only_terminates or roles.backward)
            if may_hide and not roles.forward and (cut := self._hidden_cue(tokens, markers[index])):
                if roles.only_terminates:
                    earlier = [*markers[:index], (start, cut, roles)]
                else:
                    earlier = self.scan(tokens[:cut])
                later = self.with_hidden_cues(tokens[cut:], self.scan(tokens[cut:]))
                return earlier + [(a + cut, b + cut, x) for a, b, x in later]
        return markers

    def _hidden_cue(self, tokens: Sequence[str], marker: Marker) -> int:
        """The start of a forward cue with an object, as in ", stop" and "is possible", or 0."""
        start, end, roles = marker
        statuses = {cue.status for cue in roles.backward}
        statuses |= {PAST} if ENDED in statuses else set()
        for first in range(start + 1, end):
            for offset, length, inner in self._longest(tokens[first : end + _MAX_CUE_REST])[:1]:
                agrees = any(not statuses or cue.status in statuses for cue in inner.forward)
                is_subject = any(SUBJECT in cue.conditions for cue in inner.forward)
                governs = is_subject or all(map(self._may_be_object, tokens[end : end + 1]))
                goes_on = first + length > end or (first + length == end and governs)
                if not offset and agrees and goes_on:
                    return first
        return 0

    def _may_be_object(self, token: str) -> bool:
        return token == "-" or (token.isalpha() and token not in self._not_objects)  # "ex-smoker"

    def _with_inner_terminators(self, phrase: tuple[str, ...]) -> Roles:
        """The longest match hides the "but" of "but the patient"."""
        entries = [
            entry
            for first, last in combinations(range(len(phrase) + 1), 2)
            for _, _, roles in self._longest(phrase[first:last])
            for entry in roles.entries
            if entry[0] == "terminators"
        ]
        return Roles(entries, {})


def _entries(lexicon: Lexicon, classes: dict[str, CueClass]) -> Iterator[tuple[str, str, str]]:
    """Each pattern, after the name of its list and the key that it stands under."""
    for name in _PLAIN_LISTS:
        for pattern in lexicon.words(name):
            yield name, "", pattern
    other_keys = {"terminators": ["all", *lexicon.groups("cue_classes")], "section_overrides": []}
    for name in (*classes, *other_keys):
        for status, patterns in lexicon.groups(name).items():
            check_status(status, ENDED, *other_keys.get(name, [_NO_STATUS]))
            for pattern in patterns:
                yield name, status, pattern
    for pattern, separator in lexicon.heads("list_separators").items():
        yield "list_separators", separator, pattern


def _triggers(slots: Sequence[Slot]) -> set[str]:
    """Tokens of which every match of the pattern has one. Long ones are the rarest."""
    required = [slot for slot in slots if () not in slot] or [slot - {()} for slot in slots]
    choices = [{max(phrase, key=len) for phrase in slot} for slot in required]
    return max(choices, key=lambda tokens: sum(map(len, tokens)) / len(tokens))
