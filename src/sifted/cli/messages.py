"""Status messages, warnings and errors, which go to standard error."""

import sys

from sifted.common.terminal import printable
from sifted.readers.urls import without_passwords


def tell(message: str) -> None:
    print(printable(without_passwords(message)), file=sys.stderr)
