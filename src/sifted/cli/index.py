from collections.abc import Iterator
from itertools import tee
from operator import itemgetter
from pathlib import Path
from typing import Annotated, Any

import typer

from sifted.cli.messages import tell
from sifted.cli.options import FILES_HELP, Json, OneModel, TextReading
from sifted.errors import SiftedError, warn
from sifted.readers.corpus import IdentifiedTexts
from sifted.search.index import Index, check_new, is_index
from sifted.writers.rows import json_line


def index(
    output: Annotated[Path, typer.Option("--output", "-o", help="The index's folder.")],
    options: OneModel,
    reading: TextReading,
    files: Annotated[list[Path] | None, typer.Argument(help=FILES_HELP)] = None,
    delete: Annotated[
        list[str] | None, typer.Option(help="An id to remove; may be repeated.")
    ] = None,
    rebuild: Annotated[
        bool, typer.Option("--rebuild", help="Fit the model again, and encode every text anew.")
    ] = False,
    wait: Annotated[float, typer.Option(min=0, help="Seconds to wait for another writer.")] = 30,
    as_json: Json = False,
) -> None:
    """Make an index, or add to one. A text replaces any with its id; other columns are metadata."""
    if not (files or delete or rebuild):
        raise SiftedError("There is nothing to do. Give files to add, --delete or --rebuild.")
    source = reading.open(files, full_names=True) if files else None
    added = replaced = deleted = 0
    if source and not (is_index(output) or delete or rebuild):
        check_new(output)
        store = Index.create(output, model=options.ready_for(source.corpus), **_columns(source))
        added = len(store)
    else:
        store = Index(output, threads=options.threads, timeout=wait)
        if options.given and not rebuild:
            raise SiftedError(
                f"{output} has its own model, and adding never changes it. "
                "Leave out the model's options, or give --rebuild."
            )
        model = options.build() if options.given else None
        if source:  # first, as it is the step that bad input can stop
            held = len(store)
            added = store.add(**_columns(source))
            replaced = max(held + added - len(store), 0)
            if source.numbered:
                tell("These texts have no ids, so they are added as new ones.")
        deleted = store.delete(delete) if delete else 0
        if delete and deleted < len(set(delete)):
            warn(f"Some of the ids to delete are not in {output}. Check their spelling.")
        if rebuild:
            store.rebuild(model, fit=not options.model)
    with store:
        facts = {
            "index": str(output),
            "written": added,
            "replaced": replaced,
            "deleted": deleted,
            "entries": len(store),
        }
    if as_json:
        print(json_line(facts))
    done = f"Wrote {added:,} (replacing {replaced:,}) and deleted {deleted:,}"
    tell(f"{done}; {output} now holds {facts['entries']:,}")


def _columns(source: IdentifiedTexts) -> dict[str, Any]:
    """The arguments of `Index.add`, as streams."""

    def rows() -> Iterator[dict[str, Any]]:
        for batch in source.documents("Indexing", others=None):
            for at, text in enumerate(batch.texts):
                metadata = {name: cells[at] for name, cells in batch.others.items()}
                yield {"texts": text, "metadata": metadata, "ids": batch.ids[at]}

    names = ["texts", "metadata"] if source.numbered else ["texts", "metadata", "ids"]
    streams = zip(names, tee(rows(), len(names)), strict=True)
    columns = {name: map(itemgetter(name), stream) for name, stream in streams}
    return {**columns, "sentences": source.sentences}
