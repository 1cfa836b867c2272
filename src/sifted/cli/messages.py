"""Status messages, warnings and errors, which go to standard error."""

import sys

from sifted.common.terminal import printable


def tell(message: str) -> None:
    print(printable(message), file=sys.stderr)
