"""A file or standard input, as bytes or as lines of text, however it was packed or encoded."""

import codecs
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

from sifted.common.limits import UNPACKED_TIMES, check_length, check_unpacked
from sifted.common.terminal import progress
from sifted.errors import SiftedError, warn

PathLike: TypeAlias = str | os.PathLike[str]

BLOCK = 1 << 20
# For long lines: StringIO is faster, but takes four bytes for each character.
_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]+")
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)


class Source:
    """Something that can be read again and again. `-` is standard input.

    A pipe is copied to a temporary file, because a file's layout is found before it is read.
    """

    def __init__(
        self, path: PathLike, encoding: str | None = None, *, content: Iterable[bytes] | None = None
    ) -> None:
        """With `content`, the path is only a name."""
        self.name = "standard input" if os.fspath(path) == "-" else os.fspath(path)
        self.encoding = encoding
        self._path = Path(path)
        self._spool: IO[bytes] | None = None
        self._member: str | None = None
        self._warned = False
        if content is not None:
            self._copy(content)
        elif os.fspath(path) == "-":
            self._copy(_blocks_of(sys.stdin.buffer) if sys.stdin else ())
        elif self._path.is_dir():
            raise SiftedError(f"{self.name} is a folder. Give the files in it instead.")
        elif archive := archive_of(self._path):
            self._path, self._member = archive, self._path.relative_to(archive).as_posix()
        elif not self._path.exists():
            raise SiftedError(f"{self.name} does not exist. Check the path and its spelling.")
        elif not self._path.is_file():
            with self._path.open("rb") as pipe:
                self._copy(_blocks_of(pipe))

    @property
    def suffix(self) -> str:
        """The name's ending, in lower case and without that of the compression."""
        return Path(self.name.lower().removesuffix(".gz").removesuffix(".zip")).suffix

    def _copy(self, content: Iterable[bytes]) -> None:
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._spool.close)
        self._spool.writelines(content)
        self._spool.flush()

    @contextmanager
    def open(self, doing: str | None = None) -> Iterator[IO[bytes]]:
        """The unpacked bytes. With `doing`, such as "Reading", a terminal shows the progress."""
        with ExitStack() as stack:
            path = self._path if self._spool is None else os.dup(self._spool.fileno())
            raw = stack.enter_context(_WatchedFile(path))
            if doing:
                size = os.fstat(raw.fileno()).st_size
                raw.report = stack.enter_context(progress(f"{doing} {Path(self.name).name}", size))
            raw.seek(0)
            try:
                yield stack.enter_context(self._unpacked(io.BufferedReader(raw, BLOCK)))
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

    def _unpacked(self, file: io.BufferedReader) -> IO[bytes]:
        start = file.peek(4)
        if start.startswith(b"\x1f\x8b"):
            return cast(IO[bytes], _BoundedGzip(file, self.name))
        if start.startswith(b"PK\x03\x04") and self._path.suffix.lower() == ".zip":
            archive = zipfile.ZipFile(file)
            member = _member(archive, self._member, self._path)
            check_unpacked(self.name, member.file_size, os.fstat(file.fileno()).st_size)
            return archive.open(member)
        return file

    def head(self, size: int = 4096) -> bytes:
        with self.open() as file:
            return file.read(size)

    def lines(self, doing: str | None = None) -> Iterator[str]:
        """Each line with its ending, which is LF, CRLF or CR."""
        for lines in self.whole_lines(doing):
            yield from (
                _LINE.findall(lines) if len(lines) > 4 * BLOCK else io.StringIO(lines, newline="")
            )

    def whole_lines(self, doing: str | None = None) -> Iterator[str]:
        """Many lines at a time."""
        held: list[str] = []
        for block in self.blocks(doing):
            # A last CR stays behind, as the next block may start with its LF.
            if cut := max(block.rfind("\n"), block.rfind("\r", 0, -1)) + 1:
                lines, held = "".join([*held, block[:cut]]), []
                yield lines
            held.append(block[cut:])
            check_length(sum(map(len, held)), f"A line of {self.name}")
        if rest := "".join(held):
            yield rest

    def blocks(self, doing: str | None = None) -> Iterator[str]:
        encoding = self.encoding or self._detect_encoding()
        try:
            "".encode(encoding)  # refuses codecs, such as hex, that are not for text
            decoder = codecs.getincrementaldecoder(encoding)()
        except LookupError:
            raise SiftedError(f"Unknown encoding {encoding!r}. Try utf-8 or cp1252.") from None
        with self.open(doing) as file:
            while True:
                block, state = file.read(BLOCK), decoder.getstate()
                try:
                    yield decoder.decode(block, not block)
                except UnicodeError as error:
                    self._allow_windows_bytes(encoding, error)
                    decoder.setstate(state)
                    decoder.errors = "sifted-cp1252"
                    yield decoder.decode(block, not block)
                if not block:
                    return

    def _detect_encoding(self) -> str:
        head = self.head()
        for mark, encoding in _MARKS:
            if head.startswith(mark):
                return encoding
        even, odd = head[::2].count(0), head[1::2].count(0)
        if max(even, odd) > max(len(head) / 4, 10 * min(even, odd), 1):
            return "utf-16-le" if odd > even else "utf-16-be"
        controls = sum(byte < 9 or 13 < byte < 27 for byte in head)
        if head.startswith((b"PK\x03\x04", b"%PDF-")) or controls > max(len(head) / 20, 4):
            raise SiftedError(f"{self.name} is not a text file. Save it as CSV or plain text.")
        return "utf-8-sig"

    def _allow_windows_bytes(self, encoding: str, error: UnicodeError) -> None:
        if self.encoding or encoding != "utf-8-sig":
            raise SiftedError(
                f"{self.name} is not valid {encoding} ({error}). Give another --encoding."
            ) from None
        if not self._warned:
            self._warned = True
            warn(
                f"{self.name} is not valid UTF-8, so its other bytes were read as Windows-1252. "
                "If that is wrong, save it as UTF-8 or give --encoding."
            )


class _WatchedFile(io.FileIO):
    report: Callable[[int], None] | None = None

    def readinto(self, buffer: Any) -> int | None:
        size = super().readinto(buffer)
        if self.report:
            self.report(self.tell())
        return size


class _BoundedGzip(gzip.GzipFile):
    """gzip declares no size, so it is watched. A start that shrank suspiciously is tried first."""

    def __init__(self, file: io.BufferedReader, name: str) -> None:
        super().__init__(fileobj=file)
        self._packed, self._label = file, name
        while self.read(BLOCK) and self.tell() > UNPACKED_TIMES * file.tell():
            pass
        self.seek(0)

    def read(self, size: int | None = -1) -> bytes:
        data = super().read(size)
        if len(data) > 1:
            check_unpacked(self._label, self.tell(), self._packed.tell())
        return data


def _blocks_of(file: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: file.read(BLOCK), b"")


def archive_of(path: Path) -> Path | None:
    """The zip file that a path such as glove.6B.zip/glove.6B.300d.txt points into."""
    return next((x for x in path.parents if x.suffix.lower() == ".zip" and x.is_file()), None)


def _member(archive: zipfile.ZipFile, wanted: str | None, path: Path) -> zipfile.ZipInfo:
    """The file asked for, or else the only one apart from a README and what macOS adds."""
    members = [
        member
        for member in archive.infolist()
        if not member.is_dir()
        and not Path(member.filename).name.lower().startswith((".", "readme", "licen"))
    ]
    found = [member for member in members if wanted in (None, member.filename)]
    if len(found) != 1:
        listed = ", ".join(member.filename for member in members[:10]) or "nothing"
        raise SiftedError(f"{path} holds {listed}. Name one of its files as {path}/NAME.")
    if found[0].flag_bits & 1:
        raise SiftedError(f"{path} has a password. Unzip it, and give the file in it.")
    return found[0]


def _read_as_cp1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("sifted-cp1252", _read_as_cp1252)
