"""Read queries and relevance judgements ("qrels"), also in BEIR's layout."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from sifted.errors import SiftedError, suggest_choices
from sifted.io.files.streams import PathLike, Source
from sifted.io.readers.columns import text_column
from sifted.io.readers.inputs import ReadOptions, open_table
from sifted.io.readers.names import first_named, listed_names
from sifted.io.readers.texts import cells_as_texts
from sifted.io.values import id_of, is_number

# For each query's id, the relevance of each judged document's id.
Judgements: TypeAlias = dict[str, dict[str, float]]

_QUERY_NAMES = ("queryid", "qid", "query", "topic")
_QUERY_ID_NAMES = ("queryid", "qid", "id", "topic")
_QUERY_TEXT_NAMES = ("text", "query", "question")
_DOCUMENT_NAMES = ("corpusid", "docid", "documentid", "docno", "document", "doc", "id")
_RELEVANCE_NAMES = ("relevance", "score", "rel", "relevant", "grade", "label")
_TREC_LINE = re.compile(r"\S+[ \t]+(?:0|Q0)[ \t]+\S+[ \t]+-?\d+\s*")


class BeirFiles(NamedTuple):
    corpus: Path
    queries: Path
    judgements: Path


def is_beir_folder(path: PathLike) -> bool:
    return Path(path, "corpus.jsonl").is_file() and Path(path, "queries.jsonl").is_file()


def beir_files(folder: Path, split: str, judgements: Path | None) -> BeirFiles:
    splits = {path.stem: path for path in sorted(folder.glob("qrels/*.tsv"))}
    if judgements is None and split not in splits:
        remedy = suggest_choices(split, splits) if splits else "Give the judgements with --qrels."
        raise SiftedError(f"{folder} has no qrels/{split}.tsv. {remedy}")
    return BeirFiles(folder / "corpus.jsonl", folder / "queries.jsonl", judgements or splits[split])


def read_queries(path: Path, encoding: str | None = None) -> dict[str, str]:
    """Each query's text by its id. In a file of one column, the ids are the row numbers."""
    known = [*_QUERY_ID_NAMES, *_QUERY_TEXT_NAMES]
    table = open_table(path, ReadOptions(encoding=encoding), known, header_by_name=True)
    id_at = first_named(table.columns, _QUERY_ID_NAMES)
    text_at = first_named(table.columns, _QUERY_TEXT_NAMES)
    if table.columns == ["1", "2"]:  # it has no header
        id_at, text_at = 0, 1
    if id_at is None and len(table.columns) > 1:
        raise SiftedError(
            f"{path}: cannot tell the queries' ids among {listed_names(table.columns)}. "
            "Name the columns query_id and text."
        )
    text_at = text_column(table, None) if text_at is None else text_at
    rows = list(table.rows())
    ids = range(1, len(rows) + 1) if id_at is None else [row[id_at] for row in rows]
    texts = cells_as_texts(table, text_at, [row[text_at] for row in rows])
    queries = dict(zip(map(_as_id, ids), texts, strict=True))
    if len(queries) < len(rows):
        raise SiftedError(f"Some queries of {path} have the same id. Make the ids distinct.")
    return queries


def read_judgements(path: Path, encoding: str | None = None) -> Judgements:
    """Read a table of query, document and relevance, or TREC's four columns.

    Without a column of relevance, every row is relevant.
    """
    judgements: Judgements = {}
    for row, (query, document, relevance) in enumerate(_rows(path, encoding), 1):
        if query in (None, "") and document in (None, ""):
            continue
        if not is_number(relevance):
            raise SiftedError(
                f"{path}, row {row}: the relevance is not a number. Give a number, with 0 for "
                "not relevant."
            )
        grade = float(str(relevance).replace(",", "."))
        judgements.setdefault(_as_id(query), {})[_as_id(document)] = grade
    return judgements


def _rows(path: Path, encoding: str | None) -> Iterator[Sequence[Any]]:
    if path.suffix.lower() not in (".parquet", ".xlsx"):
        source = Source(path, encoding)
        if all(map(_TREC_LINE.fullmatch, islice(filter(str.strip, source.lines()), 1))):
            return _trec_rows(source)
    known = [*_QUERY_NAMES, *_DOCUMENT_NAMES, *_RELEVANCE_NAMES]
    table = open_table(path, ReadOptions(encoding=encoding), known, header_by_name=True)
    query, document, relevance = (
        first_named(table.columns, choices)
        for choices in (_QUERY_NAMES, _DOCUMENT_NAMES, _RELEVANCE_NAMES)
    )
    if table.columns in (["1", "2"], ["1", "2", "3"]):  # it has no header
        query, document, relevance = 0, 1, 2 if len(table.columns) == 3 else None
    if query is None or document is None or (relevance is None and len(table.columns) > 2):
        raise SiftedError(
            f"{path}: cannot tell the judgements' columns among {listed_names(table.columns)}. "
            "Name them query_id, doc_id and relevance."
        )
    return (
        (row[query], row[document], 1 if relevance is None else row[relevance])
        for row in table.rows()
    )


def _trec_rows(source: Source) -> Iterator[Sequence[str]]:
    for number, fields in enumerate(map(str.split, source.lines()), 1):
        if len(fields) == 4:
            yield fields[0], fields[2], fields[3]
        elif fields:
            raise SiftedError(
                f"{source.name}, line {number} is not in TREC's format. Give each line a query, 0, "
                "a document and a relevance."
            )


def _as_id(value: object) -> str:
    return str(id_of(value)).strip()
