import sys
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from sifted.cli.messages import tell
from sifted.cli.options import THREADS_HELP, Json, Raw, RowOutput, TextInputOptions
from sifted.errors import SiftedError, pluralise, warn
from sifted.io.corpus import Records
from sifted.io.writers.rows import check_row_output, write_table
from sifted.notes.statuses import STATUSES
from sifted.runtime.terminal import Highlighted, print_table, printable
from sifted.search.entries import LOCATION_FIELDS
from sifted.search.filters import parse_filters
from sifted.search.hits import Hits, hits_table, passage_columns
from sifted.search.index import Index
from sifted.search.options import MODES

_MAX_SHOWN_METADATA = 40  # characters


def _filter_option(help: str, *names: str) -> Any:
    return typer.Option(*names, help=help, show_default=False, rich_help_panel="Filters")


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
        _filter_option("A metadata filter, such as ward=B or 'year>=2024'. May be repeated."),
    ] = None,
    status: Annotated[
        list[str] | None,
        _filter_option(f"Only mentions with this status: {', '.join(STATUSES)}. May be repeated."),
    ] = None,
    section: Annotated[
        list[str] | None, _filter_option("Only passages in this section. May be repeated.")
    ] = None,
    by: Annotated[
        str | None, _filter_option("One hit for each 'document', or each value of this metadata.")
    ] = None,
    operators: Annotated[
        bool,
        _filter_option('Read "a phrase" and +word as required, -word as excluded.', "--operators"),
    ] = False,
    min_score: Annotated[float | None, _filter_option("Leave out hits that score lower.")] = None,
    output: RowOutput = None,
    threads: Annotated[int | None, typer.Option(help=THREADS_HELP)] = None,
    raw: Raw = False,
    as_json: Json = False,
) -> None:
    """Search an index by meaning and by keyword. Texts that assert a finding come first."""
    if (query is None) == (queries is None):
        raise SiftedError("Give either a query, in quotes, or a file of them with --queries.")
    check_row_output(output, [queries])
    filters = parse_filters(where or ())
    query_batches: Iterable[Records]
    if queries:
        query_batches = input_options.open([queries]).batches("Searching for")
    else:
        query_batches = [Records([1], [query or ""])]
    query_count = 0
    without_hits = 0
    without_match = 0
    with Index(index, threads=threads) as opened:
        fields = opened.info()["metadata"]
        find = partial(
            opened.search,
            k=top,
            mode=mode,
            where=filters,
            status=status,
            section=section,
            by=by,
            operators=operators,
            min_score=min_score,
        )
        first_hits = find(query or "")  # this also checks the options before any output

        def results() -> Iterator[tuple[object, Hits]]:
            nonlocal query_count, without_hits, without_match
            for batch in query_batches:
                for query_id, text in zip(batch.ids, batch.texts, strict=True):
                    hits = find(text) if queries else first_hits
                    query_count += 1
                    without_hits += not hits
                    without_match += bool(hits) and not hits.matched
                    yield query_id, hits

        if sys.stdout.isatty() and not (output or as_json):
            for query_id, hits in results():
                _show(hits, fields, f"Query {query_id}" if queries else "")
        else:
            table = hits_table(results(), fields, with_query=bool(queries))
            write_table(output, table, as_json=as_json, raw=raw)
    searches = pluralise(query_count, "search", "searches")
    if output:
        tell(f"Wrote the results of {searches} to {output}")
    if without_hits:
        warn(f"{without_hits:,} of {searches} found nothing.")
    if without_match:
        nothing = "Nothing" if query_count == 1 else f"In {without_match:,} of {searches}, nothing"
        by_keyword = "" if mode == "meaning" else " matches by keyword, and nothing"
        warn(f"{nothing}{by_keyword} is close in meaning. The hits are only the nearest texts.")


def _show(hits: Hits, fields: list[str], title: str) -> None:
    """On a terminal, the passage stands for the text, and empty or wide columns are left out."""
    status, section, passage = passage_columns(fields)
    columns: dict[str, list[Any]] = {
        "id": [hit.id for hit in hits],
        "score": [hit.score for hit in hits],
        status: [hit.status for hit in hits],
        section: [hit.section for hit in hits],
        passage: [Highlighted(hit.passage or hit.text, hit.highlights) for hit in hits],
    }
    shown = [x for x in columns.items() if any(value != "" for value in x[1])]
    for field in fields:
        values = [hit.metadata.get(field) for hit in hits]
        if any(values) and field not in LOCATION_FIELDS and _are_short(values):
            shown.append((field, values))
    if hits:
        if title:
            print(printable(title))
        print_table([name for name, _ in shown], zip(*(values for _, values in shown), strict=True))


def _are_short(values: list[Any]) -> bool:
    return all(len(str(value)) <= _MAX_SHOWN_METADATA for value in values)
