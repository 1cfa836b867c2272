"""The kernel's token ids against those of `tokenizers`, and of the word tokenizer in Python."""

import sys
from itertools import pairwise

import numpy as np
import pytest
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st

from sifted.kernel.compiled import CompiledKernel
from sifted.kernel.normalise import normalise
from sifted.kernel.packed import PackedTexts
from sifted.kernel.tokenizers import SubwordTokenizer, TermTokenizer, WordTokenizer
from sifted.kernel.tokenizers.terms import Meaning

FRAGMENTS = [
    *[
        "the",
        "patient",
        "Patient's",
        "DOESN'T",
        "n't",
        "'s",
        "u.s.",
        "b.i.d.",
        "1.5",
        "1,000",
        "12:30",
        "beta-blocker",
        "e",
        "mg",
    ],
    *[
        "[CLS]",
        "[PAD]",
        "[UNK]",
        "<s>",
        "</s>",
        "<unk>",
        "<0x41>",
        "##",
        "##ing",
        "▁",
        "Σ",
        "ΟΔΟΣ",
        "İ",
        "ß",
        "ǅ",
        "ﬁ",
        "Å",
        "é",
        "한",
        "中文",
        "😀",
    ],
    *" \t\n\0\x7f\x85\xa0\xad\u200b\u200d\u2028\u3000\ufeff\ufffd\ud800\udfff.,;:'\"’“-/_&()•–…«·‰",
    *"\u0301\u0323\u0345\u093c\u094d\u0bbe\u1112\u1161\u11ab\u302e\U0001d165",
    *(" ", " ", " ", "a" * 31, "b" * 32, "x" * 101, "=" * 70),
]
TEXTS = st.lists(
    st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=6), max_size=40).map("".join), max_size=6
)


def trained_wordpiece(notes, **options):
    tokenizer = tokenizers.BertWordPieceTokenizer(**options)
    corpus = [*notes, *(normalise(part, lowercase=False) for part in FRAGMENTS)]
    tokenizer.train_from_iterator(corpus, vocab_size=600, min_frequency=1, show_progress=False)
    return tokenizer.to_str()


@pytest.fixture(
    scope="module",
    params=["default", "default, cased", "minilm", "wordpiece", "wordpiece, cased", "accents kept"],
)
def subwords(request, default_table, notes):
    """The kernel, and a function that gets the same ids from `tokenizers` alone."""
    if request.param.startswith("default"):
        source = default_table.tokenizer.to_json()
    elif request.param == "minilm":
        source = request.getfixturevalue("minilm_table").tokenizer.to_json()
    elif request.param == "accents kept":
        source = trained_wordpiece(notes, strip_accents=False, handle_chinese_chars=False)
    else:
        source = trained_wordpiece(notes, lowercase=request.param == "wordpiece")
    lowercase = request.param in ("default", "minilm")
    library = tokenizers.Tokenizer.from_str(source)
    library.no_padding()
    library.no_truncation()
    library.encode_special_tokens = True
    unknown = library.token_to_id("[UNK]")

    def expected(texts):
        texts = [normalise(text, lowercase=lowercase) for text in texts]
        encodings = library.encode_batch(texts, add_special_tokens=False)
        return [[i for i in encoding.ids if i != unknown] for encoding in encodings]

    tokenizer = SubwordTokenizer(source, lowercase=lowercase)
    assert tokenizer.family in ("bpe", "wordpiece")
    return CompiledKernel(tokenizer), expected


def ids_by_text(kernel, texts):
    ids, offsets = kernel.tokenize(texts)
    return [ids[start:end].tolist() for start, end in pairwise(offsets)]


TERMS = ["the", "e", "mg", "1.5", "patient", "s", "e's", "中", "a" * 31 + "e"]


@pytest.fixture(scope="module", params=[[], ["b.i.d", "e/mg", "the-"]], ids=["plain", "punctuated"])
def term_names(request):
    """With punctuation after a letter in a term, the kernel cannot cut words there."""
    return TERMS + request.param


@pytest.fixture(scope="module", params=["default", "wordpiece", "words"])
def with_terms(request, term_names, default_table, notes):
    base = {
        "default": lambda: default_table.tokenizer,
        "wordpiece": lambda: SubwordTokenizer(trained_wordpiece(notes), lowercase=True),
        "words": lambda: WordTokenizer(["the", "'s", "n't", "u.s.", "beta", "1"], lowercase=True),
    }[request.param]()
    terms = {x: Meaning((base.size + i,) * (1 + i % 9), None) for i, x in enumerate(term_names)}
    return CompiledKernel(TermTokenizer(base, terms, base.size + len(terms)))


@settings(max_examples=200)
@given(TEXTS)
def test_terms_get_the_same_ids_as_in_python(with_terms, texts):
    texts = [*texts, "the, a, mg.(e)s,'s e's. x-e/mg-the-x; " * 40]
    assert ids_by_text(with_terms, texts) == with_terms.tokenizer.tokenize(texts)


@settings(max_examples=200)
@given(TEXTS)
def test_ids_equal_those_of_tokenizers(subwords, texts):
    kernel, expected = subwords
    assert ids_by_text(kernel, texts) == expected(texts)
    assert ids_by_text(kernel, texts) == expected(texts), "from the word cache"
    assert kernel.tokenizer.tokenize(texts) == expected(texts)


def test_characters_from_all_of_unicode(subwords):
    kernel, expected = subwords
    points = [*range(0x3100), *range(0x3100, sys.maxunicode + 1, 97)]
    texts = [f"a{chr(point)}b {chr(point)}" for point in points]
    assert ids_by_text(kernel, texts) == expected(texts)


def test_every_length_around_the_block_sizes(subwords):
    kernel, expected = subwords
    texts = [(pattern * 200)[:n] for pattern in ("ab, ", "a", " ", "é ") for n in range(200)]
    assert ids_by_text(kernel, texts) == expected(texts)


@pytest.mark.parametrize("other", ["\u0301", "é", "’", "\u0323\u0301", "😀", "한" * 9])
def test_other_characters_at_every_place_among_blocks_of_ascii(subwords, other):
    kernel, expected = subwords
    texts = [other.join([("Fever" * 9)[:n], " No\tCOUGH at night" * 2, ""]) for n in range(40)]
    assert ids_by_text(kernel, texts) == expected(texts)
    packed = PackedTexts.from_lines("\n".join(texts).encode())
    assert ids_by_text(kernel, packed) == expected(texts)


def test_more_words_than_the_cache_holds(subwords):
    kernel, expected = subwords
    letters = np.random.default_rng(0).choice(list("etaoinshrdlu"), (250_000, 6))
    words = letters.view("U6").ravel().tolist()
    texts = [" ".join(words[start : start + 1000]) for start in range(0, len(words), 1000)]
    kernel.tokenize(texts)
    assert ids_by_text(kernel, texts[::8]) == expected(texts[::8])


def test_one_very_long_word(subwords):
    kernel, expected = subwords
    texts = ["thethereanother" * 4_000]
    assert ids_by_text(kernel, texts) == expected(texts)


@pytest.mark.parametrize("lowercase", [True, False])
@settings(max_examples=300)
@given(TEXTS)
def test_word_ids_equal_those_of_the_python_tokenizer(lowercase, texts):
    known = "the patient Patient 's n't N'T does DOES u.s. b i d 1 5 1.5 1,000 beta é οδος 中文 e s"
    tokenizer = WordTokenizer(known.split(), lowercase=lowercase)
    assert ids_by_text(CompiledKernel(tokenizer), texts) == tokenizer.tokenize(texts)


def test_hindi_and_thai_are_normalised_without_python(subwords, monkeypatch):
    kernel, expected = subwords
    texts = ["मरीज़ को बुख़ार नहीं है, स्वास्थ्य ठीक है।", "ผู้ป่วยไม่มีไข้ น้ำหนักคงที่", "e\u0323\u0301"]
    monkeypatch.setattr("sifted.kernel.compiled.KernelSpeller.text", None)
    assert ids_by_text(kernel, texts) == expected(texts)


def test_more_clusters_than_the_kernel_holds(notes):
    tokenizer = SubwordTokenizer(trained_wordpiece(notes, strip_accents=False), lowercase=True)
    marks = list(map(chr, range(0x300, 0x340)))
    texts = [
        f"{letter}{first}{second} e" for letter in "abcde" for first in marks for second in marks
    ]
    assert ids_by_text(CompiledKernel(tokenizer), texts) == tokenizer.tokenize(texts)
