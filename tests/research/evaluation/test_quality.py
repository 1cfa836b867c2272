"""Minimum correlations on public data, measured with `sifted evaluate`."""

import json

import numpy as np
import pytest
from support import MINILM

STS7 = ["sts12", "sts13", "sts14", "sts15", "sts16", "stsb", "sick"]


@pytest.fixture
def spearman(cli, data):
    """Each method's mean over the files, times 100."""

    def measure(names, *options):
        files = [data / (name if "." in name else f"sts/{name}-test.tsv") for name in names]
        out = cli("evaluate --json --resamples 0", *files, *options).out
        values = [json.loads(line)["spearman"] for line in out.splitlines()]
        return 100 * np.reshape(values, (len(files), -1)).mean(axis=0)

    return measure


def test_methods_rank_as_in_the_paper_on_word_vectors(spearman, data):
    mean, sif, conceptor, auto = spearman(
        STS7,
        "--method mean --method sif --method conceptor --method auto",
        *("--vectors", data / "vectors/words-50k.txt.gz"),
        *("--frequencies", data / "freq/enwiki_vocab_min200.txt"),
        *("--stop-words", data / "freq/stopwords-stone.txt"),
    )
    assert 52.0 <= mean < 64.8 <= sif < 67.2 <= conceptor
    assert auto >= max(68.3, conceptor - 0.3)


def test_the_default_models_correlations(spearman):
    assert spearman(STS7) >= 73.6
    assert spearman(STS7, "--score") >= 74.5
    assert spearman(["sts/biosses.tsv"]) >= 77
    mean, auto = spearman(["stsb-zh"], "--method mean --method auto")
    assert auto >= mean


@pytest.mark.usefixtures("minilm_table")
def test_auto_on_a_transformers_table(spearman):
    assert spearman(STS7, "--vectors", MINILM) >= 70


def test_files_in_their_publishers_formats_give_the_same_scores(cli, data, spearman):
    out = cli("evaluate --json --resamples 0", *sorted((data / "raw").iterdir())).out
    rows = [json.loads(line) for line in out.splitlines()]
    assert [row["pairs"] for row in rows] == [4927, 750, 249, 1725, 1379]
    assert 100 * rows[0]["spearman"] == pytest.approx(spearman(["sick"])[0], abs=0.01)
    assert 100 * rows[4]["spearman"] == pytest.approx(spearman(["stsb"])[0], abs=0.05)
