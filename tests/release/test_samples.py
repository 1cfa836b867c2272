"""What a release saved or pickled opens with the results that it gave then."""

import io
import json
import pickle
import shutil

import numpy as np
import pytest
from support import SAVED

import sifted

RELEASE = SAVED / "b4c89ff"
EXPECTED = json.loads((RELEASE / "expected.json").read_text())
TEXTS = EXPECTED["texts"]
PICKLED_MODELS = [
    *(f"977482c/{name}" for name in ("tuned", "unfitted")),
    *(f"b4c89ff/{name}" for name in ("tuned", "unfitted", "terms", "int8", "ngrams")),
    "37c3410/terms",
]


def unpickled(name):
    return pickle.loads((SAVED / f"{name}.pickle").read_bytes())


def assert_close(found, expected, tolerance=1e-5):
    np.testing.assert_allclose(found, expected, atol=tolerance)


def assert_is_whole(model, expected, shorthand):
    assert expected["info"].items() <= model.info().items()
    assert_close(model.encode(TEXTS), expected["vectors"])
    assert_close(model.score(TEXTS, TEXTS[::-1]), expected["scores"], 1e-4)
    # A new fit may round an int8 cell the other way.
    tolerance = 1e-2 if model.info()["precision"] == "int8" else 1e-4
    refitted = model.partial_fit(shorthand[:50]).encode(TEXTS)
    assert_close(refitted, expected["after_partial_fit"], tolerance)


@pytest.mark.parametrize("name", PICKLED_MODELS)
@pytest.mark.parametrize("pickled_again", [False, True])
def test_pickled_models(name, pickled_again, shorthand):
    release, kind = name.split("/")
    results = SAVED / release.replace("37c3410", "b4c89ff") / "expected.json"
    expected = json.loads(results.read_text())["models"][kind]
    model = unpickled(name)
    assert_is_whole(
        pickle.loads(pickle.dumps(model)) if pickled_again else model, expected, shorthand
    )


@pytest.mark.parametrize("release", ["b4c89ff", "37c3410"])
def test_a_pickled_vectorizer(release, shorthand):
    vectorizer = unpickled(f"{release}/vectorizer")
    assert_close(vectorizer.transform(TEXTS), EXPECTED["vectorizer"])
    assert_close(vectorizer.fit(shorthand).transform(TEXTS), EXPECTED["vectorizer"], 1e-4)


def test_a_saved_model(shorthand):
    assert_is_whole(sifted.load(RELEASE / "model"), EXPECTED["models"]["terms"], shorthand)


def test_a_saved_index_keeps_its_sentences_and_their_ids(tmp_path):
    with sifted.Index(shutil.copytree(RELEASE / "index", tmp_path / "index")) as index:
        hits = {hit.id: hit for hit in index.search("numb feet", 10)}
    assert next(iter(hits)) == EXPECTED["hits"][0][0]
    for id, text, _, metadata in EXPECTED["hits"]:
        assert (hits[id].text, hits[id].metadata) == (text, metadata)


def test_saved_atoms():
    atoms = sifted.Atoms.load(RELEASE / "atoms.safetensors", sifted.load(RELEASE / "model"))
    assert_close(atoms.error, EXPECTED["atoms"]["error"])
    found = [[atom.number, list(atom.words)] for atom in atoms.of("pain", nearest=3)]
    assert found == EXPECTED["atoms"]["pain"]


def test_a_trained_encoder_saved_or_pickled():
    pytest.importorskip("torch")
    name = f"lstm:{RELEASE / 'encoder.safetensors'}"
    saved = sifted.load_encoder(name, vectors=RELEASE / "words.txt")
    assert_close(saved.encode(TEXTS), EXPECTED["encoder"])
    for release in ("b4c89ff", "37c3410"):
        assert_close(unpickled(f"{release}/encoder").encode(TEXTS), EXPECTED["encoder"])


@pytest.mark.parametrize("name", PICKLED_MODELS)
def test_a_new_pickle_names_no_class_of_sifted_but_the_embedder(name):
    named = set()

    class Recorder(pickle.Unpickler):
        def find_class(self, module, name):
            named.add(f"{module}.{name}")
            return super().find_class(module, name)

    Recorder(io.BytesIO(pickle.dumps(unpickled(name)))).load()
    assert {x for x in named if not x.startswith("numpy")} == {"sifted.embedder.Embedder"}
