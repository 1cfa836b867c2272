"""Every job reads ids, patients, dates and missing values by one rule, from every kind of input."""

import csv
import datetime
import pickle
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given, settings, strategies
from support import records, rows_of

import sifted
from sifted import Index, SiftedError, SiftedWarning

SENTENCES = [
    "High fever.",
    "No fever.",
    "Warfarin 5 mg daily.",
    "Warfarin 2 mg daily.",
    "Dry cough.",
]
NOTE = strategies.lists(strategies.sampled_from(SENTENCES), min_size=1, max_size=3).map(" ".join)


@strategies.composite
def tables(draw):
    """Columns with unfamiliar names, whose ids, patients and dates come in several forms."""
    days = draw(strategies.lists(strategies.integers(0, 800), min_size=2, max_size=7, unique=True))
    as_id, as_patient = (draw(strategies.sampled_from([int, "n{}".format])) for _ in range(2))
    layout = draw(strategies.sampled_from(["%Y-%m-%d", "%d %b %Y", "%Y%m%d", "%Y-%m-%d 9:30"]))
    start = datetime.date(2024, 6, 1)
    return {
        "key": [as_id(day + 1) for day in days],
        "who": [as_patient(draw(strategies.integers(1, 3))) for _ in days],
        "seen": [(start + datetime.timedelta(day)).strftime(layout) for day in days],
        "prose": [draw(NOTE) for _ in days],
    }


# Each job in Python, given the notes, their patients and their dates; and its command.
JOBS = [
    (lambda notes, _, __, **names: sifted.cohort(notes, ["fever"], **names), "cohort --find fever"),
    (
        lambda notes, who, seen, **names: sifted.cohort(
            notes, ["fever"], by=who, order=seen, **names
        ),
        "cohort --find fever --by who --order seen",
    ),
    (
        lambda notes, who, seen, **names: sifted.changes(notes, within=who, order=seen, **names),
        "changes --within who --order seen",
    ),
    (
        lambda notes, who, _, **names: sifted.dedupe(notes, within=who, sentences=True, **names),
        "dedupe --within who --sentences",
    ),
]


@pytest.mark.parametrize(("job", "command"), JOBS, ids=[command for _, command in JOBS])
@settings(max_examples=6)
@given(columns=tables())
def test_every_input_gives_the_same_rows_in_python_and_from_the_command(
    cli, tmp_path_factory, model, job, command, columns
):
    folder = tmp_path_factory.mktemp("inputs")
    file, frame = folder / "notes.parquet", pandas.DataFrame(columns)
    frame.to_parquet(file)
    names = {"column": "prose", "id_column": "key"}
    expected = records(cli(command, file, "--column prose --id-column key --json").out)

    def rows(result):
        return result.to_arrow().to_pylist()

    with Index.create(folder / "index", frame, model=model, **names) as index:
        assert rows(job(index, "who", "seen")) == expected
    for table in (frame, pyarrow.table(columns), file):
        assert rows(job(table, "who", "seen", **names)) == expected
    assert rows(job(frame.set_index("key"), "who", "seen", column="prose")) == expected
    from_lists = rows(job(columns["prose"], columns["who"], columns["seen"], ids=columns["key"]))
    unnamed = [
        {name: row[name] for name in row if name not in ("who", "within")} for row in from_lists
    ]
    assert unnamed == [{name: row[name] for name in row if name != "who"} for row in expected]


@pytest.fixture
def frame():
    return pandas.DataFrame(
        {
            "MRN": [7, 7, 8, 8],
            "Note Date": ["12/31/2024", "01/02/2025", "01/02/2025", "12/01/2024"],
            "Body": ["No fever.", "High fever.", "A fever.", "A fever."],
        },
        index=[10, 11, 12, 13],
    )


def test_columns_are_found_by_their_names_and_rows_carry_the_patient_and_date(frame):
    polars = pytest.importorskip("polars")
    for table, ids in ((frame, [11, 12, 13]), (polars.from_pandas(frame).lazy(), [1, 2, 3])):
        rows = sifted.cohort(table, ["fever"])
        assert [row.id for row in rows] == ids
        assert rows.to_polars()["patient", "date"].row(0) == (7, "01/02/2025")
    assert [(x.id, x.change) for x in sifted.changes(frame)][2:] == [(13, "new"), (12, "copied")]
    assert sifted.dedupe(frame).to_pandas()["patient"].tolist() == [7, 7, 8, 8]
    assert sifted.suggest_synonyms(frame, "pyrexia").known[0].synonym == "fever"


def test_rows_of_a_filtered_column_join_back_onto_their_notes(frame):
    texts = frame[frame.MRN == 8].Body
    assert [row.id for row in sifted.cohort(texts, ["fever"])] == [12, 13]
    assert [row.source for row in sifted.changes(texts)] == [None, 12]
    assert sifted.dedupe(texts).to_arrow()["duplicate_of"].to_pylist() == [None, 12]
    with pytest.warns(SiftedWarning, match="repeated values"):
        sifted.cohort(pandas.concat([texts, texts]), ["fever"])


def test_an_index_gives_ids_back_in_their_own_type(frame, model, tmp_path, cli):
    with Index.create("whole", frame, model=model) as index:
        hits = index.search("fever", where={"MRN": 8}).to_pandas()
        assert sorted(hits.merge(frame, left_on="id", right_index=True)["id"]) == [12, 13]
    cli("search whole fever -o hits.parquet")
    assert pyarrow.parquet.read_schema("hits.parquet").field("id").type == pyarrow.int64()
    with Index.create("split", frame.Body, metadata=frame[["MRN"]], sentences=True) as index:
        (hit,) = index.search("high fever", 1)
        assert (hit.id, hit.metadata["document"], hit.metadata["MRN"]) == ("11#1", 11, 7)
        assert [row.id for row in sifted.cohort(Path("split"), ["fever"])] == [11, 12, 13]


def test_the_row_numbers_of_another_frame_replace_nothing(model, tmp_path):
    first, second = (pandas.DataFrame({"text": [f"{x} 1.", f"{x} 2."]}) for x in ("Gout", "Rash"))
    with Index.create(tmp_path / "index", first, model=model) as index:
        with pytest.raises(SiftedError, match=r"ids=frame\.index"):
            index.add(second[1:])
        index.add(second)
        index.add(second[1:], ids=second.index[1:])
        rows = index.to_arrow().to_pydict()
    assert rows == {"id": [0, 2, 3, 1], "text": ["Gout 1.", "Rash 1.", "Rash 2.", "Rash 2."]}


@pytest.mark.parametrize(
    "dates",
    [
        ["31122024", "01012025"],
        [31122024, 1012025],
        ["12.2024", "01.2025"],
        ["12/31/2024", "3 Feb 2025"],
        ["2024-12-31 9:30", "2024-12-31 10:30"],
        ["2019", "2019-01-02"],
        ["2025-11-02 01:50 EDT", "2025-11-02 01:10 EST"],
        ["05-JAN-25 10.30.00.000000 AM", "05-JAN-25 01.30.00.000000 PM"],
        [datetime.date(2024, 12, 31), pandas.Timestamp("2025-01-01", tz="UTC")],
    ],
    ids=str,
)
def test_cohorts_and_charts_are_in_the_same_order(dates):
    notes, options = ["A fever.", "High fever."], {"order": dates[::-1], "ids": ["late", "early"]}
    (row,) = sifted.cohort(notes, ["fever"], by=["p", "p"], **options)
    assert (row.first_id, row.last_id, row.first_date) == ("early", "late", dates[0])
    assert sifted.changes(notes, **options)[0].id == "early"


def test_a_note_outside_the_cohort_may_show_the_order_of_day_and_month():
    notes, dates = ["Fever.", "Fever.", "Well."], ["01/02/2025", "02/01/2025", "25/12/2024"]
    assert sifted.cohort(notes, ["fever"], by=["p"] * 3, order=dates)[0].first_id == 1
    options = {"by": ["p"] * 2, "order": dates[:2], "date_order": "mdy"}
    assert sifted.cohort(notes[:2], ["fever"], **options)[0].first_id == 0


def passing(tmp_path, model, values, where, **options):
    metadata = [{"at": value} for value in values]
    with Index.create(
        tmp_path / "i", ["fever"] * len(values), metadata=metadata, model=model
    ) as index:
        return sorted(int(hit.id) for hit in index.search("fever", where={"at": where}, **options))


TIMES = ["2025-03-14", "2025-03-15 09:30:00", "2025-03-15T23:30:00-05:00", "16 Mar 2025", None]


@pytest.mark.parametrize(
    ("values", "where", "expected"),
    [
        (["12/31/2019", "03/15/2025"], {"<": "2020-01-01"}, [1]),
        (["12/31/2019", "03/15/2025"], {">": "01/02/2020"}, [2]),
        (["12/31/2019", "03/15/2025"], {"<": 2020}, [1]),
        (["31122024", "01012025"], {">=": "01012025"}, [2]),
        ([20241231, 20250101], {"<=": datetime.date(2024, 12, 31)}, [1]),
        (["2019", "2020-06"], {"<": "2019-06-01"}, [1]),
        (TIMES, {"<=": "2025-03-15"}, [1, 2, 3]),
        (TIMES, {"<": "2025-03-15"}, [1]),
        (TIMES, {">": "15 March 2025"}, [4]),
        (TIMES, {">=": "2025-03-15"}, [2, 3, 4]),
        (TIMES, "2025-03-15", [2, 3]),
        (TIMES, {"!=": "2025-03-15"}, [1, 4, 5]),
        (TIMES, {"<=": "2025-03"}, [1, 2, 3, 4]),
        (TIMES, {"<=": 2025}, [1, 2, 3, 4]),
        (TIMES, {">": "2025-03-15 10:00"}, [3, 4]),
        (TIMES, {">": "2025-03-16T01:00Z"}, [3]),
        (["03/04/2025", "04/03/2025"], "03/04/2025", [1]),
        ([1999, 2500, 300], {">=": 2000}, [2]),
        (TIMES, 2025, [1, 2, 3, 4]),
        (TIMES, {"<=": np.datetime64("2025-03-15")}, [1, 2, 3]),
        (["1001-01", "1001-01-02", "1001-1"], "1001-01", [1]),
        (["10-11-12", "77-81-93", "45-67-89"], "11-10-12", []),
        ([3.2019, 2.5, 4.0], {"<": 3.2019}, [2]),
        (["a", "b", "c"], pandas.Series(["a", "c"]), [1, 3]),
        ([1, 2, 3], np.array([1, 3]), [1, 3]),
        (["8.0", 8, "80", "8.5"], 8, [1, 2]),
        (["8.0", 8, "80", "8.5"], "8.0", [1, 2]),
    ],
    ids=str,
)
def test_filters_read_dates_and_numbers_by_the_same_rules(tmp_path, model, values, where, expected):
    assert passing(tmp_path, model, values, where) == expected


def test_filters_name_what_they_cannot_read(tmp_path_factory, model):
    dates, where = ["03/04/2025", "04/03/2025"], {"<": "2025-04-01"}
    folder = tmp_path_factory.mktemp
    with pytest.raises(SiftedError, match="--date-order"):
        passing(folder("a"), model, dates, where)
    with pytest.raises(SiftedError, match="no date 2020-02-30"):
        passing(folder("d"), model, dates, {"<": "2020-02-30"})
    assert passing(folder("b"), model, dates, where, date_order="dmy") == [2]
    with pytest.warns(SiftedWarning, match="1 value that cannot be read as a date"):
        assert passing(folder("c"), model, ["unknown", "2025-01-01"], where) == [2]


def write_notes(*rows):
    with Path("notes.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("id", "patient", "type", "date", "text"), *rows])


def test_a_repeated_option_groups_by_every_column(cli):
    kinds = [("p", "call"), ("q", "call"), ("p", "visit"), ("p", "call")]
    write_notes(*((i, *kind, f"2025-01-0{i + 1}", "Fever.") for i, kind in enumerate(kinds)))

    def column(name, command):
        return [row[name] for row in records(cli(command, "notes.csv --json").out)]

    assert column("group", "dedupe --within patient --within type") == [1, 2, 3, 1]
    changes = "changes --within type --within patient --order date"
    assert column("source", changes) == [None, "0", None, None]
    assert list(zip(column("patient", changes), column("type", changes), strict=True))[1:] == [
        kinds[3],
        *kinds[1:3],
    ]
    assert column("documents", "cohort --find fever --by patient --by type") == [2, 1, 1]


@pytest.mark.parametrize("missing", ["", " ", "nan", None, float("nan"), pandas.NA])
def test_missing_patients_are_never_grouped(missing):
    notes, patients = ["Fever.", "Fever.", "Asthma."], [missing] * 3
    assert sifted.dedupe(notes, within=patients).keep.all()
    assert sifted.dedupe(
        notes, within=patients, reference=notes, reference_within=patients
    ).keep.all()
    with pytest.warns(SiftedWarning, match="2 rows of the cohort had no patient"):
        rows = sifted.cohort(notes, ["fever"], by=patients, without="asthma")
    assert [(row.patient, row.documents) for row in rows] == [(None, 1), (None, 1)]
    with pytest.raises(SiftedError, match="has no patient"):
        sifted.changes(notes, within=patients)


def groups_of_each_job(tmp_path, model, patients):
    """Yields, for each job, a function that gives the number of patients that it sees."""
    notes = ["Fever."] * len(patients)
    yield lambda: len(sifted.cohort(notes, ["fever"], by=patients))
    yield lambda: sifted.changes(notes, within=patients).counts["patients"]
    yield lambda: sifted.dedupe(notes, within=patients, model=model).keep.sum()
    metadata = [{"patient": patient} for patient in patients]
    with Index.create(tmp_path / "index", notes, metadata=metadata, model=model) as index:
        yield lambda: len(index.search("fever", by="patient"))
        yield lambda: 1 + len(index.search("fever", where={"patient": {"!=": patients[0]}}))


@pytest.mark.parametrize("patients", [["8.0", "8"], [8.0, 8, " 8 "]])
def test_a_whole_number_is_one_patient(tmp_path, model, patients):
    assert [count() for count in groups_of_each_job(tmp_path, model, patients)] == [1] * 5


@pytest.mark.parametrize("patients", [["ab1", "AB1"], ["007", "7"]])
def test_other_spellings_stay_apart_and_are_named(tmp_path, model, patients):
    for count in groups_of_each_job(tmp_path, model, patients):
        with pytest.warns(SiftedWarning, match="'{}' and '{}'".format(*patients)):
            assert count() == 2


def test_a_folder_counts_once_by_whatever_path(cli, tmp_path, monkeypatch):
    Path("one/sub").mkdir(parents=True)
    Path("one/sub/a.txt").write_text("Fever. Cough.")
    Path("one/b.txt").write_text("Fever.")
    Path("link").symlink_to("one")
    assert (
        len(records(cli("cohort one/sub link", tmp_path / "one", "--find fever --json").out)) == 2
    )
    cli("index one --sentences -o index")
    monkeypatch.chdir("one")
    for path in (tmp_path / "one", Path("../link"), Path("sub/a.txt")):
        assert "holds 3 texts" in cli("index", path, "--sentences -o ../index").err


def test_the_library_keeps_apart_what_the_headings_deny_and_report():
    notes = ["Denies:\nFever", "Reports:\nFever", "Denies:\nFever"]
    rows = sifted.dedupe(notes, sentences=True).to_arrow().to_pylist()
    assert [row["duplicate_of"] for row in rows if row["text"] == "Fever"] == [None, None, "0#2"]


@pytest.mark.parametrize(
    "job", [lambda x, **y: sifted.cohort(x, "fever", **y), sifted.changes, sifted.dedupe]
)
def test_a_result_is_written_streamed_shown_and_reported(job, frame, tmp_path):
    frame.loc[11, "Body"] = "A <3 cm> fever."
    result = job(frame)
    result.write(tmp_path / "kept.csv")
    job(frame, output=tmp_path / "streamed.csv")
    assert rows_of(tmp_path / "kept.csv") == rows_of(tmp_path / "streamed.csv")
    assert len(rows_of(tmp_path / "kept.csv")) == result.to_arrow().num_rows > 0
    assert "A &lt;3 cm&gt; fever." in result._repr_html_()
    result.report(tmp_path / "page.html")
    assert "fever" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_a_worker_process_can_return_rows():
    rows = pickle.loads(pickle.dumps(sifted.cohort(iter(["Fever."]), "fever")))
    assert (rows.to_arrow()["id"].to_pylist(), rows.members) == ([0], {"fever": 1})


def test_own_rows_of_files_with_different_columns_are_united(cli):
    Path("a.csv").write_text("id,text,ward\n1,Fever.,A\n")
    Path("b.csv").write_text("id,body\n2,Fever.\n3,Cough.\n")
    assert records(cli("dedupe a.csv b.csv --keep-only --json").out) == [
        {"id": "1", "text": "Fever.", "ward": "A", "body": None},
        {"id": "3", "text": None, "ward": None, "body": "Cough."},
    ]


def test_a_chart_without_a_patient_column_says_so(frame):
    with pytest.warns(SiftedWarning, match="Give within"):
        sifted.changes(frame.rename(columns={"MRN": "case"})[:2])


@pytest.mark.parametrize("command", ["--help", "cohort --help"])
def test_the_help_shows_no_type_after_a_flag(cli, command):
    shown = cli(command).out
    assert "--help" in shown
    assert "bool" not in shown


def test_the_patient_may_be_in_the_pandas_index_or_in_a_list(frame):
    expected = sifted.changes(frame, ids=range(4))
    assert sifted.changes(frame.set_index(["MRN", "Note Date"]), ids=range(4)) == expected
    rows = sifted.cohort(frame, ["fever"], by=["a", "a", "b", "b"])
    assert [row.patient for row in rows] == ["a", "b"]


def test_an_arrow_table_keeps_its_types_and_may_be_a_stream():
    table = pyarrow.table(
        [pyarrow.array([4], "int32"), ["Fever."], [1], [2]], ["id", "text", *"xx"]
    )
    for notes in (table, table.to_reader(), table[:0]):
        assert sifted.cohort(notes, ["fever"]).to_arrow()["id"].type == "int32"


def test_columns_may_be_named_by_numbers():
    frame = pandas.DataFrame([["a", "Fever."]])
    assert sifted.cohort(frame, ["fever"], column=1, id_column=0)[0].id == "a"


def test_a_number_among_numbers_is_no_month():
    rows = sifted.cohort(["Fever."] * 2, ["fever"], by=["p", "p"], order=[2.5, 1.2013])
    assert rows[0].first_id == 1


@pytest.mark.parametrize("change", [list.reverse, list.pop])
def test_own_rows_are_refused_if_the_input_has_changed(change):
    texts = ["Fever.", "Fever.", "Cough."]
    results = sifted.dedupe(texts).kept_rows(), sifted.changes(texts).condensed_rows()
    change(texts)
    for rows in results:
        with pytest.raises(SiftedError, match="has changed"):
            rows.to_arrow()


def test_rows_that_were_streamed_are_not_taken_for_none(tmp_path):
    rows = sifted.cohort(["Fever."], ["fever"], output=tmp_path / "a.csv")
    with pytest.raises(SiftedError, match="not kept"):
        rows.write(tmp_path / "a.csv")


def test_row_numbers_do_not_replace_the_same_text_of_another_patient(model, tmp_path):
    first, second = (pandas.DataFrame({"text": "Normal.", "mrn": x}, [5]) for x in (7, 8))
    with Index.create(tmp_path / "index", first, model=model) as index:
        index.add(first)
        with pytest.raises(SiftedError, match="pandas index"):
            index.add(second)


def test_an_index_takes_any_kind_of_id(model, tmp_path):
    ids = [2**63 + 1, 2, 3]
    with Index.create(tmp_path / "index", ["Fever."] * 3, ids=ids, model=model) as index:
        assert index.delete(Decimal(3)) == 1
        found = sifted.cohort(index, ["fever"]).to_arrow()["id"].to_pylist()
    assert found == [str(2**63 + 1), "2"]
