"""Exported models, opened by the real libraries."""

import numpy as np
import pytest
import tokenizers
from model2vec import StaticModel
from support import ROOT, WORDS

import sifted
from sifted import Embedder, SiftedError, SiftedWarning
from sifted.kernel.tokenizers import WordTokenizer

NAMES = """code,name,synonyms
1,nasal discharge,discharge from the nose
2,ear discharge,
3,pain,
4,chest pain,CPAIN|beta-blocker
5,hepatitis,
6,hepatitis A,
"""
HARD_TEXTS = [
    "Clear discharge from the nose (chest pain/pain), hepatitis And Spain; hepatitis A.",
    "  The PATIENT’S   “pain”\tdoesn't\nstop, [CLS] <s> [UNK] </s>",
    "Me\u0301nie\u0300re's dis\u00adease; ΟΔΟΣ 中文 жар 😀 ☃",
    "A beta-blocker, follow-up in the U.S. at 12:30, b.i.d., 1,000 mg/day e.g.x 's",
    "HTN, c/o pain (htn) •htn–sob. pt's htn2 o'htn",
    "no pain " * 400 + "but a fracture " * 400,
]


def trained_tokenizer(kind, notes):
    tokenizer = {
        "byte-level": tokenizers.ByteLevelBPETokenizer,
        "unigram": tokenizers.SentencePieceUnigramTokenizer,
    }[kind]()
    options = {"unk_token": "<unk>"} if kind == "unigram" else {}
    special = ["<unk>", "<s>"]
    tokenizer.train_from_iterator(
        notes, vocab_size=400, show_progress=False, special_tokens=special, **options
    )
    tokenizer.add_special_tokens(["</s>"])
    tokenizer.enable_truncation(8)
    return tokenizers.Tokenizer.from_str(tokenizer.to_str()), tokenizer.get_vocab_size()


@pytest.fixture(
    scope="module", params=["default", "cased", "minilm", "words", "byte-level", "unigram"]
)
def exported(request, notes, shorthand, tmp_path_factory):
    kind = request.param
    random = np.random.default_rng(0)
    if kind == "minilm":
        model = Embedder(request.getfixturevalue("minilm_table"), "sif", precision="int8")
    elif kind == "words":
        corpus_words = WordTokenizer([], lowercase=True).words(" ".join(notes + HARD_TEXTS))
        extra_words = ["follow-up", "u.s.", "b.i.d.", "1,000", "e.g.", ",", "a b"]
        words = [*dict.fromkeys(corpus_words), *extra_words]
        model = Embedder((words, random.normal(size=(len(words), 32))), "abtt", directions=1)
    elif kind == "default":
        model = Embedder(vocabulary=False)
    elif kind == "cased":  # the built-in vocabulary takes model2vec ten seconds to load
        (vocabulary := tmp_path_factory.mktemp("vocabulary") / "names.csv").write_text(NAMES)
        model = Embedder(lowercase=False, vocabulary=vocabulary)
    else:
        tokenizer, size = trained_tokenizer(kind, notes)
        model = Embedder((tokenizer, random.normal(size=(size, 32))))
    model.fit(notes)
    if kind in ("default", "minilm", "words"):
        glossary = {"htn": "blood pressure", "c/o": "reports htn"}
        model.learn_terms(shorthand, glossary=glossary, discover=kind == "default")
    folder = tmp_path_factory.mktemp("exported")
    sifted.export(model, folder)
    texts = [*notes, *shorthand[:100], *HARD_TEXTS]
    return str(folder), texts, model.encode(texts)


def assert_same_vectors(texts, actual, expected):
    cosines = (actual * expected).sum(axis=1)
    assert cosines.min() > 0.9999, texts[cosines.argmin()]


def test_model2vec_gives_the_same_vectors(exported):
    folder, texts, expected = exported
    assert_same_vectors(texts, StaticModel.from_pretrained(folder).encode(texts), expected)


def test_sentence_transformers_gives_the_same_vectors(exported):
    folder, texts, expected = exported
    library = pytest.importorskip("sentence_transformers")
    assert_same_vectors(
        texts, library.SentenceTransformer(folder, device="cpu").encode(texts), expected
    )


@pytest.mark.parametrize("name", ["words.txt", "words.bin"])
def test_word_vectors_open_in_gensim(cli, glove, corpus, name):
    models = pytest.importorskip("gensim.models")
    model = Embedder(glove).fit(corpus)
    model.save("model")
    cli("export model -o", name)
    loaded = models.KeyedVectors.load_word2vec_format(name, binary=name.endswith(".bin"))
    assert loaded.index_to_key == WORDS
    mean = loaded.get_mean_vector(corpus[0].split(), pre_normalize=False, post_normalize=True)
    np.testing.assert_allclose(mean, model.encode(corpus[0]), atol=1e-5)


@pytest.mark.parametrize(
    ("saved", "output", "message"),
    [
        ("1-ngrams", "out", "n-grams cannot be exported"),
        ("1-words-tuned", "out", "`score` and its scale"),
        ("1-wordpiece-usif", "out.bin", "no word pieces"),
    ],
)
def test_export_warns_of_what_it_loses(saved, output, message, tmp_path):
    with pytest.warns(SiftedWarning, match=message):
        sifted.export(sifted.load(ROOT / "tests/saved" / saved), tmp_path / output)


def test_the_default_folder_is_beside_the_model_and_never_replaced(cli, glove):
    Embedder(glove).save("notes.model")
    cli("export notes.model")
    assert StaticModel.from_pretrained("notes.model-model2vec").dim == 12
    assert "names a file" in cli("export notes.model -o out.xlsx", status=1).err
    with pytest.raises(SiftedError, match="exists already"):
        sifted.export(Embedder(glove), "notes.model")


def test_the_names_that_an_export_cannot_carry_are_counted(tmp_path):
    (vocabulary := tmp_path / "names.csv").write_text(NAMES)
    model = Embedder(vocabulary=vocabulary)
    model.learn_terms(glossary={"nose": "snout"})
    with pytest.warns(SiftedWarning, match="such as 'discharge from the nose', cannot be exported"):
        sifted.export(model, tmp_path / "exported")
