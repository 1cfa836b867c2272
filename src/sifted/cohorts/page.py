"""The page for reviewing a cohort. Its counts are whole, and its lists are cut."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from sifted.cohorts.scanning import Evidence, Scanned
from sifted.cohorts.selection import Selection
from sifted.io.files.streams import PathLike
from sifted.io.records import Record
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
    document: Record  # with only the text around the evidence, and one more character if it goes on
    offset: int  # of that text
    evidence: Evidence
    cue: str
    left_out: str  # the reason, or "" for a mention that counts

    @property
    def pieces(self) -> list[tuple[str, str]]:
        """The evidence in its context, cut wherever the highlighting changes, with its roles."""
        evidence, text, first = self.evidence, self.document.text, self.offset
        last = min(evidence.end + _CONTEXT, first + len(text))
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
            piece = text[start - first : end - first]
            pieces.append((role, piece.replace("\r\n", "\n").replace("\n", " ↵ ")))
        return [*pieces, ("context", "…")] if last < first + len(text) else pieces


class CohortPage:
    """Collects mentions as they stream past."""

    def __init__(self, selection: Selection, *, by_patient: bool) -> None:
        self.selection = selection
        self._criteria = selection.criteria
        self._by_patient = by_patient
        kinds = self._criteria.wanted * len(STRONGEST_FIRST)
        self._max_of_a_kind = max(_MAX_MENTIONS // kinds, _MIN_OF_A_KIND)
        self._seen: Counter[tuple[int, str, str]] = Counter()
        self._entries: list[_Entry] = []

    def collecting(self, scanned: Iterable[Scanned]) -> Iterator[Scanned]:
        for document, mentions in scanned:
            if mentions:
                self._add(document, mentions)
            yield document, mentions

    def _add(self, document: Record, mentions: list[Evidence]) -> None:
        is_excluded = any(map(self._criteria.excludes, mentions))
        for evidence in filter(self._criteria.is_wanted, mentions):
            left_out = self._reason_left_out(evidence, is_excluded)
            kind = (evidence.finding, evidence.status, left_out)
            self._seen[kind] += 1
            if self._seen[kind] <= self._max_of_a_kind:
                first = max(evidence.start - _CONTEXT, 0)
                excerpt = document._replace(text=document.text[first : evidence.end + _CONTEXT + 1])
                cue = document.text[evidence.cue_start : evidence.cue_end]
                self._entries.append(_Entry(excerpt, first, evidence, cue, left_out))

    def write(self, path: Path, inputs: Sequence[PathLike]) -> None:
        for entry in self._entries:
            if entry.document.group in self.selection.excluded_groups:
                entry.left_out = entry.left_out or _EXCLUDED
        criteria = self._criteria
        write_page(
            path,
            inputs,
            Path(__file__).parent,
            selection=self.selection,
            criteria=criteria,
            synonyms={name: others for name, *others in criteria.phrases[: criteria.wanted]},
            statuses=STRONGEST_FIRST,
            by=self._by_patient,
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
