import pickle
from pathlib import Path

import numpy as np
import pytest
import tokenizers
from support import EXAMPLES, METHODS, SHORTHAND, WORDS, records, rows_of

import sifted
from sifted import Embedder, SiftedError, SiftedWarning

EXPANSIONS = {
    "htn": "hypertension",
    "dm": "diabetes mellitus",
    "fx": "fracture",
    "abx": "antibiotic",
}
GLOSSARY = EXAMPLES / "synthetic-glossary.csv"


@pytest.fixture(scope="module")
def model_and_terms(default_table, shorthand):
    model = Embedder(default_table).fit(shorthand)
    return model, model.learn_terms(iter(shorthand))


def test_shorthand_is_found_without_a_glossary(model_and_terms, model, shorthand):
    learned, terms = model_and_terms
    expansions = {term.term: term.expansion for term in terms if term.term in EXPANSIONS}
    assert expansions == EXPANSIONS
    assert terms[0].count == sum(line.count("HTN") for line in shorthand)
    assert (learned.compare(list(EXPANSIONS), list(EXPANSIONS.values())) > 0.9).all()
    assert (model.compare(["dm", "fx"], ["diabetes mellitus", "fracture"]) < 0.5).all()


def test_ordinary_words_keep_their_vectors(model_and_terms, default_table, shorthand):
    plain = ["chest pain", "back pain", "left eye", "three days", "five days", "antibiotics"]
    before = Embedder(default_table).fit(shorthand).encode(plain)
    assert np.array_equal(model_and_terms[0].encode(plain), before)


def test_weak_evidence_leaves_a_word_alone(default_table, shorthand):
    rare = [f"The qzx was {word}." for word in ("red", "high", "ready", "new", "stable", "sent")]
    model = Embedder(default_table)
    before = model.encode("qzx")
    terms = model.learn_terms(shorthand + rare * 9)
    (term,) = [term for term in terms if term.term == "qzx"]
    assert (term.count, term.learned) == (54, False)  # copies of a text are no further evidence
    assert np.array_equal(model.encode("qzx"), before)


@pytest.mark.parametrize("name", ["zzyzx", "TAP"])
def test_a_word_table_learns_a_missing_word_or_another_meaning(model, shorthand, name):
    words = sorted({word for line in shorthand for word in line.lower().strip(".").split()})
    words = [word for word in words if word.isalpha() and word != "htn"] + ["tap"]
    word_model = Embedder((words, model.encode(words)))
    terms = word_model.learn_terms([line.replace("HTN", name) for line in shorthand])
    (term,) = [term for term in terms if term.term == name.lower()]
    assert term.kind == ("unknown" if name == "zzyzx" else "other meaning")
    assert word_model.compare(name, "hypertension") > (0.9 if name == "zzyzx" else 0.8)


@pytest.mark.parametrize("method", METHODS)
def test_terms_survive_saving_pickling_and_fitting(default_table, shorthand, tmp_path, method):
    model = Embedder(default_table, method).fit(shorthand)
    model.learn_terms(shorthand, glossary={"SOB": "shortness of breath"})
    model.save(tmp_path / "model")
    texts = ["History of HTN, (SOB)."]
    for copy in (sifted.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert np.array_equal(copy.encode(texts), model.encode(texts))
        assert copy.partial_fit(shorthand).fit(shorthand).compare("HTN", "hypertension") > 0.85
    assert "compiled" in model.info()["kernel"]


def test_a_glossary_term_reads_as_its_expansion(default_table):
    model = Embedder(default_table)
    terms = model.learn_terms(glossary=GLOSSARY)
    assert [(term.term, term.kind) for term in terms] == [("sob", "glossary"), ("c/o", "glossary")]
    short, long = model.encode(["She c/o SOB today", "She complains of shortness of breath today"])
    assert np.array_equal(short, long)
    untouched = ["sobbing", "c/oh", "it's sober"]
    assert np.array_equal(model.encode(untouched), Embedder(default_table).encode(untouched))
    model.learn_terms(glossary={"sob": "SOB"})
    assert np.array_equal(model.encode("sob"), Embedder(default_table).encode("sob"))


def test_terms_work_on_a_tokenizer_that_the_kernel_does_not_model(notes):
    tokenizer = tokenizers.ByteLevelBPETokenizer()
    tokenizer.train_from_iterator(map(str.lower, notes), vocab_size=400, show_progress=False)
    library = tokenizers.Tokenizer.from_str(tokenizer.to_str())
    rows = np.random.default_rng(0).normal(size=(library.get_vocab_size(), 8))
    model = Embedder((library, rows), "mean")
    model.learn_terms(glossary={"cp": "chest pain"})
    np.testing.assert_allclose(*model.encode(["CP at rest", "chest pain at rest"]), atol=1e-6)


def test_a_reviewed_list_decides_what_is_learned(default_table, shorthand):
    model = Embedder(default_table)
    with pytest.warns(SiftedWarning, match="'xyzzy', could not be learned: that takes 5 uses"):
        terms = model.learn_terms(shorthand, glossary={"htn": "", "xyzzy": None}, discover=False)
    assert [term.term for term in terms] == ["htn"]
    assert model.info()["terms"] == 1
    terms = model.learn_terms(shorthand, glossary={"dm": "dm"})
    assert "dm" not in [term.term for term in terms if term.learned]
    assert model.compare("htn", "hypertension") > 0.9 > model.compare("dm", "diabetes")


@pytest.mark.parametrize(
    ("glossary", "message"),
    [
        ({"heart rate": "w1"}, "not one word"),
        ({"": "w1"}, "not one word"),
        ({"hr": "w1", "HR": "w2"}, "Keep one"),
        ({"hr": "nothing known"}, "know no word"),
        (["hr"], "a file, or a dict"),
    ],
)
def test_a_bad_glossary_changes_nothing(vectors, glossary, message):
    model = Embedder((WORDS, vectors))
    with pytest.raises(SiftedError, match=message):
        model.learn_terms(glossary=glossary)
    assert model.info()["terms"] == 0


def test_too_little_text_says_how_much_is_needed(default_table, notes):
    with pytest.warns(SiftedWarning, match="takes 40 known words that occur 5 times"):
        assert Embedder(default_table).learn_terms(notes) == []


def test_only_a_glossary_lets_dedupe_merge_a_term_with_its_expansion(
    model_and_terms, default_table
):
    texts = ["She has a history of hypertension.", "She has a history of HTN."]
    assert sifted.dedupe(texts, model=model_and_terms[0]).changed_from.tolist() == [-1, 0]
    assert sifted.dedupe(texts, model=model_and_terms[0], merge="meaning").group.tolist() == [1, 1]
    listed = Embedder(default_table)
    listed.learn_terms(glossary={"htn": "hypertension"})
    assert sifted.dedupe(texts, model=listed).group.tolist() == [1, 1]


def test_terms_from_the_command_line_are_used_in_search(cli):
    cli("terms", SHORTHAND, "-o terms.csv")
    assert rows_of("terms.csv")[0]["expansion"] == "hypertension"
    cli("fit", SHORTHAND, "--glossary terms.csv -o reviewed")
    assert "terms" in cli("fit", SHORTHAND, "--learn-terms -o found").err
    Path("notes.txt").write_text("Her hip is broken.\nKnown hypertension.\nHot tea.\n")
    for model in ("reviewed", "found"):
        cli(f"index notes.txt --model {model} -o {model}.index")
        best = records(cli(f"search {model}.index HTN --json").out)[0]
        assert best["text"] == "Known hypertension."


@pytest.mark.parametrize(
    "content",
    ["sob\tshort breath\ncp\tchest pain\n", "Expansion;Term\nshort breath;SOB\nchest pain;CP\n"],
)
def test_glossary_files_as_people_write_them(default_table, tmp_path, content):
    (tmp_path / "glossary.txt").write_text(content)
    terms = Embedder(default_table).learn_terms(glossary=tmp_path / "glossary.txt")
    assert {term.term: term.expansion for term in terms} == {
        "sob": "short breath",
        "cp": "chest pain",
    }


def test_a_row_that_is_not_learned_is_left_alone(default_table, tmp_path):
    (tmp_path / "terms.csv").write_text("term,expansion,learned\nyr,year,FALSE\nfx,fracture,true\n")
    model = sifted.Embedder(default_table)
    terms = model.learn_terms(glossary=tmp_path / "terms.csv")
    assert {term.term: term.learned for term in terms} == {"yr": False, "fx": True}
    assert model.compare("yr", "year") < 0.9


def test_an_ordinary_word_keeps_its_meaning_among_templates(default_table, shorthand):
    model = sifted.Embedder(default_table).fit(shorthand)
    before = model.encode("night")
    model.learn_terms(shorthand)
    assert np.array_equal(model.encode("night"), before)
