"""De-duplication by the rules of `sifted.dedupe`, taking the texts in the order of their ids."""

from collections.abc import Iterable, Iterator

import pyarrow
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as sql

from sifted.duplicates.conflicts import ConflictDetector
from sifted.duplicates.detection import checked_changed_threshold
from sifted.duplicates.difference import describe_difference
from sifted.duplicates.grouping import BELOW_THRESHOLD
from sifted.duplicates.rules import MergeRules
from sifted.embedder import Embedder, state_of
from sifted.errors import SiftedError
from sifted.integrations.spark.pairs import Search
from sifted.integrations.spark.vectors import fit
from sifted.integrations.spark.workers import broadcast_fitted, check_free, column_of, texts_of
from sifted.notes.lexicon import Rules

_ADDED = ("group", "duplicate_of", "changed_from", "similarity", "difference", "keep")


def dedupe(
    frame: DataFrame,
    column: str = "text",
    *,
    id_column: str = "id",
    model: Embedder | None = None,
    threshold: float = 0.9,
    changed_threshold: float | None = None,
    merge: str = "safe",
    rules: Rules | None = None,
    within: str | None = None,
) -> DataFrame:
    """The rows with `group`, `duplicate_of`, `changed_from`, `similarity`, `difference`, `keep`.

    `group` is the id of the representative. `within` names a column; the other options are those
    of `sifted.dedupe`. The work is done now, and its result is checkpointed.
    """
    floor = checked_changed_threshold(threshold, changed_threshold, merge)
    lexicon = MergeRules(rules, state_of(model).glossary() if model else {})
    check_free(frame, *_ADDED)
    frame = _settled(frame)  # or generated ids could differ when the result is joined to it
    rows = _numbered(frame, column, id_column, within)
    model = model or fit(rows)
    firsts = rows.where("row = first").select("row", "part", "text")
    search = Search(broadcast_fitted(frame, model), lexicon, floor, threshold, merge)
    pairs = _settled(search.pairs(firsts, firsts.count()))

    # Each text's verdict is its closest representative, and one that it may join comes first.
    verdicts = (
        pairs.join(_joined(pairs).toDF("other"), "other", "anti")
        .groupBy("row")
        .agg(sql.expr("max_by(struct(other, cosine, merges), struct(merges, cosine, -other)) best"))
        .select("row", "best.*")
        .join(rows.selectExpr("row other", "id other_id", "text other_text"), "other")
        .join(firsts, "row")
    )
    found = _described(verdicts, lexicon).withColumnRenamed("row", "first")
    # A copy shares its first row's verdict, or joins that row if it is a representative.
    copied = "row != first and merges is not true"
    result = (
        rows.join(found, "first", "left")
        .join(rows.selectExpr("row first", "id first_id"), "first")
        .selectExpr(
            "id",
            f"case when {copied} then first_id when merges then other_id end duplicate_of",
            "case when row = first and not merges then other_id end changed_from",
            f"case when {copied} then 1f else cosine end similarity",
            "case when row = first then nvl(difference, '') else '' end difference",
        )
    )
    result = _settled(
        result.selectExpr("*", "nvl(duplicate_of, id) group", "duplicate_of is null keep")
    )
    return frame.join(result.select(result.id.alias(id_column), *_ADDED), id_column)


def _numbered(frame: DataFrame, column: str, id_column: str, within: str | None) -> DataFrame:
    """id, text, `row` rising with the id, `part`, and `first`: the first row with that text."""
    part = sql.xxhash64(column_of(frame, within)) if within else sql.lit(0).cast("long")
    rows = frame.select(column_of(frame, id_column), texts_of(frame, column), part)
    rows = _settled(
        rows.toDF("id", "text", "part")
        .orderBy("id")
        .withColumn("row", sql.monotonically_increasing_id())
    )
    count, distinct = rows.selectExpr("count(*)", "count(distinct id)").collect()[0]
    if count != distinct:
        raise SiftedError(
            f"The column {id_column!r} has {distinct:,} distinct ids for {count:,} rows. "
            "Give each row its own, and no null."
        )
    return _settled(
        rows.withColumn("first", sql.min("row").over(Window.partitionBy("part", "text")))
    )


def _joined(pairs: DataFrame) -> DataFrame:
    """The rows that join a representative, as if they were taken one by one.

    In each round, a row with no undecided earlier partner is a representative, and its partners
    join. The rounds are few, unless texts form a long chain of small edits.
    """
    open_pairs = pairs.where("merges").select("row", "other")
    joined = open_pairs.select("row").limit(0)
    while not open_pairs.isEmpty():
        waiting = open_pairs.selectExpr("row other")
        new = open_pairs.join(waiting, "other", "anti").select("row").distinct()
        joined = _settled(joined.union(new))
        open_pairs = open_pairs.join(joined, "row", "anti").join(
            joined.toDF("other"), "other", "anti"
        )
        open_pairs = _settled(open_pairs)
    return joined


def _described(verdicts: DataFrame, lexicon: MergeRules) -> DataFrame:
    kept = ["row", "other_id", "cosine", "merges"]

    def task(parts: Iterable[pyarrow.RecordBatch]) -> Iterator[pyarrow.RecordBatch]:
        judge = ConflictDetector(lexicon)

        def difference(old: str, new: str, merges: bool) -> str:
            if merges:
                return ""
            conflict, words = describe_difference(judge, old, new)
            return f"{conflict or BELOW_THRESHOLD}: {words}"

        for part in parts:
            columns = (part[name].to_pylist() for name in ("other_text", "text", "merges"))
            differences = pyarrow.array(map(difference, *columns), pyarrow.string())
            yield part.select(kept).append_column("difference", differences)

    return verdicts.mapInArrow(task, verdicts.selectExpr(*kept, "'' difference").schema)


def _settled(frame: DataFrame) -> DataFrame:
    """Computed once. With a checkpoint folder, it also outlives the loss of an executor."""
    reliable = frame.sparkSession.sparkContext.getCheckpointDir()
    return frame.checkpoint() if reliable else frame.localCheckpoint()
