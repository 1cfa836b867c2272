"""Read each whole file as one text."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from sifted.errors import SiftedError, pluralise, warn
from sifted.io.files.streams import BLOCK_BYTES, Source, progress_label, read_blocks
from sifted.io.readers.rich import document_text, rich_format
from sifted.io.readers.signatures import HEAD_BYTES, check_supported
from sifted.io.readers.spooled import SpooledTable
from sifted.runtime.limits import MAX_DOCUMENT_BYTES, check_length
from sifted.runtime.terminal import progress

_COLUMNS = ("id", "text")
_MAX_ERRORS_IN_MESSAGE = 10
# Every page that sifted writes has this in its head.
_REPORT_POLICY = (
    b"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-"
)


def document_table(source: Source) -> SpooledTable:
    """One row, with the file's name as the id."""
    table = SpooledTable(source.name, _COLUMNS, [(source.name, _read_text(source))])
    table.files = {source.name: Path(source.name)}
    return table


def documents_table(
    folder: Path, files: Sequence[tuple[str, Path]], encoding: str | None
) -> SpooledTable:
    """A row for each id and file. A file that cannot be read is left out, with a warning."""
    errors: list[SiftedError] = []

    def rows() -> Iterator[Sequence[Any]]:
        with progress(progress_label("Reading", str(folder)), len(files)) as report:
            for done, (id, path) in enumerate(files, 1):
                try:
                    yield id, _read_text(Source(path, encoding))
                except SiftedError as error:
                    errors.append(type(error)(_naming(path, error)))
                report(done)

    table = SpooledTable(str(folder), _COLUMNS, rows())
    table.files = dict(files)
    if not table.row_count:
        raise errors[0]
    if errors:
        causes = " ".join(map(str, errors[:_MAX_ERRORS_IN_MESSAGE]))
        warn(f"{folder}: skipped {pluralise(len(errors), 'file')} that cannot be read. {causes}")
    return table


def _naming(path: Path, error: SiftedError) -> str:
    return str(error) if str(path) in str(error) else f"{path}: {error}"


def _read_text(source: Source) -> str:
    head = source.head(HEAD_BYTES)
    if _REPORT_POLICY in head:
        raise SiftedError(f"{source.name} is a report that sifted wrote, and no note. Move it.")
    if rich_format(head, source.name):
        with source.open() as file:
            # One block beyond the limit is enough for the file to be refused.
            blocks = islice(read_blocks(file), MAX_DOCUMENT_BYTES // BLOCK_BYTES + 1)
            return document_text(b"".join(blocks), source.name, source.encoding)
    check_supported(head, source.name)
    texts: list[str] = []
    for text in source.blocks():
        texts.append(text)
        check_length(sum(map(len, texts)), source.name)
    return "".join(texts)
