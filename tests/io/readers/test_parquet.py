"""Parquet data sets, and rare types."""

from datetime import datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sifted import SiftedError, SiftedWarning
from sifted.io.readers.inputs import ReadOptions, open_table


def rows(path):
    return list(open_table(path, ReadOptions()).rows())


def test_partition_values_stay_as_they_were(tmp_path):
    table = pa.table({"text": ["a", "b", "c"], "ward": ["007", None, "A/B é=1"]})
    pq.write_to_dataset(table, tmp_path / "year=2026", partition_cols=["ward"])
    assert sorted(rows(tmp_path / "year=2026")) == [("a", "007"), ("b", None), ("c", "A/B é=1")]


def test_files_may_differ_in_their_columns(tmp_path):
    pq.write_table(pa.table({"text": ["a"], "id": pa.array([1], "int32")}), tmp_path / "part_2")
    pq.write_table(pa.table({"id": [2], "more": [0.5]}), tmp_path / "part_10")
    with pytest.warns(SiftedWarning, match="some files lack text, more"):
        assert rows(tmp_path) == [("a", 1, None), (None, 2, 0.5)]
    pq.write_table(pa.table({"id": ["x"]}), tmp_path / "part_11")
    with pytest.raises(SiftedError, match="differ in a column's type"):
        rows(tmp_path)


def test_a_delta_table_is_refused(tmp_path):
    pq.write_table(pa.table({"text": ["a"]}), tmp_path / "part.parquet")
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(SiftedError, match="Delta"):
        rows(tmp_path)


def test_durations_and_decimals_keep_their_values(cli):
    id = pa.array([Decimal(0)], pa.decimal128(20, 10))
    table = pa.table({"id": id, "text": ["a"], "wait": pa.array([1], pa.duration("ns"))})
    pq.write_table(table, "a.parquet")
    assert cli("dedupe a.parquet").out.splitlines()[1].startswith("0.0000000000\t")
    cli("dedupe a.parquet --keep-only -o out.parquet")
    assert pq.read_table("out.parquet") == table


@pytest.mark.parametrize("store_schema", [False, True])
def test_sparks_timestamps_are_read_as_written(cli, store_schema):
    times = [datetime.min, datetime(1969, 12, 31, 23, 59, 59, 5), None, datetime.max]
    table = pa.table({"text": ["fever", "cough", "rash", "pain"], "until": times})
    options = {"use_deprecated_int96_timestamps": True, "store_schema": store_schema}
    pq.write_table(table, "a.parquet", **options)
    assert [until for _, until in rows("a.parquet")] == times
    cli("dedupe a.parquet --keep-only -o out.parquet")
    assert pq.read_table("out.parquet") == table
