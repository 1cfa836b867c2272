"""Read a vocabulary from a table, as the built-in files are."""

import gzip
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from sifted.errors import SiftedError, suggest_choices
from sifted.io.readers import names
from sifted.io.readers.inputs import ReadOptions, open_table
from sifted.io.values import cell_text, is_missing
from sifted.notes.vocabulary.concept import (
    AMBIGUOUS_MARK,
    CONDITION,
    DRUG,
    KINDS,
    MEASUREMENT,
    Concept,
)

FORMATS_HINT = (
    "A vocabulary is an OBO file, an OMOP folder from Athena, or a table with the columns code and "
    "name."
)
_COLUMNS = {names.normalise_name(x.name): x.name for x in fields(Concept)} | {
    "icd10cm": "icd10cm",
    "synonym": "synonyms",
    "parent": "parents",
}
_LISTS = ("synonyms", "parents", "conversions", "other_codes")
_KIND_NAMES = {kind: kind for kind in KINDS} | {
    **dict.fromkeys(("", "disease", "disorder", "symptom", "finding", "phenotype"), CONDITION),
    **dict.fromkeys(("medication", "medicine", "chemical", "substance"), DRUG),
    **dict.fromkeys(("lab", "test"), MEASUREMENT),
}


def read_table(path: Path) -> list[Concept]:
    """Rows with the same code are one concept."""
    concepts: dict[str, Concept] = {}
    for line, cells in _rows(path):
        name, code = cells.pop("name", ""), cells.pop("code", "")
        if not any(map(str.isalnum, name)):
            raise SiftedError(
                f"{path}, line {line}: the concept {code!r} has no name. Give it one, or delete it."
            )
        kind = cells.pop("kind", "").lower()
        if kind not in _KIND_NAMES:
            raise SiftedError(
                f"{path}, line {line}: there is no kind {kind!r}. {suggest_choices(kind, KINDS)}"
            )
        if name.endswith(AMBIGUOUS_MARK):
            name = name.rstrip(AMBIGUOUS_MARK)
            cells["synonyms"] = [name + AMBIGUOUS_MARK, *cells.get("synonyms", ())]
        # Several concepts may share an ICD-10-CM code, so that does not identify one.
        shown_code = code or cells.get("icd10cm") or _code_for(name)
        cells.pop("icd10cm", None)
        concept = Concept(shown_code, name, _KIND_NAMES[kind], **cells)
        earlier = concepts.setdefault(code or name, concept)
        if earlier is not concept:
            earlier.synonyms += [x for x in concept.names if x not in earlier.names]
            earlier.parents += concept.parents
    return list(concepts.values())


def write_table(concepts: Iterable[Concept], path: Path) -> None:
    """As compressed JSON Lines, which `read_table` reads. The same concepts give the same bytes."""
    with path.open("wb") as file, gzip.GzipFile("", "wb", 1, file, mtime=0) as compressed:
        compressed.writelines(f"{json.dumps(asdict(x))}\n".encode() for x in concepts)


def _rows(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each row's filled cells by column, after its line number."""
    table = open_table(path, ReadOptions(), ["code", "name", "kind"], header_by_name=True)
    columns = [_COLUMNS.get(names.normalise_name(name)) for name in table.columns]
    if "name" not in columns or not {"code", "kind"}.intersection(columns):
        raise SiftedError(f"{path} is not in a known format. {FORMATS_HINT}")
    for line, row in enumerate(table.rows(), 2):
        cells = zip(columns, row, strict=True)
        values = {name: _value(name, cell) for name, cell in cells if name and not is_missing(cell)}
        if any(values.values()):
            yield line, values


def _value(column: str, cell: Any) -> str | list[str]:
    if column not in _LISTS:
        return " ".join(cell_text(cell).split())
    items = cell if isinstance(cell, list) else cell_text(cell).split("|")
    return [" ".join(item.split()) for item in map(str, items) if item.strip()]


def _code_for(name: str) -> str:
    return "SIFTED:" + re.sub(r"\W+", "-", name.lower()).strip("-")
