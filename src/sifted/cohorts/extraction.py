"""`mentions`: a row for each mention of any concept."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from typing import Any

from sifted.cohorts.note_nlp import NoteNlpRow, note_nlp_rows
from sifted.embedding.adaptation.senses import mention_reader
from sifted.io.corpus import ColumnNames, Corpus
from sifted.io.files.streams import PathLike
from sifted.io.records import Date, Id, Patient, Record
from sifted.io.rows import RowList
from sifted.io.sources import Notes, input_paths
from sifted.io.values import patient_of
from sifted.io.writers.rows import Output
from sifted.kernel import worker_count
from sifted.notes.lexicon import Lexicon, Rules
from sifted.notes.mentions import Evidence
from sifted.notes.vocabulary.concept import REPORTED_KINDS
from sifted.notes.vocabulary.graph import Vocabulary
from sifted.notes.vocabulary.loading import Vocabularies, load_vocabulary
from sifted.runtime.processes import map_texts


# Not frozen, which would make it four times as slow to create.
@dataclass(slots=True)
class MentionRow:
    id: Id
    code: str
    name: str
    kind: str
    status: str
    mention: str
    start: int
    end: int
    value: float | None
    unit: str
    comparator: str
    value_high: float | None
    section: str
    cue: str
    evidence: str
    patient: Patient = None
    date: Date = None


class Mentions(RowList[Any]):
    """The rows of `mentions`.

    Attributes:
        documents: How many documents were read.
        summary: The number of mentions of each kind of concept.
    """

    def __init__(
        self,
        corpus: Corpus,
        inputs: list[PathLike],
        vocabulary: Vocabulary,
        found: Iterable[tuple[Record, list[Evidence]]],
        output: PathLike | Output | None,
        omop: bool,
    ) -> None:
        super().__init__(NoteNlpRow if omop else MentionRow, inputs=inputs)
        self._fields = corpus.fields_of(self.row_type)
        self.documents = 0
        self.summary = dict.fromkeys(REPORTED_KINDS, 0)
        rows = note_nlp_rows if omop else _rows
        self._collect(rows(self._counted(found, vocabulary), vocabulary), output)

    def _counted(
        self, found: Iterable[tuple[Record, list[Evidence]]], vocabulary: Vocabulary
    ) -> Iterator[tuple[Record, int, Evidence]]:
        for document, own in found:
            self.documents += 1
            for evidence in own:
                assert evidence.concept is not None  # only a finding's own words have no concept
                self.summary[vocabulary.concept(evidence.concept).kind] += 1
                yield document, evidence.concept, evidence


def mentions(
    notes: Notes,
    vocabulary: Vocabularies = None,
    *,
    column: ColumnNames = None,
    id_column: str | None = None,
    ids: Iterable[Any] | None = None,
    omop: bool = False,
    rules: Rules | None = None,
    workers: int | None = None,
    output: PathLike | Output | None = None,
) -> Mentions:
    """List every mention of a condition, drug, procedure or measurement, with its status.

    Args:
        notes, column, id_column, ids: As `cohort` takes them.
        vocabulary: An OBO file, a table or an OMOP folder, to replace the built-in vocabulary. A
            list combines several, and "default" in it is the built-in one.
        omop: Give the columns of OMOP's NOTE_NLP table instead.
        rules: A TOML file or a dict that extends or replaces the word lists.
        workers: The most processes to use. By default, one for each processor.
        output: A file to write the rows to as they are found. The result then holds no rows.

    Returns:
        A list with a row for each mention: `id`; the concept's `code`, `name` and `kind`; `status`;
        the `mention` with its `start` and `end`; any `value` with its `unit`, `comparator` and
        `value_high`; `section`, `cue` and `evidence`; and any `patient` and `date`.

    >>> import sifted
    >>> for row in sifted.mentions(["No chest pain on Lasix 40 mg. EF 35%."]):
    ...     print((row.name, row.status, row.value, row.unit))
    ('chest pain', 'absent', None, '')
    ('furosemide', 'present', 40.0, 'mg')
    ('ejection fraction', 'present', 35.0, '%')
    """
    processes = worker_count(workers)
    corpus = Corpus(notes, column, id_column, ids=ids, read_once=True)
    lexicon = Lexicon(corpus.rules if rules is None else rules)
    known = load_vocabulary(corpus.vocabulary if vocabulary is None else vocabulary)
    read = partial(_evidence_in, vocabulary=known, lexicon=lexicon)
    batches = map_texts(read, corpus.records(), attrgetter("text"), processes)
    found = (pair for batch, own in batches for pair in zip(batch, own, strict=True))
    return Mentions(
        corpus, input_paths(*corpus.paths, *known.sources, rules), known, found, output, omop
    )


def _evidence_in(
    texts: list[str], vocabulary: Vocabulary, lexicon: Lexicon
) -> list[list[Evidence]]:
    return list(map(mention_reader(vocabulary, lexicon).read, texts))


def _rows(
    found: Iterable[tuple[Record, int, Evidence]], vocabulary: Vocabulary
) -> Iterator[MentionRow]:
    for document, number, evidence in found:
        concept, text, quantity = vocabulary.concept(number), document.text, evidence.quantity
        yield MentionRow(
            id=document.id,
            code=concept.code,
            name=concept.name,
            kind=concept.kind,
            status=evidence.status,
            mention=text[evidence.mention_start : evidence.mention_end],
            start=evidence.mention_start,
            end=evidence.mention_end,
            value=quantity.value if quantity else None,
            unit=quantity.unit.text if quantity else "",
            comparator=quantity.comparator if quantity else "",
            value_high=quantity.high if quantity else None,
            section=evidence.section,
            cue=text[evidence.cue_start : evidence.cue_end],
            evidence=text[evidence.start : evidence.end],
            patient=patient_of(document.patient),
            date=document.date,
        )
