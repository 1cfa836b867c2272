from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from sifted.cli.messages import tell
from sifted.cli.options import THREADS_HELP, Json, Raw, RowOutput, TextInputOptions
from sifted.common.tables import Columns, TableStream, distinct_names
from sifted.errors import SiftedError, pluralise, warn
from sifted.readers.corpus import Records
from sifted.search.filters import parse_filters
from sifted.search.hits import Hit
from sifted.search.index import Index
from sifted.search.ranking import MODES
from sifted.writers.rows import check_row_output, write_table

_COLUMNS = {
    "query": "string",
    "rank": "int64",
    "id": "string",
    "score": "float64",
    "text": "string",
}


def search(
    index: Annotated[Path, typer.Argument(help="A folder that `sifted index` made.")],
    input_options: TextInputOptions,
    query: Annotated[str | None, typer.Argument(help="What to look for.")] = None,
    queries: Annotated[
        Path | None, typer.Option(help="A file of queries, instead of one query.")
    ] = None,
    top: Annotated[
        int, typer.Option("--top", "-k", min=1, help="The number of results for each query.")
    ] = 10,
    mode: Annotated[str, typer.Option(help=f"How to search: one of {', '.join(MODES)}.")] = "both",
    where: Annotated[
        list[str] | None,
        typer.Option(help="A metadata filter, such as ward=B or 'year>=2024'. May be repeated."),
    ] = None,
    output: RowOutput = None,
    threads: Annotated[int | None, typer.Option(help=THREADS_HELP)] = None,
    raw: Raw = False,
    as_json: Json = False,
) -> None:
    """Search an index by meaning, by keyword or by both."""
    if (query is None) == (queries is None):
        raise SiftedError("Give either a query, in quotes, or a file of them with --queries.")
    check_row_output(output, [queries])
    filters = parse_filters(where or ())
    query_batches: Iterable[Records]
    if queries:
        query_batches = input_options.open([queries]).batches("Searching for")
    else:
        query_batches = [Records([1], [query or ""])]
    first_column = 0 if queries else 1  # a single query needs no `query` column
    query_count = 0
    without_hits = 0
    with Index(index, threads=threads) as opened:
        fields = opened.info()["metadata"]
        opened.search("", mode=mode, where=filters)  # checks the options before any output

        def batches() -> Iterator[Columns]:
            nonlocal query_count, without_hits
            for batch in query_batches:
                for query_id, text in zip(batch.ids, batch.texts, strict=True):
                    hits = opened.search(text, top, mode=mode, where=filters)
                    query_count += 1
                    if hits:
                        yield _hit_columns(query_id, hits, fields)[first_column:]
                    else:
                        without_hits += 1

        names = distinct_names([*_COLUMNS, *fields])
        types = [*_COLUMNS.values(), *["string"] * len(fields)]
        columns = list(zip(names, types, strict=True))[first_column:]
        write_table(output, TableStream(columns, batches()), as_json=as_json, raw=raw)
    searches = pluralise(query_count, "search", "searches")
    if output:
        tell(f"Wrote the results of {searches} to {output}")
    if without_hits:
        warn(f"{without_hits:,} of {searches} found nothing.")


def _hit_columns(query_id: object, hits: list[Hit], fields: list[str]) -> list[list[Any]]:
    """One query's values for `_COLUMNS`, and then for each metadata field."""
    return [
        [str(query_id)] * len(hits),
        list(range(1, len(hits) + 1)),
        [hit.id for hit in hits],
        [round(hit.score, 6) for hit in hits],
        [hit.text for hit in hits],
        *([hit.metadata.get(field) for hit in hits] for field in fields),
    ]
