"""Turn bytes into text."""

import codecs
from collections.abc import Iterator
from itertools import chain

from sifted.errors import SiftedError, warn

_DETECTED_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


def decoded(blocks: Iterator[bytes], name: str, encoding: str | None) -> Iterator[str]:
    """The text of each block. Without an `encoding`, chardet chooses one."""
    if encoding is None:
        for number, block in enumerate(blocks):
            may_be_utf16 = number == 0 and b"\0" in block[:4]
            if may_be_utf16 or not block.isascii():
                break
            yield block.decode()  # ASCII says nothing about the encoding
        else:
            return
        sample = block + next(blocks, b"")
        encoding = _detected_encoding(sample, name)
        blocks = chain([sample], blocks)
    try:
        "".encode(encoding)  # refuses codecs, such as hex, that are not for text
        texts = codecs.iterdecode(blocks, encoding)
        yield next(texts, "").removeprefix("\ufeff")
        yield from texts
    except LookupError:
        raise SiftedError(f"Unknown encoding {encoding!r}. Try utf-8 or cp1252.") from None
    except UnicodeError as error:
        raise SiftedError(
            f"{name} is not valid {encoding} ({error}). Give another --encoding or, if it mixes "
            "encodings, save it as UTF-8."
        ) from None


def decode(data: bytes, name: str, encoding: str | None) -> str:
    return "".join(decoded(iter([data]), name, encoding))


def _detected_encoding(sample: bytes, name: str) -> str:
    import chardet

    detected = chardet.detect(
        sample, include_encodings=_DETECTED_ENCODINGS, max_bytes=len(sample), compat_names=False
    )
    encoding = detected["encoding"]
    if encoding is None:
        raise SiftedError(
            f"{name} is not a text file. Save it as CSV or plain text or, if it is one, give "
            "--encoding."
        )
    if encoding == "cp1252":
        warn(
            f"{name} is not valid UTF-8, so it was read as Windows-1252. "
            "If that is wrong for any part of it, save it as UTF-8 or give --encoding."
        )
    return encoding
