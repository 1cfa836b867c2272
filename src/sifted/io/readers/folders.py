"""Open a folder: a Parquet data set, a FHIR export, one document in each file, or a mix of them."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from sifted.errors import SiftedError, pluralise, warn
from sifted.io.files.listing import list_files
from sifted.io.files.streams import Source
from sifted.io.readers.documents import documents_table
from sifted.io.readers.fhir import FhirTable, fhir_file
from sifted.io.readers.names import ID, TEXT, normalise_name
from sifted.io.readers.rich import FORMAT_BY_SUFFIX
from sifted.io.readers.signatures import format_of
from sifted.io.readers.table import InputTable

_DOCUMENT_SUFFIXES = (".txt", ".text", ".md", ".markdown", "", *FORMAT_BY_SUFFIX)
_PARQUET_SUFFIXES = (".parquet", ".parq", ".pq")
_JSON_SUFFIXES = (".ndjson", ".json", ".jsonl")
_SUFFIX = re.compile(r"\.(?!\d+$)[a-z\d]+$")  # "visit 2025.03.01" and "Dr. Li" have none
_ABOUT_THE_DATA = re.compile(r"(readme|licen[cs]e|changelog|logs?)(?![a-z]).*", re.IGNORECASE)
# Their folders also hold the files of deleted and outdated rows.
_TABLE_FORMATS = {"_delta_log": "Delta", ".hoodie": "Hudi", "metadata/*.metadata.json": "Iceberg"}
_MAX_FILES_IN_MESSAGE = 3


class Folder:
    """The files of a folder, by kind. Its `fhir_files` are read with those of the other inputs."""

    def __init__(self, path: Path, encoding: str | None, *, full_paths: bool) -> None:
        """A document's id is its path in the folder. With `full_paths`, it has the folder's too."""
        self.name = str(path)
        self._path = path
        self._encoding = encoding
        self._full_paths = full_paths
        files = list_files(path)
        parquet = set(filter(_is_parquet, files))
        # As PyArrow does. A data set's side files are no notes, but a letter may have such a name.
        ignored = set(filter(self._has_underscore, files))
        self._parquet = [x for x in files if x in parquet and x not in ignored]
        documents = [x for x in files if _suffix(x) in _DOCUMENT_SUFFIXES and x not in parquet]
        is_data_set = bool(self._parquet) and ignored.issuperset(_notes_among(documents))
        ignored = ignored if is_data_set else ignored & parquet
        self._files = [x for x in files if x not in ignored]
        self._documents = [x for x in documents if x not in ignored]
        json_files = (x for x in self._files if _suffix(x) in _JSON_SUFFIXES)
        self.fhir_files = list(
            filter(None, (fhir_file(Source(x, encoding), path) for x in json_files))
        )
        for file in self.fhir_files:
            file.has_documents = bool(self._documents)
        if not (self._parquet or self._documents or self.fhir_files):
            raise SiftedError(
                f"{path} holds no .txt, .md, .docx, .pdf, .rtf or .html file, and no Parquet or "
                "FHIR. Give other files by their names."
            )

    def tables(
        self, text_names: Sequence[str], other_names: Sequence[str], fhir: FhirTable | None
    ) -> list[InputTable]:
        """Its data set and its documents, apart from those that are attachments in `fhir`."""
        has_fhir_notes = bool(self.fhir_files and fhir and not fhir.is_void)
        attached = self._among(fhir.attached_files if fhir else ())
        documents = self._apart_from(attached)
        tables = self._data_set(text_names, documents, has_fhir_notes) if self._parquet else []
        used = {*attached, *(Path(x.name) for x in self.fhir_files)}
        used.update(self._parquet if tables else ())
        if tables or self.fhir_files:
            documents = _notes_among(documents)
            if lacking := _not_in_documents([*text_names, *other_names]):
                self._warn_of_skipped(documents, f"without the column {lacking!r}")
                used.update(documents)
                documents = []
        used.update(documents)
        self._warn_of_skipped([x for x in self._files if x not in used], "not known to be notes")
        return tables + self._document_tables(documents, is_optional=bool(tables) or has_fhir_notes)

    def _document_tables(self, documents: Sequence[Path], is_optional: bool) -> list[InputTable]:
        ids = (x if self._full_paths else x.relative_to(self._path) for x in documents)
        files = list(zip(map(Path.as_posix, ids), documents, strict=True))
        with _warning_if(is_optional):
            return [documents_table(self._path, files, self._encoding)] if files else []
        return []

    def _has_underscore(self, path: Path) -> bool:
        return any(part.startswith("_") for part in path.parts[len(self._path.parts) :])

    def _among(self, real_paths: Collection[Path]) -> set[Path]:
        return {x for x in self._files if x.resolve() in real_paths} if real_paths else set()

    def _apart_from(self, attached: set[Path]) -> list[Path]:
        """The documents that are notes of their own.

        What else is in a folder of attachments belongs to notes that were deleted. An export comes
        from elsewhere, so its links must not bring in the user's other files.
        """
        if not (attached or self.fhir_files):
            return self._documents
        root = self._path.resolve()
        folders = {x.parent for x in attached} - {Path(x.name).parent for x in self.fhir_files}
        return [
            x
            for x in self._documents
            if x not in attached and x.parent not in folders and x.resolve().is_relative_to(root)
        ]

    def _data_set(
        self, text_names: Sequence[str], documents: Sequence[Path], has_fhir_notes: bool
    ) -> list[InputTable]:
        """Among other notes, a table without a text column is only about them."""
        from sifted.io.readers.parquet import ParquetTable

        self._check_plain_data_set()
        is_optional = has_fhir_notes or len(_notes_among(documents)) >= len(self._parquet)
        wanted = set(map(normalise_name, text_names or TEXT))
        with _warning_if(is_optional):
            table = ParquetTable(self.name, list(map(Source, self._parquet)), self._path)
            if not is_optional or wanted.intersection(map(normalise_name, table.columns)):
                return [table]
        return []

    def _check_plain_data_set(self) -> None:
        parents = {x.parent for x in self._parquet}
        folders = {x for parent in parents for x in (parent, *parent.parents)}
        for folder in sorted(folders.difference(self._path.parents)):
            for pattern, table_format in _TABLE_FORMATS.items():
                if any(folder.glob(pattern)):
                    raise SiftedError(
                        f"{folder} is a table in {table_format}'s format, whose files also hold "
                        "outdated rows. Write it as plain Parquet, or use "
                        "sifted.integrations.spark."
                    )

    def _warn_of_skipped(self, files: Sequence[Path], reason: str) -> None:
        if files:
            names = ", ".join(path.name for path in files[:_MAX_FILES_IN_MESSAGE])
            more = ", ..." if len(files) > _MAX_FILES_IN_MESSAGE else ""
            warn(f"{self.name}: skipped {pluralise(len(files), 'file')} {reason}: {names}{more}")


@contextmanager
def _warning_if(is_optional: bool) -> Iterator[None]:
    """A stray file that cannot be read does not stop the folder's notes from being read."""
    try:
        yield
    except SiftedError as error:
        if not is_optional:
            raise
        warn(f"Skipped: {error}")


def _suffix(path: Path) -> str:
    match = _SUFFIX.search(path.name.lower().removesuffix(".gz"))
    return match[0] if match else ""


def _is_parquet(path: Path) -> bool:
    """Hive, Athena and Spark also write files without a suffix, or with one such as .c000."""
    suffix = _suffix(path)
    if suffix in _PARQUET_SUFFIXES or (suffix and suffix in _DOCUMENT_SUFFIXES + _JSON_SUFFIXES):
        return suffix in _PARQUET_SUFFIXES
    try:
        with path.open("rb") as file:
            return format_of(file.read(len(b"PAR1\x15"))) == "parquet"
    except OSError:  # which is reported when it is read or skipped
        return False


def _notes_among(documents: Sequence[Path]) -> list[Path]:
    """A data set or an export may come with a README, a log or an empty marker."""
    return [x for x in documents if not _ABOUT_THE_DATA.fullmatch(x.name) and x.stat().st_size]


def _not_in_documents(columns: Sequence[str]) -> str | None:
    return next((x for x in columns if normalise_name(x) not in (ID, "text")), None)
