"""Constants and helpers that tests in several folders use."""

import csv
import doctest
import inspect
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
NOTES, PAIRS = EXAMPLES / "synthetic-notes.csv", EXAMPLES / "synthetic-pairs.csv"
SHORTHAND = EXAMPLES / "synthetic-shorthand.txt"
SAVED = ROOT / "tests" / "saved"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
METHODS = ["auto", "mean", "sif", "usif", "abtt", "conceptor", "usif-conceptor"]
WORDS = ["the", "of", "and", "we", "enjoy", "tennis", "squash", *(f"w{i}" for i in range(53))]


def write_glove(path, words, vectors):
    rows = (" ".join([w, *map(repr, v.tolist())]) for w, v in zip(words, vectors, strict=True))
    path.write_text("".join(f"{row}\n" for row in rows), encoding="utf-8")
    return path


def rows_of(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def records(text):
    return [json.loads(line) for line in text.splitlines()]


def unit(rows):
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def python(code, *arguments, **options):
    """Runs code in a new process, which must succeed."""
    command = [sys.executable, "-c", code, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stderr
    return done


def run_example(call, **names):
    """Runs the `>>>` example in a docstring, with these names defined."""
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(call), names, "example", None, 0)
    try:
        doctest.DebugRunner(optionflags=doctest.ELLIPSIS).run(example)
    except doctest.UnexpectedException as failure:
        error = failure.exc_info[1]
        if isinstance(error, ImportError) and re.search("polars|torch|nltk", str(error)):
            pytest.skip(str(error))
        raise error from None
    except doctest.DocTestFailure as failure:
        pytest.fail(f"{failure.example.source} gave {failure.got}, not {failure.example.want}")
