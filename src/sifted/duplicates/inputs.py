"""Read the texts that `dedupe` compares, and decide which may be compared with which."""

from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from itertools import repeat
from typing import NamedTuple

from sifted.io.arrow import ColumnType, resolved_type
from sifted.io.corpus import Corpus
from sifted.io.index.entries import Entry
from sifted.io.index.table import IndexTable
from sifted.io.readers.columns import column_named
from sifted.io.records import Records
from sifted.io.values import Groups, as_list
from sifted.notes.assertions import ParsedNote
from sifted.notes.reader import NoteReader, reader_for


class ComparedTexts(NamedTuple):
    """The texts or sentences of a corpus. `statuses` has those that each gets from its headings."""

    corpus: Corpus
    records: Records
    id_type: ColumnType
    statuses: Sequence[frozenset[str]] = ()


def read_texts(corpus: Corpus, reader: NoteReader | None, by_status: bool) -> ComparedTexts:
    """With a reader, the texts are split into sentences."""
    names = [*corpus.group_names, *as_list(corpus.patient_name), *as_list(corpus.date_name)]
    documents = Records.joined(corpus.documents("Reading", names))
    if reader is None:
        return ComparedTexts(corpus, documents, corpus.type_of())
    statuses: list[frozenset[str]] = []

    def sentences_of(text: str) -> list[tuple[int, int, str]]:
        note = ParsedNote(text, reader)
        if by_status:
            statuses.extend(map(note.inherited_statuses, range(len(note.spans))))
        return [
            (x[0], x[1], heading.name) for x, heading in zip(note.spans, note.headings, strict=True)
        ]

    records = documents.in_sentences(map(sentences_of, documents.texts))
    return ComparedTexts(corpus, records, "string", statuses)


def read_reference(corpus: Corpus, reader: NoteReader | None, by_status: bool) -> ComparedTexts:
    """An index gives its entries as they are stored.

    New sentences may also repeat those of its whole texts. New whole texts may also repeat the
    documents of its sentences, which come last.
    """
    indexes = [table for table in corpus.tables if isinstance(table, IndexTable)]
    if not indexes:
        return read_texts(corpus, reader, by_status)
    stored = [
        x for table in indexes for x in _stored_texts(table, corpus.group_names, bool(reader))
    ]
    stored.sort(key=lambda x: x.is_last)
    ids = [x.entry.given_id for x in stored]
    others = {name: [x.groups[i] for x in stored] for i, name in enumerate(corpus.group_names)}
    records = Records(ids, [x.entry.text for x in stored], dict(others))
    statuses = [x.statuses for x in stored] if by_status else ()
    return ComparedTexts(corpus, records, partial(resolved_type, None, ids), statuses)


class _StoredText(NamedTuple):
    entry: Entry
    groups: list[object]
    statuses: frozenset[str] = frozenset()
    is_last: bool = False


def _stored_texts(table: IndexTable, names: list[str], sentences: bool) -> Iterator[_StoredText]:
    reader = reader_for(table.rules)
    positions = [column_named(table, name) for name in names]
    for document in table.documents("Reading"):
        whole, entries = document.whole, list(document.entries.values())
        row = table.row_of(whole)
        groups = [row[position] for position in positions]
        is_whole = entries[0].document is None
        if not sentences:
            yield _StoredText(whole, groups, is_last=not is_whole)
        if sentences or not is_whole:
            note = ParsedNote(whole.text, reader)
            for entry in whole.sentences(x[:2] for x in note.spans) if is_whole else entries:
                yield _StoredText(
                    entry, groups, note.inherited_statuses(note.sentence_at(entry.span[0]))
                )


def partition_numbers(parts: Sequence[ComparedTexts]) -> list[int]:
    """For each text, a number that is equal for the texts that it may be compared with."""
    groups = Groups()
    numbers: dict[Hashable, int] = {("", frozenset()): 0}
    partitions: list[int] = []
    for corpus, records, _, statuses in parts:
        if not (corpus.group_names or statuses):
            partitions += [0] * len(records.texts)
            continue
        values = records.values_of(corpus.group_names)
        keys = map(groups.key_of, values) if corpus.group_names else [""] * len(values)
        for key, status in zip(keys, statuses or repeat(frozenset()), strict=False):
            alone = len(partitions)  # for a text whose group is missing
            partitions.append(
                numbers.setdefault(alone if key is None else (key, status), len(numbers))
            )
    groups.warn_of_spellings()
    return partitions
