"""Reading input files in the many formats and layouts that users have."""

import csv
import gzip
import io
import json
import warnings

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import records, rows_of

from sifted import SiftedError, SiftedWarning
from sifted.embedding.adaptation.glossary import read_glossary
from sifted.io.corpus import Corpus
from sifted.io.files import streams
from sifted.io.readers.inputs import ReadOptions, open_table
from sifted.io.readers.pairs import read_scored_pairs
from sifted.io.sources import Files

ROWS = [("007", 'Café; "mild", no fever|cough'), ("NA", "null"), ("3", "two\nlines"), ("4", "")]


def delimited(rows=ROWS, header=("id", "text"), **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows([header, *rows])
    return file.getvalue()


@pytest.fixture
def file(tmp_path):
    def write(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


def read(path, column=None, **options):
    texts = Corpus(Files([path], ReadOptions(**options)), column, by_line=True)
    return [
        row
        for batch in texts.batches("Reading")
        for row in zip(batch.ids, batch.texts, strict=True)
    ]


ROWS_IN_EACH_FORMAT = {
    "comma.csv": delimited(),
    "semicolon.csv": delimited(delimiter=";"),
    "pipe.csv": delimited(delimiter="|"),
    "tab.tsv": delimited(delimiter="\t"),
    "tab.csv": delimited(delimiter="\t"),
    "old-mac.csv": delimited(lineterminator="\r", quoting=csv.QUOTE_ALL),
    "names.CSV": delimited(header=(" ID", "Text ")),
    "bom.csv": delimited().encode("utf-8-sig"),
    "excel-unicode.txt": delimited(delimiter="\t").encode("utf-16"),
    "no-bom.csv": delimited().encode("utf-16-be"),
    "packed.csv.gz": gzip.compress(delimited().encode()),
    "no-suffix": delimited(),
    "array.json": json.dumps([{"id": id, "text": text} for id, text in ROWS], indent=2),
    "array.json.gz": gzip.compress(json.dumps([{"ID": a, "Text": b} for a, b in ROWS]).encode()),
    "piped-lists": json.dumps([("id", "text"), *ROWS]),
    "piped-array": json.dumps([{"id": id, "text": text} for id, text in ROWS]).encode("utf-16"),
    "trailing.csv": delimited([(*row, "") for row in ROWS]),
    "spark.csv": delimited().replace('""', '\\"'),
}


@pytest.mark.parametrize("name", ROWS_IN_EACH_FORMAT)
def test_every_format_gives_the_same_rows(file, name):
    assert read(file(name, ROWS_IN_EACH_FORMAT[name])) == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (delimited().encode("cp1252"), "Windows-1252"),
        ("Notes\n\nExported, in May\n".replace(",", "") + delimited(), "2 rows above the header"),
        ("Notes,\n,\n" + delimited(), "1 row above the header"),
        (delimited([ROWS[0], (), ("", ""), *ROWS[1:]]), "2 empty rows"),
    ],
)
def test_irregular_files_are_read_with_a_warning(file, content, message):
    with pytest.warns(SiftedWarning, match=message):
        assert read(file("notes.csv", content)) == ROWS


@given(
    st.lists(st.text('ab ,;|\t"\n\r', min_size=1), min_size=1, max_size=8), st.sampled_from(",;\t|")
)
def test_whatever_the_csv_module_writes_comes_back(tmp_path_factory, texts, delimiter):
    rows = [(f"r{number}", text) for number, text in enumerate(texts)]
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(delimited(rows, delimiter=delimiter).encode())
    with warnings.catch_warnings(record=True, action="always") as said:
        found = read(path)
    is_ambiguous = any("quotes could join" in str(warning.message) for warning in said)
    assert found == rows or (is_ambiguous and delimiter in "\t|")


def test_stray_quotes_in_a_tsv_join_no_rows(file):
    texts = ['"He said', "nothing", 'at all"', "5 ft"]
    content = "id\ttext\n" + "".join(f"{n}\t{text}\n" for n, text in enumerate(texts))
    with pytest.warns(SiftedWarning, match="each of its 4 lines as a row.*join them into 2"):
        assert [text for _, text in read(file("notes.tsv", content))] == texts


def test_plain_text_keeps_every_line_and_only_splits_at_line_ends(file):
    lines = ["id, text and more", "", "a\x0bb\u2028c\0d", '"quoted', "x\ty"]
    assert read(file("notes.txt", "\r\n".join(lines))) == list(enumerate(lines, 1))


def test_one_line_of_prose_is_not_a_header(file):
    line = "We checked the ears, left, right, and found nothing, as the nurse had said, in May."
    assert read(file("note.txt", line)) == [(1, line)]


def test_lines_and_characters_may_straddle_blocks(file, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_BYTES", 3)
    lines = ["é中😀" * n for n in range(9)]
    assert [text for _, text in read(file("notes.txt", "\r\n".join(lines) + "\r\n"))] == lines


def test_one_column_keeps_its_commas_and_missing_texts(file):
    content = 'text\nfever, cough\n""\n"pain, mild"\n\nend\n'
    assert read(file("notes.csv", content)) == [
        (1, "fever, cough"),
        (2, ""),
        (3, "pain, mild"),
        (4, ""),
        (5, "end"),
    ]


def test_no_header(file):
    path = file("notes.csv", "17,The wound is dry.\n18,No fever today.\n")
    assert read(path) == read(path, "2") == [(1, "The wound is dry."), (2, "No fever today.")]
    assert read(path, "2", header=True) == [(1, "No fever today.")]


@pytest.mark.parametrize(
    ("content", "message", "rows"),
    [
        ("Headache\nThe wound is dry.\n", "first row for names", 1),
        ("Description of problem\nThe wound is dry.\n", "first row for data", 2),
        ('text\n"He is tall\na pipe of 5"\nthe end\n', "join its 3 lines into 2 rows", 2),
    ],
)
def test_a_guess_that_changes_the_rows_gives_a_warning(file, content, message, rows):
    with pytest.warns(SiftedWarning, match=message):
        assert len(read(file("notes.csv", content))) == rows


def test_known_column_names_identify_the_header(file):
    assert read(file("a.csv", "id,text,2023\nA7,fever,1\n")) == [("A7", "fever")]
    assert read(file("a.csv", "What went wrong\nIt broke.\n"), "what went wrong") == [
        (1, "It broke.")
    ]


def test_glossary_column_names_are_not_a_header_in_other_files(file):
    assert len(read(file("notes.txt", "Term,Definition\nsense,x\n"))) == 2


@pytest.mark.parametrize("header", ["", "code,meaning\n", "Short form,Long form\n", "term,x\n"])
def test_a_glossary_header_is_not_read_as_an_entry(file, header):
    assert read_glossary(file("a.csv", f"{header}htn,high pressure\n")) == {"htn": "high pressure"}


def test_an_encoding_can_be_given(file):
    assert read(file("notes.txt", "жар".encode("cp1251")), encoding="cp1251") == [(1, "жар")]


def test_a_text_longer_than_the_csv_modules_limit(file):
    assert read(file("notes.csv", delimited([("1", "x " * 200_000)])))[0][1] == "x " * 200_000


def test_json_lines(file):
    content = '{"id": 1, "text": "a"}\n\n{"id": 2}\n{"text": 5, "id": 3, "more": [1]}\n'
    assert read(file("notes.jsonl", content)) == read(file("piped", content))
    assert read(file("notes.jsonl", content)) == [(1, "a"), (2, ""), (3, "5")]


@pytest.mark.parametrize("block", [1, 2, 7, 1000])
def test_a_json_array_may_straddle_blocks(file, monkeypatch, block):
    monkeypatch.setattr(streams, "BLOCK_BYTES", block)
    path = file("a.json", ' \n [ "a ], \\" é" , 12345,null,{"text": 1.5e3}\n]\n')
    assert read(path) == list(enumerate(['a ], " é', "12345", "", "1500.0"], 1))
    assert read(file("a.json", "[ ]")) == []


def test_plain_text_in_brackets_is_not_taken_for_json(file):
    for line in ("[1] A note", '["so" he said]', "[{x}]", '["a", "b"] is a list', "[1]"):
        assert read(file("notes.txt", f"{line}\nmore")) == [(1, line), (2, "more")]


def test_parquet(tmp_path):
    texts = pa.array(["a", None]).dictionary_encode()
    pq.write_table(pa.table({"Note Text": texts, "id": [9, 8]}), tmp_path / "notes.pq")
    assert read(tmp_path / "notes.pq") == [(9, "a"), (8, "")]


def test_an_uncertain_choice_of_text_column_is_reported(file):
    with pytest.warns(SiftedWarning, match="read the texts from 'patient'"):
        read(file("notes.csv", "id,patient\n1,A17\n"))
    with pytest.raises(SiftedError, match="hold the two texts"):
        read_scored_pairs(file("pairs.csv", "sentence2,score\na b c,1\n"), ReadOptions())


def test_a_short_row_is_reported(file):
    with pytest.warns(SiftedWarning, match="first on line 3"):
        assert len(read(file("notes.csv", "id,text\n1,broken\nline\n2,b\n"))) == 3


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,text\n1,a\n2,fever, cough\n3,c\n", "line 3: 3 cells where there are 2"),
        ("a.csv", 'id,text\n1,a\n2,"fever\n3,c\n', "line 3: a double quote is unclosed"),
        ("a.csv", "id,text,Text\n1,a,b\n".replace("Text", "text"), "2 columns named 'text'"),
        ("a.csv", "id,plan,history\n1,a b c,d e f\n", "which of id, plan, history"),
        ("a.jsonl", '{"text": "a"}\n{"text": \n', "line 2 is not JSON Lines"),
        ("a.jsonl", '{"text": ["a"]}\n', "holds a list"),
        ("a.parquet", "PAR1 and no more", "not a whole Parquet file"),
        ("a.xlsx", b"PK\x03\x04" + bytes(99), "not a whole .xlsx"),
        ("a.docx", b"PK\x03\x04" + bytes(99), "not a whole DOCX"),
        ("a.json", '[{"text": "a"}, {"text": "b', "item 2 is not JSON"),
        ("a.json", '[{"text": "a"} {"text": "b"}]', "item 1 is not JSON"),
        ("a.json", '["a"]\n["b"]', "goes on after its array"),
    ],
)
def test_errors_say_where_the_fault_is(file, name, content, message):
    with pytest.raises(SiftedError, match=message):
        read(file(name, content))


LEFT = ["a cat sat.", "a dog ran", "it is raining"]
RIGHT = ["the cat sits", "we ate lunch", "rain is falling"]
GOLD = [4.5, 0, 3]


def lines(template, scores=GOLD):
    return "".join(template.format(*row) + "\n" for row in zip(LEFT, RIGHT, scores, strict=True))


@pytest.mark.parametrize(
    "files",
    [
        {"clinical.train.txt": lines("{}\t{}\t{}")},
        {"clinical.test.txt": lines("{}\t{}"), "clinical.test.gs.sim.txt": "4.5\n0\n3\n\n"},
        {"STS.input.news.txt": lines("{}\t{}"), "STS.gs.news.txt": "4.5\n0\n3"},
        {"sts-dev.csv": lines("main-news\tx\t2012\t0001\t{2}\t{0}\t{1}")[:-1] + "\tone\ttwo\n"},
        {
            "SICK.txt": "pair_ID\tsentence_A\tsentence_B\trelatedness_score\n"
            + lines("1\t{}\t{}\t{}")
        },
        {
            "msr.txt": "\ufeffQuality\t#1 ID\t#2 ID\t#1 String\t#2 String\n"
            + lines("{2}\t1\t2\t{0}\t{1}")
        },
        {"excel.csv": "Sentence 1;Sentence 2;Score\n" + lines("{};{};{}", ["4,5", "0", "3,0"])},
        {"typed.csv": "first, second, score\n" + lines("{}, {}, {}")},
    ],
    ids=lambda files: next(iter(files)),
)
def test_layouts_of_scored_pairs(file, files):
    paths = [file(*item) for item in files.items()]
    pairs = read_scored_pairs(paths[0], ReadOptions())
    assert (pairs.left, pairs.right, pairs.gold.tolist()) == (LEFT, RIGHT, GOLD)


def test_unscored_pairs_are_left_out_and_bad_scores_are_errors(file):
    path = file("pairs.tsv", lines("{}\t{}") * 2)
    with pytest.warns(SiftedWarning, match="left out 2 pairs"):
        pairs = read_scored_pairs(path, ReadOptions(), gold_file=file("gold", "\n1\n2\nNA\n3\n4\n"))
    assert (pairs.left, pairs.gold.tolist()) == (LEFT[1:] * 2, [1, 2, 3, 4])
    for scores, message in (
        ("1\n2\n", "has 2 lines, but"),
        ("1\nhigh\n", "row 2: the score is not a number"),
    ):
        with pytest.raises(SiftedError, match=message):
            read_scored_pairs(path, ReadOptions(), gold_file=file("gold", scores))


@pytest.mark.parametrize(
    "content",
    [
        "n1,note,The left knee is swollen.\nn2,letter,No fever today.\n",
        "n1,note,swollen\nn2,letter,No fever today.\n",
        "a,note,swollen\nb,note,No fever today.\n",
    ],
)
def test_a_data_row_with_a_familiar_word_is_no_header(file, content):
    with warnings.catch_warnings(action="ignore"):
        assert len(read(file("a.csv", content), "3")) == 2


def test_a_header_with_a_sentence_is_still_a_header(file):
    content = "id,Please tell us about your visit.\na,It went well for me.\n"
    with pytest.warns(SiftedWarning, match="for names"):
        assert read(file("a.csv", content)) == [("a", "It went well for me.")]


@pytest.mark.parametrize("header", ["MRN,Ward,Comment", "id,Name of ward,text"])
def test_a_title_of_two_cells_is_skipped(file, header):
    content = f"Exported 2026-03-01,by admin,\n{header}\n7,B,The knee is swollen.\n"
    with pytest.warns(SiftedWarning) as said:
        table = open_table(file("a.csv", content), ReadOptions())
    assert any("1 row above the header" in str(warning.message) for warning in said)
    assert [table.columns, len(table.sample)] == [header.split(","), 1]


def test_tab_separated_lines_with_unfamiliar_names_are_reported(file):
    path = file("a.txt", "MRN\tComment\r\n17\tNo fever.\r\n".encode("utf-16"))
    with pytest.warns(SiftedWarning, match="2 columns between tabs.*--column"):
        read(path)
    assert read(path, "Comment") == [(1, "No fever.")]


def test_backslashes_are_escapes_only_in_sparks_quoted_cells(file):
    spark = 'id,text\n1,C:\\new\n2,"a 5\\" cut, \\\\ here"\n'
    assert read(file("a.csv", spark)) == [("1", "C:\\new"), ("2", 'a 5" cut, \\ here')]
    rows = [("1", "ends, in \\"), ("2", 'a \\" b')]
    assert read(file("a.csv", delimited(rows))) == rows


def test_a_byte_order_mark_is_dropped_with_a_given_encoding(file):
    path = file("a.jsonl", '{"text": "a"}\n'.encode("utf-8-sig"))
    assert read(path, encoding="utf-8") == [(1, "a")]


def test_the_encoding_may_show_only_after_the_first_block(file, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_BYTES", 64)
    line = "x" * 191 + "é, 5 µg"
    assert read(file("a.txt", line)) == [(1, line)]
    with pytest.warns(SiftedWarning, match="Windows-1252"):
        assert read(file("a.txt", line.encode("cp1252"))) == [(1, line)]
    with pytest.raises(SiftedError, match="mixes encodings"):
        read(file("a.txt", line.encode() * 2 + line.encode("cp1252")))


def test_a_look_alike_of_the_sts_benchmark_keeps_its_own_columns(file):
    path = file("a.tsv", "main-ward\tB\t2025\t7\t3\tThe knee is swollen.\tRest it.\n")
    assert open_table(path, ReadOptions()).columns == list("1234567")


def test_reading_changes_no_setting_of_the_csv_module(file):
    limit = csv.field_size_limit(1000)
    try:
        assert len(read(file("a.csv", "text\n" + "x" * 2000))[0][1]) == 2000
        assert csv.field_size_limit() == 1000
    finally:
        csv.field_size_limit(limit)


HL7 = "MSH|^~\\&|LAB|WARD|||20260301||ORU^R01|1|P|2.5\rOBX|1|TX|||No fever.\r"


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (HL7, "HL7 v2"),
        (HL7.encode("utf-16"), "HL7 v2"),
        (b"\x0b" + HL7.encode(), "HL7 v2"),
        ('<?xml version="1.0"?>\n<ClinicalDocument xmlns="urn:hl7-org:v3">', "CDA"),
        ('<?xml version="1.0"?>\n<Bundle xmlns="http://hl7.org/fhir">', "FHIR XML"),
        ('<?xml version="1.0"?><notes/>', "is XML"),
        (bytes(128) + b"DICM\2\0", "DICOM"),
        (b"SQLite format 3\0", "sqlite:///PATH"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", r"old \.doc"),
        (b"\x89PNG\r\n", "OCR"),
    ],
)
@pytest.mark.parametrize("file_name", ["a.txt", "a.csv"])
def test_other_structured_formats_are_refused_by_name(file, file_name, content, name):
    with pytest.raises(SiftedError, match=name):
        read(file(file_name, content))


def test_markup_is_read_as_lines_on_request(file):
    assert len(read(file("a.hl7", HL7), format="text")) == 2


def test_several_text_columns_are_joined(cli, file):
    file("a.csv", "id,p,day,title,body\n1,A,1,No fever,Has a cough.\n2,A,2,,Has a cough.\n")
    columns = "a.csv --column title --column body"
    rows = records(cli("dedupe --json", columns).out)
    assert [row["text"] for row in rows] == ["No fever\n\nHas a cough.", "Has a cough."]
    assert len(records(cli("cohort --find cough --json", columns).out)) == 2
    cli("changes --within p --order day --condensed short.csv", columns)
    assert [rows_of("short.csv")[0][x] for x in ("title", "body")] == [rows[0]["text"], ""]


def test_a_repeated_option_is_never_ignored_silently(cli, file):
    file("a.csv", "a,b,text\n1,2,No fever.\n")
    said = cli("dedupe a.csv --id-column a --id-column b --json --json").err
    assert said.count("warning") == 1
    assert "--id-column was given 2 times" in said


def test_a_file_that_starts_with_markup_may_still_have_rows(file):
    notes = ["<html>No fever.</html>", "<html>A cough.</html>"]
    assert [id for id, _ in read(file("a.txt", "\n".join(notes)))] == [1, 2]


def test_notes_under_a_familiar_name_show_a_header(file):
    content = "mrn,note,Reviewed by the attending physician today.\nA,The knee is swollen.,yes\n"
    with pytest.warns(SiftedWarning, match="for names"):
        assert read(file("a.csv", content)) == [(1, "The knee is swollen.")]
