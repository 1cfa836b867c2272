import json
from pathlib import Path

import pandas
import pyarrow.parquet
import pytest
from support import records, rows_of

import sifted
from sifted import SiftedError, SiftedWarning
from sifted.cohorts import scanning, study

VISITS = [
    ("a", "p1", "2025-03-01", "Possible pneumonia.\nImpression: Pneumonia, worse."),
    ("b", "p1", "2024-11-09", "PMH: pneumonia"),
    ("c", "p2", "2025-01-01", "No pneumonia. Her son has asthma."),
    ("d", "p3", "2025-01-02", "Chest infection. Suspected pneumonia."),
    ("e", "p3", "2025-01-03", "She has asthma."),
]
IDS, PATIENTS, DATES, TEXTS = map(list, zip(*VISITS, strict=True))


@pytest.fixture
def visits(tmp_path):
    frame = pandas.DataFrame(VISITS, columns=["id", "patient", "date", "text"])
    frame.to_csv(tmp_path / "visits.csv", index=False)


def members(*findings, **options):
    return [(row.id, row.status) for row in sifted.cohort(TEXTS, *findings, ids=IDS, **options)]


def test_each_document_has_its_strongest_mention():
    rows = sifted.cohort(iter([None, *TEXTS]), "pneumonia")
    assert [(x.id, x.status, x.mentions) for x in rows] == [
        (1, "present", 2),
        (2, "past", 1),
        (4, "possible", 1),
    ]
    assert (rows[0].evidence, rows[0].section) == ("Impression: Pneumonia, worse.", "impression")
    assert all(TEXTS[row.id - 1][row.start : row.end] == row.evidence for row in rows)
    counts = {status: count for status, count in rows.summary["pneumonia"].items() if count}
    assert counts == {"present": 1, "past": 1, "possible": 2, "absent": 1}
    assert rows.to_pandas()["cue"].tolist() == ["", "PMH", "Suspected"]


def test_statuses_sections_synonyms_and_exclusions():
    assert members("pneumonia", status="absent") == [("c", "absent")]
    assert members("asthma", status=["someone_else"]) == [("c", "someone else")]
    assert members("pneumonia", section="IMP") == [("a", "present")]
    assert members({"pneumonia": ["chest infection"]})[-1] == ("d", "present")
    assert members("pneumonia|chest infection")[-1] == ("d", "present")
    assert members("pneumonia", without="chest infection") == []  # of which it is a kind
    assert [id for id, _ in members("pneumonia", without="chest infection", exact=True)] == [
        "a",
        "b",
    ]
    assert members("pneumonia", status="absent", without="asthma") == [("c", "absent")]


def test_a_row_for_each_patient():
    p1, p3 = sifted.cohort(TEXTS, "pneumonia", ids=IDS, by=pandas.Series(PATIENTS), order=DATES)
    assert (p1.patient, p1.status, p1.documents, p1.mentions) == ("p1", "present", 2, 3)
    assert (p1.first_id, p1.first_evidence, p1.last_id) == ("b", "PMH: pneumonia", "a")
    assert (p3.first_id, p3.last_id) == ("d", "d")
    (only,) = sifted.cohort(TEXTS, "pneumonia", ids=IDS, by=PATIENTS, without="asthma")
    assert (only.patient, only.first_id, only.last_id) == ("p1", "a", "b")


def test_a_section_that_no_mention_is_in_gives_a_warning():
    with pytest.warns(SiftedWarning, match="Did you mean 'impression'"):
        assert members("pneumonia", section="impresion") == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"findings": []}, "no finding"),
        ({"findings": ["?!"]}, "has no word"),
        ({"findings": [None]}, "cannot be None"),
        ({"status": "negated"}, "no status 'negated'"),
        ({"ids": [1]}, "more texts than ids"),
        ({"by": "patient"}, "a value for each text"),
        ({"by": [*PATIENTS, "p9"]}, "more values of by"),
        ({"order": DATES}, "Give by too"),
        ({"by": PATIENTS, "order": ["01/02/2025"] * 5}, "ambiguous. Give --date-order"),
        ({"workers": 0}, "workers cannot be 0"),
    ],
)
def test_bad_input_is_explained(options, message):
    with pytest.raises(SiftedError, match=message):
        sifted.cohort(TEXTS, **{"findings": "pneumonia"} | options)


def test_workers_give_the_same_rows(monkeypatch, only_workers):
    monkeypatch.setattr(study, "worker_count", lambda workers: workers or 2)
    texts, options = [*TEXTS, "Kein asthma."] * 30, {"rules": {"cues": {"absent": ["kein"]}}}
    alone = sifted.cohort(texts, ["pneumonia", "asthma"], workers=1, **options)
    monkeypatch.setattr(scanning.Scanner, "scan", None)  # in this process only
    assert sifted.cohort(texts, ["pneumonia", "asthma"], **options) == alone
    assert len(alone) == 4 * 30


def test_the_evidence_of_a_huge_sentence_is_near_the_mention():
    text = "word " * 50_000 + "severe gout " + "word " * 50_000
    (row,) = sifted.cohort([text], "gout")
    assert "severe gout" in row.evidence == text[row.start : row.end]
    assert len(row.evidence) < 1100


def test_the_command_gives_the_rows_of_the_function(cli, visits):
    done = cli("cohort visits.csv --find pneumonia --json")
    assert (
        records(done.out) == sifted.cohort(Path("visits.csv"), "pneumonia").to_arrow().to_pylist()
    )
    assert (
        "pneumonia: 3 of 5 documents. Mentions: 1 present, 1 past, 2 possible, 1 absent."
        in done.err
    )
    out = cli(
        "cohort visits.csv --find pneumonia --by patient --order date -o p.parquet --json"
    ).out
    assert json.loads(out)["members"] == 2
    assert pyarrow.parquet.read_table("p.parquet")["first_id"].to_pylist() == ["b", "d"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("f.txt", "pneumonia | chest infection\n\nasthma\n"),
        ("f.csv", "Finding;Synonyms\npneumonia;chest infection\nasthma;\n"),
        ("f.csv", "pneumonia,chest infection\nasthma,\n"),
        (
            "f.tsv",
            "finding\tsynonym\tuse\npneumonia\tchest infection\tYes\nasthma\tpneumonia\tno\n",
        ),
    ],
)
def test_files_of_findings_as_people_write_them(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    assert members(tmp_path / name) == members(["pneumonia|chest infection", "asthma"])


def test_suggestions_enter_only_when_accepted(cli):
    notes = [
        "A left pleural effusion.",
        "Some pleural seepage.",
        "A pericardial effusion.",
        "The knee is swollen.",
    ]
    Path("notes.txt").write_text("\n".join(notes * 2))
    cli("cohort notes.txt --format text --suggest -o s.csv --find", Path("pleural effusion"))
    suggested = {row["synonym"]: row for row in rows_of("s.csv")}
    own = suggested["pleural seepage"]
    assert (own["example"], own["use"], own["count"]) == ("Some pleural seepage.", "no", "2")
    assert suggested.keys().isdisjoint(["left pleural effusion", "pericardial effusion"])

    def found():
        return [
            x["id"]
            for x in records(cli("cohort notes.txt --format text --findings s.csv --json").out)
        ]

    assert found() == [1, 5]
    Path("s.csv").write_text(
        Path("s.csv").read_text().replace("pleural seepage,no", "pleural seepage,yes")
    )
    assert found() == [1, 2, 5, 6]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "Give --find or --findings"),
        ("--find x --by ward", "no column 'ward'"),
        ("--find x --report r.pdf", "End r.pdf in .html"),
        ("--find x -o visits.csv", "also an input"),
        ("--find x --suggest --by patient", "Leave out the cohort's options"),
    ],
)
def test_bad_command_lines_are_explained(cli, visits, options, message):
    assert message in cli("cohort visits.csv", options, status=1).err
