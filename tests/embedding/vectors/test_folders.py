"""Model folders, each written by its own library."""

import os
import shutil

import numpy as np
import pytest
from model2vec import StaticModel
from safetensors.numpy import load_file, save_file
from support import MINILM, WORDS, python, unit
from tokenizers import BertWordPieceTokenizer, Tokenizer

from sifted import Embedder, SiftedError


@pytest.fixture(scope="module")
def tokenizer(notes):
    trained = BertWordPieceTokenizer()
    trained.train_from_iterator(notes, vocab_size=400, show_progress=False)
    return Tokenizer.from_str(trained.to_str())


@pytest.fixture(scope="module")
def rows(tokenizer):
    return np.random.default_rng(0).normal(size=(tokenizer.get_vocab_size(), 16)).astype(np.float32)


@pytest.fixture
def check(tmp_path, monkeypatch):
    """Checks the model in tmp_path/model by its path, and by name from the hub's cache."""

    def check(texts, expected):
        encoded = Embedder(tmp_path / "model", "mean").encode(texts)
        np.testing.assert_allclose(encoded, unit(np.asarray(expected)), atol=1e-5)
        cached = tmp_path / "hub" / "models--example--model"
        shutil.copytree(tmp_path / "model", cached / "snapshots" / ("0" * 40))
        (cached / "refs").mkdir()
        (cached / "refs" / "main").write_text("0" * 40)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
        assert np.array_equal(Embedder("example/model", "mean").encode(texts), encoded)

    return check


@pytest.mark.parametrize("kind", ["plain", "int8", "mapped"])
def test_model2vec(tokenizer, rows, notes, tmp_path, check, kind):
    random = np.random.default_rng(1)
    if kind == "mapped":
        weights = random.random(len(rows)).astype(np.float32)
        peer = StaticModel(
            rows[:50], tokenizer, weights=weights, token_mapping=random.integers(50, size=len(rows))
        )
    else:
        peer = StaticModel((20 * rows).astype(np.int8) if kind == "int8" else rows, tokenizer)
    peer.save_pretrained(tmp_path / "model")
    check(notes, peer.encode(notes))


@pytest.fixture(scope="module")
def modules():
    return pytest.importorskip("sentence_transformers.sentence_transformer.modules")


def sentence_transformer(tmp_path, *parts):
    from sentence_transformers import SentenceTransformer

    peer = SentenceTransformer(modules=list(parts), device="cpu")
    peer.save(str(tmp_path / "model"), create_model_card=False)
    return peer


def test_static_embedding(modules, tokenizer, rows, notes, tmp_path, check):
    peer = sentence_transformer(
        tmp_path, modules.StaticEmbedding(tokenizer, embedding_weights=rows)
    )
    check(notes, peer.encode(notes))


def test_word_embeddings(modules, vectors, corpus, tmp_path, check):
    words = modules.tokenizer.WhitespaceTokenizer(WORDS, stop_words=[])
    peer = sentence_transformer(
        tmp_path, modules.WordEmbeddings(words, vectors), modules.Pooling(12)
    )
    texts = [text for text in corpus if "the" not in text]  # its first row is padding
    check(texts, peer.encode(texts))


def test_word_weights_and_linear_layers_are_folded_in(modules, vectors, corpus, tmp_path, check):
    words = modules.tokenizer.WhitespaceTokenizer(WORDS, stop_words=[])
    peer = sentence_transformer(
        tmp_path,
        modules.WordEmbeddings(words, vectors),
        modules.WordWeights(WORDS, {"of": 0.1, "tennis": 3}),
        modules.Pooling(12),
        modules.Dense(12, 5, activation_function=pytest.importorskip("torch").nn.Identity()),
        modules.Normalize(),
    )
    texts = [text for text in corpus if "the" not in text]
    check(texts, peer.encode(texts))


@pytest.mark.parametrize("kind", ["Dense", "Pooling"])
def test_a_module_that_is_not_linear_is_refused(modules, vectors, tmp_path, kind):
    words = modules.tokenizer.WhitespaceTokenizer(WORDS, stop_words=[])
    later = [modules.Pooling(12), modules.Dense(12, 5)]
    if kind == "Pooling":
        later = [modules.Pooling(12, "max")]
    sentence_transformer(tmp_path, modules.WordEmbeddings(words, vectors), *later)
    with pytest.raises(SiftedError, match=f"has a {kind} module"):
        Embedder(tmp_path / "model")


def test_a_word_list_keeps_accents_if_its_config_says_so(tmp_path):
    words = ["[UNK]", "[SEP]", "[CLS]", "cafe", "café"]
    (tmp_path / "vocab.txt").write_text("\n".join(words), encoding="utf-8")
    save_file({"embeddings": np.eye(5, dtype=np.float32)}, tmp_path / "model.safetensors")
    assert Embedder(tmp_path, "mean").encode("café").argmax() == 3
    (tmp_path / "tokenizer_config.json").write_text('{"strip_accents": false}')
    assert Embedder(tmp_path, "mean").encode("café").argmax() == 4


def test_a_cached_word_list_is_not_read_without_its_config(tmp_path, monkeypatch):
    cached = tmp_path / "models--example--model"
    snapshot = cached / "snapshots" / ("0" * 40)
    snapshot.mkdir(parents=True)
    (snapshot / "vocab.txt").write_text("[UNK]\n[SEP]\n[CLS]\nfever")
    save_file({"embeddings": np.eye(4, dtype=np.float32)}, snapshot / "model.safetensors")
    (cached / "refs").mkdir()
    (cached / "refs" / "main").write_text("0" * 40)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(SiftedError, match="hub did not give"):
        Embedder("example/model")


@pytest.mark.parametrize("layout", ["whole", "bfloat16 shards", "vocab.txt"])
def test_a_transformers_input_table(tokenizer, rows, notes, tmp_path, check, layout):
    transformers = pytest.importorskip("transformers")
    folder = tmp_path / "model"
    sizes = {
        "hidden_size": 16,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "intermediate_size": 8,
    }
    bert = transformers.BertForMaskedLM(transformers.BertConfig(vocab_size=len(rows) + 7, **sizes))
    if layout == "bfloat16 shards":
        bert.bfloat16().save_pretrained(folder, max_shard_size="10KB")
        assert not (folder / "model.safetensors").exists()
    else:
        bert.save_pretrained(folder)
    if layout == "vocab.txt":
        tokenizer.model.save(str(folder))
        (folder / "tokenizer_config.json").write_text("{}")
    else:
        tokenizer.save(str(folder / "tokenizer.json"))
    table = bert.get_input_embeddings().weight.detach().float().numpy()
    token_ids = [tokenizer.encode(note, add_special_tokens=False).ids for note in notes]
    check(notes, [table[ids].sum(0) for ids in token_ids])


def test_spacy(vectors, corpus, tmp_path, check, monkeypatch):
    nlp = pytest.importorskip("spacy").blank("en")
    for word, vector in zip(WORDS, vectors, strict=True):
        nlp.vocab.set_vector(word, vector)
    nlp.vocab.vectors.add(nlp.vocab.strings.add("racket"), row=5)  # two words, one row
    texts = [*corpus, "racket of"]
    expected = [nlp(text).vector for text in texts]
    nlp.to_disk(tmp_path / "model")
    check(texts, expected)
    shutil.copytree(tmp_path / "model", tmp_path / "en_example" / "en_example-1.0")
    (tmp_path / "en_example" / "__init__.py").write_text("raise RuntimeError")
    monkeypatch.syspath_prepend(tmp_path)
    for source in (nlp, nlp.vocab, "en_example"):
        np.testing.assert_allclose(
            Embedder(source, "mean").encode(texts), unit(np.array(expected)), atol=1e-5
        )


def test_minilm_by_name_needs_no_torch_and_no_second_connection(minilm_table):
    from huggingface_hub import try_to_load_from_cache

    stored = load_file(try_to_load_from_cache(MINILM, "model.safetensors"))
    assert np.array_equal(minilm_table.vectors, stored["embeddings.word_embeddings.weight"])
    code = """
import sys
watched = ("socket.connect", "socket.getaddrinfo")
sys.addaudithook(lambda event, _: event in watched and print(event))
import sifted
print(sifted.Embedder(sys.argv[1]).encode("fever").shape, "torch" in sys.modules)
"""
    assert python(code, MINILM).stdout == "(384,) False\n"


def test_an_unavailable_hub_model_is_an_error(tmp_path):
    code = """
import sifted
try:
    sifted.Embedder("example/absent")
except sifted.SiftedError as error:
    print(error)
"""
    done = python(code, env=os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)})
    assert "Check the spelling and the network" in done.stdout


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("tokenizer.json", None, "no tokenizer.json"),
        ("tokenizer.json", b"{", "damaged"),
        ("tokenizer.json", b'{"model": {"vocab": {"a": 0}, "type": "New"}}', "damaged"),
        ("model.safetensors", None, "Pickled weights are not read"),
        ("model.safetensors", b"\x10" + bytes(20), "damaged or cut short"),
        ("sifted.json", b"{}", "--model"),
    ],
)
def test_broken_folders(tokenizer, rows, tmp_path, name, content, message):
    StaticModel(rows, tokenizer).save_pretrained(tmp_path)
    (tmp_path / name).unlink(missing_ok=True)
    if content:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(SiftedError, match=message):
        Embedder(tmp_path)
