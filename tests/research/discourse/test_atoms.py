from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import orthogonal_mp
from support import ROOT, records, unit, write_glove

import sifted
from sifted import Atoms, Embedder, SiftedError
from sifted.embedding.words.table_words import whole_words
from sifted.research.discourse.sparse_coding import sparse_encode


@pytest.fixture(scope="module")
def planted():
    """Word `a3b7n0` is a sum of atoms 3 and 7."""
    random = np.random.default_rng(0)
    atoms = unit(random.normal(size=(20, 40)))
    pairs = [random.choice(20, 2, replace=False) for _ in range(900)]
    signs = random.choice([-1, 1], (900, 2))
    rows = [(sign * [1.0, 0.4]) @ atoms[pair] for pair, sign in zip(pairs, signs, strict=True)]
    return atoms, [f"a{a}b{b}n{i}" for i, (a, b) in enumerate(pairs)], np.array(rows)


def test_sparse_codes_equal_those_of_scikit_learn():
    random = np.random.default_rng(0)
    rows = random.normal(size=(300, 20))
    atoms = unit(random.normal(size=(50, 20)))
    codes = sparse_encode(rows.astype("f"), atoms.astype("f"), 4)
    dense = np.zeros((300, 50))
    np.put_along_axis(dense, codes.atoms, codes.weights, axis=1)
    np.testing.assert_allclose(
        dense, orthogonal_mp(atoms.T, rows.T, n_nonzero_coefs=4).T, atol=1e-3
    )


def test_planted_atoms_are_recovered_and_depend_only_on_the_seed(planted):
    true_atoms, words, rows = planted
    model = Embedder((words, rows), "mean")
    atoms = Atoms.fit(model, atoms=30, sparsity=2, seed=0)
    same_seed = Atoms.fit(model, atoms=30, sparsity=2, seed=0)
    other_seed = Atoms.fit(model, atoms=30, sparsity=2, seed=1)
    assert np.abs(true_atoms @ atoms.dictionary.T).max(axis=1).min() > 0.95
    assert atoms.error < 0.02
    assert np.array_equal(atoms.dictionary, same_seed.dictionary)
    assert not np.array_equal(atoms.dictionary, other_seed.dictionary)
    first = atoms.of(words[0])[0]
    assert {word.split("b")[0] for word in first.words} == {words[0].split("b")[0]}


def test_duplicate_atoms_and_atoms_without_close_words_are_noisy(planted):
    true_atoms, words, rows = planted
    orthogonal = np.linalg.svd(true_atoms)[2][-1]
    dictionary = np.array(
        [*true_atoms, unit(true_atoms[0] + 0.1 * orthogonal), orthogonal], np.float32
    )
    atoms = Atoms(Embedder((words, rows), "mean"), words, dictionary, 2)
    assert atoms.noisy[21]
    assert atoms.noisy[[0, 20]].sum() == 1
    assert len(atoms.all()) == 20


def test_a_subword_table_gives_whole_words(default_table, minilm_table):
    for table in (default_table, minilm_table):
        words = set(whole_words(table.tokenizer))
        assert {"spring", "vehicle"} <= words
        assert not words & {"veh", "##ing", "▁spring", "[cls]"}


def test_the_command_saves_and_loads(cli, planted):
    _, words, rows = planted
    write_glove(Path("v.txt"), words, rows)
    fitted = cli(f"atoms {words[0]} --vectors v.txt --atoms 30 --sparsity 2 -o my.atoms --json")
    assert len(records(fitted.out)) == 2
    assert cli(f"atoms {words[0]} --vectors v.txt --load my.atoms --json").out == fitted.out
    assert len(cli("atoms --vectors v.txt --load my.atoms").out.splitlines()) > 20
    assert "were fitted on the vectors v.txt" in cli("atoms tie --load my.atoms", status=1).err
    assert "not a file of atoms" in cli("atoms tie --load v.txt", status=1).err
    assert "do not know 'tie'" in cli("atoms tie --vectors v.txt", status=1).err
    assert "at least 1,000 words" in cli("atoms --vectors v.txt --atoms 500", status=1).err


def test_saved_atoms_of_format_1_open():
    atoms = Atoms.load(
        ROOT / "tests/saved/1.atoms", sifted.load(ROOT / "tests/saved/1-words-tuned")
    )
    assert (atoms.dictionary.shape[0], atoms.sparsity) == (4, 2)
    assert atoms.error == pytest.approx(0.02936, abs=1e-4)


def test_equal_vectors_are_refused():
    with pytest.raises(SiftedError, match="too plain"):
        Atoms.fit(Embedder(([f"w{i}" for i in range(20)], np.ones((20, 8)))))
