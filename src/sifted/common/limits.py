"""Sizes far beyond real use, past which input is refused before it exhausts the machine."""

from sifted.errors import SiftedError

LONGEST_TEXT = 200_000_000  # characters; kernel/native/arguments.hpp has it too
WIDEST_VECTOR = 16_384
LARGEST_TABLE = 2**33  # numbers
DEEPEST_JSON = 100
# An archive may unpack to this many bytes, plus so many times its own size.
UNPACKED_BYTES, UNPACKED_TIMES = 256_000_000, 100


def check_length(characters: int, place: str) -> None:
    if characters > LONGEST_TEXT:
        raise SiftedError(
            f"{place} is longer than the limit of {LONGEST_TEXT:,} characters. "
            "Split it into several texts."
        )


def check_table(name: str, rows: int, width: int) -> None:
    if width > WIDEST_VECTOR or rows * width > LARGEST_TABLE:
        raise SiftedError(
            f"{name} declares {rows:,} vectors of {width:,} numbers, and the limits are "
            f"{WIDEST_VECTOR:,} to a vector and {LARGEST_TABLE:,} in all. Check that it is whole."
        )


def check_unpacked(name: str, unpacked: int, packed: int) -> None:
    if unpacked > UNPACKED_BYTES + UNPACKED_TIMES * packed:
        raise SiftedError(
            f"{name} unpacks to over {UNPACKED_TIMES} times its size, which is the limit. "
            "If you trust it, unpack it yourself, or save it as CSV."
        )
