"""The page on which a cohort is reviewed."""

import hashlib
from collections import Counter
from collections.abc import Hashable
from contextlib import suppress
from pathlib import Path
from typing import Any

from sifted.cohorts.criteria import Criteria
from sifted.cohorts.review import FOUND, LEFT_OUT, NO_MENTION, Case
from sifted.cohorts.scanning import FindingMention, Scanned
from sifted.cohorts.study import Study
from sifted.errors import SiftedError
from sifted.io.dates import sortable_dates
from sifted.io.values import cell_text
from sifted.io.writers.pages import script_json, write_page
from sifted.notes.statuses import STRONGEST_FIRST

# The page's lists. It parts those in which a finding was found by whether they are in the cohort.
_MEMBER, _KEPT_OUT = "member", "kept out"


def write_cohort_page(path: Path, study: Study, drawn: list[tuple[Hashable, int]] | None) -> None:
    """`drawn` has the cases and findings of a sample. Otherwise the page has all that were kept."""
    cases, criteria = study.review.cases, study.criteria
    listed = drawn
    if listed is None:
        listed = [(key, x) for key, case in cases.items() for x in sorted(case.mentioned)]
    numbers = {key: number for number, key in enumerate(dict.fromkeys(key for key, _ in listed))}
    is_dated = _sort_notes([cases[key] for key in numbers], study)
    items = [(numbers[key], finding, _list_of(cases[key], finding)) for key, finding in listed]
    held = Counter(item[1:] for item in items)
    totals = [_totals(study, finding, held) for finding in range(criteria.wanted)]
    content = {
        "unit": study.unit,
        "findings": criteria.names,
        "cases": [_case(cases[key], criteria) for key in numbers],
        "items": items,
    }
    data = script_json(content)
    write_page(
        path,
        study.inputs,
        Path(__file__).parent,
        data=data,
        digest=hashlib.sha256(data.encode()).hexdigest()[:32],
        criteria=criteria,
        unit=study.unit,
        documents=study.selection.documents,
        flow=study.selection.flow(),
        is_sample=drawn is not None,
        is_dated=is_dated,
        statuses=STRONGEST_FIRST,
        totals=totals,
        is_cut=any(x < y for own in totals for name, (x, y) in own.items() if name != NO_MENTION),
    )


def _list_of(case: Case, finding: int) -> str:
    group = case.group(finding)
    return group if group != FOUND else _KEPT_OUT if case.kept_out else _MEMBER


def _totals(
    study: Study, finding: int, held: Counter[tuple[int, str]]
) -> dict[str, tuple[int, int]]:
    """For each list, how many the page holds, and how many there are."""
    sizes = study.selection.group_sizes(finding)
    members = study.selection.members[study.criteria.names[finding]]
    totals = {_MEMBER: members, _KEPT_OUT: sizes[FOUND] - members}
    totals |= {group: sizes[group] for group in (LEFT_OUT, NO_MENTION)}
    return {name: (held[finding, name], total) for name, total in totals.items()}


def _sort_notes(cases: list[Case], study: Study) -> bool:
    """Put each patient's notes in the order of their dates, if those can be read."""
    if study.unit == "patient" and study.corpus.date_name:
        own = {document.date: document.id for case in cases for document, _ in case.notes}
        ids = study.selection.id_by_date | own
        with suppress(SiftedError):
            dates = sortable_dates(list(ids), list(ids.values()), study.options.date_order)
            keys = dict(zip(ids, dates, strict=True))
            for case in cases:
                case.notes.sort(key=lambda note: keys[note[0].date])
            return True
    return False


def _case(case: Case, criteria: Criteria) -> dict[str, Any]:
    notes = [_note(note, criteria) for note in case.notes]
    return {"name": case.name, "keptOut": case.kept_out, "lacking": case.lacking, "notes": notes}


def _note(note: Scanned, criteria: Criteria) -> dict[str, Any]:
    document, mentions = note
    return {
        "id": cell_text(document.id),
        "date": cell_text(document.date),
        "text": document.text,
        "mentions": [_mention(mention, criteria) for mention in mentions],
    }


def _mention(mention: FindingMention, criteria: Criteria) -> list[Any]:
    """page.js names the parts. Offsets count code points."""
    own, counts = mention.evidence, criteria.counts(mention)
    remark = "" if mention.passes else "its value does not pass"
    if criteria.is_wanted(mention) and not criteria.is_in_sections(mention):
        remark = "in another section"
    spans = (own.start, own.end), (own.mention_start, own.mention_end), (own.cue_start, own.cue_end)
    return [mention.finding, own.status, counts, remark, own.section, *spans]
