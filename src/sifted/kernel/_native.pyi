from sifted.arrays import Counts, Float32s, Ids
from sifted.kernel.compiled import Speller

class Scanner:
    def tokenize(self, texts: tuple[object, ...], /) -> tuple[bytes, bytes]: ...
    def count(self, texts: tuple[object, ...], counts: Counts, threads: int) -> None: ...
    def pool(
        self,
        texts: tuple[object, ...],
        table: Float32s,
        out: Float32s,
        unit: bool,
        threads: int,
        simd: str,
    ) -> None: ...

def treebank(ids: dict[str, int], rows: int, lowercase: bool, speller: Speller, /) -> Scanner: ...
def wordpiece(
    ids: dict[str, int], rows: int, lowercase: bool, speller: Speller, prefix: str, longest: int, /
) -> Scanner: ...
def bpe(
    ids: dict[str, int], rows: int, lowercase: bool, speller: Speller, merges: list[str], /
) -> Scanner: ...
def pool_ids(
    ids: Ids, offsets: Counts, table: Float32s, out: Float32s, unit: bool, threads: int, simd: str
) -> None: ...
def instruction_sets() -> list[str]: ...
