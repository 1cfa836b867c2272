"""Read a file or standard input as bytes or text, whether or not it is compressed."""

import gzip
import io
import os
import re
import sys
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, TypeAlias, cast

from sifted.errors import SiftedError
from sifted.io.files.decoding import decoded
from sifted.runtime.limits import MAX_UNPACK_RATIO, check_length, check_unpacked
from sifted.runtime.terminal import progress

PathLike: TypeAlias = str | os.PathLike[str]

BLOCK_BYTES = 1 << 20
_ZIP_MAGIC = b"PK\x03\x04"
_GZIP_MAGIC = b"\x1f\x8b"
_ZIP_ENCRYPTED_FLAG = 1
_MAX_MEMBERS_IN_MESSAGE = 10

# Splits very long blocks into lines. StringIO is faster, but takes four bytes for each character.
_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]+")


def progress_label(activity: str | None, name: str) -> str | None:
    """A progress bar's label, such as "Reading notes.csv", or None for no bar."""
    return f"{activity} {Path(name).name}" if activity else None


class Source:
    """An input file that can be read any number of times. The path `-` is standard input.

    A pipe is copied to a temporary file, because detecting its layout takes an extra pass. Given
    an `activity`, such as "Reading", the methods show a progress bar with that label.
    """

    def __init__(self, path: PathLike, encoding: str | None = None) -> None:
        self.name = "standard input" if os.fspath(path) == "-" else os.fspath(path)
        self.encoding = encoding
        self._path = Path(path)
        self._spool: IO[bytes] | None = None
        self._member: str | None = None
        if os.fspath(path) == "-":
            self._copy_to_spool(read_blocks(sys.stdin.buffer) if sys.stdin else ())
        elif self._path.is_dir():
            raise SiftedError(f"{self.name} is a folder. Give the files in it instead.")
        else:
            self._locate_file()

    def _locate_file(self) -> None:
        """Handle a path that leads into a zip file, to a named pipe, or to nothing."""
        archive = archive_of(self._path)
        if archive:
            self._member = self._path.relative_to(archive).as_posix()
            self._path = archive
        elif not self._path.exists():
            raise SiftedError(f"{self.name} does not exist. Check the path and its spelling.")
        elif not self._path.is_file():
            with self._path.open("rb") as pipe:
                self._copy_to_spool(read_blocks(pipe))

    @property
    def suffix(self) -> str:
        """The name's suffix in lower case, ignoring a final .gz or .zip."""
        return Path(self.name.lower().removesuffix(".gz").removesuffix(".zip")).suffix

    def _copy_to_spool(self, content: Iterable[bytes]) -> None:
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._spool.close)
        self._spool.writelines(content)
        self._spool.flush()

    @contextmanager
    def open(self, activity: str | None = None) -> Iterator[IO[bytes]]:
        """Open the file for reading bytes, decompressing it if necessary."""
        with ExitStack() as stack:
            path = self._path if self._spool is None else os.dup(self._spool.fileno())
            raw = stack.enter_context(_ProgressFile(path))
            if activity:
                label = progress_label(activity, self.name)
                size = os.fstat(raw.fileno()).st_size
                raw.report = stack.enter_context(progress(label, size))
            raw.seek(0)
            try:
                yield stack.enter_context(self._decompressed(io.BufferedReader(raw, BLOCK_BYTES)))
            except (
                EOFError,
                gzip.BadGzipFile,
                zipfile.BadZipFile,
                zlib.error,
                NotImplementedError,
            ) as error:
                raise SiftedError(
                    f"{self.name} is damaged or cut short ({error}). Copy or download it again."
                ) from None

    def _decompressed(self, file: io.BufferedReader) -> IO[bytes]:
        start = file.peek(4)
        if start.startswith(_GZIP_MAGIC):
            return cast(IO[bytes], _BoundedGzip(file, self.name))
        if start.startswith(_ZIP_MAGIC) and self._path.suffix.lower() == ".zip":
            archive = zipfile.ZipFile(file)
            member = _choose_member(archive, self._member, self._path)
            check_unpacked(self.name, member.file_size, os.fstat(file.fileno()).st_size)
            return archive.open(member)
        return file

    def head(self, size: int = 4096) -> bytes:
        with self.open() as file:
            return file.read(size)

    def lines(self, activity: str | None = None) -> Iterator[str]:
        """Each line with its ending, which is LF, CRLF or CR."""
        for lines in self.line_blocks(activity):
            if len(lines) > 4 * BLOCK_BYTES:
                yield from _LINE.findall(lines)
            else:
                yield from io.StringIO(lines, newline="")

    def line_blocks(self, activity: str | None = None) -> Iterator[str]:
        """The text in blocks that each end at the end of a line."""
        partial_line: list[str] = []
        for block in self.blocks(activity):
            # A CR at the very end is not a line end yet, as the next block may start with LF.
            cut = max(block.rfind("\n"), block.rfind("\r", 0, -1)) + 1
            if cut:
                lines = "".join([*partial_line, block[:cut]])
                partial_line = []
                yield lines
            partial_line.append(block[cut:])
            check_length(sum(map(len, partial_line)), f"A line of {self.name}")
        last_line = "".join(partial_line)
        if last_line:
            yield last_line

    def blocks(self, activity: str | None = None) -> Iterator[str]:
        """The decoded text, in blocks that may end anywhere."""
        with self.open(activity) as file:
            yield from decoded(read_blocks(file), self.name, self.encoding)


class _ProgressFile(io.FileIO):
    """A file that reports its position after each read."""

    report: Callable[[int], None] | None = None

    def readinto(self, buffer: Any) -> int | None:
        size = super().readinto(buffer)
        if self.report:
            self.report(self.tell())
        return size


class _BoundedGzip(gzip.GzipFile):
    """A gzip file that checks the unpacked size as it is read, because gzip declares none."""

    def __init__(self, file: io.BufferedReader, name: str) -> None:
        super().__init__(fileobj=file)
        self._packed = file
        self._label = name
        # Read ahead while the compression ratio is suspicious, to refuse such a file at once.
        while self.read(BLOCK_BYTES) and self.tell() > MAX_UNPACK_RATIO * file.tell():
            pass
        self.seek(0)

    def read(self, size: int | None = -1) -> bytes:
        data = super().read(size)
        if len(data) > 1:
            check_unpacked(self._label, self.tell(), self._packed.tell())
        return data


def read_blocks(file: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: file.read(BLOCK_BYTES), b"")


def archive_of(path: Path) -> Path | None:
    """The zip file that a path such as glove.6B.zip/glove.6B.300d.txt points into."""
    for parent in path.parents:
        if parent.suffix.lower() == ".zip" and parent.is_file():
            return parent
    return None


def _choose_member(archive: zipfile.ZipFile, name: str | None, path: Path) -> zipfile.ZipInfo:
    """The named member, or else the only one that is not a README, licence or hidden file."""
    members = [
        member
        for member in archive.infolist()
        if not member.is_dir()
        and not Path(member.filename).name.lower().startswith((".", "readme", "licen"))
    ]
    matches = [member for member in members if name in (None, member.filename)]
    if len(matches) != 1:
        listed = (
            ", ".join(member.filename for member in members[:_MAX_MEMBERS_IN_MESSAGE]) or "nothing"
        )
        raise SiftedError(f"{path} holds {listed}. Name one of its files as {path}/NAME.")
    if matches[0].flag_bits & _ZIP_ENCRYPTED_FLAG:
        raise SiftedError(f"{path} has a password. Unzip it, and give the file in it.")
    return matches[0]
