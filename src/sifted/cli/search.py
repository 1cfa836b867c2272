import sys
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from sifted.cli.messages import tell
from sifted.cli.options import (
    THREADS_HELP,
    DateOrder,
    OutputOptions,
    TextInputOptions,
    option_in,
)
from sifted.errors import SiftedError, pluralise, warn
from sifted.io.arrow import resolved_type
from sifted.io.index.entries import LOCATION_FIELDS
from sifted.io.index.filters import parse_filters
from sifted.io.rows import RowStream
from sifted.notes.statuses import STATUSES
from sifted.runtime.terminal import Highlighted, print_table, printable
from sifted.search.hits import Hits, hit_fields
from sifted.search.index import Index, read_index
from sifted.search.options import MODES

_MAX_SHOWN_METADATA = 40  # characters


_filter_option = option_in("Filters")


def search(
    index: Annotated[Path, typer.Argument(help="A folder that `sifted index` made.")],
    input_options: TextInputOptions,
    output: OutputOptions,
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
    date_order: DateOrder = None,
    threads: Annotated[int | None, typer.Option(help=THREADS_HELP)] = None,
) -> None:
    """Search an index by meaning and by keyword. Texts that assert a finding come first."""
    if (query is None) == (queries is None):
        raise SiftedError("Give either a query, in quotes, or a file of them with --queries.")
    output.check([index, queries])
    filters = parse_filters(where or ())
    asked: Iterable[tuple[object, str]] = [(1, query or "")]
    if queries:
        batches = input_options.open([queries]).batches("Searching for")
        asked = (pair for batch in batches for pair in zip(batch.ids, batch.texts, strict=True))
    query_count = without_hits = without_match = 0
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
            date_order=date_order,
        )
        first_hits = find(query or "")  # this also checks the options before any output

        def results() -> Iterator[tuple[object, Hits]]:
            nonlocal query_count, without_hits, without_match
            for query_id, text in asked:
                hits = find(text) if queries else first_hits
                query_count += 1
                without_hits += not hits
                without_match += bool(hits) and not hits.matched
                yield query_id, hits

        if sys.stdout.isatty() and not (output.path or output.as_json):
            for query_id, hits in results():
                _show(hits, fields, f"Query {query_id}" if queries else "")
        else:
            _ranked_rows(results(), opened, fields, with_query=bool(queries)).write(output)
    searches = pluralise(query_count, "search", "searches")
    if output.path:
        tell(f"Wrote the results of {searches} to {output.path}")
    if without_hits:
        warn(f"{without_hits:,} of {searches} found nothing.")
    if without_match:
        nothing = "Nothing" if query_count == 1 else f"In {without_match:,} of {searches}, nothing"
        by_keyword = "" if mode == "meaning" else " matches by keyword, and nothing"
        warn(f"{nothing}{by_keyword} is close in meaning. The hits are only the nearest texts.")


def _ranked_rows(
    results: Iterable[tuple[object, Hits]], index: Index, metadata: list[str], *, with_query: bool
) -> RowStream:
    """The hits of each query, after its id and their rank."""

    def id_type() -> Any:
        are_integers = read_index(index, lambda snapshot: snapshot.database.has_only_integer_ids())
        return resolved_type("int64" if are_integers else "string")

    fields = hit_fields(metadata)
    fields = {"id": fields.pop("id")._replace(type=id_type), "score": fields["score"]} | fields
    columns = [
        ("query", "string"),
        ("rank", "int64"),
        *((x, y.type or "string") for x, y in fields.items()),
    ]
    first = 0 if with_query else 1
    batches: Iterator[Any] = (
        [
            [str(query_id)] * len(hits),
            list(range(1, len(hits) + 1)),
            *([field.value_of(hit) for hit in hits] for field in fields.values()),
        ][first:]
        for query_id, hits in results
    )
    return RowStream(columns[first:], batches, [index])


def _show(hits: Hits, fields: list[str], title: str) -> None:
    """On a terminal, the passage stands for the text, and empty or wide columns are left out."""
    status, section, passage = list(hit_fields(fields))[-3:]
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
