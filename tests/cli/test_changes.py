import csv
from pathlib import Path

import pytest
from support import records

COMMAND = "changes in.csv --within patient --order seen"
THANKS = "Thank you for this referral."


@pytest.fixture
def notes(cli):
    rows = ["id,seen,patient,text,ward"]
    for patient in "pqr":
        for day, dose in ((3, 5), (2, 2), (1, 5)):
            text = f"Warfarin {dose} mg daily. No pneumothorax. {THANKS}"
            rows.append(f"{patient}{day},0{day}/04/2025,{patient},{text},007")
    Path("in.csv").write_text("\n".join(rows))


def read(path):
    with Path(path).open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.mark.usefixtures("notes")
def test_rows_and_condensed_notes(cli):
    done = cli(COMMAND, "--date-order dmy --json --condensed short.csv")
    assert records(done.out)[6] == {
        "id": "p3",
        "section": "",
        "change": "restored",
        "text": "Warfarin 5 mg daily.",
        "before": "Warfarin 2 mg daily.",
        "difference": "number: 2 -> 5",
        "start": 0,
        "end": 20,
        "source": "p1",
        "patient": "p",
        "date": "03/04/2025",
    }
    assert "9 notes of 3 patients. Sentences: 12 copied, 3 changed, 3 restored" in done.err
    rows = read("short.csv")
    assert [row["id"] for row in rows[:4]] == ["p1", "p2", "p3", "q1"]
    assert (rows[2]["ward"], rows[2]["seen"]) == ("007", "03/04/2025")
    assert rows[2]["text"].startswith("Warfarin 5 mg daily. [changed: 2 -> 5]")


@pytest.mark.usefixtures("notes")
def test_templates_are_shown_and_can_be_reviewed(cli):
    command = f"{COMMAND} --date-order dmy"
    assert THANKS in cli(command, "--condensed short.csv --drop-templates").err
    assert read("short.csv")[0]["text"] == "Warfarin 5 mg daily. No pneumothorax."
    cli(command, "--list-templates -o shared.csv")
    assert [row["use"] for row in read("shared.csv")] == ["yes", "no", "no", "no"]
    reviewed = Path("shared.csv").read_text().replace("thorax.,3,no", "thorax.,3,Yes")
    Path("shared.csv").write_text(reviewed)
    cli(command, "--condensed short.csv --templates shared.csv")
    assert read("short.csv")[0]["text"] == "Warfarin 5 mg daily."


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "--date-order"),
        ("--order sen", "Did you mean 'seen'"),
        ("--drop-templates", "only of --condensed"),
        ("--condensed in.csv", "in.csv"),
        ("--condensed out.csv -o out.csv", "two files"),
        ("--report out.pdf", ".html"),
    ],
)
@pytest.mark.usefixtures("notes")
def test_bad_options(cli, options, message):
    assert message in cli(COMMAND, options, status=1).err


@pytest.mark.usefixtures("notes")
def test_dedupe_points_here(cli):
    assert "sifted changes" in cli("dedupe in.csv --sentences --within patient").err
