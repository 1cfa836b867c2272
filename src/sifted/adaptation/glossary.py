"""A glossary file: a term and its expansion in each row."""

import os
from collections.abc import Mapping
from typing import TypeAlias

from sifted.errors import SiftedError
from sifted.files.streams import PathLike
from sifted.readers import names
from sifted.readers.corpus import cells_as_texts
from sifted.readers.inputs import ReadOptions, open_table
from sifted.text import Tokenizer
from sifted.text.inputs import as_text
from sifted.text.terms import LONGEST_TERM, is_term

Glossary: TypeAlias = PathLike | Mapping[str, str | None]


def glossary_entries(glossary: Glossary, tokenizer: Tokenizer) -> dict[str, str]:
    """Each spelled term with its expansion: "" to learn it, and itself to leave it alone."""
    if isinstance(glossary, str | os.PathLike):
        glossary = read_glossary(glossary)
    if not isinstance(glossary, Mapping):
        raise SiftedError("A glossary is a file, or a dict such as {'htn': 'hypertension'}.")
    entries: dict[str, str] = {}
    for given, meaning in glossary.items():
        term, expansion = tokenizer.spell(as_text(given)).strip(), as_text(meaning).strip()
        if not is_term(term):
            raise SiftedError(
                f"The glossary's term {given!r} is not one word of at most {LONGEST_TERM} "
                "characters that starts with a letter or digit. Mend or remove it."
            )
        expansion = term if tokenizer.spell(expansion).strip() == term else expansion
        if entries.setdefault(term, expansion).casefold() != expansion.casefold():
            raise SiftedError(
                f"The glossary gives {term!r} as {entries[term]!r} and as {expansion!r}. Keep one."
            )
    return entries


def read_glossary(path: PathLike) -> dict[str, str | None]:
    """From the columns `term` and `expansion`, or else from a file of just two columns."""
    known = [*names.TERM, *names.EXPANSION]
    table = open_table(path, ReadOptions(), known, header_by_name=True)
    plain = list(map(names.plain, table.columns))
    term_at, expansion_at = (
        next((plain.index(name) for name in familiar if name in plain), None)
        for familiar in (names.TERM, names.EXPANSION)
    )
    if term_at is None or expansion_at is None:
        if len(plain) != 2:
            raise SiftedError(
                f"{table.name} has the columns {', '.join(table.columns[:20])}. "
                "A glossary needs two, named term and expansion."
            )
        term_at, expansion_at = (1, 0) if term_at == 1 else (0, 1)
    glossary: dict[str, str | None] = {}
    # In a list from `sifted terms`, a row that is not `learned` is a word to leave alone.
    columns = [term_at, expansion_at, plain.index("learned") if "learned" in plain else None]
    for row in table.rows():
        term, expansion, learned = (
            "" if at is None else cells_as_texts(table, at, [row[at]])[0].strip() for at in columns
        )
        if learned.lower() in ("false", "no", "0"):
            expansion = term
        if (term or expansion) and glossary.setdefault(term, expansion) != expansion:
            raise SiftedError(
                f"{table.name} gives {term!r} as {glossary[term]!r} and as {expansion!r}. Keep one."
            )
    if not glossary:
        raise SiftedError(f"{table.name} holds no terms. Write each row like 'htn,hypertension'.")
    return glossary
