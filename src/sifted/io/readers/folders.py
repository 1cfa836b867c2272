"""Open a folder: a Parquet data set, a FHIR export, or one document in each file."""

import re
from pathlib import Path

from sifted.errors import SiftedError, pluralise, warn
from sifted.io.files.streams import Source
from sifted.io.readers.documents import documents_table
from sifted.io.readers.fhir import FhirTable, first_resource
from sifted.io.readers.rich import FORMAT_BY_SUFFIX
from sifted.io.readers.signatures import format_of
from sifted.io.readers.table import InputTable

_TEXT_SUFFIXES = (".txt", ".text", ".md", "")
_PARQUET_SUFFIXES = (".parquet", ".parq", ".pq")
_FHIR_SUFFIXES = (".ndjson", ".json", ".jsonl", ".ndjson.gz", ".json.gz", ".jsonl.gz")
# Hidden files, Word's lock files, and what Spark and Hadoop write beside their data.
_NOT_DATA = re.compile(
    r"\..*|~\$.*|__MACOSX|_(SUCCESS|temporary|(common_|spark_)?metadata|(started|committed)_\w+)"
)
# Their folders also hold the files of deleted and outdated rows.
_TABLE_FORMATS = {"_delta_log": "Delta", ".hoodie": "Hudi", "metadata/*.metadata.json": "Iceberg"}
_MAX_FILES_IN_MESSAGE = 3


def open_folder(folder: Path, encoding: str | None, *, full_paths: bool) -> InputTable:
    """Files are found at any depth, and taken in natural order: note2 comes before note10.

    A document's id is its path relative to the folder. With `full_paths`, it includes the folder's.
    """
    files = _data_files(folder)
    parquet = [path for path in files if _is_parquet(path)]
    texts = {path for path in files if path.suffix.lower() in _TEXT_SUFFIXES} - set(parquet)
    documents = [path for path in files if path in texts or path.suffix.lower() in FORMAT_BY_SUFFIX]
    # A data set may have a README or a log, and a folder of notes may hold a table about them.
    note_count = sum(not path.name.lower().startswith(("readme", "licen")) for path in documents)
    if len(parquet) > note_count:
        from sifted.io.readers.parquet import ParquetTable

        _check_plain_data_set(folder)
        _warn_of_others(folder, files, parquet, "Parquet")
        return ParquetTable(str(folder), list(map(Source, parquet)), folder)
    json_files = [path for path in files if path.name.lower().endswith(_FHIR_SUFFIXES)]
    may_be_fhir = json_files if len(json_files) > note_count else []
    fhir = [path for path in may_be_fhir if first_resource(Source(path, encoding))]
    if len(fhir) > note_count:
        _warn_of_others(folder, files, fhir, "FHIR")
        return FhirTable(str(folder), (Source(path, encoding) for path in fhir))
    if not documents:
        raise SiftedError(
            f"{folder} holds no .txt, .md, .docx, .pdf, .rtf or .html file, and no Parquet or "
            "FHIR. Give other files by their names."
        )
    _warn_of_others(folder, files, documents, "text, DOCX, PDF, RTF or HTML")
    ids = [(path if full_paths else path.relative_to(folder)).as_posix() for path in documents]
    return documents_table(folder, list(zip(ids, documents, strict=True)), encoding)


def _data_files(folder: Path) -> list[Path]:
    files = [
        path
        for path in folder.rglob("*")
        if path.is_file() and not any(map(_NOT_DATA.fullmatch, path.relative_to(folder).parts))
    ]
    return sorted(files, key=lambda path: _natural_sort_key(path.as_posix()))


def _natural_sort_key(name: str) -> tuple[str, str]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name


def _is_parquet(path: Path) -> bool:
    if not path.suffix:  # as Hive and Athena name their files
        return format_of(Source(path).head()) == "parquet"
    return path.suffix.lower() in _PARQUET_SUFFIXES


def _check_plain_data_set(folder: Path) -> None:
    for pattern, table_format in _TABLE_FORMATS.items():
        if any(folder.glob(pattern)):
            raise SiftedError(
                f"{folder} is a table in {table_format}'s format, whose files also hold outdated "
                "rows. Write it as plain Parquet, or use sifted.integrations.spark."
            )


def _warn_of_others(folder: Path, files: list[Path], read: list[Path], formats: str) -> None:
    others = sorted(set(files) - set(read))
    if others:
        names = ", ".join(path.name for path in others[:_MAX_FILES_IN_MESSAGE])
        more = ", ..." if len(others) > _MAX_FILES_IN_MESSAGE else ""
        warn(f"{folder}: skipped {pluralise(len(others), 'file')} not in {formats}: {names}{more}")
