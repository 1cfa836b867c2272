from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import v_measure_score
from support import SHORTHAND, records, rows_of, unit

from sifted import Atoms, Embedder, Senses, SiftedError
from sifted.research.discourse.clustering import cluster


@pytest.fixture(scope="module")
def unfitted(default_table):
    return Embedder(default_table)


def means_leaving_hospital(text):
    return "discharge to" in text or "hospital" in text


def test_senses_are_counted_and_described_and_new_texts_are_labelled(unfitted, shorthand):
    senses = Senses("Discharge", iter(shorthand), model=unfitted)
    assert len(senses) == 2
    assert (senses.labels > 0).tolist() == ["discharge" in text for text in shorthand]
    home, wound = sorted(senses, key=lambda sense: "home" not in sense.words)
    assert {"swab", "wound", "swollen"} & set(wound.words)
    assert (senses.labels == home.number).tolist() == list(map(means_leaving_hospital, shorthand))
    assert all(means_leaving_hospital(shorthand[i]) for i in home.typical)
    assert home.share + wound.share == pytest.approx(1)
    new = ["Pus and discharge ooze from the ulcer.", "Discharge home tomorrow.", "Recharged.", None]
    assert senses.label(new).tolist() == [wound.number, home.number, 0, 0]
    assert senses.label("discharge") == 1


def test_the_atom_route_separates_senses():
    random = np.random.default_rng(0)
    topics = unit(random.normal(size=(8, 32)))
    words = [f"t{topic}w{i}" for topic in range(8) for i in range(30)]
    rows = np.repeat(topics, 30, axis=0) + 0.08 * random.normal(size=(240, 32))
    model = Embedder(([*words, "tie"], np.vstack([rows, topics[0] + topics[1]])), "mean")
    gold = random.integers(0, 2, 100)
    topic_words = np.reshape(words, (8, 30))
    texts = [" ".join(["tie", *random.choice(topic_words[topic], 5)]) for topic in gold]
    atoms = Atoms.fit(model, atoms=16, sparsity=2)
    senses = Senses("tie", texts, senses=2, model=model, atoms=atoms)
    assert v_measure_score(gold, senses.labels) > 0.9


def test_a_rare_sense_is_not_lost_and_one_sense_is_not_split():
    random = np.random.default_rng(0)
    common, rare = np.eye(50)[:2]
    rows = unit(np.repeat([common, rare], [480, 20], axis=0) + 0.15 * random.normal(size=(500, 50)))
    for count in (2, None):
        assert np.bincount(cluster(rows, count, 0)).tolist() == [480, 20]
    assert not cluster(rows[:480], None, 0).any()


@pytest.mark.parametrize(
    ("word", "count", "message"),
    [
        ("giraffe", None, "does not occur"),
        ("discharge", 60, "finding 60 senses takes at least 180"),
        ("discharge", 0, "1 or more"),
        ("numb", None, r"has \d distinct contexts?, and finding senses takes at least 6"),
        (" ", None, "Give a word"),
    ],
)
def test_errors_say_what_is_needed(unfitted, shorthand, word, count, message):
    with pytest.raises(SiftedError, match=message):
        Senses(word, shorthand * 3, senses=count, model=unfitted)


def test_the_command_suggests_sentences_only_for_long_texts(cli, shorthand):
    Path("long.txt").write_text("\n".join(f"{text} " * 20 for text in shorthand))
    assert "Try --sentences" in cli("senses discharge long.txt -k 1").err
    assert "--sentences" not in cli("senses discharge", SHORTHAND, "-k 1").err


def test_the_command_writes_each_use(cli, shorthand):
    result = cli("senses discharge", SHORTHAND, "-k 3 -o uses.csv --plot uses.png --json")
    senses = records(result.out)
    rows = rows_of("uses.csv")
    assert [int(row["id"]) for row in rows] == [
        line for line, text in enumerate(shorthand, 1) if "discharge" in text
    ]
    assert [sum(row["sense"] == str(number) for row in rows) for number in (1, 2, 3)] == [
        sense["uses"] for sense in senses
    ]
    assert Path("uses.png").read_bytes().startswith(b"\x89PNG")
