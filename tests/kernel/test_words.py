"""Numbering and matching words in the compiled kernel, against the reference implementations."""

import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import WORDS

from sifted import SiftedError
from sifted.kernel.alignment import PairedTexts
from sifted.kernel.arrays import unit_rows
from sifted.kernel.compiled import CompiledKernel, CompiledWordNumbers
from sifted.kernel.numbering import WordNumbers, running_sum
from sifted.kernel.reference import ReferenceKernel
from sifted.kernel.tokenizers import WordTokenizer

TOKENIZER = WordTokenizer(WORDS, lowercase=True)
NUMBERINGS = [WordNumbers, CompiledWordNumbers]
KERNELS = [ReferenceKernel, CompiledKernel]


def numbered(numbering, batches):
    numbers = numbering()
    results = [[array.tolist() for array in numbers.number(batch)] for batch in batches]
    return results, numbers.words()


@pytest.mark.parametrize("numbering", NUMBERINGS)
def test_words_keep_their_numbers_from_batch_to_batch(numbering):
    results, words = numbered(numbering, [["no  fever\n", None], ["fever 中 no", ""]])
    assert results == [[[0, 1], [0, 2, 2]], [[1, 2, 0], [0, 3, 3]]]
    assert words == ["no", "fever", "中"]


@pytest.mark.parametrize("numbering", NUMBERINGS)
def test_what_is_no_text_is_refused(numbering):
    with pytest.raises(SiftedError, match="must be a str"):
        numbering().number(["fever", b"cough"])


@given(st.lists(st.lists(st.text("ab \t\0\x1c\x85é\u2003中😀\ud800", max_size=50))))
def test_numbering_matches_the_reference(batches):
    assert numbered(CompiledWordNumbers, batches) == numbered(WordNumbers, batches)


def test_every_character_is_a_space_or_a_letter_as_in_python():
    batches = [["x".join(map(chr, range(sys.maxunicode + 1))), " ".join(map(chr, range(9000)))]]
    assert numbered(CompiledWordNumbers, batches) == numbered(WordNumbers, batches)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("width", [1, 3, 16, 50, 256])
def test_each_word_gets_its_best_cosine_in_the_other_text(kernel, width):
    random = np.random.default_rng(width)
    vectors = unit_rows(random.normal(size=(300, width))).astype(np.float32)
    counts = random.choice([0, 1, 7, 30, 100, 101, 400], 200)
    texts = PairedTexts(random.integers(0, 300, counts.sum(), np.uint32), running_sum(counts))
    best = kernel(TOKENIZER).best_cosines(vectors, texts, threads=3)
    for pair in range(texts.pair_count):
        left, right = texts.sides(pair)
        cosines = vectors[texts.words[left]] @ vectors[texts.words[right]].T
        np.testing.assert_allclose(best[left], cosines.max(axis=1, initial=-1), atol=1e-5)
        np.testing.assert_allclose(best[right], cosines.max(axis=0, initial=-1), atol=1e-5)


@pytest.mark.parametrize(("words", "offsets"), [([0, 2], [0, 1, 2]), ([0, 1], [0, 3, 2])])
def test_words_outside_the_arrays_are_refused(words, offsets):
    texts = PairedTexts(np.array(words, np.uint32), np.array(offsets))
    with pytest.raises(ValueError, match=r"beyond|do not cover"):
        CompiledKernel(TOKENIZER).best_cosines(np.eye(2, dtype=np.float32), texts, threads=1)
