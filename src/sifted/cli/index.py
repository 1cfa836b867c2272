import copy
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from sifted.cli.adapting import Adapt, adapt_and_tell
from sifted.cli.messages import tell
from sifted.cli.options import Json, ModelOptions, TextInputOptions, input_argument
from sifted.errors import SiftedError, pluralise, warn
from sifted.io.files.atomic import check_output
from sifted.io.index.state import is_index
from sifted.io.readers.urls import Input
from sifted.io.sources import Files
from sifted.io.writers.rows import json_line
from sifted.search.index import Index, check_new_folder, corpus_to_index, read_index


def index(
    output: Annotated[Path, typer.Option("--output", "-o", help="The index's folder.")],
    model_options: ModelOptions,
    input_options: TextInputOptions,
    files: Annotated[list[Input] | None, input_argument()] = None,
    delete: Annotated[
        list[str] | None, typer.Option(help="The id of a text to remove. May be repeated.")
    ] = None,
    rebuild: Annotated[
        bool, typer.Option("--rebuild", help="Fit the model again, and re-encode every text.")
    ] = False,
    upgrade: Annotated[
        bool,
        typer.Option("--upgrade", help="Bring an earlier format up to date, as any change does."),
    ] = False,
    adapt: Adapt = False,
    wait: Annotated[float, typer.Option(min=0, help="Seconds to wait for another writer.")] = 30,
    as_json: Json = False,
) -> None:
    """Create an index, or add to one. Texts replace those with the same id.

    The input's other columns are stored as metadata.
    """
    if not (files or delete or rebuild or upgrade):
        raise SiftedError("There is nothing to do. Give files, --delete, --rebuild or --upgrade.")
    vocabulary = model_options.job_vocabulary
    if model_options.model or (is_index(output) and not rebuild):  # the model is settled
        model_options = replace(model_options, vocabulary=None)
    if vocabulary and not (files or rebuild):
        raise SiftedError("--vocabulary goes with files to add, or with --rebuild. Give one.")
    reading: dict[str, Any] = {"sentences": input_options.sentences, "rules": input_options.rules}
    source = None
    if files:
        notes = Files(files, input_options)
        source = corpus_to_index(notes, input_options.column, input_options.id_column, **reading)
    added = replaced = deleted = 0
    if source and not (is_index(output) or delete or rebuild):
        check_output(output, source.paths)
        check_new_folder(output)
        model = model_options.load_or_fit(source)
        if adapt:
            adapt_and_tell(model, source)
        opened = Index.create(output, source, model=model, vocabulary=vocabulary, **reading)
        added = len(opened)
    else:
        opened = Index(output, threads=model_options.threads, timeout=wait)
        if (model_options.any_given or adapt) and not rebuild:
            raise SiftedError(
                f"{output} has its own model, and adding never changes it. "
                "Leave out the model's options, or give --rebuild."
            )
        new_model = model_options.build() if model_options.any_given else None
        if source:  # add first, so that bad input stops the command before any change
            count_before = len(opened)
            withdrawn = source.withdrawn_ids
            deleted = len(read_index(opened, lambda x: x.database.ids_and_documents(withdrawn)))
            added = opened.add(source, vocabulary=vocabulary, **reading)
            replaced = max(count_before + added - deleted - len(opened), 0)
            if source.is_numbered:
                tell("These texts have no ids, so they are added as new ones.")
        found = opened.delete(delete) if delete else 0
        deleted += found
        if delete and found < len(set(delete)):
            warn(f"Some of the ids to delete are not in {output}. Check their spelling.")
        if rebuild and adapt:
            model = new_model or copy.copy(read_index(opened, lambda x: x.vectors.model))
            adapt_and_tell(model if model_options.model else model.fit(opened), opened)
            opened.rebuild(model, rules=input_options.rules, vocabulary=vocabulary)
        elif rebuild:
            opened.rebuild(
                new_model,
                fit=not model_options.model,
                rules=input_options.rules,
                vocabulary=vocabulary,
            )
        elif upgrade:
            opened.upgrade()
    with opened:
        entry_count = len(opened)
        holds_words = read_index(opened, lambda snapshot: snapshot.state.deleted_words)
    if deleted and not rebuild:
        held = "some of their words, in plain text," if holds_words else "their token counts"
        tell(f"The deleted texts are erased, but the model holds {held} until the next --rebuild.")
    if as_json:
        summary = {
            "index": str(output),
            "written": added,
            "replaced": replaced,
            "deleted": deleted,
            "entries": entry_count,
        }
        print(json_line(summary))
    counts = {"added": added - replaced, "replaced": replaced, "deleted": deleted}
    changes = ", ".join(f"{count:,} {change}" for change, count in counts.items() if count)
    tell(f"{output} now holds {pluralise(entry_count, 'text')} ({changes or 'the same ones'})")
