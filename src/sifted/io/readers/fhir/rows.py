"""Make a row of each resource that counts: once, in its latest version, unless it is withdrawn."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import reduce
from itertools import compress
from typing import Any

from sifted.errors import MissingExtra
from sifted.io.arrow import Columns
from sifted.io.readers.fhir.dates import clinical_date, shared_date
from sifted.io.readers.fhir.elements import Resource, first, patient_id
from sifted.io.readers.fhir.export import NOTE_TYPES, Export
from sifted.io.readers.fhir.patients import Patients
from sifted.io.readers.fhir.texts import TextReader, with_conclusion
from sifted.io.readers.fhir.twins import Twins
from sifted.io.readers.fhir.versions import Version
from sifted.io.readers.fhir.withdrawals import Replacements, withdrawal
from sifted.io.readers.names import normalise_name

COLUMNS = ("id", "text", "patient", "date", "type", "status")
# It tells which deletions matter when an export has no resource with the field.
_TYPE_BY_FIELD = {"conclusion": "DiagnosticReport", "description": "DocumentReference"}


@dataclass
class Revision:
    """What changes in the rows once all are known.

    Attributes:
        patients: The name of each patient's number.
        twins: For a row's id, its note and the other resources that are the same note.
        dropped_ids: The rows to leave out.
    """

    patients: list[str]
    twins: dict[str, Sequence[Version]] = field(default_factory=dict)
    dropped_ids: set[str] = field(default_factory=set)

    def apply(self, batch: Columns) -> Columns:
        ids, texts, numbers, dates, *others = map(list, batch)
        patients = [None if number is None else self.patients[number] for number in numbers]
        columns = [ids, texts, patients, dates, *others]
        if not self.dropped_ids:
            return list(columns)
        for row, id in enumerate(ids):
            if id in self.twins:
                resources = [note.resource for note in self.twins[id]]
                texts[row] = reduce(with_conclusion, resources[1:], texts[row])
                dates[row] = shared_date(resources)
        is_kept = [id not in self.dropped_ids for id in ids]
        return [list(compress(column, is_kept)) for column in columns]


class CurrentRows:
    """The rows of an export. Patients and twins are known only after the last, by `revision`.

    Attributes:
        columns: `COLUMNS`, and then the export's fields.
        reader: What read the texts.
        skipped: How many resources are left out, for each reason.
        withdrawn_ids: The ids that no longer count.
    """

    def __init__(self, export: Export, text_fields: Collection[str], by_field: bool) -> None:
        """With `by_field`, the rows are the resources of any type that has the `text_fields`."""
        self._export = export
        self._by_field = by_field
        self._kinds = _kinds_with(export, text_fields) if by_field else set(NOTE_TYPES)
        # Within one type, a field is known by its resource's own id.
        self._id_prefix = f"{min(self._kinds)}/" if by_field and len(self._kinds) == 1 else ""
        is_empty = self._kinds.isdisjoint(export.kinds)
        fields = {name: keys for name, keys in export.field_names.items() if keys or is_empty}
        self._fields = list(fields.values())
        self._text_fields = [export.field_names[normalise_name(x)] for x in text_fields]
        self._patients = Patients(export)
        self._replacements = Replacements(export)
        may_have_twins = not by_field and len(self._kinds & export.kinds) > 1
        self._twins = Twins() if may_have_twins else None
        self._valid: list[Version] = []
        self._withdrawn: set[Version] = set()
        self.columns = [*COLUMNS, *(min(x.values(), default=name) for name, x in fields.items())]
        self.reader = TextReader(export)
        self.skipped: Counter[str] = Counter()
        absent_ids = self._replacements.absent_ids
        self.withdrawn_ids = {self._id(x) for x in absent_ids if x.split("/")[-2] in self._kinds}

    def __iter__(self) -> Iterator[Sequence[Any]]:
        """The rows with their twins, and with a number for the patient."""
        for note in self._export.versions(self._kinds):
            resource = note.resource
            if note.successor:
                ids = {patient_id(resource), patient_id(note.successor.resource)}
                if len(ids - {None}) > 1:
                    self.skipped["whose id has a later version for another patient"] += 1
                continue
            if note.scope:  # an earlier export alone would have given it this id
                self.withdrawn_ids.add(self._id(note.name))
            reason = "deleted" if note.is_deletion else withdrawal(resource)
            if reason or note in self._replacements.replaced:
                self._withdraw(resource, note, reason or "replaced by another note")
            elif row := self._row(resource, note):
                self._valid.append(note)
                yield row

    def revision(self) -> Revision:
        revision = Revision(self._patients.names())
        pairs = self._twins.pairs(revision.patients, self._withdrawn) if self._twins else ()
        for note, twin in pairs:
            valid = {note, twin} - self._withdrawn
            if len(valid) == 2:
                revision.twins[note.id] = (*revision.twins.get(note.id, [note]), twin)
                revision.dropped_ids.add(twin.id)
            elif valid:
                revision.dropped_ids.add(valid.pop().id)
                self.skipped["withdrawn as another type of resource"] += 1
        if self.withdrawn_ids:
            self.withdrawn_ids.difference_update(self._id(note.id) for note in self._valid)
        self.withdrawn_ids |= revision.dropped_ids
        return revision

    def _row(self, resource: Resource, note: Version) -> Sequence[Any] | None:
        kind = resource["resourceType"]
        body = text = None
        if not self._by_field:
            body = self.reader.body(resource, note)
            text = with_conclusion(body, resource)
            if text is None and not any(keys.get(kind) in resource for keys in self._text_fields):
                return None
        patient = self._patients.number(resource, note)
        if self._twins and patient is not None:
            self._twins.add(note, patient, body or text or "")
        concept = resource.get("type") or resource.get("code")
        return (
            self._id(note.id),
            text,
            patient,
            clinical_date(resource),
            first(concept, "text", "coding.display", "coding.code"),
            first(resource, "status"),
            *[resource.get(keys.get(kind, "")) for keys in self._fields],
        )

    def _withdraw(self, resource: Resource, note: Version, reason: str) -> None:
        self.skipped[reason] += 1
        self.withdrawn_ids.add(self._id(note.id))
        # It takes its twin with it.
        if self._twins and (patient := self._patients.number(resource, note)) is not None:
            with suppress(MissingExtra):
                body = TextReader(self._export).body(resource, note)
                self._twins.add(note, patient, body or first(resource, "conclusion") or "")
                self._withdrawn.add(note)

    def _id(self, id: str) -> str:
        return id.removeprefix(self._id_prefix)


def _kinds_with(export: Export, fields: Collection[str]) -> set[str]:
    names = list(map(normalise_name, fields))
    found = {kind for name in names for kind in export.field_names[name]}
    return found or {_TYPE_BY_FIELD[name] for name in names if name in _TYPE_BY_FIELD}
