"""Size limits, far above real use, that refuse input before it exhausts memory or disk."""

from sifted.errors import SiftedError

MAX_TEXT_CHARACTERS = 200_000_000  # characters; must match kernel/native/arguments.hpp
MAX_VECTOR_WIDTH = 16_384
MAX_TABLE_CELLS = 2**33  # rows times columns
MAX_JSON_DEPTH = 100  # levels of nesting
# An archive may unpack to this multiple of its own size, plus a fixed allowance.
MAX_UNPACK_RATIO = 100
UNPACKED_ALLOWANCE_BYTES = 256_000_000
MAX_DOCUMENT_BYTES = 200_000_000  # of a DOCX, PDF, RTF or HTML file
MAX_MARKUP_BYTES = 20_000_000  # its parsers need many times this in memory
MAX_PDF_PAGES = 10_000


def check_length(characters: int, place: str) -> None:
    if characters > MAX_TEXT_CHARACTERS:
        raise SiftedError(
            f"{place} is longer than the limit of {MAX_TEXT_CHARACTERS:,} characters. "
            "Split it into several texts."
        )


def check_table(name: str, rows: int, width: int) -> None:
    if width > MAX_VECTOR_WIDTH or rows * width > MAX_TABLE_CELLS:
        raise SiftedError(
            f"{name} declares {rows:,} vectors of {width:,} numbers, and the limits are "
            f"{MAX_VECTOR_WIDTH:,} to a vector and {MAX_TABLE_CELLS:,} in all. "
            "Check that it is whole."
        )


def check_unpacked(name: str, unpacked: int, packed: int) -> None:
    if unpacked > UNPACKED_ALLOWANCE_BYTES + MAX_UNPACK_RATIO * packed:
        raise SiftedError(
            f"{name} unpacks to over {MAX_UNPACK_RATIO} times its size, which is the limit. "
            "If you trust it, unpack it yourself, or save it as CSV."
        )


def check_markup(size: int, name: str) -> None:
    if size > MAX_MARKUP_BYTES:
        raise SiftedError(
            f"{name} has more than the limit of {MAX_MARKUP_BYTES // 10**6} MB of markup. "
            "Split it, or save it as plain text."
        )
