import pickle
import unicodedata

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from support import METHODS, WORDS, python

import sifted
from sifted import Embedder, SiftedError, SiftedWarning
from sifted.embedder import state_of
from sifted.kernel.batches import MAX_BATCH_TEXTS


def test_rows_are_unit_float32(model, notes):
    rows = model.encode(notes)
    assert (rows.shape, rows.dtype) == ((len(notes), 256), np.float32)
    np.testing.assert_allclose(np.linalg.norm(rows, axis=1), 1, atol=1e-6)
    assert model.encode(notes[0]).shape == (256,)
    assert model.encode([]).shape == (0, 256)


def test_similar_texts_score_higher_even_unfitted():
    near, far = Embedder().compare("chest pain", ["pain in the chest", "a broken wrist"])
    assert near > 0.8 > 0.3 > far


def test_compare_is_the_cosine(model, notes):
    rows = model.encode(notes)
    np.testing.assert_allclose(
        model.compare(notes, notes[::-1]), (rows * rows[::-1]).sum(1), atol=1e-6
    )
    assert np.ndim(model.compare(notes[0], notes[1])) == 0
    assert model.compare([], []).shape == model.score([], []).shape == (0,)


def test_a_vector_is_the_same_bits_in_any_batch(model, notes, monkeypatch):
    monkeypatch.setattr(state_of(model).kernel, "batch_size", MAX_BATCH_TEXTS)
    alone = np.array([model.encode(note) for note in notes])
    many = notes[::-1] * (MAX_BATCH_TEXTS // len(notes) + 2)
    assert np.array_equal(model.encode(many)[::-1][: len(notes)], alone)


@pytest.mark.parametrize("precision", ["float32", "float16", "int8"])
@pytest.mark.parametrize("dtype", ["float32", np.float16, "int8", "binary"])
def test_every_precision_is_close_to_float32_and_keeps_zeros(
    glove, corpus, tmp_path, precision, dtype
):
    full = Embedder(glove, "sif").fit(corpus).encode(corpus)
    small = Embedder(glove, "sif", precision=precision).fit(corpus)
    small.save(tmp_path)
    encoded = sifted.load(tmp_path).encode([*corpus, "", " ", "?!", "unknown"], dtype=dtype)
    assert np.array_equal(encoded[0], small.encode(corpus[0], dtype=dtype))
    assert not encoded[-4:].any()
    if dtype == "binary":
        assert (np.unpackbits(encoded[:-4], axis=1)[:, :12] == (full > 0)).mean() > 0.99
    else:
        np.testing.assert_allclose(encoded[:-4] / (127 if dtype == "int8" else 1), full, atol=0.02)
    assert sifted.load(tmp_path).partial_fit(corpus).info()["precision"] == precision


def test_fewer_dimensions_keep_the_directions_that_the_table_uses(vectors, corpus):
    wide = WORDS, np.pad(vectors, ((0, 0), (20, 0)))
    full, narrow = (Embedder(wide, "mean", dimensions=n).encode(corpus) for n in (None, 12))
    assert narrow.shape[1] == 12
    np.testing.assert_allclose(narrow @ narrow.T, full @ full.T, atol=1e-5)


def test_texts_without_tokens_give_zeros(model, glove):
    assert not model.encode(["", "  \n", None, float("nan"), pd.NA, "\0", "\ud800"]).any()
    assert not Embedder(glove).encode(["?!", "nothing known"]).any()
    assert model.compare("", "fever") == model.score("", "fever") == 0
    assert np.isfinite(model.encode("?!")).all()
    assert model.score("?!", "?!") == pytest.approx(1)


def test_a_long_text_is_not_truncated(model):
    start = "the patient is stable " * 400
    assert not np.allclose(model.encode(start + "fever"), model.encode(start + "fracture"))


@pytest.mark.parametrize(
    "variant",
    [
        str.upper,
        lambda text: unicodedata.normalize("NFD", text),
        lambda text: text.replace("'", "’").replace('"', "”"),
        lambda text: text.replace(" ", " \r\n\0"),
    ],
)
def test_spellings_of_one_text_give_one_vector(model, variant):
    text = 'Ménière\'s disease, "stable"'
    assert np.array_equal(model.encode(variant(text)), model.encode(text))


def test_case_can_be_kept():
    assert Embedder(lowercase=False).compare("ALL", "all") < 0.99


COLUMNS = {
    "tuple": tuple,
    "generator": lambda texts: (text for text in texts),
    "numpy": lambda texts: np.array([text or "" for text in texts]),
    "pandas": lambda texts: pd.Series(texts, index=range(len(texts), 0, -1)),
    "arrow": pa.array,
    "chunked": lambda texts: pa.chunked_array([texts[:5], texts[5:]]),
    "polars": lambda texts: pytest.importorskip("polars").Series(texts),
}


@pytest.mark.parametrize("column", COLUMNS.values(), ids=COLUMNS)
def test_any_column_works_also_for_a_two_pass_fit(glove, corpus, column):
    texts = [*corpus, None]
    expected = Embedder(glove, "sif").fit(texts).encode(texts)
    model = Embedder(glove, "sif").fit(column(texts))
    assert np.array_equal(model.encode(column(texts)), expected)


def test_a_two_pass_fit_refuses_an_iterable_that_does_not_restart(glove, corpus):
    class Once:
        texts = iter(corpus)

        def __iter__(self):
            return self.texts

    with pytest.raises(SiftedError, match="reads the texts twice"):
        Embedder(glove, "sif").fit(Once())


def test_a_failed_fit_changes_nothing(glove, corpus):
    model = Embedder(glove).fit(corpus)
    before = model.encode(corpus)
    with pytest.raises(SiftedError):
        model.partial_fit([*corpus, 7])
    assert np.array_equal(model.encode(corpus), before)
    assert model.info()["texts"] == len(corpus)


def test_fit_forgets_earlier_texts(glove, corpus):
    again = Embedder(glove).fit(corpus[:9]).fit(corpus[9:])
    assert np.array_equal(again.encode(corpus), Embedder(glove).fit(corpus[9:]).encode(corpus))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.filterwarnings("ignore:The corpus is too small")
def test_fitting_on_nothing_warns_and_stays_finite(glove, corpus, method):
    with pytest.warns(SiftedWarning, match="no known token"):
        model = Embedder(glove, method).fit([])
    np.testing.assert_allclose(np.linalg.norm(model.encode(corpus), axis=1), 1, atol=1e-5)


def test_a_pickle_gives_the_same_vectors_and_is_small(model, notes):
    pickled = pickle.dumps(model)
    assert np.array_equal(pickle.loads(pickled).encode(notes), model.encode(notes))
    assert len(pickled) < 2 * model.info()["vocabulary"] * 256 * 4


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda vectors: Embedder(vectors, "conceptr"), "Did you mean 'conceptor'"),
        (lambda vectors: Embedder(vectors, "sif", a=0), "a cannot be 0"),
        (lambda vectors: Embedder(vectors, "conceptor", alpha=float("nan")), "alpha cannot be nan"),
        (lambda vectors: Embedder(vectors, "conceptor", alpha=1, relative_aperture=4), "only one"),
        (
            lambda vectors: Embedder(vectors, "conceptor", learn_from="words"),
            "occurrences, distinct",
        ),
        (lambda vectors: Embedder(vectors, "conceptor", stop_share=2), "from 0 to 1"),
        (lambda vectors: Embedder(vectors, "sif", directions=1.5), "whole number"),
        (lambda vectors: Embedder(vectors, "abtt", directions=12).encode("the"), "leave nothing"),
        (lambda vectors: Embedder(vectors, "sif", frequencies={"the": -1}), "zero or more"),
        (
            lambda vectors: Embedder(vectors, "sif", frequencies={"zebra": 1}),
            "no word that the vectors",
        ),
        (lambda vectors: Embedder(vectors, dimensions=13), "has 12 dimensions"),
        (lambda vectors: Embedder(vectors, precision="int4"), "Did you mean 'int8'"),
        (lambda vectors: Embedder(vectors).encode("the", dtype=float), "dtype cannot be 'float64'"),
        (lambda vectors: Embedder(vectors, threads=0), "threads cannot be 0"),
        (lambda vectors: Embedder(vectors, "sif").encode("the"), r"Call fit\(texts\) first"),
        (lambda vectors: Embedder(vectors).fit("notes.txt"), "got one str"),
        (lambda vectors: Embedder(vectors).encode([b"the"]), "Decode it"),
        (
            lambda vectors: Embedder(vectors).encode(pd.DataFrame({"text": ["the"]})),
            "Pass the column",
        ),
        (lambda vectors: Embedder(vectors).compare(["a", "b"], ["a"]), "2 texts on the left and 1"),
    ],
)
def test_bad_input_names_cause_and_remedy(glove, call, message):
    with pytest.raises(SiftedError, match=message):
        call(glove)


def test_no_keyword_is_silently_ignored(glove):
    with pytest.raises(TypeError, match="Did you mean 'alpha'"):
        Embedder(glove, alfa=2)
    with pytest.warns(SiftedWarning, match="auto does not use alpha") as caught:
        Embedder(glove, alpha=2)
    assert caught[0].filename == __file__


def test_every_public_name_can_be_imported():
    assert all(getattr(sifted, name).__name__ == name in dir(sifted) for name in sifted.__all__)


def test_encoding_imports_nothing_heavy():
    done = python("import sys, sifted.cli; sifted.Embedder().encode('x'); print(*sys.modules)")
    heavy = {
        "faiss",
        "huggingface_hub",
        "matplotlib",
        "pyarrow",
        "scipy",
        "sklearn",
        "torch",
        "wordllama",
    }
    assert not heavy & set(done.stdout.split())


def test_int8_warns_if_row_lengths_differ_too_much(vectors):
    uneven = WORDS, vectors * np.where(np.arange(len(WORDS)) == 9, 1e5, 1)[:, None]
    with pytest.warns(SiftedWarning, match="Use float16"):
        Embedder(uneven, "mean", precision="int8").encode("the")


def test_auto_takes_int8_only_where_its_error_is_negligible(default_table, glove, notes, corpus):
    quantised, exact = (Embedder(default_table, precision=x).fit(notes) for x in (None, "float32"))
    others = Embedder(default_table, "sif").fit(notes), Embedder(glove).fit(corpus)
    assert [x.info()["precision"] for x in (quantised, *others)] == ["int8", "float32", "float32"]
    errors = quantised.compare(notes, notes[::-1]) - exact.compare(notes, notes[::-1])
    assert 0 < abs(errors).max() < 0.003
