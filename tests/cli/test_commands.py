import contextlib
import csv
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy import stats
from support import NOTES, PAIRS, WORDS, python, records, rows_of

import sifted
from sifted.io.readers import table

SIFTED = [sys.executable, "-m", "sifted"]


def test_compare_adds_two_columns_to_the_input_rows(cli, default_table, pairs):
    cli("compare", PAIRS, "-o out.csv")
    left, right, _ = pairs
    model = sifted.Embedder(default_table).fit(left + right)
    rows = rows_of("out.csv")
    assert [float(row.pop("similarity")) for row in rows] == pytest.approx(
        model.compare(left, right), abs=1e-6
    )
    assert [float(row.pop("score")) for row in rows] == pytest.approx(
        model.score(left, right), abs=1e-6
    )
    assert rows == rows_of(PAIRS)


def test_compare_keeps_a_score_column_and_types_in_every_format(cli, glove):
    row = {"n": 7, "text1": "we enjoy", "text2": "unknown", "score": 2.5}
    pq.write_table(pa.Table.from_pylist([row]), "pairs.parquet")
    expected = {
        "n": 7,
        "text1": "we enjoy",
        "text2": "unknown",
        "input_score": 2.5,
        "similarity": 0.0,
        "score": 0.0,
    }
    command = ("compare pairs.parquet --vectors", glove)
    printed = cli(*command, "--json")
    assert records(printed.out) == [expected]
    assert "1 of 1 pair had a text with no known token" in printed.err
    cli(*command, "-o out.parquet")
    assert pq.read_table("out.parquet").to_pylist() == [expected]
    cli(*command, "-o out.jsonl")
    assert records(Path("out.jsonl").read_text()) == [expected]
    piped = csv.DictReader(io.StringIO(cli(*command).out), delimiter="\t")
    assert list(piped) == [{name: str(value) for name, value in expected.items()}]


def test_text_does_not_become_a_formula_or_a_new_row(cli, glove):
    texts = ["=1+1", "@the", " +cmd", "-2.5", "we\renjoy"]
    Path("pairs.jsonl").write_text(
        "".join(json.dumps({"s1": text, "s2": "we"}) + "\n" for text in texts)
    )
    cli("compare pairs.jsonl -o out.csv --vectors", glove)
    assert [row["s1"] for row in rows_of("out.csv")] == ["'=1+1", "'@the", "' +cmd", *texts[3:]]
    cli("compare pairs.jsonl -o out.csv --raw --vectors", glove)
    assert [row["s1"] for row in rows_of("out.csv")] == texts


def test_nanosecond_timestamps_pass_through_parquet(cli, glove):
    times = pa.array([1_700_000_000_123_456_789], pa.timestamp("ns"))
    pq.write_table(pa.table({"at": times, "s1": ["we"], "s2": ["we"]}), "pairs.parquet")
    Path("pandas.py").write_text("raise ImportError")  # with pandas, Arrow can hold them
    code = "from sifted.cli import main; main()"
    python(code, "compare", "pairs.parquet", "-o", "out.parquet", "--vectors", glove)
    assert pq.read_table("out.parquet")["at"].combine_chunks() == times


def test_a_model_with_changed_bytes_is_refused(cli, glove):
    sifted.Embedder(glove).save("model")
    (path,) = Path("model").glob("table*")
    path.write_bytes(path.read_bytes()[:-8] + b"\xff" * 8)
    for command in (["info model"], ["embed", NOTES, "-o out.npy --model model"]):
        assert "has changed since it was saved" in cli(*command, status=1).err


def test_compare_explain_lists_matched_and_unmatched_words(cli):
    Path("pairs.tsv").write_text("Severe chest pain today.\tChest discomfort on a bicycle.\n")
    (row,) = records(cli("compare pairs.tsv --explain --json").out)
    assert row["matched"].startswith("chest pain ~ chest discomfort (")
    assert "bicycle" in row["unmatched"].split(", ")


def test_evaluate_prints_a_line_for_each_file_and_method(cli, default_table, pairs):
    left, right, gold = pairs
    outcome = cli("evaluate", PAIRS, "--method mean --method sif --a 0.01 --json")
    first, second = records(outcome.out)
    assert not outcome.err
    cosines = sifted.Embedder(default_table, "sif", a=0.01).fit(left + right).compare(left, right)
    assert (second["file"], second["method"], second["pairs"]) == (str(PAIRS), "sif", 40)
    assert second["spearman"] == pytest.approx(stats.spearmanr(cosines, gold)[0])
    assert second["pearson"] == pytest.approx(stats.pearsonr(cosines, gold)[0], abs=1e-6)
    assert second["spearman_interval"][0] < second["spearman"] < second["spearman_interval"][1]
    assert second["difference"] == pytest.approx(second["spearman"] - first["spearman"])
    assert 0 < second["p_value"] <= 1


def test_evaluate_shows_tables_side_by_side_and_draws_them(cli, glove):
    Path("$a$.csv").write_bytes(PAIRS.read_bytes())
    out = cli(
        "evaluate $a$.csv", PAIRS, "--vectors default --vectors", glove, "--plot bars.svg"
    ).out
    assert [line.split()[:2] for line in out.splitlines()[-2:]] == [
        ["mean", "default"],
        ["mean", glove.name],
    ]
    assert glove.name in Path("bars.svg").read_text()


def test_word_pairs_are_scored_with_vectors_fitted_on_the_vocabulary(cli, glove):
    left = WORDS[:6]
    right = WORDS[1:7]
    gold = [1, 5, 2, 4, 3, 6]
    Path("words.txt").write_text(
        "".join(
            f"{first} {second} {score}\n"
            for first, second, score in zip(left, right, gold, strict=True)
        )
    )
    (row,) = records(cli("evaluate words.txt --method conceptor --json --vectors", glove).out)
    cosines = sifted.Embedder(glove, "conceptor").fit(WORDS).compare(left, right)
    assert row["pearson"] == pytest.approx(stats.pearsonr(cosines, gold)[0], abs=1e-6)


def test_fit_then_info_then_fit_further(cli, model, notes):
    cli("fit", NOTES, "-o model")
    assert np.array_equal(sifted.load("model").encode(notes), model.encode(notes))
    assert "trained for pooling" in cli("info model --plot spectrum.png").out
    assert Path("spectrum.png").read_bytes().startswith(b"\x89PNG")
    cli("fit", PAIRS, "--model model -o model")
    (info,) = records(cli("info model --json").out)
    assert (info["texts"], info["method"], info["format_version"]) == (48 + 80, "auto", 3)


@pytest.mark.parametrize("method", ["mean", "usif", "abtt", "conceptor"])
def test_the_spectrum_names_words_of_the_corpus(cli, glove, corpus, method):
    Path("texts.txt").write_text("\n".join(corpus))
    cli(f"fit texts.txt -o model --method {method} --vectors", glove)
    cli("info model --plot spectrum.svg")
    drawn = Path("spectrum.svg").read_text()
    assert ("not in this model" in drawn) == (method != "conceptor")
    assert any(f" {word} " in drawn for word in WORDS[7:])


def test_fit_tune_gives_scores_on_the_pairs_scale(cli):
    assert "Held out (5 folds of 40 pairs): Spearman 0." in cli("fit -o model --tune", PAIRS).out
    scores = [row["score"] for row in records(cli("compare", PAIRS, "--model model --json").out)]
    assert 0 <= min(scores) < 3 < max(scores) <= 5
    plain = records(cli("evaluate", PAIRS, "--model model --json").out)[0]
    scored = records(cli("evaluate", PAIRS, "--model model --json --score").out)[0]
    assert plain["pearson"] != scored["pearson"]


def test_embed_saves_the_model_that_gives_its_vectors(cli, model, notes):
    assert "--model out.npy.model" in cli("embed", NOTES, "-o out.npy").err
    assert np.array_equal(np.load("out.npy"), model.encode(notes))
    cli("embed", NOTES, "-o out.parquet --model out.npy.model")
    written = pq.read_table("out.parquet")
    assert written["id"].to_pylist() == [row["id"] for row in rows_of(NOTES)]
    assert np.array_equal(np.stack(written["embedding"].to_numpy()), model.encode(notes))
    assert not Path("out.parquet.model").exists()


@pytest.mark.parametrize("output", ["out.npy", "out.parquet"])
def test_embed_streams_many_batches_and_files_in_order(cli, glove, corpus, monkeypatch, output):
    monkeypatch.setattr(table, "BATCH_ROWS", 64)
    Path("a.txt").write_text("\n".join(["", *corpus]))
    texts = ["", *corpus] * 2
    outcome = cli(f"embed a.txt a.txt -o {output} --method sif --vectors", glove)
    assert "2 of 402 texts had no known token" in outcome.err
    if output == "out.npy":
        vectors = np.load(output)
    else:
        assert pq.read_table(output)["id"].to_pylist() == list(range(1, 403))
        vectors = np.stack(pq.read_table(output)["embedding"].to_numpy())
    np.testing.assert_allclose(
        vectors, sifted.Embedder(glove, "sif").fit(texts).encode(texts), atol=1e-6
    )


@pytest.mark.parametrize(("ids", "kept"), [([5, 2**40], [5, 2**40]), (["007", 8], ["007", "8"])])
def test_embed_keeps_the_type_of_ids(cli, glove, ids, kept):
    Path("a.jsonl").write_text("".join(json.dumps({"key": id, "text": "we"}) + "\n" for id in ids))
    cli("embed a.jsonl -o out.parquet --id-column key --vectors", glove)
    assert pq.read_table("out.parquet")["id"].to_pylist() == kept


def test_embed_of_an_empty_file(cli, glove):
    Path("a.txt").touch()
    cli("embed a.txt -o out.npy --vectors", glove)
    assert np.load("out.npy").shape == (0, 12)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("embed absent.csv -o out.npy", "absent.csv does not exist. Check the path"),
        (
            "embed notes.csv -o out.npy --column txet",
            "Did you mean 'text'? Choose from: id, patient",
        ),
        ("embed notes.csv -o out.npy --method best", "Unknown method 'best'. Choose from: auto"),
        ("embed notes.csv -o out.npy --vectors notes.csv", "not a file of word vectors"),
        ("embed notes.csv -o out.npy --model empty", "not a sifted model"),
        ("embed notes.csv -o out.npy --model m --method sif", "Leave out either"),
        ("embed notes.csv -o out.npy --colour red", "No such option: --colour"),
        ("embed notes.csv -o out.npy --threads many", "Invalid value for '--threads'"),
        ("embed notes.csv -o out.npy --encoding hex", "Unknown encoding 'hex'"),
        ("embed notes.csv -o out.txt", "End it in .npy or .parquet"),
        ("embed notes.csv -o absent/out.npy", "The folder absent does not exist"),
        ("embed notes.csv", "Missing option '--output'"),
        ("embed late.csv -o earlier.npy", "line 302"),
        ("compare notes.csv -o notes.csv", "also an input"),
        ("compare notes.csv --column text", "Give --column twice"),
        ("evaluate notes.csv --column id --column text", "Give --gold-column"),
        ("fit -o model", "nothing to fit on"),
        ("fit notes.csv -o .", "not a sifted model. Choose a new folder"),
        ("info absent", "absent does not exist"),
        ("embd", "No such command 'embd'"),
    ],
)
def test_bad_input_gives_one_line_and_changes_nothing(cli, command, message):
    Path("notes.csv").write_bytes(NOTES.read_bytes())
    Path("late.csv").write_text("id,text\n" + "1,a\n" * 300 + "2,b,c\n")
    Path("earlier.npy").write_text("earlier")
    Path("empty").mkdir()
    before = {path: path.is_dir() or path.read_bytes() for path in Path().iterdir()}
    usage = "No such" in message or "Missing" in message or "valid" in message
    outcome = cli(command, status=2 if usage else 1)
    (line,) = outcome.err.splitlines()
    assert line.startswith("error: ")
    assert message in line
    assert not outcome.out
    assert {path: path.is_dir() or path.read_bytes() for path in Path().iterdir()} == before


def test_an_error_after_the_first_batch_leaves_no_output(cli, glove, monkeypatch):
    monkeypatch.setattr(table, "BATCH_ROWS", 64)
    sifted.Embedder(glove).save("model")
    Path("late.csv").write_text("s1,s2\n" + "we,we\n" * 300 + "a,b,c\n")
    cli("embed late.csv --column s1 -o out.parquet --model model", status=1)
    cli("compare late.csv -o out.csv --model model", status=1)
    assert sorted(path.name for path in Path().iterdir()) == ["late.csv", "model"]


def test_standard_input_can_be_read_twice_for_fitting(glove, corpus, tmp_path):
    command = [
        *SIFTED,
        "embed",
        "-",
        "-o",
        tmp_path / "out.npy",
        "--vectors",
        glove,
        "--method",
        "sif",
    ]
    done = subprocess.run(
        command, input="\n".join(corpus), text=True, capture_output=True, check=True
    )
    assert "\x1b" not in done.stderr
    expected = sifted.Embedder(glove, "sif").fit(corpus).encode(corpus)
    np.testing.assert_allclose(np.load(tmp_path / "out.npy"), expected, atol=1e-6)


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_a_terminal_gets_progress_bars_and_no_control_code_from_the_text(glove, tmp_path):
    (tmp_path / "pairs.tsv").write_text("we \x1b]0;title\x07 [red]enjoy\twe enjoy tennis\n")
    screen, terminal = os.openpty()
    command = [*SIFTED, "compare", tmp_path / "pairs.tsv", "--vectors", glove]
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "200"}
    with subprocess.Popen(command, stdout=terminal, stderr=terminal, env=environment) as process:
        os.close(terminal)
        shown = b""
        with os.fdopen(screen, "rb", buffering=0) as output, contextlib.suppress(OSError):
            while part := output.read(4096):
                shown += part
    assert process.returncode == 0
    assert b"Loading vectors.txt" in shown
    assert b"Comparing pairs.tsv" in shown
    assert rb"we \x1b]0;title\x07 [red]enjoy" in shown
    assert b"\x07" not in shown


def test_help_and_version(cli):
    assert all(name in cli("").out for name in ("compare", "evaluate", "fit", "embed", "info"))
    assert cli("--version").out == f"sifted {sifted.__version__}\n"


@pytest.mark.parametrize("dtype", ["float16", "int8", "binary"])
def test_embed_with_a_small_table_and_small_vectors(cli, notes, dtype):
    cli("fit -o small --precision int8 --dimensions 60", NOTES)
    expected = sifted.load("small").encode(notes, dtype=dtype)
    for name in ("out.npy", "out.parquet"):
        cli("embed --model small --dtype", dtype, "-o", name, NOTES)
    for vectors in (
        np.load("out.npy"),
        np.stack(pq.read_table("out.parquet")["embedding"].to_numpy()),
    ):
        assert (vectors.dtype, vectors.shape[1]) == (expected.dtype, 8 if dtype == "binary" else 60)
        assert np.array_equal(vectors, expected)
