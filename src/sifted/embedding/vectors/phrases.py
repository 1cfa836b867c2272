"""Turn names into the runs of tokens that a tokenizer gives for them."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from sifted.kernel import kernel_for
from sifted.kernel.arrays import Array
from sifted.kernel.numbering import running_sum
from sifted.kernel.tokenizers import SubwordTokenizer, TermTokenizer
from sifted.kernel.tokenizers.phrases import JOINS_LEFT, JOINS_RIGHT, Phrases
from sifted.kernel.tokenizers.terms import whole_runs
from sifted.notes.names.index import packed_lines

# SentencePiece and byte-level BPE put one of these before a token that starts a word.
WORD_START_MARKS = ("\u2581", "\u0120")
_SORTABLE_ID = np.dtype(">u4")


def with_phrases(tokenizer: TermTokenizer, rows_by_name: Mapping[str, int]) -> TermTokenizer:
    """The tokenizer, which has no phrases yet, with these. Its own terms keep their meaning."""
    expanded = {term for term, meaning in tokenizer.terms.items() if meaning.expansion}
    kernel = kernel_for(tokenizer)
    has_own_row = {term for term, meaning in tokenizer.terms.items() if not meaning.expansion}
    names = [
        name
        for name in rows_by_name
        if name not in has_own_row and not (expanded and expanded.intersection(whole_runs(name)))
    ]
    rows: dict[bytes, int] = {}  # by the ids, which sort faster as bytes than as tuples
    for before in ("", "("):  # a word that follows no space may be cut into other tokens
        lead = kernel.tokenize([before])[0].astype(_SORTABLE_ID).tobytes()
        ids, offsets = kernel.tokenize([before + name for name in names])
        packed, bounds = ids.astype(_SORTABLE_ID).tobytes(), offsets * _SORTABLE_ID.itemsize
        for name, (start, end) in zip(names, pairwise(bounds.tolist()), strict=True):
            if end - start > len(lead) and packed.startswith(lead, start):
                rows.setdefault(packed[start + len(lead) : end], rows_by_name[name])
    sequences = sorted(rows)
    phrases = Phrases(
        ids=np.frombuffer(b"".join(sequences), _SORTABLE_ID).astype(np.uint32),
        offsets=running_sum(np.fromiter(map(len, sequences), np.int64) // _SORTABLE_ID.itemsize),
        rows=np.fromiter(map(rows.__getitem__, sequences), np.uint32),
        joins=_joins(tokenizer),
        names=packed_lines(rows_by_name),
        name_rows=np.fromiter(rows_by_name.values(), np.uint32),
    )
    return TermTokenizer(tokenizer.base, tokenizer.terms, tokenizer.size, phrases)


def _joins(tokenizer: TermTokenizer) -> Array:
    """Whole words and terms join nothing."""
    joins, base = np.zeros(tokenizer.size, np.uint8), tokenizer.base
    if isinstance(base, SubwordTokenizer):
        prefix = base.spec["model"].get("continuing_subword_prefix")
        for id, token in enumerate(base.tokens):
            is_byte = token.startswith("<0x")  # of a character that the table lacks
            continues = token[:1].isalnum() and not token.startswith(WORD_START_MARKS)
            if is_byte or (token.startswith(prefix) if prefix else continues):
                joins[id] |= JOINS_LEFT
            if is_byte or (token[-1:].isalnum() and token not in WORD_START_MARKS):
                joins[id] |= JOINS_RIGHT
    return joins
