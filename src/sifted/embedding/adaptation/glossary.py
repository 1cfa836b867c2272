"""Read and check a glossary, which gives terms their expansions."""

import os
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from sifted.errors import SiftedError
from sifted.io.files.streams import PathLike
from sifted.io.readers import names
from sifted.io.readers.inputs import ReadOptions, open_table
from sifted.io.readers.texts import cells_as_texts
from sifted.kernel.batches import as_text
from sifted.kernel.tokenizers import Tokenizer
from sifted.kernel.tokenizers.terms import MAX_TERM_LENGTH, is_term

Glossary: TypeAlias = PathLike | Mapping[str, str | None]


def glossary_entries(glossary: Glossary, tokenizer: Tokenizer) -> dict[str, str]:
    """Map each term, spelled as the tokenizer spells it, to its expansion.

    The expansion is "" for a term to learn from the texts, and the term itself for one to leave
    alone.
    """
    if isinstance(glossary, str | os.PathLike):
        glossary = read_glossary(glossary)
    if not isinstance(glossary, Mapping):
        raise SiftedError("A glossary is a file, or a dict such as {'htn': 'hypertension'}.")
    entries: dict[str, str] = {}
    for number, (raw_term, raw_expansion) in enumerate(glossary.items(), 1):
        term = tokenizer.spell(as_text(raw_term)).strip()
        expansion = as_text(raw_expansion).strip()
        if not is_term(term):
            raise SiftedError(
                f"The glossary's term number {number} is not one word of at most {MAX_TERM_LENGTH} "
                "characters that starts with a letter or digit. Mend or remove it."
            )
        if tokenizer.spell(expansion).strip() == term:
            expansion = term
        earlier = entries.setdefault(term, expansion)
        if earlier.casefold() != expansion.casefold():
            raise SiftedError(f"The glossary gives {term!r} two expansions. Keep one.")
    return entries


def read_glossary(path: PathLike) -> dict[str, str | None]:
    """Read a file with the columns `term` and `expansion`, or with just two columns."""
    table = open_table(path, ReadOptions(), [*names.TERM, *names.EXPANSION], header_by_name=True)
    term_column = names.first_named(table.columns, names.TERM)
    expansion_column = names.first_named(table.columns, names.EXPANSION)
    learned_column = names.first_named(table.columns, ["learned"])
    if term_column is None or expansion_column is None:
        if len(table.columns) != 2:
            raise SiftedError(
                f"{table.name} has the columns {names.listed_names(table.columns)}. "
                "A glossary needs two, named term and expansion."
            )
        term_column = 1 if term_column == 1 else 0
        expansion_column = 1 - term_column

    def cell(row: Sequence[object], column: int) -> str:
        return cells_as_texts(table, column, [row[column]])[0].strip()

    glossary: dict[str, str | None] = {}
    for number, row in enumerate(table.rows(), 1):
        term = cell(row, term_column)
        expansion = cell(row, expansion_column)
        # In a list from `sifted terms`, a row that is not `learned` is a word to leave alone.
        if learned_column is not None and cell(row, learned_column).lower() in ("false", "no", "0"):
            expansion = term
        if not term and not expansion:
            continue
        earlier = glossary.setdefault(term, expansion)
        if earlier != expansion:
            raise SiftedError(
                f"{table.name}, row {number} gives an earlier term another expansion. Keep one."
            )
    if not glossary:
        raise SiftedError(f"{table.name} holds no terms. Write each row like 'htn,hypertension'.")
    return glossary
