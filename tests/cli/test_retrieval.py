import json
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from support import EXAMPLES, NOTES, records, rows_of

VISITS = EXAMPLES / "synthetic-visits"
TABLE = """key,patient,text
007,x,Give warfarin 1.5 mg tonight.
008,y,give warfarin 1.5mg tonight
009,x,Give warfarin 5.1 mg tonight.
010,x,=The wound is dry.
"""


@pytest.fixture
def table(cli):
    Path("notes.csv").write_text(TABLE)
    return "notes.csv --id-column key"


def test_dedupe_writes_a_row_for_each_text(cli, table):
    outcome = cli("dedupe", table, "-o out.csv --json")
    assert records(outcome.out) == [{"texts": 4, "kept": 3, "duplicates": 1, "changed": 1}]
    assert [list(row.values())[:6] for row in rows_of("out.csv")] == [
        ["007", "1", "Give warfarin 1.5 mg tonight.", "", "", ""],
        ["008", "1", "give warfarin 1.5mg tonight", "", "", "007"],
        ["009", "2", "Give warfarin 5.1 mg tonight.", "007", "number: 1.5 -> 5.1", ""],
        ["010", "3", "'=The wound is dry.", "", "", ""],
    ]
    assert list(rows_of("out.csv")[0])[:5] == ["id", "group", "text", "changed_from", "difference"]


def test_keep_only_writes_the_inputs_own_rows(cli, table):
    cli("dedupe", table, "--keep-only --raw -o out.csv")
    assert Path("out.csv").read_text().splitlines() == [
        line for line in TABLE.splitlines() if line[:3] != "008"
    ]


def test_within_reference_and_rules(cli, table):
    rows = records(cli("dedupe", table, "--within patient --json").out)
    assert [row["group"] for row in rows] == [1, 2, 3, 4]
    Path("test.txt").write_text("= the wound is dry\nOffer warfarin 5.1 mg tonight.\n")
    Path("rules.toml").write_text('[spellings]\ngive = ["offer"]\n')
    cli("dedupe test.txt --reference notes.csv --rules rules.toml --threshold 0.8 -o out.parquet")
    assert pq.read_table("out.parquet")["duplicate_of"].to_pylist() == [4, 3]


@pytest.mark.parametrize("command", ["dedupe", "embed"])
def test_sentences_keep_their_document_and_offsets(cli, command):
    cli(command, VISITS, "--sentences -o out.parquet")
    rows = pq.read_table("out.parquet").to_pylist()
    assert {row["document"] for row in rows} == {"visit-1.txt", "visit-2.txt", "visit-3.txt"}
    assert len({row["id"] for row in rows}) == len(rows) > 25
    quoted = [
        (VISITS / row["document"]).read_bytes().decode()[row["start"] : row["end"]] for row in rows
    ]
    assert "Continue metoprolol 25 mg b.i.d. with meals." in quoted
    assert [row.get("text", text) for row, text in zip(rows, quoted, strict=True)] == quoted


def test_a_folder_is_a_row_for_each_text_file(cli):
    Path("notes/more").mkdir(parents=True)
    for name in ("n10.txt", "n2.txt", "more/n1.md", "scan.pdf", ".hidden"):
        Path("notes", name).write_text("One.\nTwo.")
    outcome = cli("dedupe notes --json")
    assert [(row["id"], row["group"]) for row in records(outcome.out)] == [
        ("more/n1.md", 1),
        ("n2.txt", 1),
        ("n10.txt", 1),
    ]
    assert "skipped 1 file" in outcome.err
    assert [row["id"] for row in records(cli("dedupe notes/n2.txt --sentences --json").out)] == [
        "notes/n2.txt#1",
        "notes/n2.txt#2",
    ]


def test_dedupe_of_an_empty_file(cli):
    Path("empty.txt").touch()
    cli("dedupe empty.txt -o out.csv --report out.html")
    assert rows_of("out.csv") == []


def test_index_search_replace_delete_rebuild(cli):
    def top(*options):
        return records(cli("search index -k 1 --json", *options).out)[0]

    cli("index", NOTES, "-o index")
    assert top("pneumonia") | {"score": 0} == {
        "rank": 1,
        "id": "n15",
        "score": 0,
        "text": "Chest X-ray shows pneumonia in the right lower lobe.",
        "patient": "synthetic-3",
        "status": "present",
        "section": "",
        "passage": "Chest X-ray shows pneumonia in the right lower lobe.",
    }
    assert top("x-ray --where patient=synthetic-4")["id"] == "n20"
    Path("more.jsonl").write_text(
        json.dumps({"id": "n15", "text": "Gout of the toe.", "year": 2025})
    )
    assert "now holds 47 texts (" in cli("index more.jsonl -o index --delete n20").err
    assert top("gout --mode keyword --where year>=2025")["id"] == "n15"
    assert "give --rebuild" in cli("index more.jsonl -o index --method sif", status=1).err
    cli("index -o index --rebuild --method sif")
    (info,) = records(cli("info index --json").out)
    assert (info["method"], info["texts"], info["entries"]) == ("sif", 47, 47)


def test_folders_with_the_same_file_names_do_not_replace_each_other(cli):
    for folder in "ab":
        Path(folder).mkdir()
        Path(folder, "note.txt").write_text(f"Note {folder}")
    assert [row["id"] for row in records(cli("dedupe a b --json").out)] == [
        "a/note.txt",
        "b/note.txt",
    ]
    outcomes = [records(cli("index", folder, "-o index --json").out)[0] for folder in "abb"]
    assert [(row["replaced"], row["entries"]) for row in outcomes] == [(0, 1), (0, 2), (1, 2)]


def test_many_queries_and_numbered_texts(cli):
    Path("a.txt").write_text("Fever.\nA broken wrist.\n")
    Path("b.txt").write_text("A rash.\n")
    cli("index a.txt -o index")
    cli("index b.txt -o index")
    Path("queries.txt").write_text("rash\n\nwrist\n")
    assert (
        "1 of 3 searches found nothing"
        in cli("search index --queries queries.txt -k 1 -o out.parquet").err
    )
    assert [(row["query"], row["id"]) for row in pq.read_table("out.parquet").to_pylist()] == [
        ("1", "3"),
        ("3", "2"),
    ]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("dedupe notes.csv --within ward", "no column 'ward'"),
        ("dedupe notes.csv --merge all", "merge cannot be"),
        ("dedupe notes.csv --rules notes.csv", "is not TOML"),
        ("dedupe notes.csv --report notes.csv", "End notes.csv in .html"),
        ("index notes.csv --id-column patient -o index", "'x' is given twice"),
        ("index notes.csv -o .", "Choose a new folder"),
        ("index -o index --rebuild", "not a sifted index"),
        ("search . fever", "not a sifted index"),
        ("search .", "either a query"),
        ("search . fever --where ward", "Write it like"),
    ],
)
@pytest.mark.usefixtures("table")
def test_bad_input_gives_one_line_and_leaves_nothing(cli, command, message):
    (line,) = cli(command, status=1).err.splitlines()
    assert message in line
    assert [path.name for path in Path().iterdir()] == ["notes.csv"]
