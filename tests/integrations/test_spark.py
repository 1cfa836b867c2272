"""Compare Spark, on two executors in their own processes, with the single-machine result."""

import os
import shutil
import sys
import uuid
from itertools import pairwise

import numpy as np
import pyarrow
import pytest
from support import EXAMPLES, python, rows_of, run_example

import sifted

pyspark = pytest.importorskip("pyspark")
if not shutil.which("java"):
    pytest.skip("Spark needs Java", allow_module_level=True)

from sifted.integrations import spark as on_spark  # noqa: E402
from sifted.integrations.spark import pairs  # noqa: E402


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("spark")
    environment = {
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_HOSTNAME": "localhost",
        "PYSPARK_PYTHON": sys.executable,
        "SPARK_HOME": pyspark.__path__[0],
        # In so short a run, Java's optimising compiler costs more than it saves.
        "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    }
    settings = {
        "spark.master": "local-cluster[2,1,1024]",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.local.dir": str(scratch),
        "spark.sql.warehouse.dir": str(scratch),
        # No task may send the driver more than statistics.
        "spark.driver.maxResultSize": "4m",
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, value in environment.items():
            patch.setenv(name, value)
        with pyspark.sql.SparkSession.builder.config(map=settings).getOrCreate() as session:
            session.sparkContext.setLogLevel("OFF")
            yield session


def frame_of(spark, texts):
    rows = [(f"n{i:06}", i % 2, text) for i, text in enumerate(texts)]
    return spark.createDataFrame(rows, "id string, ward int, text string").repartition(3)


def failing_once(frame, folder):
    """The first attempt at one partition fails after it has yielded its rows."""

    def task(batches):
        yield from batches
        context = pyspark.TaskContext.get()
        if context.partitionId() == 1 and context.attemptNumber() == 0:
            (folder / f"{uuid.uuid4()} {os.getpid()}").touch()
            raise OSError("the disk is gone")

    return frame.mapInArrow(task, frame.schema)


@pytest.mark.parametrize("method", ["auto", "sif"])
def test_the_model_and_vectors_match_one_machine_even_after_a_retry(spark, notes, tmp_path, method):
    texts = [*notes * 5, None, "", "fièvre"]
    frame = failing_once(frame_of(spark, texts), tmp_path)
    local = sifted.Embedder(method=method).fit(texts)
    model = on_spark.fit(frame, model=sifted.Embedder(method=method))
    assert model.info() == local.info()
    embedded = on_spark.embed(frame, model).collect()
    vectors = [row.embedding for row in sorted(embedded, key=lambda row: row.id)]
    np.testing.assert_allclose(vectors, local.encode(texts), atol=1e-6)
    failures = [path.name.split()[1] for path in tmp_path.iterdir()]
    assert len(failures) == {"auto": 2, "sif": 3}[method]
    assert str(os.getpid()) not in failures


def test_an_adapted_model_gives_the_same_vectors(spark, notes):
    model = sifted.Embedder().adapt(pairs=pairwise(notes), min_texts=2)
    assert model.info()["adaptation"]["words"] > 10
    embedded = sorted(on_spark.embed(frame_of(spark, notes), model).collect(), key=lambda x: x.id)
    np.testing.assert_allclose([x.embedding for x in embedded], model.encode(notes), atol=1e-6)


def test_a_model_is_broadcast_once_until_it_changes(spark, glove, corpus):
    from sifted.integrations.spark.workers import broadcast_model

    frame = spark.range(1)
    model = sifted.Embedder(glove).fit(corpus)
    first = broadcast_model(frame, model)
    assert broadcast_model(frame, model) is first
    assert broadcast_model(frame, model.fit(corpus[:9])) is not first


def texts_with_copies(notes, count):
    """Random texts, and copies of some: exact, in capitals, with another number or word."""
    random = np.random.default_rng(0)
    words = sorted({word for note in notes for word in note.lower().split() if word.isalpha()})
    texts = [" ".join([*random.choice(words, 14), "10 mg"]) for _ in range(count)]
    edits = [str, str.upper, lambda text: text.replace("10", "25"), lambda text: f"{text} daily."]
    for edit in edits:
        texts += map(edit, random.choice(texts, count // 5).tolist())
    return [*random.permutation(texts).tolist(), "", None]


@pytest.mark.parametrize(
    ("count", "texts_per_cell", "options"),
    [(2500, 100, {}), (200, 2000, {"merge": "cosine", "within": "ward"})],
)
def test_dedupe_gives_the_single_machine_result(
    spark, model, notes, monkeypatch, count, texts_per_cell, options
):
    monkeypatch.setattr(pairs, "_TEXTS_PER_CELL", texts_per_cell)  # so that there are many cells
    texts = texts_with_copies(notes, count)
    within = {"within": [i % 2 for i in range(len(texts))]} if options else {}
    local = sifted.dedupe(texts, model=model, **options | within)
    rows = on_spark.dedupe(frame_of(spark, texts), model=model, **options).orderBy("id").collect()
    assert [row.text for row in rows] == texts
    assert all(row.group == (row.id if row.keep else row.duplicate_of) for row in rows)
    for name in ("duplicate_of", "changed_from"):
        positions = np.array(
            [int(row[name].removeprefix("n")) if row[name] else -1 for row in rows]
        )
        expected = getattr(local, name)
        assert (positions != expected).sum() <= 0.02 * (expected >= 0).sum()
    assert np.mean(np.array([row.difference for row in rows]) == local.difference) > 0.99
    assert any(row.difference == "number: 10 -> 25" for row in rows) == (not options)


@pytest.mark.parametrize("options", [{}, {"threshold": 0.9}, {"merge": "meaning"}])
def test_copies_and_swapped_words_give_the_single_machine_result(spark, model, options):
    texts = ["500 mg p.o. t.i.d.", "500 mg PO TID", "500 mg PO TID", "Start hydroxyzine."]
    texts += ["Start warfarin.", "START WARFARIN", "Severe AS and MR", "Severe MR", "", ""]
    texts += ["<p>Start&nbsp;warfarin.</p>"]
    local = sifted.dedupe(texts, model=model, **options)
    rows = on_spark.dedupe(frame_of(spark, texts), model=model, **options).orderBy("id").collect()
    ids = [*(row.id for row in rows), None]
    assert [row.duplicate_of for row in rows] == [ids[x] for x in local.duplicate_of]
    assert [row.changed_from for row in rows] == [ids[x] for x in local.changed_from]
    assert [row.difference for row in rows] == local.difference
    cosines = np.array([row.similarity for row in rows], float)
    np.testing.assert_allclose(cosines, local.similarity, atol=1e-5)


@pytest.mark.parametrize("options", [{}, {"merge": "cosine"}])
def test_a_reference_gives_the_single_machine_result(spark, model, options):
    known = ["500 mg PO TID", "500 mg PO TID", "Start warfarin.", "Give 5 mg at night.", ""]
    texts = ["500 mg p.o. t.i.d.", "Start warfarin.", "Start heparin.", "Dry.", "Dry.", "dry", ""]
    texts += ["Give 2 mg at night."] * 2
    local = sifted.dedupe(texts, model=model, reference=known, **options)
    frame, reference = frame_of(spark, texts), frame_of(spark, known)
    rows = on_spark.dedupe(frame, model=model, reference=reference, **options).sort("id").collect()
    ids = [*(row.id for row in rows), None]
    assert [row.duplicate_of for row in rows] == [ids[x] for x in local.duplicate_of]
    assert [row.changed_from for row in rows] == [ids[x] for x in local.changed_from]
    assert [row.difference for row in rows] == local.difference


@pytest.fixture(scope="module")
def ward(spark):
    """The example ward as a table and as a DataFrame. Only one date shows that the day is first."""
    rows = sorted(rows_of(EXAMPLES / "synthetic-ward.csv"), key=lambda row: row["id"])
    for row in rows:
        row["written"] = "/".join(reversed(row["date"].split("-")))
    rows[0]["patient"] += " "
    rows[-1]["written"] = "31/12/2030"
    return pyarrow.Table.from_pylist(rows), spark.createDataFrame(rows).repartition(3)


def same_rows(frame, local):
    assert local
    rows = [row.asDict() for row in frame.collect()]
    return sorted(map(repr, rows)) == sorted(map(repr, local.to_arrow().to_pylist()))


def test_a_cohort_gives_the_single_machine_rows(ward):
    notes, frame = ward
    options = {"findings": ["pneumonia", "fever"], "status": "all", "without": ["cellulitis"]}
    local = sifted.cohort(notes, **options)
    assert same_rows(on_spark.cohort(frame, **options), local)
    options |= {"by": "patient", "order": "written"}
    assert same_rows(on_spark.cohort(frame, **options), sifted.cohort(notes, **options))


def test_criteria_and_mentions_give_the_single_machine_rows(ward, tmp_path):
    notes, frame = ward
    options = {"findings": ["blood thinner", "metoprolol > 10 mg"], "all": True, "latest": True}
    options |= {"by": "patient", "where": {"date": {"<": "2025-03-20"}}}
    assert same_rows(on_spark.cohort(frame, **options), sifted.cohort(notes, **options))
    (own := tmp_path / "own.csv").write_text("code,name,kind\n1,the film,procedure\n")
    both = ["default", own]
    assert same_rows(on_spark.mentions(frame, both), sifted.mentions(notes, both))


@pytest.mark.parametrize(
    ("kind", "patients"),
    [("string", ["8.0", " 8", "", "nan", None]), ("double", [1e7, 1e7, float("nan"), None, None])],
)
@pytest.mark.filterwarnings("ignore:.*had no patient")
def test_patients_and_dates_follow_the_rules_of_one_machine(spark, model, kind, patients):
    dates = [1012025, 31122024, 1012025, 1012025, 1012025]
    rows = [(i, *cells, "A", "Fever.") for i, cells in enumerate(zip(patients, dates, strict=True))]
    frame = spark.createDataFrame(rows, f"id long, mrn {kind}, seen long, ward string, text string")
    found = on_spark.cohort(frame, ["fever"], by="mrn", order="seen").collect()
    assert sorted((row.first_id, row.last_id) for row in found) == [(1, 0), (2, 2), (3, 3), (4, 4)]
    kept = on_spark.dedupe(frame, model=model, within=["mrn", "ward"]).where("keep").collect()
    assert sorted(row.id for row in kept) == [0, 2, 3, 4]


def test_timestamps_come_back_as_they_were(spark):
    frame = spark.sql("select 1 id, 'p' mrn, timestamp'2025-01-05 10:30' seen, 'Fever.' text")
    (row,) = on_spark.changes(frame, within="mrn", order="seen").collect()
    assert (row.patient, row.date) == ("p", frame.first().seen)


def test_changes_give_the_single_machine_rows(ward, tmp_path):
    notes, frame = ward
    (tmp_path / "rules.toml").write_text("")
    local = sifted.changes(notes, within="patient", order="written")
    found = on_spark.changes(
        frame, within="patient", order="written", rules=tmp_path / "rules.toml"
    )
    (tmp_path / "rules.toml").unlink()  # executors do not share the driver's files
    assert same_rows(found, local)


@pytest.mark.parametrize("name", on_spark.__all__)
def test_the_docstring_example_runs(spark, name):
    run_example(getattr(on_spark, name), spark=spark)


def test_wrong_columns_are_explained(spark, model):
    frame = frame_of(spark, ["a", "b", "c"])
    for call, message in [
        (lambda: on_spark.fit(frame, "Text"), "Did you mean 'text'"),
        (lambda: on_spark.fit(frame, "ward"), "Cast it to string"),
        (lambda: on_spark.embed(frame, model, output="ward"), "already"),
        (lambda: on_spark.dedupe(frame, id_column="ward"), "2 distinct ids for 3 rows"),
    ]:
        with pytest.raises(sifted.SiftedError, match=message):
            call()


def test_an_old_spark_is_named():
    code = """
import pyspark
pyspark.__version__ = "3.5.1"
try:
    import sifted.integrations.spark
except ImportError as error:
    print(error)
"""
    assert "Spark 4.1 or newer, and PySpark is 3.5.1" in python(code).stdout


def test_a_missing_extra_is_named():
    code = """
import sys
sys.modules["pyspark"] = None
try:
    import sifted.integrations.spark
except ImportError as error:
    print(error)
"""
    assert "'.[spark]'" in python(code).stdout
