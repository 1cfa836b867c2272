"""Fits give the same results whichever instruction set BLAS and NumPy use."""

import json
import os
import platform

import numpy as np
import pytest
from support import PAIRS, SHORTHAND, python

from sifted.kernel.arrays import top_k

FITS = """
import csv, json, sys, sifted
texts = open(sys.argv[1]).read().splitlines()
model = sifted.Embedder().fit(texts)
terms = model.learn_terms(texts)
words = [term.term for term in terms]
senses = sifted.Senses("discharge", texts)
_, left, right, gold = zip(*list(csv.reader(open(sys.argv[2])))[1:])
tuned = sifted.Embedder()
tuned.tune(left, right, [float(score) for score in gold])
print(json.dumps({
    "choices": {
        "terms": [[term.term, term.expansion, term.nearest[0], term.learned] for term in terms],
        "recipes": [model.info()["recipe"], tuned.info()["recipe"]],
        "senses": senses.labels.tolist(),
    },
    "numbers": [*model.encode(words).ravel().tolist(), *tuned.score(left, right).tolist()],
}))
"""


def fitted(**environment):
    return json.loads(python(FITS, SHORTHAND, PAIRS, env=os.environ | environment).stdout)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="names x86 instruction sets")
def test_fits_do_not_depend_on_the_instruction_set():
    optional = np.show_config(mode="dicts")["SIMD Extensions"].get("found", [])
    newest = fitted()
    oldest = fitted(OPENBLAS_CORETYPE="Nehalem", NPY_DISABLE_CPU_FEATURES=" ".join(optional))
    assert newest["choices"] == oldest["choices"]
    np.testing.assert_allclose(newest["numbers"], oldest["numbers"], atol=1e-4)


def test_equal_scores_rank_by_position():
    scores = np.random.default_rng(0).integers(4, size=(50, 300)).astype(np.float32)
    expected = np.argsort(-scores, kind="stable")[:, :100]
    assert np.array_equal(top_k(scores, 100), expected)
    assert np.array_equal(top_k(scores[0], 100), expected[0])
