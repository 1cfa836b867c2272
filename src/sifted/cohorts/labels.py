"""A reviewer's decisions: whether a document, or a patient, has a finding."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from sifted.errors import SiftedError, pluralise, warn
from sifted.io.readers import names
from sifted.io.readers.inputs import ReadOptions, open_table
from sifted.io.readers.memory import MemoryTable, is_frame
from sifted.io.values import cell_text, is_missing, patient_of, quoted

# A file; a pandas, Polars or Arrow table; or a list of dicts.
LabelTable: TypeAlias = Any

YES, NO, UNSURE = "yes", "no", "unsure"
_SPELLINGS = {
    **dict.fromkeys(("yes", "y", "true", "1"), YES),
    **dict.fromkeys(("no", "n", "false", "0"), NO),
    **dict.fromkeys(("unsure", "?"), UNSURE),
}
_COLUMNS = ("id", "finding", "label", "group", "unit")
_FORMULA_ESCAPE = re.compile(r"^'(?=\s*[-=+@])")


class Labels:
    """The labels of these findings. `by` names the patient's columns, if the ids are patients'.

    Attributes:
        by_name: For each id, the label of each finding's index.
        groups: For an id and a finding, the group that it was drawn from, if the table says.
    """

    def __init__(self, table: LabelTable, findings: Sequence[str], by: Sequence[str]) -> None:
        self._name = (
            os.fspath(table) if isinstance(table, str | os.PathLike) else "The table of labels"
        )
        self._unit = "patient" if by else "document"
        self.by_name: dict[str, dict[int, str]] = {}
        self.groups: dict[tuple[str, int], str] = {}
        self._seen: Counter[str] = Counter()
        numbers: dict[str, list[int]] = {}
        for number, finding in enumerate(findings):
            numbers.setdefault(finding.casefold(), []).append(number)
        others, only = set(), findings[0] if len(findings) == 1 else ""
        for row in self._rows(table, by, needs_finding=len(findings) > 1):
            finding = " ".join((row.get("finding") or only).split())
            if row["label"] and finding.casefold() not in numbers:
                others.add(finding)
            for number in numbers.get(finding.casefold(), ()) if row["label"] else ():
                self._add(row, number, finding)
        if not self.by_name:
            known = (
                f"Its findings are {', '.join(map(quoted, sorted(others)[:5]))}. Name one of those."
            )
            raise SiftedError(
                f"{self._name} has no label for {' or '.join(map(repr, findings))}. "
                f"{known if others else 'Write yes or no in its column label.'}"
            )
        if others:
            warn(
                f"{self._name} also has labels for {pluralise(len(others), 'other finding')}, such "
                f"as {quoted(min(others))}. They are not used. If that is a slip, correct it."
            )

    def _rows(
        self, table: LabelTable, by: Sequence[str], *, needs_finding: bool
    ) -> Iterator[dict[str, str]]:
        columns, rows = _cells_of(table)
        at = {name: names.first_named(columns, [name]) for name in _COLUMNS}
        if by:
            patients = names.first_named(columns, [*map(names.normalise_name, by), *names.PATIENT])
            if patients is not None and at["id"] is not None and at["unit"] is None:
                raise SiftedError(
                    f"{self._name} has the columns id and {columns[patients]}, so its labels may "
                    "be of documents or of patients. Remove the column id, or leave out --by."
                )
            at["id"] = patients if at["id"] is None else at["id"]
        for name in ("id", "label", *["finding"] * needs_finding):
            if at[name] is None:
                raise SiftedError(
                    f"{self._name} has no column named {name}. Labels have the columns id, finding "
                    "and label."
                )
        present = {name: position for name, position in at.items() if position is not None}
        return ({name: _text_of(row[i]) for name, i in present.items()} for row in rows)

    def _add(self, row: dict[str, str], number: int, finding: str) -> None:
        name, label = row["id"], _SPELLINGS.get(row["label"].casefold())
        if not label:
            raise SiftedError(
                f"{self._name} has the label {quoted(row['label'])}. Write yes, no or unsure, or "
                "leave it empty."
            )
        if (row.get("unit") or self._unit) != self._unit:
            raise SiftedError(
                f"{self._name} has labels of {row['unit']}s, and these rows are {self._unit}s. "
                f"{'Leave out' if self._unit == 'patient' else 'Give'} --by, as for the review."
            )
        if self.by_name.setdefault(name, {}).setdefault(number, label) != label:
            raise SiftedError(
                f"{self._name} has different labels for {quoted(name)} and {finding!r}. Keep one."
            )
        if row.get("group"):
            self.groups[name, number] = row["group"]

    def of(self, name: str) -> dict[int, str]:
        """The labels of one case. Call it once for each, so that `check_ids` knows them."""
        if name in self.by_name:
            self._seen[name] += 1
        return self.by_name.get(name, {})

    def check_ids(self) -> None:
        if shared := [name for name, count in self._seen.items() if count > 1]:
            raise SiftedError(
                f"Several {self._unit}s have the id {quoted(shared[0])}, so its label is "
                "ambiguous. Name a column of unique ids with --id-column."
            )
        if unknown := [name for name in self.by_name if name not in self._seen]:
            message = (
                f"{self._name} has {pluralise(len(unknown), 'id')} that no {self._unit} has, "
                f"such as {quoted(unknown[0])}. Give the notes, --id-column, --by and --where of "
                "the review. If a spreadsheet has dropped leading zeros, import the ids as text."
            )
            if not self._seen:
                raise SiftedError(message)
            warn(message)


def _cells_of(table: LabelTable) -> tuple[list[str], Iterable[Sequence[Any]]]:
    if isinstance(table, str | os.PathLike):
        opened = open_table(table, ReadOptions(), _COLUMNS, header_by_name=True)
        return list(opened.columns), opened.rows()
    if is_frame(table):
        frame = MemoryTable(table)
        return frame.columns, frame.rows()
    rows = list(table) if isinstance(table, Iterable) else [table]
    if not all(isinstance(row, Mapping) for row in rows):
        raise SiftedError(
            "labels takes a file, a table, or a list of dicts with id, finding and label."
        )
    columns = list(dict.fromkeys(name for row in rows for name in row))
    return list(map(str, columns)), [list(map(row.get, columns)) for row in rows]


def _text_of(cell: object) -> str:
    return "" if is_missing(cell) else _FORMULA_ESCAPE.sub("", cell_text(patient_of(cell)))
