"""Models and searches in threads and in forked processes."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import python

from sifted import Embedder
from sifted.embedding.model import state


def test_concurrent_partial_fits_all_count(glove, corpus):
    def slowly(texts):
        time.sleep(0.05)
        yield from texts

    model = Embedder(glove).fit(corpus[:1])
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(model.partial_fit, [slowly(corpus[:2]) for _ in range(4)]))
    assert model.info()["texts"] == 9


def test_concurrent_first_calls_solve_the_model_once(glove, monkeypatch):
    solved = []
    solve = state.fit_from_statistics

    def counted(*arguments):
        solved.append(1)
        time.sleep(0.05)
        return solve(*arguments)

    monkeypatch.setattr(state, "fit_from_statistics", counted)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(Embedder(glove).encode, ["we enjoy tennis"] * 8))
    assert len(solved) == 1


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_faiss_runs_in_a_child_that_was_forked_after_it_ran():
    code = """
import os, signal, faiss, numpy
from sifted.embedding.approximate import use_threads

def search():
    use_threads(2)
    rows = numpy.random.default_rng(0).random((2000, 32), numpy.float32)
    index = faiss.IndexFlatL2(32)
    index.add(rows)
    return index.search(rows[:10], 1)[1].sum()

search()
if os.fork() == 0:
    signal.alarm(60)
    os._exit(search())
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    assert python(code).stdout == "45\n"
