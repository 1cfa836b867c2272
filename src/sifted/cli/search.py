from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from sifted.cli.messages import tell
from sifted.cli.options import Json, Raw, RowOutput, TextReading
from sifted.common.tables import Columns, TableStream, distinct_names
from sifted.errors import SiftedError, pluralise, warn
from sifted.readers.corpus import Records
from sifted.search.filters import parse_filters
from sifted.search.index import MODES, Index
from sifted.writers.rows import check_row_output, write_table


def search(
    index: Annotated[Path, typer.Argument(help="A folder that `sifted index` made.")],
    reading: TextReading,
    query: Annotated[str | None, typer.Argument(help="What to look for.")] = None,
    queries: Annotated[Path | None, typer.Option(help="A file of many queries.")] = None,
    top: Annotated[int, typer.Option("--top", "-k", min=1, help="Results for each query.")] = 10,
    mode: Annotated[str, typer.Option(help=f"One of {', '.join(MODES)}.")] = "both",
    where: Annotated[
        list[str] | None, typer.Option(help="Such as ward=B or 'year>=2024'; may be repeated.")
    ] = None,
    output: RowOutput = None,
    threads: Annotated[int | None, typer.Option(help="By default, one for each processor.")] = None,
    raw: Raw = False,
    as_json: Json = False,
) -> None:
    """Search an index by meaning, by keyword or by both."""
    if (query is None) == (queries is None):
        raise SiftedError("Give either a query, in quotes, or a file of them with --queries.")
    check_row_output(output, [queries])
    filters = parse_filters(where or ())
    asked = (
        reading.open([queries]).batches("Searching for")
        if queries
        else [Records([1], [query or ""])]
    )
    with Index(index, threads=threads) as store:
        fields = store.info()["metadata"]
        store.search("", mode=mode, where=filters)  # so that a fault comes before any output
        names = distinct_names(["query", "rank", "id", "score", "text", *fields])
        shown = slice(0 if queries else 1, None)
        total = unanswered = 0

        def batches() -> Iterator[Columns]:
            nonlocal total, unanswered
            for batch in asked:
                for id, text in zip(batch.ids, batch.texts, strict=True):
                    hits = store.search(text, top, mode=mode, where=filters)
                    total, unanswered = total + 1, unanswered + (not hits)
                    rows = [
                        (
                            str(id),
                            rank,
                            x.id,
                            round(x.score, 6),
                            x.text,
                            *map(x.metadata.get, fields),
                        )
                        for rank, x in enumerate(hits, 1)
                    ]
                    if rows:
                        yield [list(values) for values in zip(*rows, strict=True)][shown]

        types = ["string", "int64", "string", "float64", "string", *["string"] * len(fields)]
        columns = list(zip(names, types, strict=True))[shown]
        write_table(output, TableStream(columns, batches()), as_json=as_json, raw=raw)
        if output:
            tell(f"Wrote the results of {pluralise(total, 'search', 'searches')} to {output}")
    if unanswered:
        warn(f"{unanswered:,} of {pluralise(total, 'search', 'searches')} found nothing.")
