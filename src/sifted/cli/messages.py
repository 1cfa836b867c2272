"""Status messages, warnings and errors, which go to standard error."""

import sys

from sifted.io.readers.urls import without_passwords
from sifted.runtime.terminal import printable


def tell(message: str) -> None:
    print(printable(without_passwords(message)), file=sys.stderr)
