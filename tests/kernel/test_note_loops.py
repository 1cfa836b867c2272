"""The note reader's compiled loops, against their reference implementations."""

import sys
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sifted.kernel import _native, note_loops
from sifted.runtime.memo import Memo

TEXTS = st.text("ab.,'1_ \n\0é\u0301٣²中😀\ud800\x1c", max_size=30)


def assert_agree(name, *arguments):
    assert getattr(_native, name)(*arguments) == getattr(note_loops, name)(*arguments)


@given(st.lists(TEXTS, min_size=20, max_size=20), st.integers(0, 2**40))
def test_tokens(texts, offset):
    for text in texts:
        assert_agree("cut_tokens", text, offset)


def test_every_character_is_in_its_class():
    characters = list(map(chr, range(0x3000))) + list(map(chr, range(0x3000, sys.maxunicode, 37)))
    for joint in ("a", "1.", " ."):
        assert_agree("cut_tokens", joint.join(characters), 0)
    assert_agree("cut_tokens", "b.i.d. c.o.p.d a.b.cd q.4 1,000.5. .5 x.5 ..5 o'clock's", 0)


@given(TEXTS)
def test_marked_chunks(text):
    assert_agree("marked_chunks", text, Memo(lambda chunk: chunk.count("a")))


@given(
    st.lists(
        st.tuples(
            st.none() | st.integers(), st.dictionaries(st.sampled_from("abc"), st.integers(0, 3))
        ),
        min_size=4,
        max_size=4,
    ),
    st.lists(st.sampled_from("abcd")),
)
def test_longest_matches(table, tokens):
    states = [SimpleNamespace(value=value, edges=None, targets=edges) for value, edges in table]

    def edges_of(state):
        state.edges = {token: states[number] for token, number in state.targets.items()}
        return state.edges

    assert_agree("longest_matches", edges_of(states[0]), {"c"}, edges_of, tokens)


IDS = st.sampled_from([0, 1, 2, 3, 2048, 2049])
SPELLINGS = st.tuples(st.integers(0, 2), st.lists(IDS, min_size=2, max_size=3).map(tuple))
BRANCHES = st.lists(st.dictionaries(IDS, st.lists(SPELLINGS, max_size=3)), max_size=2).map(tuple)


@given(
    st.lists(
        st.tuples(st.just(""), st.dictionaries(IDS, st.just(0), max_size=2), BRANCHES), max_size=5
    )
)
def test_candidate_names(words):
    for first in range(len(words) + 1):
        assert_agree("candidate_names", words, first, len(words))


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("cut_tokens", (b"a", 0)),
        ("cut_tokens", ("a", -1)),
        ("marked_chunks", ("a", {})),
        ("longest_matches", ({"a": None}, (), None, ["a"])),
        ("longest_matches", ({"a": SimpleNamespace(value=1, edges=[])}, (), None, ["a", "a"])),
        ("longest_matches", ({}, (), None, [[]])),
        ("candidate_names", ([], 0, 1)),
        ("candidate_names", ([("",)], 0, 1)),
        ("candidate_names", ([("", {"a": 0}, ())], 0, 1)),
        ("candidate_names", ([("", {0: 0}, ({0: [None]},))], 0, 1)),
    ],
)
def test_wrong_arguments_are_refused(name, arguments):
    with pytest.raises((TypeError, ValueError, KeyError, AttributeError)):
        getattr(_native, name)(*arguments)
