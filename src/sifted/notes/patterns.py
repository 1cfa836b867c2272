"""The small pattern language of the cue and heading lists."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, islice, product
from typing import TypeAlias

from sifted.errors import SiftedError
from sifted.notes.tokens import END, START, fold, token_texts

Phrase: TypeAlias = tuple[str, ...]
# One position of a pattern: the phrases that may stand there. An empty phrase makes it optional.
Slot: TypeAlias = frozenset[Phrase]

_INNERMOST_CHOICE = re.compile(r"\{([^{}\[\]]*)\}|\[([^{}\[\]]*)\]")
_WORD_SET = re.compile(r"<([a-z_]+)>|<(\d{1,4})\.\.(\d{1,4})>")
_MAX_PHRASES = 20_000
_MAX_NESTING = 30


class PatternParser:
    """Reads patterns such as `no [significant] {change|increase}`."""

    def __init__(self, word_sets: Mapping[str, Sequence[str]]) -> None:
        self._word_sets = {**word_sets, "start": [START], "end": [END]}
        self._slot = cache(self._parse_slot)

    def slots(self, pattern: str) -> list[Slot]:
        """The pattern's positions, which spaces outside its brackets separate."""
        parts, depth = [""], 0
        for character in fold(pattern):
            depth += (character in "{[") - (character in "}]")
            if character.isspace() and not depth:
                parts.append("")
            else:
                parts[-1] += character
        return [self._slot(part) for part in parts if part]

    def phrases(self, patterns: Sequence[str]) -> set[Phrase]:
        """Every phrase that the patterns match."""
        phrases: set[Phrase] = set()
        for pattern in patterns:
            joined = (tuple(chain(*choice)) for choice in product(*self.slots(pattern)))
            phrases |= _bounded(joined, pattern)
        return phrases - {()}

    def _parse_slot(self, part: str) -> Slot:
        return _bounded((tuple(token_texts(text)) for text in self._expand(part, 0)), part)

    def _expand(self, pattern: str, nesting: int) -> Iterator[str]:
        if nesting > _MAX_NESTING:
            raise SiftedError(
                f"The rules' word sets name each other in a circle: {pattern[:60]!r}."
            )
        match = _INNERMOST_CHOICE.search(pattern) or _WORD_SET.search(pattern)
        if match is None:
            if re.search(r"[{}\[\]]", pattern):
                raise SiftedError(f"The rules' pattern {pattern!r} has an unclosed bracket.")
            yield pattern
            return
        before, after = pattern[: match.start()], pattern[match.end() :]
        for choice in self._choices(match):
            yield from self._expand(before + choice + after, nesting + 1)

    def _choices(self, match: re.Match[str]) -> Sequence[str]:
        if match.re is _INNERMOST_CHOICE:
            return match[1].split("|") if match[2] is None else [*match[2].split("|"), ""]
        if match[1] is None:
            return [str(number) for number in range(int(match[2]), int(match[3]) + 1)]
        if match[1] not in self._word_sets:
            raise SiftedError(f"The rules have no word set {match[0]}. Add it to [word_sets].")
        return self._word_sets[match[1]]


def _bounded(phrases: Iterator[Phrase], pattern: str) -> Slot:
    taken = list(islice(phrases, _MAX_PHRASES + 1))
    if len(taken) > _MAX_PHRASES:
        raise SiftedError(
            f"The rules' pattern {pattern!r} stands for over {_MAX_PHRASES:,} phrases. "
            "Give it fewer alternatives."
        )
    return frozenset(taken)
