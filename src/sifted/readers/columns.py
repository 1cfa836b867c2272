"""Which of a table's columns hold the texts, the ids and the scores."""

from collections.abc import Callable, Sequence

from sifted.common.tables import is_number
from sifted.errors import SiftedError, suggest_choices, warn
from sifted.readers import names
from sifted.readers.table import InputTable


def column_named(table: InputTable, name: str) -> int:
    """The position of a column given by its name, however it is written, or its number from 1."""
    found = _find(table, name)
    if found is not None:
        return found
    if name.isdecimal() and 1 <= int(name) <= len(table.columns):
        return int(name) - 1
    raise SiftedError(
        f"{table.name} has no column {name!r}. {suggest_choices(name, table.columns)}"
    )


def text_column(table: InputTable, name: str | None) -> int:
    if name is not None:
        return column_named(table, name)
    found = _first(table, names.TEXT)
    return _guess_texts(table, 1, "--column")[0] if found is None else found


def pair_columns(table: InputTable, given: Sequence[str]) -> list[int]:
    if given and len(given) != 2:
        raise SiftedError("A pair has two texts. Give --column twice, once for each.")
    if given:
        return [column_named(table, name) for name in given]
    return _familiar_pair(table) or _guess_texts(table, 2, "--column, once for each")


def corpus_columns(table: InputTable, given: Sequence[str]) -> list[int]:
    """The columns to fit on. A file of pairs gives both of its sides."""
    if given:
        return [column_named(table, name) for name in given]
    return _familiar_pair(table) or [text_column(table, None)]


def id_column(table: InputTable, name: str | None) -> int | None:
    return _find(table, names.ID) if name is None else column_named(table, name)


def gold_column(table: InputTable, name: str | None, texts: Sequence[int]) -> int | None:
    """The column of scores: one with a familiar name, or the only numbers after the texts."""
    if name is not None:
        return column_named(table, name)
    if (found := _first(table, names.GOLD)) is not None:
        return found
    numeric = [at for at in _where(table, is_number) if at not in texts]
    after = [at for at in numeric if at > max(texts)]
    return after[0] if len(after) == 1 else None


def label_column(table: InputTable, name: str | None) -> int:
    found = _first(table, names.LABEL) if name is None else column_named(table, name)
    if found is None:
        raise SiftedError(
            f"{table.name}: cannot tell which column has the labels. Give --label-column."
        )
    return found


def _find(table: InputTable, name: str) -> int | None:
    found = [at for at, column in enumerate(table.columns) if column == name]
    if not found and (plain := names.plain(name)):
        found = [at for at, column in enumerate(table.columns) if names.plain(column) == plain]
    if len(found) > 1:
        raise SiftedError(
            f"{table.name} has {len(found)} columns named {name!r}. Rename them, or give the one "
            f"that you mean by its number: {' or '.join(str(at + 1) for at in found)}."
        )
    return found[0] if found else None


def _first(table: InputTable, candidates: Sequence[str]) -> int | None:
    return next((at for name in candidates if (at := _find(table, name)) is not None), None)


def _familiar_pair(table: InputTable) -> list[int]:
    for pair in names.PAIRS:
        left, right = (_find(table, name) for name in pair)
        if left is not None and right is not None:
            return [left, right]
    return []


def _where(table: InputTable, looks: Callable[[object], bool]) -> list[int]:
    """The columns in which most of the first filled cells look so."""
    found = []
    for at in range(len(table.columns)):
        cells = [row[at] for row in table.sample if row[at] not in (None, "")]
        if 2 * sum(map(looks, cells)) > len(cells):
            found.append(at)
    return found


def _guess_texts(table: InputTable, count: int, option: str) -> list[int]:
    """The columns of text, if there is no real choice."""
    numeric = _where(table, is_number)
    free = [at for at, name in enumerate(table.columns) if names.plain(name) != names.ID]
    free = [at for at in free if names.plain(table.columns[at]) not in names.GOLD]
    if len(table.columns) == count == len(free) and (count == 1 or not numeric):
        return free
    words = [at for at in _where(table, lambda cell: isinstance(cell, str)) if at not in numeric]
    words = [at for at in words if at in free]
    # A column that always says the same, such as the data's source, is no text to embed.
    prose = [at for at in _where(table, names.is_prose) if _varies(table, at)]
    if len(words) == count and (words == prose or table.columns[0] == "1"):
        return words
    for likely in (words, prose):
        if len(likely) == count:
            taken = " and ".join(repr(table.columns[at]) for at in likely)
            warn(f"{table.name}: read the texts from {taken}. To choose, give {option}.")
            return likely
    if len(table.columns) < count:
        raise SiftedError(
            f"{table.name} has one column, but a pair needs two. Put a tab between the two texts "
            "of each line, or give --delimiter."
        )
    raise SiftedError(
        f"{table.name}: cannot tell which of {', '.join(table.columns[:20])} "
        f"{'holds the text' if count == 1 else 'hold the two texts'}. Say so with {option}."
    )


def _varies(table: InputTable, at: int) -> bool:
    return len(table.sample) < 3 or len({str(row[at]) for row in table.sample}) > 1
