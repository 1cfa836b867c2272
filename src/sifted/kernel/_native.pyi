from collections.abc import Callable
from typing import TypeAlias

from sifted.kernel.arrays import Array, Int64s, TokenIds
from sifted.kernel.compiled import KernelSpeller
from sifted.kernel.note_loops import candidate_names as candidate_names
from sifted.kernel.note_loops import cut_tokens as cut_tokens
from sifted.kernel.note_loops import longest_matches as longest_matches
from sifted.kernel.note_loops import marked_chunks as marked_chunks
from sifted.kernel.packed import PackedTexts
from sifted.kernel.precision import FoldedRows
from sifted.kernel.signs import SignLists, SignQueries

Texts: TypeAlias = tuple[object, ...] | PackedTexts

class Table:
    def __init__(self, rows: FoldedRows, simd: str, /) -> None: ...

class Scanner:
    def add_terms(self, places: dict[str, int], meanings: list[tuple[int, ...]], /) -> None: ...
    def add_phrases(
        self, ids: TokenIds, offsets: Int64s, rows: TokenIds, joins: Array, /
    ) -> None: ...
    def tokenize(self, texts: Texts, /) -> tuple[bytes, bytes]: ...
    def count(self, texts: Texts, counts: Int64s, threads: int, /) -> None: ...
    def pool(self, texts: Texts, table: Table, out: Array, unit: bool, threads: int, /) -> None: ...
    def pool_one(self, table: Table, empty: Callable[[], Array], text: str, /) -> Array: ...

class WordNumbers:
    def number(
        self, texts: tuple[object, ...], as_text: Callable[[object], str], /
    ) -> tuple[bytes, bytes]: ...
    def words(self) -> list[str]: ...

def treebank(
    ids: dict[str, int], rows: int, lowercase: bool, speller: KernelSpeller, /
) -> Scanner: ...
def wordpiece(
    ids: dict[str, int],
    rows: int,
    lowercase: bool,
    speller: KernelSpeller,
    prefix: str,
    longest: int,
    /,
) -> Scanner: ...
def bpe(
    ids: dict[str, int], rows: int, lowercase: bool, speller: KernelSpeller, merges: list[str], /
) -> Scanner: ...
def pool_ids(
    ids: TokenIds, offsets: Int64s, table: Table, out: Array, unit: bool, threads: int, /
) -> None: ...
def match_words(
    unit_vectors: Array, words: TokenIds, offsets: Int64s, longest: int, out: Array, threads: int, /
) -> None: ...
def improve_hits(
    lists: SignLists, queries: SignQueries, hits: Int64s, simd: str, threads: int, /
) -> None: ...
def instruction_sets() -> list[str]: ...
