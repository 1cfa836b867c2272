"""Status messages, warnings and errors, which go to standard error."""

import sys
from contextlib import suppress

from sifted.io.readers.urls import without_passwords
from sifted.runtime.terminal import printable


def tell(message: str) -> None:
    with suppress(BrokenPipeError):  # a closed pipe must not stop a file from being written
        print(printable(without_passwords(message)), file=sys.stderr)
