"""Mentions as rows of the NOTE_NLP table of the OMOP Common Data Model, version 5.4."""

import datetime
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import sifted
from sifted.io.records import Id, Record
from sifted.notes.mentions import Evidence
from sifted.notes.statuses import PAST, PRESENT
from sifted.notes.vocabulary.concept import Concept
from sifted.notes.vocabulary.graph import Vocabulary
from sifted.notes.vocabulary.omop import ID_PREFIX

_MAX_TEXT_LENGTH = 250  # of `snippet` and `lexical_variant`
_NO_CONCEPT = 0  # OMOP's id for "no matching concept"


@dataclass(slots=True)
class NoteNlpRow:
    note_nlp_id: int
    note_id: Id
    section_concept_id: int
    snippet: str
    offset: str
    lexical_variant: str
    note_nlp_concept_id: int
    note_nlp_source_concept_id: int
    nlp_system: str
    nlp_date: datetime.date
    nlp_datetime: datetime.datetime
    term_exists: str
    term_temporal: str
    term_modifiers: str


def note_nlp_rows(
    found: Iterable[tuple[Record, int, Evidence]], vocabulary: Vocabulary
) -> Iterator[NoteNlpRow]:
    """A term exists if the patient has or had it, so not if it is only possible."""
    now = datetime.datetime.now().replace(microsecond=0)
    for row_id, (document, number, evidence) in enumerate(found, 1):
        concept = vocabulary.concept(number)
        ids = (x.removeprefix(ID_PREFIX) for x in concept.other_codes if x.startswith(ID_PREFIX))
        concept_id = next((int(id) for id in ids if id.isdecimal()), _NO_CONCEPT)
        start = max(
            evidence.start,
            min(evidence.mention_start - _MAX_TEXT_LENGTH // 2, evidence.end - _MAX_TEXT_LENGTH),
        )
        yield NoteNlpRow(
            note_nlp_id=row_id,
            note_id=document.id,
            section_concept_id=_NO_CONCEPT,
            snippet=document.text[start : evidence.end][:_MAX_TEXT_LENGTH],
            offset=str(evidence.mention_start),
            lexical_variant=document.text[evidence.mention_start : evidence.mention_end][
                :_MAX_TEXT_LENGTH
            ],
            note_nlp_concept_id=concept_id,
            note_nlp_source_concept_id=concept_id,
            nlp_system=f"sifted {sifted.__version__}",
            nlp_date=now.date(),
            nlp_datetime=now,
            term_exists="Y" if evidence.status in (PRESENT, PAST) else "N",
            term_temporal=PAST if evidence.status == PAST else PRESENT,
            term_modifiers=_modifiers(concept, evidence),
        )


def _modifiers(concept: Concept, evidence: Evidence) -> str:
    modifiers: dict[str, object] = {
        "status": evidence.status,
        "code": concept.code,
        "section": evidence.section,
    }
    if quantity := evidence.quantity:
        modifiers |= {
            "comparator": quantity.comparator,
            "value": f"{quantity.value:.10g}",
            "unit": quantity.unit.text,
        }
        modifiers |= {} if quantity.high is None else {"value_high": f"{quantity.high:.10g}"}
    return ",".join(f"{name}={str(x).replace(',', ' ')}" for name, x in modifiers.items() if x)
