"""The page for reviewing a cohort. Its counts are whole, and its lists are cut."""

from collections import Counter
from collections.abc import Container, Hashable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from sifted.cohorts.criteria import Criteria
from sifted.cohorts.scanning import FindingMention
from sifted.io.files.streams import PathLike
from sifted.io.records import Record
from sifted.io.writers.pages import write_page
from sifted.notes.mentions import Evidence
from sifted.notes.statuses import STRONGEST_FIRST

# The mentions that are listed are shared out among findings and statuses, so that a common kind
# does not push out a rare one.
_MAX_MENTIONS = 6000
_MIN_OF_A_KIND = 10
_CONTEXT = 120  # characters on each side of the sentence


@dataclass
class _Entry:
    document: Record  # with only the text around the evidence, and one more character if it goes on
    offset: int  # of that text
    finding: int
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

    def __init__(self, criteria: Criteria, *, by_patient: bool) -> None:
        self._criteria = criteria
        self._by_patient = by_patient
        kinds = self._criteria.wanted * len(STRONGEST_FIRST)
        self._max_of_a_kind = max(_MAX_MENTIONS // kinds, _MIN_OF_A_KIND)
        self._seen: Counter[tuple[int, str, str, bool]] = Counter()
        self._entries: list[_Entry] = []
        self._undecided: dict[Hashable, list[_Entry]] = {}

    def add(self, key: Hashable, document: Record, mentions: list[FindingMention]) -> None:
        """`key` is that of the patient, or else of the document."""
        is_excluded = any(
            x for x in mentions if not self._criteria.is_wanted(x) and self._criteria.counts(x)
        )
        for mention in filter(self._criteria.is_wanted, mentions):
            evidence, left_out = mention.evidence, self._reason_left_out(mention)
            kind = (mention.finding, evidence.status, left_out, is_excluded)
            self._seen[kind] += 1
            if self._seen[kind] <= self._max_of_a_kind:
                first = max(evidence.start - _CONTEXT, 0)
                excerpt = document._replace(text=document.text[first : evidence.end + _CONTEXT + 1])
                cue = document.text[evidence.cue_start : evidence.cue_end]
                self._entries.append(
                    _Entry(excerpt, first, mention.finding, evidence, cue, left_out)
                )
                if not left_out:
                    self._undecided.setdefault(key, []).append(self._entries[-1])

    def leave_out(self, key: Hashable, held: Container[int], reason: str) -> None:
        """Record the findings of a document or patient, and why it is no member, or ""."""
        for entry in self._undecided.pop(key, ()):
            entry.left_out = reason if entry.finding in held else "not the last word"

    def write(self, path: Path, inputs: Sequence[PathLike], **totals: object) -> None:
        criteria = self._criteria
        write_page(
            path,
            inputs,
            Path(__file__).parent,
            criteria=criteria,
            synonyms={name: others for name, *others in criteria.plan.phrases[: criteria.wanted]},
            statuses=STRONGEST_FIRST,
            by=self._by_patient,
            included=[entry for entry in self._entries if not entry.left_out],
            left_out=[entry for entry in self._entries if entry.left_out],
            total=self._seen.total(),
            max_of_a_kind=self._max_of_a_kind,
            **totals,
        )

    def _reason_left_out(self, mention: FindingMention) -> str:
        if mention.evidence.status not in self._criteria.statuses:
            return "status"
        if not mention.passes:
            return "value"
        if not self._criteria.is_in_sections(mention):
            return "in another section"
        return ""
