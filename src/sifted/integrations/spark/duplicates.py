"""De-duplicate a DataFrame by the rules of `sifted.dedupe`, taking texts in the order of id."""

from collections.abc import Iterable, Iterator
from functools import reduce

import pyarrow
from pyspark import Broadcast
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as sql
from pyspark.sql.pandas.functions import arrow_udf
from pyspark.util import PythonEvalType

from sifted.duplicates.describing import why_not_merged
from sifted.duplicates.options import DEFAULT_THRESHOLD, MergeOptions
from sifted.embedder import Embedder, state_of
from sifted.errors import SiftedError
from sifted.integrations.spark import hashing
from sifted.integrations.spark.pairs import PairSearch
from sifted.integrations.spark.vectors import fit
from sifted.integrations.spark.workers import (
    broadcast_fitted,
    check_new_columns,
    column_of,
    group_key,
    text_column,
)
from sifted.io.arrow import arrow_array
from sifted.io.readers.rich.markup import visible_texts
from sifted.io.values import as_list
from sifted.kernel.arrays import row_dots
from sifted.kernel.packed import PackedTexts
from sifted.notes.comparison.difference import Comparer
from sifted.notes.comparison.rules import MergeRules
from sifted.notes.lexicon import Rules

_ADDED_COLUMNS = ("group", "duplicate_of", "changed_from", "similarity", "difference", "keep")


def dedupe(
    frame: DataFrame,
    column: str = "text",
    *,
    id_column: str = "id",
    model: Embedder | None = None,
    threshold: float = DEFAULT_THRESHOLD,
    changed_threshold: float | None = None,
    merge: str = "safe",
    rules: Rules | None = None,
    within: str | list[str] | None = None,
    reference: DataFrame | None = None,
) -> DataFrame:
    """Group copies and list changed texts, as `sifted.dedupe` does.

    This call is not lazy: it does the work at once, and checkpoints the result.

    Args:
        frame: The rows to de-duplicate.
        column: The name of the text column. A null counts as an empty text.
        id_column: The name of a column of distinct ids. Texts are taken in the order of their ids.
        model: The model that encodes the texts. By default, one is fitted on them.
        threshold: The minimum cosine between a duplicate and its representative. Unless it is
            given, copies merge whatever their cosine.
        changed_threshold: The minimum cosine for a text to be listed as changed. By default
            `threshold - 0.15`, but at least half of `threshold`, and a text with one swapped word
            is listed whatever its cosine.
        merge: "safe", "meaning" or "cosine", as for `sifted.dedupe`.
        rules: A TOML file or a dict that extends or replaces the word lists.
        within: The name of a column, such as the patient, or several. Only rows with equal values
            there are compared, and a row with a missing value is not.
        reference: Compare the rows with these, and not with each other. It has the same columns,
            and `duplicate_of` and `changed_from` then hold its ids.

    Returns:
        The rows with the added columns `group` (the representative's id), `duplicate_of`,
        `changed_from`, `similarity`, `difference` and `keep`.

    >>> import sifted.integrations.spark
    >>> rows = [("a", "No fever."), ("b", "no fever"), ("c", "Mild cough.")]
    >>> notes = spark.createDataFrame(rows, "id string, text string")
    >>> result = sifted.integrations.spark.dedupe(notes)
    >>> [row.group for row in result.orderBy("id").collect()]
    ['a', 'a', 'c']
    """
    options = MergeOptions.checked(merge, threshold, changed_threshold)
    if merge == "overlap":
        raise SiftedError("Spark cannot merge by overlap. Use sifted.dedupe on one machine.")
    merge_rules = MergeRules(rules, state_of(model).glossary() if model else {})
    check_new_columns(frame, *_ADDED_COLUMNS)
    column_of(frame, id_column)  # a mistake shows before any work
    frame = _checkpoint(frame)  # or generated ids could differ when the result is joined to it
    frames = [frame] if reference is None else [reference, frame]
    rows = _number_rows(
        [_selected(x, part, column, id_column, within) for part, x in enumerate(frames)]
    )
    first_input = None
    if reference is not None:
        first_input = rows.where("part = 0").selectExpr("nvl(max(row) + 1, 0)").collect()[0][0]
    model = model or fit(rows)
    if options.merges_all_copies:
        rows = _with_originals(rows, hashing.copies(_distinct(rows), merge_rules, first_input))
    distinct = _distinct(rows)
    broadcast = broadcast_fitted(frame, model)
    search = PairSearch(broadcast, merge_rules, options, first_input)
    matches = _checkpoint(_best_matches(_checkpoint(search.pairs(distinct, distinct.count()))))
    if options.lists_all_swaps:
        representatives = distinct.join(matches.where("can_merge"), "row", "anti")
        swaps = hashing.swaps(representatives, merge_rules).join(matches, "row", "anti")
        if first_input is not None:
            swaps = swaps.where(f"neighbour < {first_input} and row >= {first_input}")
        matches = matches.unionByName(swaps.withColumn("can_merge", sql.lit(False)))
    matches = _matches_of_all_rows(rows, matches, first_input)
    described = _described(matches, broadcast, merge_rules, options)
    result = _checkpoint(_result_columns(rows.where(f"row >= {first_input or 0}"), described))
    return frame.join(result.select(result.id.alias(id_column), *_ADDED_COLUMNS), id_column)


def _selected(
    frame: DataFrame, part: int, column: str, id_column: str, within: str | list[str] | None
) -> DataFrame:
    """`id`, `text`, and a hash of `within` as `partition_key`. The ids must be distinct."""
    partition_key = sql.lit(0).cast("long")
    if within:
        key = group_key(frame, as_list(within))
        alone = sql.xxhash64(column_of(frame, id_column), sql.lit(part))
        partition_key = sql.when(key.isNull(), alone).otherwise(sql.xxhash64(key))
    text = _shown(text_column(frame, column))
    rows = frame.select(column_of(frame, id_column), text, partition_key)
    rows = rows.toDF("id", "text", "partition_key")
    count, distinct = rows.selectExpr("count(*)", "count(distinct id)").collect()[0]
    if count != distinct:
        raise SiftedError(
            f"The column {id_column!r} has {distinct:,} distinct ids for {count:,} rows. "
            "Give each row its own, and no null."
        )
    return rows


def _shown(text: Column) -> Column:
    """Without markup, as on one machine."""

    def convert(texts: pyarrow.Array) -> pyarrow.Array:
        packed = PackedTexts.from_arrow(texts) or ()
        shown = visible_texts(packed, "The DataFrame")
        return texts if shown is packed else arrow_array(shown, pyarrow.string())

    converted: Column = arrow_udf(convert, "string", PythonEvalType.SQL_SCALAR_ARROW_UDF)(text)
    return converted


def _number_rows(parts: list[DataFrame]) -> DataFrame:
    """Unite any reference set and the input, and add `part`, `row` and `first_row`.

    `row` rises with the part and the id. `first_row` is the first row with the same text and
    partition key. An empty text is no copy of another.
    """
    if len({part.schema["id"].dataType for part in parts}) > 1:
        raise SiftedError("The ids of the reference have another type. Cast them to one type.")
    numbered = (part.withColumn("part", sql.lit(number)) for number, part in enumerate(parts))
    ordered = reduce(DataFrame.union, numbered).orderBy("part", "id")
    rows = _checkpoint(ordered.withColumn("row", sql.monotonically_increasing_id()))
    same_text = Window.partitionBy("partition_key", "text")
    first_row = sql.when(_has_text(), sql.min("row").over(same_text)).otherwise(sql.col("row"))
    return _checkpoint(rows.withColumn("first_row", first_row))


def _has_text() -> Column:
    return sql.col("text").rlike(r"(?U)[^\s\x1c-\x1f]")  # as `str.isspace` has it


def _distinct(rows: DataFrame) -> DataFrame:
    return rows.where("row = first_row").where(_has_text()).select("row", "partition_key", "text")


def _with_originals(rows: DataFrame, copies: DataFrame) -> DataFrame:
    """Make a copy's original the `first_row` of the copy and of its repeats."""
    joined = rows.join(copies.withColumnRenamed("row", "first_row"), "first_row", "left")
    first_row = sql.coalesce("original", "first_row")
    return _checkpoint(joined.withColumn("first_row", first_row).drop("original"))


def _best_matches(pairs: DataFrame) -> DataFrame:
    """Match each text with its closest representative, preferring one that it can merge with."""
    to_representatives = pairs.join(_duplicate_rows(pairs).toDF("neighbour"), "neighbour", "anti")
    best = "max_by(struct(neighbour, can_merge), struct(can_merge, cosine, -neighbour)) as best"
    return to_representatives.groupBy("row").agg(sql.expr(best)).select("row", "best.*")


def _duplicate_rows(pairs: DataFrame) -> DataFrame:
    """The rows that would join a representative if they were taken one by one.

    In each round, a row with no undecided earlier neighbour is a representative, and the rows that
    can merge with it are duplicates. The rounds are few, unless texts form a long chain of edits.
    """
    undecided = pairs.where("can_merge").select("row", "neighbour")
    duplicates = undecided.select("row").limit(0)
    while not undecided.isEmpty():
        undecided_rows = undecided.selectExpr("row as neighbour")
        to_representatives = undecided.join(undecided_rows, "neighbour", "anti")
        duplicates = _checkpoint(duplicates.union(to_representatives.select("row").distinct()))
        undecided = undecided.join(duplicates, "row", "anti")
        undecided = undecided.join(duplicates.toDF("neighbour"), "neighbour", "anti")
        undecided = _checkpoint(undecided)
    return duplicates


def _matches_of_all_rows(rows: DataFrame, matches: DataFrame, first_input: int | None) -> DataFrame:
    """Add the matches of repeats and copies, and give each match both its texts."""
    # A repeat joins its first row if that is a representative, or else shares its result.
    joins_first = "row != first_row and can_merge is not true"
    if first_input is not None:
        joins_first = f"row >= {first_input} and first_row < {first_input}"
    neighbours = rows.selectExpr("row as neighbour", "id as neighbour_id", "text as neighbour_text")
    return (
        rows.join(matches.withColumnRenamed("row", "first_row"), "first_row", "left")
        .selectExpr(
            "row",
            "text",
            f"if({joins_first}, first_row, neighbour) as neighbour",
            f"if({joins_first}, true, can_merge) as can_merge",
        )
        .join(neighbours, "neighbour")
    )


def _described(
    matches: DataFrame, model: "Broadcast[Embedder]", rules: MergeRules, options: MergeOptions
) -> DataFrame:
    """Replace the two texts of each match by their cosine and their difference."""
    kept_columns = ["row", "neighbour_id", "can_merge"]

    def task(batches: Iterable[pyarrow.RecordBatch]) -> Iterator[pyarrow.RecordBatch]:
        comparer = Comparer(rules)

        def difference(old: str, new: str, can_merge: bool) -> str:
            return "" if can_merge else str(why_not_merged(comparer, options, old, new))

        for batch in batches:
            old, new = batch["neighbour_text"].to_pylist(), batch["text"].to_pylist()
            cosines = row_dots(model.value.encode(old), model.value.encode(new))
            cosines[[a == b for a, b in zip(old, new, strict=True)]] = 1
            differences = map(difference, old, new, batch["can_merge"].to_pylist())
            yield (
                batch.select(kept_columns)
                .append_column("similarity", pyarrow.array(cosines.clip(max=1)))
                .append_column("difference", pyarrow.array(differences, pyarrow.string()))
            )

    added = ["cast(null as float) as similarity", "'' as difference"]
    return matches.mapInArrow(task, matches.selectExpr(*kept_columns, *added).schema)


def _result_columns(rows: DataFrame, matches: DataFrame) -> DataFrame:
    """`id` and the added columns for every row."""
    return (
        rows.join(matches, "row", "left")
        .selectExpr(
            "id",
            "case when can_merge then neighbour_id end as duplicate_of",
            "case when not can_merge then neighbour_id end as changed_from",
            "similarity",
            "nvl(difference, '') as difference",
        )
        .selectExpr("*", "nvl(duplicate_of, id) as group", "duplicate_of is null as keep")
    )


def _checkpoint(frame: DataFrame) -> DataFrame:
    """Compute the frame once. With a checkpoint folder, it survives the loss of an executor."""
    folder = frame.sparkSession.sparkContext.getCheckpointDir()
    return frame.checkpoint() if folder else frame.localCheckpoint()
