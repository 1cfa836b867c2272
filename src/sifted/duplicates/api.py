"""`dedupe`."""

from collections.abc import Iterable
from typing import Any

from sifted.duplicates.detection import CopyFinder
from sifted.duplicates.inputs import partition_numbers, read_reference, read_texts
from sifted.duplicates.matches import Matches
from sifted.duplicates.options import DEFAULT_THRESHOLD, MergeOptions
from sifted.duplicates.result import Duplicates
from sifted.embedder import Embedder, state_of
from sifted.errors import SiftedError
from sifted.io.corpus import ColumnNames, Corpus, NamesOrValues
from sifted.io.files.streams import PathLike
from sifted.io.sources import Notes, input_paths, is_table
from sifted.io.writers.rows import Output
from sifted.notes.comparison.difference import Comparer
from sifted.notes.comparison.rules import MergeRules
from sifted.notes.lexicon import Rules
from sifted.notes.reader import reader_for


def dedupe(
    texts: Notes,
    *,
    column: ColumnNames = None,
    id_column: str | None = None,
    ids: Iterable[Any] | None = None,
    sentences: bool = False,
    model: Embedder | None = None,
    fit: bool = False,
    threshold: float = DEFAULT_THRESHOLD,
    changed_threshold: float | None = None,
    merge: str = "safe",
    rules: Rules | None = None,
    within: NamesOrValues = None,
    reference: Notes = None,
    reference_within: NamesOrValues = None,
    output: PathLike | Output | None = None,
) -> Duplicates:
    """Group copies, and list close texts that differ in a fact as changed.

    Args:
        texts: A list or column of texts, a pandas, Polars or Arrow table, a `Path`, or an `Index`.
            The first text of a group is its representative.
        column, id_column: For a table, the names of those columns, if they are not familiar.
        ids: An id for each text. By default the id column, a pandas index, or the row number.
        sentences: Compare the texts' sentences. Those that get different statuses from their
            headings, such as "Denies:" and "Reports:", are not merged.
        model: The model that encodes them. By default, one is fitted on the texts and the
            reference.
        fit: Fit `model` on them first. Otherwise it is used as it is.
        threshold: The minimum cosine between a duplicate and its representative. Unless it is
            given, copies merge whatever their cosine. With "overlap" it is the minimum overlap,
            by default 0.8.
        changed_threshold: The minimum for a text to be listed as changed. By default
            `threshold - 0.15`, but at least half of `threshold`, and a text with one swapped word
            is listed whatever its cosine.
        merge: "safe" merges copies: texts that a closed list of rewrites makes equal. "meaning"
            also merges paraphrases that have no conflict. "cosine" applies no rules. "overlap"
            merges a text if most of its five-word sequences lie in one earlier text.
        rules: A TOML file or a dict that extends or replaces the word lists.
        within: One or more names of columns, such as the patient, or a value for each text. Only
            texts with equal values are compared, and a text with a missing value is not.
        reference: Compare the texts with these, and not with each other. It is given as `texts` is.
        reference_within: The same as `within` for the reference, if it has other names or values.
        output: A file to write the rows to.

    >>> import sifted
    >>> result = sifted.dedupe([
    ...     "Give warfarin 1.5 mg tonight.",
    ...     "give warfarin 1.5mg tonight",
    ...     "Give warfarin 5.1 mg tonight.",
    ... ])
    >>> result.group.tolist()
    [1, 1, 2]
    >>> result.difference[2]
    'number: 1.5 -> 5.1'
    """
    options = MergeOptions.checked(merge, threshold, changed_threshold)
    corpus = Corpus(texts, column, id_column, ids=ids, within=within, by_line=not sentences)
    rules = corpus.rules if rules is None else rules
    comparer = Comparer(MergeRules(rules, state_of(model).glossary() if model else {}))
    reader = reader_for(rules) if sentences else None
    # "Fever" under "Denies:" is not the same fact as under "Reports:".
    by_status = merge in ("safe", "meaning")
    inputs = read_texts(corpus, reader, by_status)
    known = None
    if reference is not None:
        names = (column, id_column) if is_table(reference) else ()
        if reference_within is None and names:
            reference_within = corpus.names_in(within) or None
        if (within is None) != (reference_within is None):
            raise SiftedError(
                "With a reference, give both within and reference_within, or neither."
            )
        other = Corpus(
            reference, *names, within=reference_within, by_line=not sentences, full_paths=True
        )
        known = read_reference(other, reader, by_status)
    parts = [inputs] if known is None else [known, inputs]
    paths = input_paths(*(path for part in parts for path in part.corpus.paths), rules)
    if output is not None:
        Output.of(output).check(paths, len(inputs.records.texts))

    all_texts = [text for part in parts for text in part.records.texts]
    matches = Matches(all_texts, None if known is None else len(known.records.texts))
    if model is None:
        model, fit = Embedder(), True
    if fit and any(inputs.records.texts):
        model.fit(all_texts)
    CopyFinder(matches, partition_numbers(parts), model, comparer, options).run()
    result = Duplicates(matches.arrays(model), inputs, known, options, paths)
    if output is not None:
        result.write(output)
    return result
