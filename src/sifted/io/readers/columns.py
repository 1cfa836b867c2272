"""Find the columns of an input table that hold the texts, ids, scores and labels.

Columns are returned as indices from 0. Users number them from 1.
"""

from collections.abc import Callable, Sequence

from sifted.errors import SiftedError, suggest_choices, warn
from sifted.io.readers import names
from sifted.io.readers.table import InputTable
from sifted.io.values import is_number

_MIN_ROWS_TO_BE_CONSTANT = 3


def column_named(table: InputTable, name: str) -> int:
    """The column with this name, ignoring case and punctuation, or with this number."""
    column = _find(table, name)
    if column is not None:
        return column
    if name.isdecimal() and 1 <= int(name) <= len(table.columns):
        return int(name) - 1
    choices = suggest_choices(name, names.shown_names(table.columns))
    if table.columns == ["1"]:
        choices = "It is empty, or has one column without a header."
    raise SiftedError(f"{table.name} has no column {name!r}. {choices}{table.column_hint}")


def text_column(table: InputTable, name: str | None) -> int:
    """The named column, else one with a familiar name, else one guessed from the cells."""
    if name is not None:
        return column_named(table, name)
    column = _find_first(table, names.TEXT)
    if column is not None:
        return column
    return _guess_text_columns(table, 1, "--column")[0]


def text_columns(table: InputTable, user_names: Sequence[str]) -> list[int]:
    """The columns that together make each row's text."""
    named = dict.fromkeys(column_named(table, name) for name in user_names)
    return list(named) or [text_column(table, None)]


def pair_columns(table: InputTable, user_names: Sequence[str]) -> list[int]:
    """The two text columns of a file of pairs."""
    if user_names and len(user_names) != 2:
        raise SiftedError("A pair has two texts. Give --column twice, once for each.")
    if user_names:
        return [column_named(table, name) for name in user_names]
    return _familiar_pair(table) or _guess_text_columns(table, 2, "--column, once for each")


def corpus_columns(table: InputTable, user_names: Sequence[str]) -> list[int]:
    """The columns to fit on. For a file of pairs, these are both text columns."""
    if user_names:
        return [column_named(table, name) for name in user_names]
    return _familiar_pair(table) or [text_column(table, None)]


def id_column(table: InputTable, name: str | None) -> int | None:
    return _find(table, names.ID) if name is None else column_named(table, name)


def gold_column(table: InputTable, name: str | None, texts: Sequence[int]) -> int | None:
    """The named column, else one with a familiar name, else the only numeric one after the text."""
    if name is not None:
        return column_named(table, name)
    column = _find_first(table, names.GOLD)
    if column is not None:
        return column
    numeric = _columns_where(table, is_number)
    after_texts = [column for column in numeric if column > max(texts)]
    return after_texts[0] if len(after_texts) == 1 else None


def label_column(table: InputTable, name: str | None) -> int:
    column = _find_first(table, names.LABEL) if name is None else column_named(table, name)
    if column is None:
        raise SiftedError(
            f"{table.name}: cannot tell which column has the labels. Give --label-column."
        )
    return column


def _find(table: InputTable, name: str) -> int | None:
    """The column with exactly this name or, failing that, with the same normalised name."""
    matches = [i for i, heading in enumerate(table.columns) if heading == name]
    normalised = names.normalise_name(name)
    if not matches and normalised:
        matches = [
            i
            for i, heading in enumerate(table.columns)
            if names.normalise_name(heading) == normalised
        ]
    if len(matches) > 1:
        raise SiftedError(
            f"{table.name} has {len(matches)} columns named {name!r}. Rename them, or give the one "
            f"that you mean by its number: {' or '.join(str(i + 1) for i in matches)}."
        )
    return matches[0] if matches else None


def _find_first(table: InputTable, candidates: Sequence[str]) -> int | None:
    for name in candidates:
        column = _find(table, name)
        if column is not None:
            return column
    return None


def _familiar_pair(table: InputTable) -> list[int]:
    for left_name, right_name in names.PAIRS:
        left = _find(table, left_name)
        right = _find(table, right_name)
        if left is not None and right is not None:
            return [left, right]
    return []


def _columns_where(table: InputTable, test: Callable[[object], bool]) -> list[int]:
    """The columns in which most non-empty cells of the sample pass the test."""
    matches = []
    for column in range(len(table.columns)):
        cells = [row[column] for row in table.sample if row[column] not in (None, "")]
        if 2 * sum(map(test, cells)) > len(cells):
            matches.append(column)
    return matches


def _guess_text_columns(table: InputTable, count: int, option: str) -> list[int]:
    """Choose `count` text columns by their cells. Warn if the choice is likely but not certain."""
    numeric = _columns_where(table, is_number)
    candidates = [
        column
        for column, name in enumerate(table.columns)
        if names.normalise_name(name) not in (names.ID, *names.GOLD)
    ]
    if len(table.columns) == count == len(candidates) and (count == 1 or not numeric):
        return candidates

    strings = _columns_where(table, lambda cell: isinstance(cell, str))
    textual = [column for column in strings if column in candidates and column not in numeric]
    # A constant column, such as the name of the data's source, is not the text to embed.
    prose = [column for column in _columns_where(table, names.is_prose) if _varies(table, column)]
    if len(textual) == count:
        has_no_header = table.columns[0] == "1"
        if textual == prose or has_no_header:
            return textual
    for likely in (textual, prose):
        if len(likely) == count:
            shown = names.shown_names(table.columns)
            chosen = " and ".join(repr(shown[column]) for column in likely)
            warn(f"{table.name}: read the texts from {chosen}. To choose, give {option}.")
            return likely

    if len(table.columns) < count:
        raise SiftedError(
            f"{table.name} has one column, but a pair needs two. Put a tab between the two texts "
            "of each line, or give --delimiter."
        )
    raise SiftedError(
        f"{table.name}: cannot tell which of {names.listed_names(table.columns)} "
        f"{'holds the text' if count == 1 else 'hold the two texts'}. Say so with {option}."
        + table.column_hint
    )


def _varies(table: InputTable, column: int) -> bool:
    if len(table.sample) < _MIN_ROWS_TO_BE_CONSTANT:
        return True
    return len({str(row[column]) for row in table.sample}) > 1
