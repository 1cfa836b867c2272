"""`Corpus`: the input of every job."""

from __future__ import annotations

import dataclasses
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from functools import partial
from itertools import repeat
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from sifted.errors import SiftedError, warn
from sifted.io.arrow import ColumnType
from sifted.io.index.filters import checked_where, passing_values
from sifted.io.index.table import IndexTable
from sifted.io.readers import names
from sifted.io.readers.columns import column_named, id_column, text_columns
from sifted.io.readers.memory import MemoryTable
from sifted.io.readers.table import InputTable
from sifted.io.readers.texts import Splitter, joined_texts
from sifted.io.records import Record, Records, place_types
from sifted.io.rows import Field, fields_of
from sifted.io.sources import Files, Notes, input_paths, is_table
from sifted.io.values import Groups, as_list
from sifted.kernel.arrays import Mask
from sifted.kernel.batches import Batched, as_sequence

if TYPE_CHECKING:
    import pyarrow

ColumnNames: TypeAlias = str | Sequence[str] | None
# A column's name, several names, or a value for each text.
NamesOrValues: TypeAlias = str | Iterable[Any] | None


class Corpus(Batched):
    """A text from each row of the input, with its id and any patient and date.

    Args:
        notes: The input.
        column: The text column. Several are joined.
        id_name: The id column.
        ids: An id for each text. By default the id column, or a pandas index, or else row numbers:
            from 1 in files, and from 0 in memory.
        by, within: The columns that group the rows, under the name that the job has for them.
        order: The column of dates.
        splitter: With one, iterating and `batches` give sentences.
        by_line: Each line of a plain text file is a text. Otherwise the whole file is.
        full_paths: The ids of a folder's files include the folder.
        read_once: An iterator is streamed. Otherwise it is kept, to be read again.

    Attributes:
        paths: The files and folders that it reads.
        tables, text_columns: Its tables, and the positions of the text columns in each.
        rules, vocabulary: Those of an index that it reads.
        group_names: The keys in `Records.others` of the columns that group the rows.
        patient_name, date_name: The same for a column of patients or dates, or None.
        pandas_index: The index that the ids come from, or None.
    """

    def __init__(
        self,
        notes: Notes,
        column: ColumnNames = None,
        id_name: str | None = None,
        *,
        ids: Iterable[Any] | None = None,
        by: NamesOrValues = None,
        within: NamesOrValues = None,
        order: NamesOrValues = None,
        splitter: Splitter | None = None,
        by_line: bool = False,
        full_paths: bool = False,
        read_once: bool = False,
    ) -> None:
        files = Files.of(notes)
        self.paths = input_paths(*files.paths) if files else []
        self.is_table = is_table(notes)
        self._frame_rows = len(notes) if not files and isinstance(notes, Sized) else 0
        self.splitter = splitter
        id_name = None if id_name is None else str(id_name)  # pandas may name columns by numbers
        if files:
            named = [x for given in (by, within, order) for x in self.names_in(given)]
            self.tables = files.open(
                as_list(column),
                other_columns=[id_name, *named],
                as_document=not by_line,
                full_paths=full_paths,
            )
        elif not self.is_table and (column or id_name):
            raise SiftedError("A list of texts has no columns to name. Pass the whole table.")
        else:
            is_kept = isinstance(notes, Iterator) and not read_once
            self.tables = [MemoryTable(as_sequence(notes) if is_kept else notes)]
        self.rules, self.vocabulary = None, None
        if isinstance(self.tables[0], IndexTable):  # it has named these columns itself
            self.rules, self.vocabulary = self.tables[0].rules, self.tables[0].vocabulary
            column = id_name = None
        # The position of each column in each table.
        self.text_columns = [text_columns(table, as_list(column)) for table in self.tables]
        self._ids = [id_column(table, id_name) for table in self.tables]
        self._others: dict[str, list[Any]] = {}

        self.group_names = self._add_columns("by", by) + self._add_columns("within", within)
        self.patient_name = self._add_familiar("patient", names.PATIENT)
        order_names = self._add_columns("order", order)
        if len(order_names) > 1:
            raise SiftedError("order takes one column. Join the date and the time into one.")
        self.date_name = order_names[0] if order_names else self._add_familiar("date", names.DATE)
        self.pandas_index = None
        if ids is None and self.is_numbered and hasattr(notes, "iloc"):
            ids = self.pandas_index = _checked_index(notes.index)
        if ids is not None:
            self._ids = [self._add_values("id", ids, "ids")]
        if self.is_numbered and set(self._ids) != {None}:
            raise SiftedError(
                f"{self.tables[self._ids.index(None)].name} has no id column, though another file "
                "has, so row numbers could collide with ids. Add the column, or read the files one "
                "at a time."
            )

    @property
    def is_numbered(self) -> bool:
        """Whether the ids are row numbers."""
        return None in self._ids

    @property
    def withdrawn_ids(self) -> set[str]:
        return {id for table in self.tables for id in table.withdrawn_ids}

    @property
    def has_unread_columns(self) -> bool:
        read = {*self.text_columns[0], self._ids[0], *(at[0] for at in self._others.values())}
        return len(read - {None}) < len(self.tables[0].columns)

    def names_in(self, given: NamesOrValues) -> list[str]:
        """The columns that a parameter names. It names none if it holds the values."""
        is_list_of_text = isinstance(given, list | tuple) and set(map(type, given)) <= {str}
        if not (self.is_table and (isinstance(given, str) or is_list_of_text)):
            return []
        listed = as_list(given)
        has_one_for_each_row = is_list_of_text and len(listed) == self._frame_rows > 1
        if has_one_for_each_row and set(listed).isdisjoint(self.tables[0].columns):
            return []
        return listed

    def _add_columns(self, parameter: str, given: NamesOrValues) -> list[str]:
        added = {
            name: [column_named(table, name) for table in self.tables]
            for name in self.names_in(given)
        }
        if given is not None and not added:
            added[parameter] = [self._add_values(parameter, given, parameter)]
        self._others |= added
        return list(added)

    def _add_values(self, name: str, values: Any, parameter: str) -> int:
        table = self.tables[0]
        if not isinstance(table, MemoryTable):
            raise SiftedError(f"A file or an index has its own {parameter}. Name the column.")
        return table.add(name, values, parameter)

    def _add_familiar(self, key: str, choices: Sequence[str]) -> str | None:
        positions = [names.first_named(table.columns, choices) for table in self.tables]
        if None in positions:
            return None
        self._others.setdefault(key, positions)
        return key

    def documents(self, activity: str, others: Iterable[str] | None = ()) -> Iterator[Records]:
        """Batches of whole texts, with the columns that have the keys `others`, or else all."""
        number = 1 if self.paths else 0
        for part, (table, texts_at, id_at) in enumerate(
            zip(self.tables, self.text_columns, self._ids, strict=True)
        ):
            main = texts_at if id_at is None else [*texts_at, id_at]
            if others is None:
                others_at = {name: i for i, name in enumerate(table.columns) if i not in main}
            else:
                others_at = {key: self._others[key][part] for key in others}
            for batch in table.batches([*main, *others_at.values()], activity):
                texts = joined_texts(table, texts_at, batch)
                ids = range(number, number + len(texts)) if id_at is None else batch[len(texts_at)]
                yield Records(ids, texts, dict(zip(others_at, batch[len(main) :], strict=True)))
                number += len(texts)

    def batches(self, activity: str) -> Iterator[Records]:
        """As `documents`, but of sentences if there is a splitter."""
        for batch in self.documents(activity):
            splitter = self.splitter
            yield batch.in_sentences(map(splitter.sentences, batch.texts)) if splitter else batch

    def iter_batches(self) -> Iterator[Sequence[str]]:
        for table, texts_at in zip(self.tables, self.text_columns, strict=True):
            for batch in table.batches(texts_at, "Fitting on"):
                texts = joined_texts(table, texts_at, batch)
                yield self.splitter.sentence_texts(texts) if self.splitter else texts

    def records(self, *, warns: bool = True) -> Iterator[Record]:
        """Each whole text. Its patient is the value of the columns that group the rows, if any."""
        groups = Groups()
        patient_names = self.group_names or as_list(self.patient_name)
        for batch in self.documents("Reading", [*patient_names, *as_list(self.date_name)]):
            patients = batch.values_of(patient_names)
            keys = map(groups.key_of, patients) if self.group_names else repeat(None)
            dates = batch.values_of(as_list(self.date_name))
            yield from map(Record, batch.ids, batch.texts, patients, dates, keys)
        if warns:
            groups.warn_of_spellings()

    def rows_where(self, where: Mapping[str, Any], date_order: str | None) -> Mask:
        """Which rows pass the filters of a search. Their columns are read in a separate pass."""
        names = list(checked_where(where))
        distinct: list[dict[Any, tuple[int, Any]]] = [{} for _ in names]
        keys = [array("i") for _ in names]
        for table in self.tables:
            for batch in table.batches([column_named(table, x) for x in names], "Filtering"):
                for known, own, cells in zip(distinct, keys, batch, strict=True):
                    own.extend(known.setdefault(repr(x), (len(known), x))[0] for x in cells)
        masks = [
            np.isin(own, passing_values(where, name, [x for _, x in known.values()], date_order))
            for name, known, own in zip(names, distinct, keys, strict=True)
        ]
        passes: Mask = np.logical_and.reduce(masks)
        return passes

    def type_of(self, key: str | None = None) -> ColumnType:
        """The type of a column of `Records.others` or, by default, of the documents' ids."""
        return partial(common_type, self.tables, self._others[key] if key else self._ids)

    def label_types(self) -> dict[str, ColumnType]:
        """The types of the ids and of `Records.places`, as `batches` gives them."""
        if self.splitter:
            return {"id": "string", **place_types(self.type_of(), ())}
        return {"id": self.type_of()}

    def fields_of(self, row_type: type) -> dict[str, Field]:
        """A job's columns. A field with a default is left out if the input has no such column."""
        patient_names = self.group_names or as_list(self.patient_name)
        sources = {"patient": patient_names, "date": as_list(self.date_name)}
        fields = fields_of(row_type)
        for field in dataclasses.fields(row_type):
            role = getattr(field.type, "__metadata__", ())
            if role == ("id",):
                fields[field.name] = fields[field.name]._replace(type=self.type_of())
            elif role and sources[role[0]]:
                fields[field.name] = fields[field.name]._replace(
                    type=self.type_of(sources[role[0]][0])
                )
            elif field.default is None:
                del fields[field.name]
        if len(patient_names) > 1:  # `patient` is a tuple, and each part gets a column
            parts = {
                name: Field(self.type_of(name), partial(_part_of_patient, i))
                for i, name in enumerate(patient_names)
            }
            main = names.first_named(patient_names, names.PATIENT) or 0
            fields["patient"] = parts[patient_names[main]]
            fields |= {name: part for name, part in parts.items() if name not in fields}
        return fields


def _part_of_patient(position: int, row: Any) -> Any:
    return row.patient and row.patient[position]


def _checked_index(index: Any) -> Any:
    if not index.is_unique:
        warn(
            "The pandas index has repeated values, so some notes share an id. Call "
            "reset_index(drop=True) first, or give an id column."
        )
    return index


def common_type(tables: Sequence[InputTable], positions: Sequence[int | None]) -> pyarrow.DataType:
    """The type of a column, or of row numbers for None. It is string if the tables disagree."""
    import pyarrow

    types = {
        pyarrow.int64() if position is None else table.arrow_type(position)
        for table, position in zip(tables, positions, strict=True)
    }
    return types.pop() if len(types) == 1 else pyarrow.string()
