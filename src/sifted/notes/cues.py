"""Find the cues, and the other words that bound their scope, in a sentence's tokens."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

from sifted.notes.automaton import Automaton
from sifted.notes.lexicon import Lexicon
from sifted.notes.patterns import PatternParser, Slot
from sifted.notes.statuses import (
    UNASSERTED,
    check_status,
)

# How far a cue reaches.
CLAUSE, PHRASE, WORD = "clause", "phrase", "word"

_FORWARD_LISTS = {
    "cues": CLAUSE,
    "subject_cues": CLAUSE,
    "phrase_cues": PHRASE,
    "prefix_cues": WORD,
}
_BACKWARD_LISTS = {"backward_cues": CLAUSE, "backward_phrase_cues": PHRASE, "suffix_cues": WORD}
_PLAIN_LISTS = (
    "pseudo_cues",
    "resuming_cues",
    "asides",
    "definite_words",
    "affirming_words",
    "affirming_endings",
)


class Roles:
    """What a phrase does, given the lists that it is on. data/assertions.toml explains each list.

    Args:
        entries: Each list's name, with the key that the phrase stands under, or "".
    """

    def __init__(self, entries: list[tuple[str, str]]) -> None:
        if ("pseudo_cues", "") in entries:
            entries = []
        entries = sorted(set(entries))
        names = {name for name, _ in entries}
        # Each status that the phrase gives, with its reach.
        self.forward = [(key, _FORWARD_LISTS[x]) for x, key in entries if x in _FORWARD_LISTS]
        self.backward = [(key, _BACKWARD_LISTS[x]) for x, key in entries if x in _BACKWARD_LISTS]
        self.unasserts = any(x in UNASSERTED for x, _ in (*self.forward, *self.backward))
        self.terminates = {key for name, key in entries if name == "terminators"}
        self.ends_clause = "all" in self.terminates
        self.separator = next((key for name, key in entries if name == "list_separators"), "")
        self.needs_subject_position = "subject_cues" in names
        self.resumes = "resuming_cues" in names
        self.starts_aside = "asides" in names
        self.is_definite = "definite_words" in names
        self.affirms_next = "affirming_words" in names
        self.affirms_previous = "affirming_endings" in names
        self.overrides = {key for name, key in entries if name == "section_overrides"}


# A phrase in a sentence: its first token, the token after its last, and its roles.
Marker: TypeAlias = tuple[int, int, Roles]


class CueScanner:
    """Finds every phrase of the assertion lists.

    Attributes:
        scan: Gives the markers in a list of tokens.
        forward_triggers: Every forward cue has one of these tokens, so a text without any needs no
            scan. `backward_triggers` is the same for backward cues, and
            `unasserting_triggers` for the cues that give one of `UNASSERTED`.
    """

    def __init__(self, lexicon: Lexicon) -> None:
        parser = PatternParser(lexicon.groups("word_sets"))
        patterns = [
            (parser.slots(pattern), (name, key)) for name, key, pattern in _entries(lexicon)
        ]
        self.fillers = lexicon.word_set("fillers")
        self.scan = Automaton(patterns, Roles, self.fillers).scan
        self.forward_triggers: set[str] = set()
        self.backward_triggers: set[str] = set()
        self.unasserting_triggers: set[str] = set()
        for slots, (name, status) in patterns:
            if status in UNASSERTED and name in (*_FORWARD_LISTS, *_BACKWARD_LISTS):
                self.unasserting_triggers |= _triggers(slots)
            if name in _FORWARD_LISTS or name == "resuming_cues":
                self.forward_triggers |= _triggers(slots)
            elif name in _BACKWARD_LISTS:
                self.backward_triggers |= _triggers(slots)


def _entries(lexicon: Lexicon) -> Iterator[tuple[str, str, str]]:
    """Each pattern, after the name of its list and the key that it stands under."""
    for name in _PLAIN_LISTS:
        for pattern in lexicon.words(name):
            yield name, "", pattern
    for name in (*_FORWARD_LISTS, *_BACKWARD_LISTS, "terminators", "section_overrides"):
        for status, patterns in lexicon.groups(name).items():
            check_status(status, *(["all"] if name == "terminators" else []))
            for pattern in patterns:
                yield name, status, pattern
    for pattern, separator in lexicon.heads("list_separators").items():
        yield "list_separators", separator, pattern


def _triggers(slots: Sequence[Slot]) -> set[str]:
    """Tokens of which every match of the pattern has one. Long ones are the rarest."""
    required = [slot for slot in slots if () not in slot] or [slot - {()} for slot in slots]
    choices = [{max(phrase, key=len) for phrase in slot} for slot in required]
    return max(choices, key=lambda tokens: sum(map(len, tokens)) / len(tokens))
