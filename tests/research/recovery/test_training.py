import numpy as np
import pytest
from support import WORDS, records

import sifted
from sifted import SiftedError
from sifted.research.recovery.markers import marked_pairs

pytest.importorskip("torch")


def clause(random, first):
    return " ".join([first, *random.choice(WORDS[10:], 5)])


def examples_for(objective):
    """Examples whose label can be told from one word."""
    random = np.random.default_rng(0)
    for label in random.integers(2, size=600):
        left, right = clause(random, "we"), clause(random, ["tennis", "squash"][label])
        yield {
            "entailment": (left, right, ["yes", "no"][label]),
            "markers": f"{left} {['but', 'because'][label]} {right}",
            "autoencoder": right,
        }[objective]


@pytest.mark.parametrize("objective", ["entailment", "markers", "autoencoder"])
def test_training_beats_the_baseline_and_the_saved_encoder_opens(glove, tmp_path, objective):
    path = tmp_path / "encoder"
    options = {"vectors": glove, "width": 16, "epochs": 12}
    scores = sifted.train_encoder(objective, examples_for(objective), path, **options)
    assert scores["accuracy"] > scores["baseline_accuracy"] + 0.1
    assert scores["loss"] < scores["baseline_loss"]
    encoder = sifted.load_encoder(f"lstm:{path}", vectors=glove)
    together = encoder.encode(["we enjoy tennis", "", "w1 " * 20])
    assert together.shape == (3, 32)
    assert np.allclose(together[0], encoder.encode(["we enjoy tennis"])[0], atol=1e-6)
    with pytest.raises(SiftedError, match="was trained on the vectors"):
        sifted.load_encoder(f"lstm:{path}")


def test_unusable_examples_give_a_clear_error(glove, tmp_path):
    for objective, examples, message in [
        ("marker", [], "Did you mean 'markers'"),
        ("markers", ["we enjoy tennis"], "at least 100"),
        ("entailment", ["we enjoy tennis"], "premise, hypothesis, label"),
        ("entailment", [(*row[:2], "yes") for row in examples_for("entailment")], "same label"),
    ]:
        with pytest.raises(SiftedError, match=message):
            sifted.train_encoder(objective, examples, tmp_path / "encoder", vectors=glove)
    assert not list(tmp_path.iterdir())


def test_marked_pairs():
    main, marked = "We stayed at home all day", "The road was full of snow"
    sentences = [
        "We stayed at home all day because the road was full of snow.",
        "Because the road was full of snow, we stayed at home all day.",
        "We stayed at home all day because of the snow on the road.",
        "We bought a lot of salt and the usual sacks of sand.",
        "We left, but the road was full of snow.",
    ]
    assert list(marked_pairs(sentences)) == [(main, marked, "because")] * 2


def test_the_train_command_skips_unlabelled_pairs(cli, glove, tmp_path):
    rows = [("premise", "hypothesis", "label"), *examples_for("entailment"), ("a", "b", "-")]
    (tmp_path / "pairs.tsv").write_text("\n".join(map("\t".join, rows)))
    done = cli("train entailment pairs.tsv -o encoder --width 8 --json --vectors", glove)
    assert records(done.out)[0]["examples"] == 600
    assert "without a label" in done.err
