"""Findings and their synonyms, as users give them: in code, on the command line or in a file."""

import os
import re
from collections.abc import Iterable, Mapping
from typing import TypeAlias

from sifted.errors import SiftedError
from sifted.io.files.streams import PathLike
from sifted.io.readers import names
from sifted.io.readers.inputs import ReadOptions, open_table
from sifted.io.readers.texts import cells_as_texts
from sifted.io.values import is_accepted

Findings: TypeAlias = (
    str | Iterable[str] | Mapping[str, str | Iterable[str] | None] | os.PathLike[str]
)
Synonyms: TypeAlias = dict[str, list[str]]

SEPARATOR = "|"
ALREADY_KNOWN = "known"  # in the column `use`, for a name that the vocabulary has
EXCLUSION_MARK = "!"  # before a phrase that must not count
_FINDING_COLUMNS = ("finding", "findings")
_SYNONYM_COLUMNS = ("synonym", "synonyms")
_EXCLUSION_COLUMNS = ("exclude", "excludes", "exclusion", "exclusions", "not")
_MAX_ACRONYM_LENGTH = 5
_BOOLEAN_WORD = re.compile(r"(?:^|\s)(?:AND|OR|NOT|&&)\s")


def synonyms_of(*given: Findings) -> Synonyms:
    """Each finding's name with its synonyms. A str may be "name|synonym|synonym"."""
    merged: Synonyms = {}
    spellings: dict[str, str] = {}
    for findings in given:
        for line in _lines_of(findings):
            name, *synonyms = [" ".join(phrase.split()) for phrase in line.split(SEPARATOR)]
            if not name:
                raise SiftedError(f"The finding {line!r} has no name. Give one, such as 'fever'.")
            _check_is_one_finding(name)
            name = spellings.setdefault(name.casefold(), name)
            merged.setdefault(name, []).extend(filter(None, synonyms))
    return merged


def _check_is_one_finding(name: str) -> None:
    """In a name that is all in capitals, the word is part of it: "NAUSEA AND VOMITING"."""
    word = _BOOLEAN_WORD.search(name)
    others = _BOOLEAN_WORD.sub(" ", name).split()
    if word and (not name.isupper() or max(map(len, others), default=0) <= _MAX_ACRONYM_LENGTH):
        raise SiftedError(
            f"{name!r} joins findings with {word[0].strip()}. Give each its own --find: a member "
            "has any of them, or with --all every one, and --without leaves out those with "
            "another. If the word is part of a name, write it in lower case."
        )


def files_of(*given: Findings) -> list[PathLike]:
    """The files that these findings are read from."""
    return [x for x in given if isinstance(x, os.PathLike)]


def _lines_of(findings: object) -> list[str]:
    if isinstance(findings, str):
        return [findings]
    if isinstance(findings, os.PathLike):
        return _read_findings(findings)
    if isinstance(findings, Mapping):
        return [
            SEPARATOR.join(_lines_of([name, *_lines_of(synonyms or ())]))
            for name, synonyms in findings.items()
        ]
    lines = list(findings) if isinstance(findings, Iterable) else [findings]
    for line in lines:
        if not isinstance(line, str):
            raise SiftedError(f"A finding cannot be {line!r}. Give it in words, such as 'fever'.")
    return list(map(str, lines))


def _read_findings(path: PathLike) -> list[str]:
    """From the columns `finding`, `synonym`, `use` and `exclude`, or else one on each line."""
    known = [*_FINDING_COLUMNS, *_SYNONYM_COLUMNS, *_EXCLUSION_COLUMNS, "use"]
    table = open_table(path, ReadOptions(), known, header_by_name=True)
    header = list(map(names.normalise_name, table.columns))
    if not set(header) & set(_FINDING_COLUMNS):
        if set(header) & set(_SYNONYM_COLUMNS):
            raise SiftedError(f"{table.name} has no column named finding. Add one.")
        lines = [SEPARATOR.join(row) for row in _cells_of_plain_list(path)]
    else:
        lines = []
        for cells in table.rows():
            texts = (cells_as_texts(table, i, [cell])[0].strip() for i, cell in enumerate(cells))
            row = list(zip(header, texts, strict=True))
            phrases = [text for name, text in row if name in _FINDING_COLUMNS]
            use = dict(row).get("use", "yes")
            if use.lower() != ALREADY_KNOWN and is_accepted(use, table.name):
                phrases += [text for name, text in row if name in _SYNONYM_COLUMNS]
            excluded = (
                x for name, text in row if name in _EXCLUSION_COLUMNS for x in text.split(SEPARATOR)
            )
            phrases += [EXCLUSION_MARK + phrase.strip() for phrase in excluded if phrase.strip()]
            lines += [SEPARATOR.join(phrases)] if any(phrases) else []
    if not lines:
        raise SiftedError(f"{table.name} holds no findings. Write one on each line.")
    return lines


def _cells_of_plain_list(path: PathLike) -> list[list[str]]:
    """Without a header, a row's first cell is a finding and any others are its synonyms."""
    is_plain_text = os.fspath(path).lower().endswith(".txt")
    table = open_table(path, ReadOptions(format="text" if is_plain_text else None, header=False))
    rows = ([str(cell).strip() for cell in row if cell is not None] for row in table.rows())
    return [row for row in rows if any(row)]
