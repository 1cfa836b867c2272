"""The table of an export's notes, and the warnings of all that it leaves out."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from sifted.errors import SiftedError, pluralise, warn
from sifted.io.arrow import Columns
from sifted.io.readers.fhir.attachments import attached_file
from sifted.io.readers.fhir.elements import first
from sifted.io.readers.fhir.export import NOTE_TYPES, Export
from sifted.io.readers.fhir.files import FhirFile
from sifted.io.readers.fhir.pages import warn_of_missing_pages
from sifted.io.readers.fhir.rows import COLUMNS, CurrentRows
from sifted.io.readers.fhir.texts import attachments_of
from sifted.io.readers.names import normalise_name
from sifted.io.readers.spooled import SpooledTable

if TYPE_CHECKING:
    import pyarrow

_MAX_ERRORS_IN_MESSAGE = 10


class FhirTable(SpooledTable):
    """A row for each current DocumentReference, DiagnosticReport and Composition.

    Attributes:
        withdrawn_ids: The ids of the notes that the input withdraws, deletes, replaces or folds
            into another, whether or not it holds them. No row has one of them.
        attached_files: The files that any version of any note has as attachments.
    """

    def __init__(
        self,
        name: str,
        files: Sequence[FhirFile],
        text_columns: Collection[str] = (),
        other_columns: Collection[str] = (),
    ) -> None:
        """A named column that is not one of the table's own is a field of the resources.

        If the text comes only from such fields, the rows are the resources that have them.
        """
        text_fields = _fields(text_columns)
        by_field = bool(text_columns) and len(text_fields) == len(text_columns)
        export = Export(files, [*text_fields, *_fields(other_columns)], every_type=by_field)
        rows = CurrentRows(export, text_fields, by_field)
        super().__init__(name, rows.columns, rows)
        self._revision = rows.revision()
        self.row_count -= len(self._revision.dropped_ids)
        self.withdrawn_ids = frozenset(rows.withdrawn_ids)
        self.attached_files = frozenset(
            _attached_files(export) if any(x.has_documents for x in files) else ()
        )
        self._errors = rows.reader.errors
        self._wanted = " or ".join(text_fields) if by_field else None
        self._skipped = rows.skipped + rows.reader.skipped
        self._pages = export.pages

    def batches(self, columns: Sequence[int], activity: str | None = None) -> Iterator[Columns]:
        for batch in map(self._revision.apply, super().batches(range(len(self.columns)), activity)):
            if batch[0]:
                yield [batch[column] for column in columns]

    def arrow_type(self, column: int) -> "pyarrow.DataType":
        import pyarrow

        return pyarrow.string() if column < len(COLUMNS) else super().arrow_type(column)

    @property
    def is_void(self) -> bool:
        """Whether it neither holds nor withdraws a note."""
        return not (self.row_count or self.withdrawn_ids)

    def void_error(self) -> SiftedError:
        if self._errors:
            return SiftedError(self._errors[0])
        if self._wanted:
            return SiftedError(
                f"{self.name} is FHIR, and no resource in it has the field {self._wanted}. "
                "Check the spelling, or leave out --column."
            )
        skipped = "".join(f" It has {count:,} {reason}." for reason, count in self._skipped.items())
        return SiftedError(
            f"{self.name} is FHIR, but holds no DocumentReference, DiagnosticReport or Composition "
            f"with a text.{skipped} Export those, with their attachments."
        )

    def warn_of_omissions(self) -> None:
        warn_of_missing_pages(self.name, self._pages)
        for reason, count in self._skipped.items():
            warn(f"{self.name}: skipped {count:,} {reason}.")
        if self._errors:
            count_of_errors = pluralise(len(self._errors), "attachment")
            causes = " ".join(self._errors[:_MAX_ERRORS_IN_MESSAGE])
            warn(f"{self.name}: skipped {count_of_errors} that cannot be read. {causes}")


def _fields(names: Iterable[str]) -> list[str]:
    return [x for x in names if normalise_name(x) not in COLUMNS and not x.isdecimal()]


def _attached_files(export: Export) -> Iterator[Path]:
    for note in export.versions(NOTE_TYPES):
        for attachment in attachments_of(note.resource):
            if (url := first(attachment, "url")) and (
                path := attached_file(url, note.provenance.file)
            ):
                yield path
