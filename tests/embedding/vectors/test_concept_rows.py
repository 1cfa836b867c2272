"""A vocabulary's names read as the rows of their concepts."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import NOTES, WORDS

import sifted
from sifted import Embedder
from sifted.embedder import state_of
from sifted.kernel.reference import ReferenceKernel

OWN = "code,name,synonyms,parents\n1,w1 w2,glimmer|dazzle fit|w3?,2\n2,tennis,,\n3,squash,,\n"
PIECES = ["heart", "attack", "attacks", "pain", "chest", "s", "hepatitis", "a", "and", "Coumadin"]


@pytest.fixture
def own(tmp_path):
    (tmp_path / "own.csv").write_text(OWN)
    return tmp_path / "own.csv"


def test_a_name_lies_with_its_synonyms_and_near_its_parents(model):
    same = model.compare("heart attack", ["myocardial infarction", "Heart attacks", "STEMI"])
    assert same[:2] == pytest.approx(1, abs=1e-5)
    assert same[2] > 0.5 > 0.3 > model.compare("heart attack", "panic attack")
    assert (
        model.compare("Coumadin", "blood thinner") > model.compare("Coumadin", "antibiotic") + 0.3
    )


def test_an_ambiguous_name_or_a_part_of_a_word_gets_no_row(model):
    kernel, size = state_of(model).kernel, 32_000
    assert kernel.tokenize(["all as cold sob PE Spain painter"])[0].max() < size
    assert (kernel.tokenize(["(fever) nausea/vomiting"])[0] >= size).sum() == 3


@given(st.lists(st.lists(st.sampled_from([*PIECES, *"      (-/,é"]), max_size=30).map("".join)))
def test_the_kernel_finds_the_names_of_the_reference(model, reference, texts):
    found, expected = (x.tokenize(texts) for x in (state_of(model).kernel, reference))
    assert [x.tolist() for x in found] == [x.tolist() for x in expected]


@pytest.fixture(scope="module")
def reference(model):
    return ReferenceKernel(state_of(model).table.tokenizer)


def test_only_auto_on_the_default_table_has_them_unasked(default_table, glove):
    plain = [Embedder(default_table, "sif"), Embedder(default_table, vocabulary=False)]
    assert [x.fit(["w1 pain"] * 40).info()["concepts"] for x in (*plain[1:], Embedder(glove))] == [
        0,
        0,
    ]
    assert state_of(plain[0]).table.vectors is default_table.vectors


def test_a_users_vocabulary_on_a_table_of_words(glove, own, corpus, tmp_path):
    model = Embedder(glove, vocabulary=own).fit(corpus)
    assert model.compare("w1 w2", ["glimmer", "dazzle fit"]) == pytest.approx(1, abs=1e-5)
    assert model.compare("glimmer", "tennis") > model.compare("glimmer", "squash")
    assert not model.encode("dazzle").any()
    assert model.compare("glimmer", "w3") < 0.9
    model.save(tmp_path / "model")
    own.unlink()
    texts = ["glimmer and dazzle fit", *WORDS]
    for copy in (sifted.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert np.array_equal(copy.encode(texts), model.encode(texts))


def test_a_glossary_overrules_a_name_and_adapting_keeps_the_others(default_table):
    model = Embedder(default_table)
    model.learn_terms(glossary={"CHF": "swiss francs"})
    assert model.compare("CHF", "heart failure") < 0.3
    pairs = [("heart attack in a man", "attack of the heart"), ("panic", "sudden fear")] * 3
    model.adapt(pairs=pairs, min_texts=1)
    assert model.compare("heart attack", "myocardial infarction") == pytest.approx(1, abs=1e-5)


def test_the_command_takes_a_vocabulary_or_none(cli, own):
    for name, concepts in (("none", 0), (own, 3)):
        cli("fit", NOTES, "-o m --vocabulary", [name])
        assert sifted.load("m").info()["concepts"] == concepts


def test_another_language_gets_a_firmer_conceptor(default_table, notes):
    german = ["Der Patient berichtet seit mehreren Tagen über zunehmende Beschwerden beim Gehen."]
    reasons = [" ".join(Embedder(default_table).fit(x).info()["reasons"]) for x in (german, notes)]
    assert ["another language" in x for x in reasons] == [True, False]
