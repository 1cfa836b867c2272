"""What commands say on standard error."""

import sys

from sifted.errors import counted, warn
from sifted.terminal import printable


def tell(message: str) -> None:
    print(printable(message), file=sys.stderr)


def report_blanks(blanks: int, total: int, noun: str, place: str = "") -> None:
    if blanks:
        result = "a vector of zeros" if noun == "text" else "similarity 0"
        fault = "no known token" if noun == "text" else "a text with no known token"
        warn(f"{place}{blanks:,} of {counted(total, noun)} had {fault}, and got {result}.")
