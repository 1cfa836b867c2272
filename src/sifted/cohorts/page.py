"""The page that `sifted cohort --report` writes. Its counts are whole, and its lists are cut."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from sifted.cohorts.scanning import Document, Evidence, Scanned
from sifted.cohorts.selection import Selection
from sifted.io.writers.pages import write_page
from sifted.notes.statuses import STRONGEST_FIRST

# The mentions that are listed are shared out among findings and statuses, so that a common kind
# does not push out a rare one.
_MAX_MENTIONS = 6000
_MIN_OF_A_KIND = 10
_CONTEXT = 120  # characters on each side of the sentence
_EXCLUDED = "excluded by --without"


@dataclass
class _Entry:
    id: Any
    group: Any
    finding: str
    status: str
    section: str
    cue: str
    left_out: str  # the reason, or "" for a mention that counts
    pieces: list[tuple[str, str]]  # the text around it, with the role of each piece


class CohortReport:
    """Collects mentions as they stream past."""

    def __init__(self, selection: Selection, by: str | None) -> None:
        self._selection = selection
        self._criteria = selection.criteria
        self._by = by
        kinds = self._criteria.wanted * len(STRONGEST_FIRST)
        self._max_of_a_kind = max(_MAX_MENTIONS // kinds, _MIN_OF_A_KIND)
        self._seen: Counter[tuple[int, str, str]] = Counter()
        self._entries: list[_Entry] = []

    def collecting(self, scanned: Iterable[Scanned]) -> Iterator[Scanned]:
        for document, mentions in scanned:
            is_excluded = any(map(self._criteria.excludes, mentions))
            for evidence in filter(self._criteria.is_wanted, mentions):
                left_out = self._reason_left_out(evidence, is_excluded)
                kind = (evidence.finding, evidence.status, left_out)
                self._seen[kind] += 1
                if self._seen[kind] <= self._max_of_a_kind:
                    self._entries.append(self._entry(document, evidence, left_out))
            yield document, mentions

    def write(self, path: Path) -> None:
        for entry in self._entries:
            if self._by and entry.group in self._selection.excluded_groups:
                entry.left_out = entry.left_out or _EXCLUDED
        criteria = self._criteria
        write_page(
            path,
            Path(__file__).parent,
            selection=self._selection,
            criteria=criteria,
            synonyms={name: others for name, *others in criteria.phrases[: criteria.wanted]},
            statuses=STRONGEST_FIRST,
            by=self._by,
            included=[entry for entry in self._entries if not entry.left_out],
            left_out=[entry for entry in self._entries if entry.left_out],
            total=self._seen.total(),
            max_of_a_kind=self._max_of_a_kind,
        )

    def _reason_left_out(self, evidence: Evidence, is_excluded: bool) -> str:
        if evidence.status not in self._criteria.statuses:
            return "status"
        if not self._criteria.is_in_sections(evidence):
            return "in another section"
        return _EXCLUDED if is_excluded else ""

    def _entry(self, document: Document, evidence: Evidence, left_out: str) -> _Entry:
        return _Entry(
            document.id,
            document.group,
            self._criteria.names[evidence.finding],
            evidence.status,
            evidence.section,
            document.text[evidence.cue_start : evidence.cue_end],
            left_out,
            _pieces(document.text, evidence),
        )


def _pieces(text: str, evidence: Evidence) -> list[tuple[str, str]]:
    """The evidence in its context, cut wherever the highlighting changes."""
    first = max(evidence.start - _CONTEXT, 0)
    last = min(evidence.end + _CONTEXT, len(text))
    ranges = {
        "cue": (evidence.cue_start, evidence.cue_end),
        "mention": (evidence.mention_start, evidence.mention_end),
        "sentence": (evidence.start, evidence.end),
        "context": (first, last),
    }
    cuts = sorted({cut for bounds in ranges.values() for cut in bounds if first <= cut <= last})
    pieces = [("context", "…")] if first else []
    for start, end in pairwise(cuts):
        role = next(role for role, bounds in ranges.items() if bounds[0] <= start < bounds[1])
        pieces.append((role, text[start:end].replace("\r\n", "\n").replace("\n", " ↵ ")))
    return [*pieces, ("context", "…")] if last < len(text) else pieces
