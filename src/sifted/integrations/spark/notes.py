"""Cohorts and chart changes for a DataFrame of notes, with the rows that one machine gives."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any, TypeAlias

import pyarrow
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as sql
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import DataType, LongType, StringType, StructField, StructType

from sifted.charts import api as history
from sifted.cohorts.api import column_types
from sifted.cohorts.criteria import Criteria
from sifted.cohorts.documents import documents_in_columns
from sifted.cohorts.findings import Findings, synonyms_of
from sifted.cohorts.scanning import scan
from sifted.cohorts.selection import CohortRow, PatientRow, Selection
from sifted.embedder import Embedder
from sifted.errors import SiftedError
from sifted.integrations.spark.workers import broadcast_model, column_of, text_column
from sifted.io.dates import sortable_dates
from sifted.io.rows import arrow_array
from sifted.notes.comparison.rules import MergeRules
from sifted.notes.lexicon import Lexicon, Rules

_Notes: TypeAlias = dict[str, list[Any]]  # the columns id, text, patient and order

_NOTES_PER_CHUNK = 2000
_MAX_DISTINCT_DATES = 1_000_000
_SPARK_TYPES = {"string": StringType(), "int64": LongType()}


def cohort(
    frame: DataFrame,
    findings: Findings,
    column: str = "text",
    *,
    id_column: str = "id",
    status: str | Iterable[str] | None = None,
    section: str | Iterable[str] | None = None,
    without: Findings = (),
    by: str | None = None,
    order: str | None = None,
    rules: Rules | None = None,
) -> DataFrame:
    """Find every note or patient that has one of the findings, as `sifted.cohort` does.

    Args:
        frame: The notes.
        findings: Findings in plain words, a dict from each to its synonyms, or a file's `Path`.
        column: The name of the text column.
        id_column: The name of the column of ids.
        status: The statuses that count, or "all". By default "present", "past" and "possible".
        section: Count only the mentions in these sections.
        without: Leave out a note, or with `by` a patient, that has one of these findings.
        by: The name of the patient column, to get a row for each patient and finding.
        order: With `by`, the name of a column of dates or numbers. By default, the ids.
        rules: A TOML file or a dict that extends or replaces the word lists.

    >>> import sifted.integrations.spark
    >>> notes = spark.createDataFrame([(1, "No fever."), (2, "High fever.")], "id int, text string")
    >>> [row.id for row in sifted.integrations.spark.cohort(notes, ["fever"]).collect()]
    [2]
    """
    if order and not by:
        raise SiftedError("order sorts each patient's texts. Give by too, or leave it out.")
    criteria = Criteria(synonyms_of(findings), synonyms_of(without), status, section, rules)

    def rows_of(notes: _Notes) -> Iterable[object]:
        dates = notes["order"] if order else None
        documents = documents_in_columns(notes["text"], notes["id"], notes["patient"], dates)
        scanned = scan(documents, criteria.phrases, criteria.lexicon, workers=1)
        selection = Selection(criteria)
        return selection.by_patient(scanned) if by else selection.by_document(scanned)

    selected = _selected(frame, column, id_column, by, order)
    types = column_types(PatientRow if by else CohortRow)
    return _mapped(selected, rows_of, types, by_patient=bool(by))


def changes(
    frame: DataFrame,
    column: str = "text",
    *,
    within: str,
    order: str,
    id_column: str = "id",
    date_order: str | None = None,
    model: Embedder | None = None,
    rules: Rules | None = None,
) -> DataFrame:
    """Label each sentence of each patient's notes, as `sifted.changes` does.

    Args:
        frame: The notes.
        column: The name of the text column.
        within: The name of the patient column.
        order: The name of a column of dates or numbers. Ties are taken in the order of their ids.
        id_column: The name of the column of ids.
        date_order: "dmy", "mdy" or "ymd", for dates such as 03/04/2025.
        model: Its vectors help to find the sentence that another replaces.
        rules: A TOML file or a dict that extends or replaces the word lists.

    >>> import sifted.integrations.spark
    >>> rows = [(1, "p", "Warfarin 5 mg daily."), (2, "p", "Warfarin 2 mg daily.")]
    >>> notes = spark.createDataFrame(rows, "id int, patient string, text string")
    >>> found = sifted.integrations.spark.changes(notes, within="patient", order="id")
    >>> found.where("change = 'changed'").first().difference
    'number: 5 -> 2'
    """
    own_rules = Lexicon(rules).rules  # as data, because the executors lack the driver's files
    MergeRules(own_rules)  # a mistake shows here, and not in a task
    selected = _selected(frame, column, id_column, within, order)
    ranks = frame.sparkSession.sparkContext.broadcast(_ranks_of_dates(selected, date_order))
    broadcast = broadcast_model(frame, model or Embedder())

    def rows_of(notes: _Notes) -> Iterable[object]:
        return history.changes(
            notes["text"],
            within=notes["patient"],
            order=[ranks.value.get(date, date) for date in notes["order"]],
            ids=notes["id"],
            model=broadcast.value,
            rules=own_rules,
        )

    return _mapped(selected, rows_of, history.COLUMN_TYPES, by_patient=True)


def _selected(
    frame: DataFrame, column: str, id_column: str, patient: str | None, order: str | None
) -> DataFrame:
    return frame.select(
        column_of(frame, id_column).alias("id"),
        text_column(frame, column).alias("text"),
        (_patient_column(frame, patient) if patient else sql.lit("")).alias("patient"),
        (column_of(frame, order) if order else sql.lit(0)).alias("order"),
    )


def _patient_column(frame: DataFrame, name: str) -> Column:
    """Spaces around a name do not make another patient."""
    column = column_of(frame, name)
    if not isinstance(frame.schema[name].dataType, StringType):
        return column
    return sql.nullif(sql.regexp_replace(column, r"(?U)^\s+|\s+$", ""), sql.lit(""))


def _ranks_of_dates(notes: DataFrame, date_order: str | None) -> dict[str, float]:
    """Written dates are read together, as one may show the order of day and month for all."""
    if not isinstance(notes.schema["order"].dataType, StringType):
        return {}
    rows = notes.groupBy("order").agg(sql.min("id")).limit(_MAX_DISTINCT_DATES + 1).collect()
    if len(rows) > _MAX_DISTINCT_DATES:
        raise SiftedError("There are too many distinct dates to read. Cast them to timestamps.")
    dates = sortable_dates([date for date, _ in rows], [id for _, id in rows], date_order)
    # With a fraction, no rank can be taken for a date such as 311224.
    ranks = {date: rank + 0.5 for rank, date in enumerate(sorted(set(dates)))}
    return {written: ranks[date] for (written, _), date in zip(rows, dates, strict=True)}


def _mapped(
    notes: DataFrame,
    rows_of: Callable[[_Notes], Iterable[object]],
    types: dict[str, str],
    *,
    by_patient: bool,
) -> DataFrame:
    """Apply `rows_of` to chunks of notes. With `by_patient`, a chunk has whole patients."""

    def type_of(name: str) -> DataType:
        own_type = notes.schema["patient" if name == "patient" else "id"].dataType
        return _SPARK_TYPES.get(types[name], own_type)

    schema = StructType([StructField(name, type_of(name)) for name in types])
    arrow_schema = to_arrow_schema(schema)

    def task(batches: Iterable[pyarrow.RecordBatch]) -> Iterator[pyarrow.RecordBatch]:
        records = (record for batch in batches for record in batch.to_pylist())
        for chunk in _chunks(records, "patient" if by_patient else "id"):
            rows = list(rows_of({name: [x[name] for x in chunk] for name in chunk[0]}))
            columns = (
                arrow_array([getattr(row, field.name) for row in rows], field.type)
                for field in arrow_schema
            )
            yield pyarrow.record_batch(list(columns), arrow_schema)

    if by_patient:
        # Without a number, Spark would give all of an input of a few megabytes to one task.
        session = notes.sparkSession
        tasks = int(session.conf.get("spark.sql.shuffle.partitions") or 1)
        notes = notes.repartition(tasks, "patient").sortWithinPartitions("patient", "id")
    return notes.mapInArrow(task, schema)


def _chunks(records: Iterable[dict[str, Any]], key: str) -> Iterator[list[dict[str, Any]]]:
    """Consecutive records with one value of `key` stay together."""
    chunk: list[dict[str, Any]] = []
    for _, group in groupby(records, itemgetter(key)):
        chunk += group
        if len(chunk) >= _NOTES_PER_CHUNK:
            yield chunk
            chunk = []
    if chunk:
        yield chunk
