"""Each note has the right patient, and its clinical date."""

import pytest
from sources import attachment

from .fhir_exports import bundle, note, opened, report, write

MRN = {"system": "https://a.example/mrn", "value": "123"}
OTHER_MRN = {"system": "https://b.example/mrn", "value": "123"}


@pytest.fixture
def column(tmp_path):
    def column(name, *resources):
        table = opened(write(tmp_path / "export.ndjson", *resources))
        return [row[table.columns.index(name)] for row in table.rows()]

    return column


def about(*subjects, **fields):
    subjects = ({"reference": x} if isinstance(x, str) else x for x in subjects)
    return [note(f"n{i}", subject=x, **fields) for i, x in enumerate(subjects)]


def patient(id, *identifiers, **fields):
    return {"resourceType": "Patient", "id": id, "identifier": identifiers, **fields}


@pytest.mark.parametrize(
    ("subjects", "names"),
    [
        (
            [{"identifier": MRN}, {"identifier": OTHER_MRN}],
            ["https://a.example/mrn|123", "https://b.example/mrn|123"],
        ),
        (
            ["https://a.example/Patient/7", "https://b.example/Patient/7", "Patient/8"],
            ["https://a.example/Patient/7", "https://b.example/Patient/7", "8"],
        ),
        (["https://a.example/FHIR/R4/Patient/7", "Patient/7/_history/2"], ["7", "7"]),
        ([{"identifier": MRN}, "Patient/123"], ["https://a.example/mrn|123", "123"]),
        ([{"identifier": MRN}, "Patient?identifier=https://a.example/mrn|123"], ["123", "123"]),
        ([{"identifier": MRN}, {"reference": "Patient/7", "identifier": MRN}], ["7", "7"]),
        ([{"display": "Li"}, "Group/7"], [None, "Group/7"]),
    ],
)
def test_references_alone(column, subjects, names):
    assert column("patient", *about(*subjects)) == names


def test_every_reference_to_a_patient_of_the_export_gives_its_id(column):
    conditional = "Patient?identifier=https%3A%2F%2Fa.example%2Fmrn%7C123"
    subjects = ["urn:uuid:61eb", "Patient/p1", {"identifier": MRN}, conditional, "#p"]
    notes = about(*subjects, contained=[patient("p", MRN)])
    entry = {"fullUrl": "urn:uuid:61eb", "resource": patient("p1", MRN)}
    assert column("patient", bundle(*notes, entry)) == ["p1"] * 5


def test_an_identifier_stays_if_no_note_uses_another_name(column):
    assert column("patient", patient("p1", MRN), *about({"identifier": MRN})) == ["123"]


def test_patients_who_share_an_identifier_stay_apart(column):
    notes = about("Patient/1", "Patient/2", {"identifier": MRN})
    assert column("patient", patient("1", MRN), patient("2", MRN), *notes) == ["1", "2", "123"]


def test_a_relative_reference_is_on_the_server_of_its_entry(column):
    servers = ["https://a.example", "https://b.example"]
    entries = [
        {"fullUrl": f"{server}/DocumentReference/{x['id']}", "resource": x}
        for server, x in zip(servers, about("Patient/7", "Patient/7"), strict=True)
    ]
    assert column("patient", bundle(*entries), patient("7")) == [f"{x}/Patient/7" for x in servers]


@pytest.mark.parametrize("ids", [("1", "2"), ("p", "p")])
def test_a_urn_means_the_patient_of_its_own_bundle(column, ids):
    bundles = [
        bundle({"fullUrl": "urn:uuid:p", "resource": patient(id, {"value": x["id"]})}, x)
        for id, x in zip(ids, about("urn:uuid:p", "urn:uuid:p"), strict=True)
    ]
    assert len(set(column("patient", *bundles))) == 2


def test_contained_patients_are_the_same_only_by_their_identifiers(column):
    people = [patient("p", MRN), patient("p", MRN), patient("p")]
    notes = [x | {"contained": [y]} for x, y in zip(about(*["#p"] * 3), people, strict=True)]
    assert column("patient", *notes) == ["123", "123", "DocumentReference/n2#p"]


def test_merged_records_are_one_patient(column):
    def link(type, id):
        return [{"type": type, "other": {"reference": f"Patient/{id}"}}]

    notes = about("Patient/1", "Patient/2", "Patient/3")
    people = [patient("1", link=link("replaced-by", 2)), patient("3", link=link("replaces", 2))]
    assert column("patient", *people, *notes) == ["3"] * 3
    loop = [patient("1", link=link("replaced-by", 2)), patient("2", link=link("replaced-by", 1))]
    assert column("patient", *loop, patient("3", link=link("seealso", 1)), *notes) == list("113")


def test_the_date_is_that_of_the_care(column):
    created = attachment("Well.") | {"creation": "2020-01-01"}
    resources = [
        note("a", created, context={"period": {"start": "2019-03-01", "end": "2019-03-05"}}),
        note("b", created, context={"period": {"end": "2019-03-05"}}),
        note("c", attachment("Well."), created),
        note("d", date="2022-11-18T20:45:05Z"),
        report("r", "Clear.", effectiveDateTime="2019", issued="2026-01-01T00:00:00Z"),
    ]
    dates = ["2019-03-01", "2019-03-05", "2020-01-01", "2022-11-18T20:45:05Z", "2019"]
    assert column("date", *resources) == dates
