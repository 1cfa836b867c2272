"""The cells of a table, with the one rule each for missing values, ids and patients."""

import json
import re
from collections.abc import Hashable, Iterable
from decimal import Decimal
from typing import Any

import numpy as np

from sifted.errors import SiftedError, pluralise, warn

# An empty cell, and pandas's missing values after they were made text.
MISSING_TEXTS = ("", "nan", "NaT", "<NA>")
# A whole number that went through a column of floats. In 12.000 the point may mark thousands.
WHOLE_NUMBER = re.compile(r"^(-?[0-9]+)\.(?!000$)0+$")
_NUMBER = re.compile(r"\s*[-+]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?\s*")
_SIGNIFICANT_PART = re.compile(r"[^\W\d_]+|[1-9]\d*")
_MAX_SPELLINGS_IN_MESSAGE = 5
_WORD = re.compile(r"(?<= )[^\W\d_]+")  # after the first
_SENTENCE_END = re.compile(r"[^\W\d_]{2}[.!?]$")
_MAX_QUOTED_WORDS = 2
_MAX_QUOTED_CHARACTERS = 120


class PlainDecimal(Decimal):
    """A decimal that is written without an exponent: 0.0000000000, and not 0E-10."""

    def __str__(self) -> str:
        return format(self, "f")


class FormattedCell(str):
    """A workbook's cell as text. Written to another workbook, it gets its type and format back."""

    value: object
    number_format: str


def plain(value: Any) -> Any:
    """Python's own value for a NumPy or Arrow scalar, and None for NaN, NaT and pandas's NA."""
    if hasattr(value, "as_py"):
        value = value.as_py()
    if isinstance(value, np.generic):
        is_time = isinstance(value, np.datetime64) and value.dtype != "M8[D]"
        value = (value.astype("M8[us]") if is_time else value).item()
    if isinstance(value, np.ndarray):
        return value.tolist()
    # NaN and NaT differ from themselves, and NA cannot say whether it does.
    return None if type(value).__name__ == "NAType" or value != value else value


def is_missing(value: object) -> bool:
    return value.strip() in MISSING_TEXTS if isinstance(value, str) else plain(value) is None


def id_of(value: object) -> Any:
    """An id in its own type. pandas makes 7.0 of 7 in a column with gaps, so 7.0 is 7."""
    value = plain(value)
    return int(value) if isinstance(value, float | Decimal) and value % 1 == 0 else value


def patient_of(value: object) -> Any:
    """As `id_of`, and text is tidied too: " 8.0" is "8". None if it, or a part, is missing."""
    if value is None:
        return None
    if isinstance(value, tuple):
        parts = tuple(map(patient_of, value))
        return None if None in parts else parts
    if isinstance(value, str):
        return None if is_missing(value) else WHOLE_NUMBER.sub(r"\1", value.strip())
    return id_of(value)


class Groups:
    """Tells which rows are one patient's, whatever type each input gives the value."""

    def __init__(self) -> None:
        self._keys: dict[str, Hashable] = {}
        self._spellings: dict[str, dict[Hashable, None]] = {}

    def key_of(self, value: object) -> Hashable:
        """Equal for the rows of one group. A missing value gets None, and is never grouped."""
        written = value if type(value) is str else f"\0{value!r}"
        if written not in self._keys:
            patient = patient_of(value)
            key = tuple(map(cell_text, patient)) if type(patient) is tuple else cell_text(patient)
            self._keys[written] = key or None
            if significant := " ".join(_SIGNIFICANT_PART.findall(str(key).casefold())):
                self._spellings.setdefault(significant, {})[key] = None
        return self._keys[written]

    def warn_of_spellings(self) -> None:
        """Name the values that differ only in case, leading zeros or punctuation."""
        alike = [" and ".join(map(quoted, x)) for x in self._spellings.values() if len(x) > 1]
        if alike:
            warn(
                f"{pluralise(len(alike), 'value')} may be spelled in several ways, and each "
                f"counts as another patient: {'; '.join(alike[:_MAX_SPELLINGS_IN_MESSAGE])}. "
                "If they are one, spell them alike."
            )


def quoted(value: object) -> str:
    """A cell for a message. The wrong column may have been named, so a note is not repeated."""
    text = str(value)
    is_prose = len(_WORD.findall(text)) > _MAX_QUOTED_WORDS or _SENTENCE_END.search(text)
    return "(a text)" if is_prose or len(text) > _MAX_QUOTED_CHARACTERS else repr(value)


def cell_text(value: object) -> str:
    """A value as text: booleans, lists and dicts as in JSON, and None as an empty string."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, (dict, list)):
        return json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None else str(value)


def is_number(cell: object) -> bool:
    """Whether the cell is a number, or text that looks like one."""
    if isinstance(cell, str):
        return _NUMBER.fullmatch(cell) is not None
    return isinstance(cell, int | float)


def is_accepted(use: object, file_name: str) -> bool:
    """Read a cell of the column `use`, in which users review a list."""
    answer = cell_text(use).strip().lower()
    if answer in ("no", "n", "false", "0", "", "none"):
        return False
    if answer not in ("yes", "y", "true", "1", "x"):
        raise SiftedError(f"{file_name} has {quoted(use)} in the column use. Write yes or no.")
    return True


def distinct_names(names: Iterable[str]) -> list[str]:
    """The names, with underscores added to each that repeats an earlier one."""
    taken: dict[str, None] = {}
    for name in names:
        while name in taken:
            name += "_"
        taken[name] = None
    return list(taken)


def as_list(values: str | Iterable[str] | None) -> list[str]:
    """The values of an option that takes one or several."""
    return [str(values)] if isinstance(values, str | int) else [str(x) for x in values or ()]
