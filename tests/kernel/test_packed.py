"""Arrow columns and files' lines, which the kernel reads in place."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sifted.embedder import state_of
from sifted.kernel import normalise
from sifted.kernel.batches import batches
from sifted.kernel.packed import PackedTexts

ARROW_TYPES = [
    pa.string(),
    pa.large_string(),
    pa.string_view(),
    pa.dictionary(pa.int32(), pa.string()),
]


@given(st.lists(st.text() | st.none(), max_size=9), st.sampled_from(ARROW_TYPES), st.integers(0, 2))
def test_an_arrow_column_gives_the_same_vectors_as_a_list(model, texts, arrow_type, start):
    column = pa.array(texts, arrow_type)[start:]
    texts = texts[start:]
    assert np.array_equal(model.encode(column), model.encode(texts))
    assert [text for batch in batches(column) for text in batch] == [text or "" for text in texts]


@pytest.mark.parametrize("wrap", [pa.array, lambda x: pa.chunked_array([x]), pd.ArrowDtype])
def test_the_text_is_not_copied(notes, wrap):
    column = pa.array([*notes, None])
    given = pd.Series(column, dtype=wrap(column.type)) if wrap is pd.ArrowDtype else wrap(column)
    (batch,) = batches(given)
    assert batch.data.ctypes.data == column.buffers()[2].address


def test_the_bytes_of_a_null_entry_are_ignored(model):
    buffers = [pa.py_buffer(b"\2"), *pa.array(["secret", "fever"]).buffers()[1:]]
    column = pa.Array.from_buffers(pa.string(), 2, buffers)
    assert np.array_equal(model.encode(column), model.encode([None, "fever"]))


@given(
    st.lists(st.binary(max_size=4) | st.sampled_from([b"\r", b"\n", b"\xed\xa0\x80", b"\xc1\x81"]))
)
def test_lines_of_any_bytes_read_as_python_reads_them(model, parts):
    lines = [line.decode(errors="replace") for line in b"".join(parts).splitlines()]
    packed = PackedTexts.from_lines(b"".join(parts))
    assert list(packed) == lines
    assert np.array_equal(model.encode(packed), model.encode(lines))


def test_splitting_a_long_text_into_chunks_changes_nothing(model, notes, monkeypatch):
    text = " e\u0301 \n".join(notes)
    expected = model.encode(text), state_of(model).kernel.tokenizer.tokenize([text])
    monkeypatch.setattr(normalise, "_MAX_CHUNK_LENGTH", 50)
    assert np.array_equal(model.encode(text), expected[0])
    assert state_of(model).kernel.tokenizer.tokenize([text]) == expected[1]
