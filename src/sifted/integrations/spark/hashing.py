"""Find copies, and texts with one swapped word, by grouping rows on their hashes."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import numpy as np
import pyarrow
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as sql

from sifted.duplicates.swaps import masked_hashes
from sifted.duplicates.word_hashes import WordHashes
from sifted.notes.comparison.copies import copies_among
from sifted.notes.comparison.difference import Comparer
from sifted.notes.comparison.rules import MergeRules

_Batches = Iterable[pyarrow.RecordBatch]


def copies(texts: DataFrame, rules: MergeRules, first_input: int | None) -> DataFrame:
    """The `row` of each copy, and its `original`. `texts` has row, partition_key and text.

    With `first_input`, the rows before it are a reference set, and are the only originals.
    """

    def add_fingerprints(batches: _Batches) -> Iterator[pyarrow.RecordBatch]:
        comparer = Comparer(rules)
        for batch in batches:
            fingerprints = map(comparer.fingerprint, batch["text"].to_pylist())
            yield batch.append_column("fingerprint", pyarrow.array(fingerprints, pyarrow.int64()))

    def find_copies(batches: _Batches) -> Iterator[pyarrow.RecordBatch]:
        comparer = Comparer(rules)
        rows = (row for batch in batches for row in batch.to_pylist())
        pairs: list[tuple[int, int]] = []
        for _, group in groupby(rows, lambda row: (row["fingerprint"], row["partition_key"])):
            bucket = [(row["row"], row["text"]) for row in group]
            if len(bucket) > 1:
                pairs += copies_among(comparer, bucket, first_input)
        copy_rows, originals = np.array(pairs, np.int64).reshape(-1, 2).T.copy()
        yield pyarrow.record_batch({"row": copy_rows, "original": originals})

    schema = "row long, partition_key long, text string, fingerprint long"
    return (
        texts.mapInArrow(add_fingerprints, schema)
        .repartition("fingerprint", "partition_key")
        .sortWithinPartitions("fingerprint", "partition_key", "row")
        .mapInArrow(find_copies, "row long, original long")
    )


def swaps(texts: DataFrame, rules: MergeRules) -> DataFrame:
    """Each `row` that differs in one word from an earlier text, and the first such `neighbour`."""

    def hashes_of(batches: _Batches) -> Iterator[pyarrow.RecordBatch]:
        comparer = Comparer(rules)
        for batch in batches:
            rows, partitions = batch["row"].to_numpy(), batch["partition_key"].to_numpy()
            words = WordHashes(batch["text"].to_pylist(), comparer)
            for indices, hashes in masked_hashes(words, partitions):
                yield pyarrow.record_batch({"row": rows[indices], "hash": hashes})

    return (
        texts.mapInArrow(hashes_of, "row long, hash long")
        .withColumn("first", sql.min("row").over(Window.partitionBy("hash")))
        .where("first < row")
        .groupBy("row")
        .agg(sql.min("first").alias("neighbour"))
    )
