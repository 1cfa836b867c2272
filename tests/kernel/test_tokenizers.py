import numpy as np
import pytest
from nltk.tokenize import NLTKWordTokenizer
from support import unit
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

import sifted
from sifted.kernel.normalise import normalise
from sifted.kernel.tokenizers import SubwordTokenizer, WordTokenizer


@pytest.mark.parametrize(
    "sentence",
    [
        "The patient's wife doesn't think he'll take 1.5 mg (or 1,000 units) at 12:30.",
        "\"We can't,\" they said; it's a well-known and/or U.S. problem!",
        "I'm sure you've read the doctors' notes: BP 120/80 -- stable?",
    ],
)
def test_words_match_nltk_without_punctuation(sentence):
    expected = [
        t for t in NLTKWordTokenizer().tokenize(sentence.lower()) if any(map(str.isalnum, t))
    ]
    assert list(WordTokenizer(expected, lowercase=True).words(sentence)) == expected


def test_an_unknown_compound_is_split_into_its_parts():
    tokenizer = WordTokenizer(["beta", "blocker", "x-ray", "ray"], lowercase=True)
    assert tokenizer.tokenize(["Beta-blocker, X-ray—«ray»"]) == [[0, 1, 2, 3]]


def test_a_capitalised_row_is_used_only_if_there_is_no_lower_case_row():
    words = ["Apple", "Paris", "apple"]
    assert WordTokenizer(words, lowercase=True).tokenize(["Apple paris"]) == [[2, 1]]
    assert WordTokenizer(words, lowercase=False).tokenize(["Apple paris"]) == [[0]]


def test_normalisation():
    text = "\ufeff “It’s”\tCafe\u0301\0so\u00adft\r\n\ud800"
    assert normalise(text, lowercase=True) == '"it\'s" café soft'


def test_a_unigram_tokenizer_adds_no_padding_unknown_or_special_token():
    pieces = ["<pad>", "<unk>", "<s>", "▁", "▁a", "<", "s", ">", "b"]
    library = Tokenizer(models.Unigram([(p, 0.0 if p[1:] else -5.0) for p in pieces], unk_id=1))
    library.pre_tokenizer = pre_tokenizers.Metaspace()
    library.add_special_tokens(pieces[:3])
    library.enable_padding(length=16)
    library.enable_truncation(2)
    tokenizer = SubwordTokenizer(library.to_str(), lowercase=True)
    assert tokenizer.family is None
    assert tokenizer.tokenize(["a a a b中", "<s>"]) == [[4, 4, 4, 3, 8], [3, 5, 6, 7]]


def test_a_tokenizer_that_the_kernel_lacks_goes_through_the_library(notes):
    library = Tokenizer(models.BPE())
    library.pre_tokenizer = pre_tokenizers.ByteLevel()
    library.train_from_iterator(notes, trainers.BpeTrainer(vocab_size=300, show_progress=False))
    rows = np.random.default_rng(0).normal(size=(library.get_vocab_size(), 8))
    model = sifted.Embedder((library, rows), "mean", lowercase=False)
    expected = [unit(rows[library.encode(note).ids].sum(axis=0)) for note in notes]
    np.testing.assert_allclose(model.encode(notes), expected, atol=1e-6)
    assert "tokenizers library" in model.info()["kernel"]


def test_added_words_keep_a_wordpiece_tokenizer_off_the_fast_path(minilm_table):
    library = Tokenizer.from_str(minilm_table.tokenizer.to_json())
    library.add_tokens(["warfarin"])
    tokenizer = SubwordTokenizer(library.to_str(), lowercase=True)
    assert tokenizer.family is None
    assert tokenizer.tokenize(["Warfarin"]) == [[library.token_to_id("warfarin")]]
