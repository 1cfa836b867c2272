"""What a document says of each finding, and what a series of documents comes to."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sifted.cohorts.criteria import Criteria
from sifted.cohorts.scanning import FindingMention
from sifted.io.records import Date, Id, Patient, Record
from sifted.io.values import patient_of
from sifted.notes.mentions import Evidence
from sifted.notes.statuses import ABSENT, ALLERGY, ASSERTED, PAST, PRESENT, STRONGEST_FIRST

# The statuses that say how the patient is. A risk, or a relative's finding, changes nothing.
_ABOUT_THE_PATIENT = (*ASSERTED, ABSENT, ALLERGY)


@dataclass(frozen=True)
class CohortRow:
    """A document that has a finding, with its strongest mention."""

    id: Id
    finding: str
    status: str
    evidence: str
    section: str
    start: int
    end: int
    mention: str
    cue: str
    mentions: int
    concept: str
    code: str
    value: float | None
    unit: str
    patient: Patient = None
    date: Date = None
    label: str | None = None


class Statement(NamedTuple):
    """A mention with its row, which outlasts the document's text."""

    mention: FindingMention
    row: CohortRow
    document: int  # its number in the input


def statements_of(
    number: int, document: Record, mentions: list[FindingMention], criteria: Criteria
) -> Iterator[Statement]:
    """For each finding, its strongest mention that counts. For the last word, every mention."""
    by_finding: dict[int, list[FindingMention]] = {}
    for mention in mentions:
        is_in_scope = criteria.is_in_sections(mention) or not criteria.is_wanted(mention)
        is_word = (
            criteria.logic.by_latest
            and is_in_scope
            and mention.evidence.status in _ABOUT_THE_PATIENT
        )
        if is_word or criteria.counts(mention):
            by_finding.setdefault(mention.finding, []).append(mention)
    for _, own in sorted(by_finding.items()):
        count = sum(map(criteria.counts, own))
        if not criteria.logic.by_latest:
            own = [strongest(own)]
        yield from (Statement(x, _row(document, x, count, criteria), number) for x in own)


def strongest(mentions: Iterable[FindingMention]) -> FindingMention:
    return min(mentions, key=lambda x: STRONGEST_FIRST.index(x.evidence.status))


def affirmed_statement(
    number: int, document: Record, finding: int, mentions: list[FindingMention], criteria: Criteria
) -> Statement:
    """For a finding that a reviewer has found, whatever the mentions say, and if there is none."""
    own = [mention for mention in mentions if mention.finding == finding]
    evidence = strongest(own).evidence if own else Evidence(None, PRESENT, "", 0, 0, 0, 0, 0, 0)
    mention = FindingMention(finding, evidence._replace(status=PRESENT, cue_start=0, cue_end=0))
    return Statement(mention, _row(document, mention, 0, criteria), number)


def standing(statements: Sequence[Statement], criteria: Criteria) -> list[Statement]:
    """Of one finding's statements in order, those that count. None do if the last word is against.

    Then the last of them is that word. A word on a subtype replaces only the earlier ones on it.
    """
    if not criteria.logic.by_latest:
        return list(statements)
    last: dict[int | None, int] = {}  # for each subtype, and for the finding itself
    words = [x for x in statements if x.mention.evidence.status in _ABOUT_THE_PATIENT] or statements
    for position, (mention, _, _) in enumerate(words):
        subject = mention.evidence.concept if mention.is_subtype else None
        if subject in last and _only_looks_back(words[position], words[last[subject]]):
            continue
        if subject is None and (mention.evidence.has_ended or mention.evidence.status != PAST):
            last.clear()
        last[subject] = position
    holding = [x for x in last.values() if criteria.holds_at_last(words[x].mention)]
    if not holding:
        return []
    return [x for x in words[: max(holding) + 1] if criteria.counts(x.mention)]


def _only_looks_back(later: Statement, earlier: Statement) -> bool:
    """A history of smoking does not undo having quit, nor an old value the note's new one."""
    evidence = later.mention.evidence
    if evidence.status != PAST or evidence.has_ended:
        return False
    is_beside = later.document == earlier.document and earlier.mention.evidence.status != PAST
    return earlier.mention.evidence.has_ended or (
        is_beside and earlier.mention.evidence.status != ABSENT
    )


def _row(document: Record, mention: FindingMention, count: int, criteria: Criteria) -> CohortRow:
    evidence, text = mention.evidence, document.text
    concept = (
        None if evidence.concept is None else criteria.plan.vocabulary.concept(evidence.concept)
    )
    return CohortRow(
        id=document.id,
        finding=criteria.names[mention.finding],
        status=evidence.status,
        evidence=text[evidence.start : evidence.end],
        section=evidence.section,
        start=evidence.start,
        end=evidence.end,
        mention=text[evidence.mention_start : evidence.mention_end],
        cue=text[evidence.cue_start : evidence.cue_end],
        mentions=count,
        concept=concept.name if concept else "",
        code=concept.code if concept else "",
        value=evidence.quantity.value if evidence.quantity else None,
        unit=evidence.quantity.unit.text if evidence.quantity else "",
        patient=patient_of(document.patient),
        date=document.date,
    )
