"""Reading vector files. The results are compared with gensim's where it can read them."""

import gzip
import struct
import zipfile

import numpy as np
import pytest
from support import WORDS, unit

import sifted
from sifted import Embedder, SiftedError, SiftedWarning
from sifted.embedder import state_of
from sifted.embedding.vectors import load_table


def read(path):
    table = load_table(path, lowercase=False)
    return dict(zip(table.tokenizer.tokens, table.vectors.tolist(), strict=True))


@pytest.fixture
def file(tmp_path):
    def write(content, name="vectors.txt"):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return write


@pytest.fixture(scope="module")
def gensim():
    return pytest.importorskip("gensim.models")


@pytest.fixture(scope="module")
def fasttext(gensim, corpus, tmp_path_factory):
    """A model that gensim trained, and its file in fastText's format."""
    texts = [text.split() for text in [*corpus, "fièvre 中文 é"]]
    options = {
        "vector_size": 8,
        "min_count": 1,
        "bucket": 500,
        "min_n": 1,
        "max_n": 4,
        "workers": 1,
    }
    trained = gensim.FastText(texts, **options)
    path = tmp_path_factory.mktemp("ft") / "model.bin"
    gensim.fasttext.save_facebook_model(trained, str(path))
    return trained, path


@pytest.mark.parametrize(
    "content",
    [
        b"a 1 2\nb 3 4e0\n",
        b"2 2\na 1 2 \nb 3 4 \n",
        b"\xef\xbb\xbfa 1 2\r\n\r\nb 3 4",
        b"a\t1\t2\nb\t3  4\n\n",
        gzip.compress(b"a 1 2\nb 3 4\n", mtime=0),
        b"2 2\na " + struct.pack("<2f", 1, 2) + b"\nb " + struct.pack("<2f", 3, 4) + b"\n",
        gzip.compress(
            b"2 2\na " + struct.pack("<2f", 1, 2) + b"b " + struct.pack("<2f", 3, 4), mtime=0
        ),
    ],
)
def test_layouts(file, content):
    assert read(file(content)) == {"a": [1, 2], "b": [3, 4]}


def test_zip_files(tmp_path):
    with zipfile.ZipFile(tmp_path / "set.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("set/README.txt", "about")
        archive.writestr("set/small.txt", "a 1 2\n")
    assert read(tmp_path / "set.zip") == {"a": [1, 2]}
    with zipfile.ZipFile(tmp_path / "set.zip", "a") as archive:
        archive.writestr("large.txt", "a 1 2 3\n")
    with pytest.raises(SiftedError, match=r"set/small.txt, large.txt. Name one"):
        read(tmp_path / "set.zip")
    assert read(tmp_path / "set.zip" / "large.txt") == {"a": [1, 2, 3]}


def test_a_token_may_hold_spaces(file):
    words = [". . .", "a\u00a0b", "route 66", "c", "d", "#", "7"]
    assert list(read(file("".join(f"{word} 1 2\n" for word in words).encode()))) == words


def test_recoverable_faults_share_one_warning(file):
    with pytest.warns(SiftedWarning) as caught:
        loaded = read(file(b"9 2\na 1 2\ncaf\xc3 3 4\na 5 6\n"))
    assert loaded == {"a": [1, 2], "caf\\xc3": [3, 4]}
    (message,) = [str(warning.message) for warning in caught]
    for fault in ("1 word with broken UTF-8", "1 repeated word", "3 rows where its header says 9"):
        assert fault in message


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a 1 2 3\nb 4 5 6\nc 7 8", "line 3: expected a word and 3 numbers"),
        (b"a 1 2 3\nb 4 x 6\nc 7 8 9\n", "line 2"),
        (b"".join(b"w%d 1 2\n" % i for i in range(200_000)) + b"z 1", "line 200001"),
        (b"a 1 2\nb nan 1\n", "vector of 'b' holds NaN"),
        (b"a 1 2\nb 1e50 1\n", "vector of 'b'"),
        (b"", "not a file of word vectors"),
        (b"just some prose\n", "not a file of word vectors"),
        (b"9 2\na 1 2\nb 3 4", "breaks off in line 3"),
        (b"a 1 2\nb 3 -0.", "breaks off in line 2"),
        (b"2 2\na 1 2 3\nb 4 5 6\n", "header says 2 numbers"),
        (b"a 1 2\nb 0.25 3 4\nc 5 6\n", "line 2"),
        (b"a 1 2\rb 3 4\r", "CR alone"),
        (b"5 300\n", "holds no vectors"),
        (gzip.compress(b"a 1 2\n" * 99)[:-12], "cut short"),
        (b"2 2\na " + struct.pack("<2f", 1, 2) + b"b \0\0\x80", "breaks off in row 2 of 2"),
        (struct.pack("<3i", 793712314, 12, 5), "ends too soon"),
    ],
    ids=range(16),
)
def test_broken_files(file, content, message):
    with pytest.raises(SiftedError, match=message):
        read(file(content))


def test_a_missing_file_is_not_looked_for_on_the_hub():
    with pytest.raises(SiftedError, match="do not exist"):
        Embedder("vectors/glove.txt")


@pytest.mark.parametrize("binary", [False, True])
def test_word2vec_files_that_gensim_wrote(gensim, tmp_path, binary):
    keyed = gensim.KeyedVectors(100)
    keyed.add_vectors(
        [f"wörd{i}" for i in range(4000)], np.random.default_rng(0).normal(size=(4000, 100))
    )
    keyed.save_word2vec_format(tmp_path / "vectors", binary=binary)
    expected = dict(zip(keyed.index_to_key, keyed.vectors.tolist(), strict=True))
    assert read(tmp_path / "vectors") == read(keyed) == expected


@pytest.mark.parametrize("in_memory", [False, True])
def test_fasttext_gives_unknown_words_gensims_vectors(fasttext, in_memory):
    trained, path = fasttext
    model = Embedder(trained if in_memory else path, "mean")
    texts = ["tennis", "tennnis", "the fièvres 中 x of"]
    expected = [unit(trained.wv[text.split()].sum(axis=0)) for text in texts]
    np.testing.assert_allclose(model.encode(texts), expected, atol=1e-5)


def test_unknown_words_are_corrected_saved_and_stable(fasttext, corpus, tmp_path):
    trained, path = fasttext
    model = Embedder(path, "sif", frequencies={"the": 1}).fit(corpus)
    matrix = state_of(model).fit.correction.matrix
    expected = unit(trained.wv[["tennnis", "of"]].sum(axis=0) @ matrix)
    np.testing.assert_allclose(model.encode("tennnis of"), expected, atol=1e-4)
    model.save(tmp_path / "model")
    among_others = sifted.load(tmp_path / "model").encode(["squish squosh", "tennnis of", ""])
    assert np.array_equal(among_others[1], model.encode("tennnis of"))
    assert not among_others[2].any()


def test_a_fasttext_file_cut_anywhere_is_an_error(fasttext, file):
    content = fasttext[1].read_bytes()
    for size in range(4, 18_000, 331):
        with pytest.raises(SiftedError, match="ends too soon"):
            read(file(content[:size]))


@pytest.mark.filterwarnings("ignore::sifted.SiftedWarning")
def test_every_sample_format_has_gensims_values(gensim, data):
    folder = data / "formats"
    word2vec = ("euclidean_vectors.bin", "high_precision.kv.bin", "poincare_vectors.bin")
    for path in sorted(folder.iterdir()):
        if path.name == "pang_lee_polarity_fasttext.bin":  # gensim reads only its .vec
            keyed = gensim.KeyedVectors.load_word2vec_format(
                path.with_suffix(".vec"), unicode_errors="backslashreplace"
            )
        elif path.suffix == ".bin" and path.name not in word2vec:
            keyed = gensim.fasttext.load_facebook_vectors(str(path))
        else:
            keyed = gensim.KeyedVectors.load_word2vec_format(
                path,
                binary=path.suffix == ".bin",
                no_header=path.name == "test_glove.txt",
                limit=1 if path.name == "pretrained.vec" else None,  # its header is wrong
                unicode_errors="backslashreplace",
            )
        loaded = read(path)
        assert list(loaded) == keyed.index_to_key, path.name
        np.testing.assert_allclose(list(loaded.values()), keyed.vectors, rtol=1e-4, atol=1e-6)


def test_arrays_in_memory_are_copied(vectors, corpus):
    rows = vectors.copy()
    models = [
        Embedder(source, "mean") for source in ((WORDS, rows), dict(zip(WORDS, rows, strict=True)))
    ]
    rows[:] = 0
    for model in models:
        np.testing.assert_allclose(model.encode("tennis"), unit(vectors[5]), atol=1e-6)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (np.ones((2, 2)), r"\(words, array\)"),
        ((["a"], np.ones((2, 2))), "one row of numbers for each token"),
        (([1, 2], np.ones((2, 2))), "list of str"),
        ({"a": [1], "b": [1, 2]}, "equal length"),
    ],
)
def test_bad_arrays(source, message):
    with pytest.raises(SiftedError, match=message):
        Embedder(source)
