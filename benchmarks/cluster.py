"""Time Spark on two executors of one core each, and compare with the single-machine result."""

import os
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow.parquet
import pyspark
from common import crowded_texts, machine, markdown, parser, read_corpus

import sifted
from sifted.integrations import spark as on_spark


def timed(call):
    """The call's result, and its formatted time in seconds."""
    start = time.perf_counter()
    result = call()
    return result, f"{time.perf_counter() - start:.1f}"


def agreement(actual, expected):
    """The share of the single machine's links to a representative that Spark also made."""
    linked = expected >= 0
    return f"{np.mean(actual.to_numpy()[linked] == expected[linked]):.1%} of {linked.sum():,}"


def main():
    texts = read_corpus(parser(__doc__).parse_args().data)
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="localhost")
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_HOME=pyspark.__path__[0])
    settings = {"spark.ui.enabled": "false", "spark.sql.shuffle.partitions": "4"}
    builder = pyspark.sql.SparkSession.builder.master("local-cluster[2,1,1024]").config(
        map=settings
    )
    local = sifted.Embedder().fit(texts)
    expected = sifted.dedupe(texts, model=local)
    with builder.getOrCreate() as spark, tempfile.TemporaryDirectory() as scratch:
        table = pyarrow.table({"id": range(len(texts)), "text": texts})
        path = Path(scratch, "in")
        pyarrow.parquet.write_table(table, path, row_group_size=20_000)
        frame = spark.read.parquet(str(path))
        on_spark.fit(frame)  # starts the workers
        model, fit_seconds = timed(lambda: on_spark.fit(frame))
        _, embed_seconds = timed(
            on_spark.embed(frame, model).write.format("noop").mode("append").save
        )
        result, dedupe_seconds = timed(lambda: on_spark.dedupe(frame, model=model))
        links = result.orderBy("id").select("duplicate_of", "changed_from").fillna(-1).toArrow()
        crowd_seconds = []
        for count in (50_000, 200_000):
            crowd = pyarrow.table({"id": range(count), "text": crowded_texts(count)})
            job = partial(on_spark.dedupe, spark.createDataFrame(crowd), model=model)
            crowd_seconds.append((f"dedupe, {count:,} that differ in a number", timed(job)[1], ""))
    error = np.abs(model.encode(texts[:10_000]) - local.encode(texts[:10_000])).max()
    merged = agreement(links["duplicate_of"], expected.duplicate_of)
    changed = agreement(links["changed_from"], expected.changed_from)
    rows = [
        ("fit", fit_seconds, f"vectors differ by {error:.1g} at most"),
        ("embed", embed_seconds, ""),
        ("dedupe", dedupe_seconds, f"finds {merged} merged pairs, and {changed} changed ones"),
        *crowd_seconds,
    ]
    print(markdown([f"{len(texts):,} sentences", "seconds", "against one machine"], rows))
    print(f"\n{machine('sifted', 'pyspark')}")


if __name__ == "__main__":
    main()
