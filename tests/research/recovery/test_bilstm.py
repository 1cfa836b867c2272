"""The published checkpoints are not available, so these tests write files of the same layouts."""

import os
import sys
import types

import numpy as np
import pytest
from support import WORDS, write_glove

import sifted
from sifted import SiftedError

torch = pytest.importorskip("torch")

EXTRA_TOKENS = ["<s>", "</s>", "<p>", "</p>", "do", "n't", "don", "'t", "We"]
TEXTS = ["We enjoy tennis", "w1 unknown w2 of the w3 and w4 w5", "we don't w1"]
TOKENS = [["We", "enjoy", "tennis"], ["w1", "w2", "of", "the", "w3", "and", "w4", "w5"]]


@pytest.fixture(scope="module")
def rows():
    vectors = np.random.default_rng(0).normal(size=(len(WORDS + EXTRA_TOKENS), 12)).astype("f")
    return dict(zip(WORDS + EXTRA_TOKENS, vectors, strict=True))


@pytest.fixture
def vector_file(rows, tmp_path):
    return write_glove(tmp_path / "vectors.txt", rows, rows.values())


@pytest.fixture
def network(monkeypatch):
    """A whole module, as in DisSent's file, made of classes that the reader cannot import."""
    torch.manual_seed(0)
    module = types.ModuleType("their_code")
    module.Net = type("Net", (torch.nn.Module,), {"__module__": "their_code"})
    monkeypatch.setitem(sys.modules, "their_code", module)
    net = module.Net()
    net.encoder, net.classifier = module.Net(), torch.nn.Linear(50, 8)
    net.encoder.enc_lstm = torch.nn.LSTM(12, 5, bidirectional=True)
    return net


def numpy_bilstm(state, inputs):
    """An LSTM by its textbook equations, in torch's order of gates."""
    halves = []
    for suffix, ordered in (("", inputs), ("_reverse", inputs[::-1])):
        w, u, b, c = (
            state[f"enc_lstm.{name}_l0{suffix}"].numpy().astype(float)
            for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        )
        hidden = cell = np.zeros(u.shape[1])
        states = []
        for x in ordered:
            i, f, g, o = np.split(w @ x + u @ hidden + b + c, 4)
            cell = cell / (1 + np.exp(-f)) + np.tanh(g) / (1 + np.exp(-i))
            hidden = np.tanh(cell) / (1 + np.exp(-o))
            states.append(hidden)
        halves.append(np.max(states, axis=0))
    return np.concatenate(halves)


@pytest.mark.filterwarnings("ignore:Couldn't retrieve source code")
@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize(
    ("kind", "layout"),
    [
        ("infersent1", "state"),
        ("infersent2", "state"),
        ("infersent1", "prefixed"),
        ("dissent", "module"),
    ],
)
def test_official_layouts_match_a_numpy_forward_pass(
    network, rows, vector_file, tmp_path, kind, layout, zipped
):
    state = network.encoder.state_dict()
    path = tmp_path / "model.pkl"
    saved = {"state": state, "prefixed": network.state_dict(), "module": network}[layout]
    torch.save(saved, path, _use_new_zipfile_serialization=zipped)
    sys.modules["their_code"] = None
    encoder = sifted.load_encoder(f"{kind}:{path}@{vector_file}")
    mark, last = ("p", ["we", "don", "'t"]) if kind == "infersent2" else ("s", ["we", "do", "n't"])
    expected = [
        numpy_bilstm(state, [rows[word] for word in [f"<{mark}>", *words, f"</{mark}>"]])
        for words in [*TOKENS, [*last, "w1"]]
    ]
    assert np.allclose(encoder.encode(TEXTS), expected, atol=1e-5)


def test_no_code_runs_from_a_checkpoint(network, vector_file, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save(network.encoder.state_dict() | {"more": Trap()}, tmp_path / "model.pkl")
    assert sifted.load_encoder(f"infersent1:{tmp_path}/model.pkl@{vector_file}").dimensions == 10
    assert not (tmp_path / "ran").exists()


def test_a_bad_checkpoint_gives_a_clear_error(network, vector_file, tmp_path):
    path = tmp_path / "model.pkl"
    name = f"infersent1:{path}@{vector_file}"
    with pytest.raises(SiftedError, match="is not a file"):
        sifted.load_encoder(name)
    torch.save(network.classifier.state_dict(), path)
    with pytest.raises(SiftedError, match="it lacks 'enc_lstm"):
        sifted.load_encoder(name)
    for zipped in (False, True):
        torch.save(network.encoder.state_dict(), path, _use_new_zipfile_serialization=zipped)
        with pytest.raises(SiftedError, match="of 12 dimensions, and default has 256"):
            sifted.load_encoder(f"infersent1:{path}")
        whole = path.read_bytes()
        for size in range(0, len(whole), 211):
            path.write_bytes(whole[:size])
            with pytest.raises(SiftedError, match="is no checkpoint"):
                sifted.load_encoder(name)
