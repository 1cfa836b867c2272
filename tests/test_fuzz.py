"""Random damage gives an error or a result, never a crash. `.ci/sanitize` runs this under
AddressSanitizer and UBSan. FUZZ_SEED and FUZZ_ROUNDS set the seed and the number of rounds."""

import os
import random
import shutil
import struct
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from support import ROOT

import sifted
from sifted.embedder import state_of
from sifted.kernel import _native
from sifted.kernel.compiled import CompiledKernel
from sifted.kernel.packed import PackedTexts
from sifted.kernel.precision import OUTPUT_DTYPES, PRECISIONS, empty_output, quantise_table

pytestmark = pytest.mark.filterwarnings("ignore::sifted.SiftedWarning", "ignore::RuntimeWarning")

SAVED = ROOT / "tests/saved"
ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 150))
TEXTS = ["the w1 fever, doesn't", "", "é中 e\u0301 unknowable " * 9]
EDGE_CASES = [
    b"\0",
    b"\xff" * 4,
    b"\xff\xff\xff\x7f",
    b"9",
    b"-1",
    b"0",
    b"null",
    b"[]",
    b'""',
    b"1e99",
]


@pytest.fixture
def rng():
    return random.Random(os.environ.get("FUZZ_SEED", "0"))


def damaged(data, rng):
    """Damage the bytes at random, most often near the start, where the headers are."""
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 8])):
        position = rng.randrange(1 + min(len(data), rng.choice([100, 1000, 10**9])))
        replacement = rng.choice([rng.randbytes(1), rng.choice(EDGE_CASES)])
        removed = rng.choice([len(replacement)] * 6 + [0, 9, len(data)])
        data[position : position + removed] = replacement
    return bytes(data)


def count_refusals(use, paths, rng):
    """How many of the damaged copies gave a clear error. Any other error fails the test."""
    count = 0
    for _ in range(ROUNDS):
        path = rng.choice(paths)
        original = path.read_bytes()
        path.unlink()  # an earlier model may still map it
        path.write_bytes(damaged(original, rng))
        try:
            use()
        except sifted.SiftedError:
            count += 1
        path.unlink()
        path.write_bytes(original)
    return count


@pytest.mark.parametrize("name", ["default", "2-terms", "1-words-tuned"])
def test_the_kernel_on_any_bytes_and_shapes(name, default_table, rng):
    table = default_table if name == "default" else state_of(sifted.load(SAVED / name)).table
    kernel = CompiledKernel(table.tokenizer)
    size = table.tokenizer.size
    fragments = [
        *(text.encode() for text in [*TEXTS, *" \n'.-é中😀", "a" * 30, "the"]),
        b"\xf0\x9f",
        b"\x80",
    ]
    for _ in range(ROUNDS // 5):
        width = rng.choice([1, 5, 16, 33, 70])
        rows = quantise_table(rng.choice(PRECISIONS), np.ones((size, width), "f"))
        for _ in range(20):
            lines = damaged(b"".join(rng.choices(fragments, k=rng.randrange(200))), rng)
            # An exact copy, so that a read past its end is seen.
            packed = PackedTexts.from_lines(lines)
            packed.data = packed.data.copy()
            kernel.simd = rng.choice(_native.instruction_sets())
            dtype = rng.choice([*OUTPUT_DTYPES])
            outs = [empty_output(len(packed), width, dtype) for _ in range(2)]
            for texts, out in zip((packed, list(packed)), outs, strict=True):
                kernel.pool(texts, rows, out, True, rng.randrange(1, 4))
            assert np.array_equal(*outs)


@pytest.mark.parametrize("offsets", [[0, 9], [-1, 2], [2, 1], [], [0, 2**62]])
def test_offsets_outside_the_data_are_refused(model, offsets):
    texts = SimpleNamespace(data=np.zeros(4, np.uint8), offsets=np.array(offsets, np.int64))
    with pytest.raises(ValueError, match=r"outside|no offsets"):
        state_of(model).kernel._scanner.tokenize(texts)


def word2vec():
    return b"3 4\n" + b"".join(
        word + b" " + np.ones(4, "<f4").tobytes() for word in (b"the", b"w1", b"x")
    )


def fasttext():
    head = struct.pack("<2i12id3iqq", 793712314, 12, 4, *[1] * 7, 5, 3, 6, 1, 0, 2, 2, 0, 9, -1)
    words = b"".join(word + struct.pack("<xqb", 1, 0) for word in (b"the", b"w1"))
    return head + words + struct.pack("<?2q", False, 7, 4) + np.ones(28, "<f4").tobytes()


@pytest.mark.parametrize("content", [word2vec, fasttext])
def test_damaged_binary_vector_files(content, tmp_path, rng):
    path = tmp_path / "vectors.bin"
    path.write_bytes(content())

    def use():
        assert np.isfinite(sifted.Embedder(path, "mean").encode(TEXTS)).all()

    use()
    assert count_refusals(use, [path], rng)


@pytest.mark.parametrize(
    "name", ["1-words-tuned", "1-wordpiece-usif", "1-ngrams", "2-terms", "2-int8"]
)
def test_damaged_models(name, tmp_path, rng):
    folder = Path(shutil.copytree(SAVED / name, tmp_path / "model"))

    def use():
        model = sifted.load(folder)
        model.score(TEXTS, TEXTS[::-1])
        model.partial_fit(TEXTS).info()

    assert count_refusals(use, sorted(folder.iterdir()), rng)


@pytest.mark.parametrize("name", ["1-index", "1-index-hashed"])
def test_damaged_indexes(name, tmp_path, rng):
    folder = Path(shutil.copytree(SAVED / name, tmp_path / "index"))

    def use():
        shutil.rmtree(tmp_path / "copy", ignore_errors=True)  # opening converts it
        with sifted.Index(shutil.copytree(folder, tmp_path / "copy")) as index:
            index.info()
            index.search("the w1")

    assert count_refusals(use, sorted(path for path in folder.iterdir() if path.is_file()), rng)
