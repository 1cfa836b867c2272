"""Cohorts, mentions and changes for a DataFrame of notes, with the rows that one machine gives."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import pyarrow
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import DateType, StringType, TimestampNTZType, TimestampType

import sifted
from sifted.cohorts.findings import Findings, synonyms_of
from sifted.embedder import Embedder
from sifted.errors import SiftedError
from sifted.integrations.spark.workers import broadcast_model, column_of, group_key, text_column
from sifted.io.dates import DateFormat, DateOrder, sortable_dates
from sifted.io.index.filters import checked_where, passing_values
from sifted.io.readers import names
from sifted.io.rows import Rows
from sifted.io.values import as_list
from sifted.notes.lexicon import Lexicon, Rules
from sifted.notes.vocabulary.graph import PortableVocabulary, Vocabulary
from sifted.notes.vocabulary.loading import Vocabularies, load_vocabulary

_MAX_DISTINCT_DATES = 1_000_000
_DEFAULT_TASKS = 200
_ID, _TEXT, _GROUP, _VALUE = "sifted_id", "sifted_text", "sifted_group", "sifted_value"


def cohort(
    frame: DataFrame,
    findings: Findings,
    column: str = "text",
    *,
    id_column: str = "id",
    status: str | Iterable[str] | None = None,
    section: str | Iterable[str] | None = None,
    without: Findings = (),
    all: bool = False,
    latest: bool = False,
    where: Mapping[str, Any] | None = None,
    by: str | list[str] | None = None,
    order: str | None = None,
    date_order: str | None = None,
    exact: bool = False,
    vocabulary: Vocabularies = None,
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
        all, latest, where, exact, vocabulary: As `sifted.cohort` takes them.
        by: The name of the patient column, or several, to get a row for each patient and finding.
        order: With `by`, the name of a column of dates or numbers. By default, the ids.
        date_order: "dmy", "mdy" or "ymd", for dates such as 03/04/2025.
        rules: A TOML file or a dict that extends or replaces the word lists.

    >>> import sifted.integrations.spark
    >>> notes = spark.createDataFrame([(1, "No fever."), (2, "High fever.")], "id int, text string")
    >>> [row.id for row in sifted.integrations.spark.cohort(notes, ["fever"]).collect()]
    [2]
    """
    if latest and by and order is None:
        familiar = names.first_named(frame.columns, names.DATE)
        order = None if familiar is None else frame.columns[familiar]
    notes = _selected(
        _filtered(frame, where or {}, date_order), column, id_column, as_list(by), order
    )
    known = _broadcast_vocabulary(frame, vocabulary)
    # Findings and rules go as data, because the executors lack the driver's files.
    options: dict[str, Any] = {
        "findings": synonyms_of(findings),
        "without": synonyms_of(without),
        "status": as_list(status),
        "section": as_list(section),
        "all": all,
        "latest": latest,
        "exact": exact,
        "rules": Lexicon(rules).rules,
        "date_order": _date_format(frame, order, id_column, date_order),
    }

    def job(chunk: pyarrow.Table) -> Rows:
        return sifted.cohort(
            chunk,
            by=by,
            order=order,
            workers=1,
            column=_TEXT,
            id_column=_ID,
            vocabulary=known(),
            **options,
        )

    return _mapped(notes, job, as_list(by))


def mentions(
    frame: DataFrame,
    vocabulary: Vocabularies = None,
    column: str = "text",
    *,
    id_column: str = "id",
    omop: bool = False,
    rules: Rules | None = None,
) -> DataFrame:
    """List every mention of a concept, as `sifted.mentions` does.

    Args:
        frame: The notes.
        vocabulary: As `sifted.mentions` takes it. Only the driver needs its files.
        column: The name of the text column.
        id_column: The name of the column of ids.
        omop: Give the columns of OMOP's NOTE_NLP table. Its ids are distinct, but have gaps.
        rules: A TOML file or a dict that extends or replaces the word lists.

    >>> import sifted.integrations.spark
    >>> notes = spark.createDataFrame([(1, "On Coumadin.")], "id int, text string")
    >>> sifted.integrations.spark.mentions(notes).first().name
    'warfarin'
    """
    known, own_rules = _broadcast_vocabulary(frame, vocabulary), Lexicon(rules).rules

    def job(chunk: pyarrow.Table) -> Rows:
        return sifted.mentions(
            chunk, known(), column=_TEXT, id_column=_ID, omop=omop, rules=own_rules, workers=1
        )

    rows = _mapped(_selected(frame, column, id_column, [], None), job, [])
    return rows.withColumn("note_nlp_id", sql.monotonically_increasing_id() + 1) if omop else rows


def changes(
    frame: DataFrame,
    column: str = "text",
    *,
    within: str | list[str],
    order: str,
    id_column: str = "id",
    date_order: str | None = None,
    model: Embedder | None = None,
    vocabulary: Vocabularies = None,
    rules: Rules | None = None,
) -> DataFrame:
    """Label each sentence of each patient's notes, as `sifted.changes` does.

    Args:
        frame: The notes.
        column: The name of the text column.
        within: The name of the patient column, or several.
        order: The name of a column of dates or numbers. Ties are taken in the order of their ids.
        id_column: The name of the column of ids.
        date_order: "dmy", "mdy" or "ymd", for dates such as 03/04/2025.
        model: Its vectors help to find the sentence that another replaces.
        vocabulary: As `sifted.changes` takes it.
        rules: A TOML file or a dict that extends or replaces the word lists.

    >>> import sifted.integrations.spark
    >>> rows = [(1, "p", "Warfarin 5 mg daily."), (2, "p", "Warfarin 2 mg daily.")]
    >>> notes = spark.createDataFrame(rows, "id int, patient string, text string")
    >>> found = sifted.integrations.spark.changes(notes, within="patient", order="id")
    >>> found.where("change = 'changed'").first().difference
    'number: 5 -> 2'
    """
    notes = _selected(frame, column, id_column, as_list(within), order)
    own_rules = Lexicon(rules).rules
    dates = _date_format(frame, order, id_column, date_order)
    broadcast = broadcast_model(frame, model) if model else None
    known = _broadcast_vocabulary(frame, vocabulary)

    def job(chunk: pyarrow.Table) -> Rows:
        return sifted.changes(
            chunk,
            column=_TEXT,
            id_column=_ID,
            within=within,
            order=order,
            date_order=dates,
            model=broadcast.value if broadcast else None,
            vocabulary=known(),
            workers=1,
            rules=own_rules,
        )

    return _mapped(notes, job, as_list(within))


def _broadcast_vocabulary(frame: DataFrame, given: Vocabularies) -> Callable[[], Vocabulary | None]:
    """A function that gives the vocabulary on an executor, which has only the built-in files."""
    vocabulary = load_vocabulary(given)
    if vocabulary.sources == (None,):
        return lambda: None
    broadcast = frame.sparkSession.sparkContext.broadcast(
        PortableVocabulary(vocabulary.arrays, vocabulary.sources)
    )
    return lambda: broadcast.value


def _filtered(frame: DataFrame, where: Mapping[str, Any], date_order: str | None) -> DataFrame:
    """The driver judges each column's distinct values, so the filters are those of a search."""
    for name in checked_where(where):
        values = frame.select(column_of(frame, name).alias(_VALUE)).distinct()
        rows = values.limit(_MAX_DISTINCT_DATES + 1).collect()
        if len(rows) > _MAX_DISTINCT_DATES:
            raise SiftedError(f"{name} has too many distinct values. Filter it with Spark first.")
        kept = [rows[x] for x in passing_values(where, name, [row[0] for row in rows], date_order)]
        passing = sql.broadcast(frame.sparkSession.createDataFrame(kept, values.schema))
        frame = frame.join(passing, column_of(frame, name).eqNullSafe(passing[_VALUE]), "left_semi")
    return frame


def _selected(
    frame: DataFrame, column: str, id_column: str, groups: list[str], order: str | None
) -> DataFrame:
    """The id, the text, the named columns, and any that hold the patient and the date."""
    familiar = (names.first_named(frame.columns, x) for x in (names.PATIENT, names.DATE))
    others = [*groups, *as_list(order), *(frame.columns[at] for at in familiar if at is not None)]
    return frame.select(
        column_of(frame, id_column).alias(_ID),
        text_column(frame, column).alias(_TEXT),
        *(column_of(frame, name) for name in dict.fromkeys(others)),
    )


def _date_format(
    frame: DataFrame, order: str | None, id_column: str, date_order: str | None
) -> DateOrder:
    """Written dates are read together, as one may show the order of day and month for all."""
    if not order or isinstance(
        frame.schema[order].dataType, DateType | TimestampType | TimestampNTZType
    ):
        return date_order
    first_ids = frame.groupBy(column_of(frame, order)).agg(sql.min(column_of(frame, id_column)))
    rows = first_ids.limit(_MAX_DISTINCT_DATES + 1).collect()
    dates = [date for date, _ in rows]
    written = DateFormat.of(dates, date_order)
    if len(rows) > _MAX_DISTINCT_DATES and isinstance(frame.schema[order].dataType, StringType):
        raise SiftedError("There are too many distinct dates to read. Cast them to timestamps.")
    sortable_dates(dates, [id for _, id in rows], written)  # a mistake shows here, not in a task
    return written


def _mapped(notes: DataFrame, job: Callable[[pyarrow.Table], Rows], groups: list[str]) -> DataFrame:
    """Run the job on chunks of notes. With `groups`, a chunk has whole patients."""
    # A run without notes gives the columns, and shows a mistake in the options on the driver.
    schema = job(to_arrow_schema(notes.schema, timezone="UTC").empty_table()).to_arrow().schema

    def task(batches: Iterable[pyarrow.RecordBatch]) -> Iterator[pyarrow.RecordBatch]:
        for chunk in _chunks(batches, _GROUP if groups else _ID):
            yield from job(chunk).to_arrow().cast(schema).to_batches()

    if groups:
        # Without a number, Spark would give all of an input of a few megabytes to one task.
        setting = notes.sparkSession.conf.get("spark.sql.shuffle.partitions") or ""
        tasks = int(setting) if setting.isdecimal() else _DEFAULT_TASKS  # Databricks has "auto"
        notes = notes.withColumn(_GROUP, group_key(notes, groups))
        notes = notes.repartition(tasks, _GROUP).sortWithinPartitions(_GROUP, _ID)
    return notes.mapInArrow(task, from_arrow_schema(schema, prefer_timestamp_ntz=True))


def _chunks(batches: Iterable[pyarrow.RecordBatch], key: str) -> Iterator[pyarrow.Table]:
    """Consecutive rows with one value of `key` stay together."""
    held: list[pyarrow.RecordBatch] = []
    for batch in batches:
        held.append(batch)
        keys = batch[key].to_pylist()
        last_group = keys.index(keys[-1]) if keys else 0
        if last_group:
            yield pyarrow.Table.from_batches([*held[:-1], batch[:last_group]])
            held = [batch[last_group:]]
    if held:
        yield pyarrow.Table.from_batches(held)
