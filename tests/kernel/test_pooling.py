"""The compiled kernel against the NumPy reference implementation."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import WORDS, python

import sifted
from sifted.kernel import _native
from sifted.kernel.compiled import CompiledKernel, CompiledSumKernel
from sifted.kernel.precision import (
    OUTPUT_DTYPES,
    PRECISIONS,
    FoldedRows,
    empty_output,
    quantise_table,
    quantise_vectors,
)
from sifted.kernel.reference import ReferenceKernel
from sifted.kernel.tokenizers import WordTokenizer

TOKENIZER = WordTokenizer(WORDS, lowercase=True)


def pooled(kernel, texts, table, unit=True, threads=1):
    out = np.full((len(texts), table.shape[1]), np.nan, np.float32)
    kernel.pool(texts, FoldedRows(table), out, unit, threads)
    return out


def random_table(rows, width):
    return np.random.default_rng(width).normal(size=(rows, width)).astype(np.float32)


@pytest.mark.parametrize("width", [1, 3, 16, 17, 50, 256, 300, 384, 511, 1024])
@pytest.mark.parametrize("unit", [True, False])
def test_every_instruction_set_matches_the_reference(corpus, width, unit):
    table = random_table(len(WORDS), width)
    texts = [*corpus, "", "?", " ".join(corpus * 7)]
    results = []
    for kernel in (CompiledKernel(TOKENIZER), CompiledSumKernel(TOKENIZER)):
        for simd in _native.instruction_sets():
            kernel.simd = simd
            results.append(pooled(kernel, texts, table, unit, threads=3))
    np.testing.assert_allclose(
        results[0], pooled(ReferenceKernel(TOKENIZER), texts, table, unit), atol=2e-6
    )
    assert all(result.tobytes() == results[0].tobytes() for result in results)


@pytest.mark.parametrize("width", [2, 7, 17, 200, 256, 300, 1100])
@pytest.mark.parametrize("precision", PRECISIONS)
def test_quantised_tables_and_outputs_match_the_reference(corpus, width, precision):
    spread = 3 if precision == "int8" else 1e7
    table = (
        random_table(len(WORDS), width)
        * np.geomspace(1 / spread, spread, len(WORDS), dtype="f")[:, None]
    )
    table[:, 1::2] *= 1e-5  # below the normal range of float16
    table[3] = 0
    rows = quantise_table(precision, table)
    texts = [*corpus, "", "we", " ".join(corpus * 7)]
    half_step = rows.step / 2 if precision == "int8" else 0
    errors = np.abs(rows.to_float32() - table).max(1)
    assert (errors <= np.abs(table).max(1) / 250 + half_step).all()

    def encoded(kernel, dtype):
        out = empty_output(len(texts), width, dtype)
        kernel.pool(texts, rows, out, unit=True, threads=2)
        return out

    kernel = CompiledKernel(TOKENIZER)
    units = encoded(kernel, "float32")
    np.testing.assert_allclose(units, encoded(ReferenceKernel(TOKENIZER), "float32"), atol=1e-5)
    for simd in _native.instruction_sets():
        kernel.simd = simd
        for name, dtype in OUTPUT_DTYPES.items():
            assert encoded(kernel, name).tobytes() == quantise_vectors(units, dtype).tobytes()


@pytest.fixture(scope="module", params=["default_table", "minilm_table"])
def kernels_and_table(request):
    table = request.getfixturevalue(request.param)
    return (
        CompiledKernel(table.tokenizer),
        ReferenceKernel(table.tokenizer),
        table.vectors.astype(np.float32),
    )


@given(st.lists(st.text(st.characters(), max_size=60) | st.none(), max_size=8))
def test_vectors_and_counts_of_random_text_match_the_reference(kernels_and_table, texts):
    compiled, reference, table = kernels_and_table
    np.testing.assert_allclose(
        pooled(compiled, texts, table), pooled(reference, texts, table), atol=1e-7
    )
    counts = np.zeros((2, len(table)), np.int64)
    compiled.count(texts, counts[0], 2)
    reference.count(texts, counts[1], 2)
    assert np.array_equal(*counts)


def test_threads_change_neither_counts_nor_bits(corpus):
    kernel = CompiledKernel(TOKENIZER)
    table = random_table(len(WORDS), 40)
    texts = corpus * 100
    counts = np.zeros((2, len(WORDS)), np.int64)
    kernel.count(texts, counts[0], 1)
    kernel.count(texts, counts[1], 5)
    assert np.array_equal(*counts)
    assert np.array_equal(pooled(kernel, texts, table), pooled(kernel, texts, table, threads=5))


def test_a_text_of_millions_of_tokens_keeps_its_precision():
    table = np.full((len(WORDS), 4), 0.1, np.float32)
    mean = pooled(CompiledKernel(TOKENIZER), ["the " * 3_000_000], table, unit=False)
    np.testing.assert_allclose(mean, 0.1, rtol=1e-4)


def test_one_model_serves_many_threads(default_table, notes):
    batches = [
        [f"{note} {chr(0x400 + 20 * i + j % 20)}" for j, note in enumerate(notes * 20)]
        for i in range(16)
    ]
    expected = list(map(sifted.Embedder(default_table).encode, batches))
    with ThreadPoolExecutor(8) as threads:
        encoded = list(threads.map(sifted.Embedder(default_table).encode, batches))
    assert np.array_equal(encoded, expected)


def test_encoding_goes_on_while_another_thread_changes_the_model(default_table, shorthand):
    model = sifted.Embedder(default_table)
    with ThreadPoolExecutor(1) as other:
        changing = other.submit(lambda: model.fit(shorthand).learn_terms(shorthand))
        while not changing.done():
            assert np.linalg.norm(model.encode(shorthand[0])) == pytest.approx(1)
            time.sleep(0.001)
    assert model.info()["terms"] == sum(term.learned for term in changing.result()) > 0
    assert model.info()["texts"] == len(shorthand)


def test_the_kernel_refuses_arrays_that_do_not_fit():
    table = random_table(len(WORDS), 4)
    out = np.zeros((1, 4), np.float32)
    with pytest.raises(ValueError, match="does not match"):
        CompiledKernel(TOKENIZER).pool(["the"], FoldedRows(table[:3]), out, True, 1)
    with pytest.raises(ValueError, match="wrong shape"):
        CompiledKernel(TOKENIZER).pool(["the", "of"], FoldedRows(table), out, True, 1)
    with pytest.raises(ValueError, match="beyond the table"):
        _native.pool_ids(
            np.uint32([99]),
            np.int64([0, 1]),
            _native.Table(FoldedRows(table), "plain"),
            out,
            True,
            1,
        )


def test_the_base_instruction_set_can_be_chosen(glove, monkeypatch):
    monkeypatch.setenv("SIFTED_SIMD", "plain")
    assert sifted.Embedder(glove).info()["kernel"] == "compiled (plain)"
    monkeypatch.setenv("SIFTED_SIMD", "mmx")
    with pytest.raises(sifted.SiftedError, match=r"cannot run here.*plain"):
        sifted.Embedder(glove)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_encoding_goes_on_in_a_forked_child():
    python("""
import os, numpy, sifted
texts = ["chest pain and fièvre"] * 20000
model = sifted.Embedder(threads=2).fit(texts)
before = model.encode(texts)
child = os.fork()
if child == 0:
    os._exit(not numpy.array_equal(model.encode(texts), before))
assert os.waitpid(child, 0)[1] == 0
""")


def test_without_the_compiled_module_the_reference_runs_and_warns_once(model, notes, tmp_path):
    model.save(tmp_path / "model")
    code = """
import sys, warnings
sys.modules["sifted.kernel._native"] = None
import sifted
warnings.simplefilter("always")
sifted.load(sys.argv[1])
print(*sifted.load(sys.argv[1]).encode(sys.argv[2]))
"""
    done = python(code, tmp_path / "model", notes[0])
    assert done.stderr.count("pip install") == 1
    np.testing.assert_allclose(
        np.array(done.stdout.split(), float), model.encode(notes[0]), atol=1e-6
    )
