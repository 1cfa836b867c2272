"""FHIR R4 resources, in the shapes that the specification allows."""

import json

import pytest
from sources import as_pdf, attachment, document_reference

from sifted import SiftedError, SiftedWarning
from sifted.io.files import streams
from sifted.io.readers.inputs import ReadOptions, open_table

NOTE = document_reference("a", attachment("No fever."))
ROW = ("DocumentReference/a", "No fever.", "p1", "2026-03-01T10:00:00Z", "Progress note", "current")


@pytest.fixture
def read(tmp_path):
    def read(*resources, columns=()):
        lines = (x if isinstance(x, str) else json.dumps(x) for x in resources)
        (tmp_path / "export").write_text("\n".join(lines))
        return list(open_table(tmp_path / "export", ReadOptions(), columns).rows())

    return read


def bundle(*resources):
    return {"resourceType": "Bundle", "entry": [{"resource": x} for x in resources]}


def report(**fields):
    return {"resourceType": "DiagnosticReport", "id": "r", "code": {"text": "CT"}, **fields}


@pytest.mark.parametrize("block", [1, 7, 1000])
def test_every_container_gives_the_same_row(read, monkeypatch, block):
    monkeypatch.setattr(streams, "BLOCK_BYTES", block)
    for content in (NOTE, [NOTE], bundle(NOTE), bundle({"resourceType": "Patient"}, bundle(NOTE))):
        assert read(content) == read(json.dumps(content, indent=1, sort_keys=True)) == [ROW]


def test_what_is_skipped_is_counted(read):
    with pytest.warns(SiftedWarning) as said:
        rows = read(
            NOTE,
            NOTE | {"id": "e", "status": "entered-in-error"},
            NOTE | {"id": "f", "docStatus": "entered-in-error"},
            document_reference("b", {"url": "Binary/1"}),
            document_reference("c", attachment("x", "image/png")),
            report(),
        )
    assert rows == [ROW]
    counts = ["2 entered in error", "1 with an attachment that", "t in image/png", "1 witho"]
    assert all(count in str(x.message) for count, x in zip(counts, said, strict=True))


def test_one_note_in_two_formats_is_read_once_and_pages_are_joined(read):
    pdf = attachment(as_pdf("No fever."), "application/pdf")
    assert read(document_reference("a", pdf, attachment("No fever."))) == [ROW]
    assert read(document_reference("a", pdf, pdf))[0][1] == "No fever.\n\nNo fever."


def test_a_declared_charset_holds(read):
    note = attachment("жар".encode("cp1251"), 'Text/Plain; charset="windows-1251"')
    assert read(document_reference("a", note))[0][1] == "жар"


@pytest.mark.parametrize(
    ("fields", "text"),
    [
        ({"conclusion": "Effusion."}, "Effusion."),
        ({"text": {"div": "<div><p>Clear.</p><p>No mass.</p></div>"}}, "Clear.\nNo mass."),
        (
            {
                "presentedForm": [attachment("Seen. A mass in the lung.")],
                "conclusion": "A mass in the lung.",
            },
            "Seen. A mass in the lung.",
        ),
        (
            {"presentedForm": [attachment("See below."), attachment("<p>Mass.", "text/html")]},
            "See below.\n\nMass.",
        ),
        (
            {"presentedForm": [attachment("Rule out: Mass")], "conclusion": "Mass"},
            "Rule out: Mass\n\nConclusion: Mass",
        ),
    ],
)
def test_the_text_of_a_report(read, fields, text):
    rows = read(report(effectiveDateTime="2026-03-01", issued="2026-03-05", **fields))
    assert rows == [("DiagnosticReport/r", text, None, "2026-03-01", "CT", None)]


@pytest.mark.parametrize(
    ("subject", "patient"),
    [
        ({"reference": "https://example.org/fhir/Patient/7/_history/2"}, "7"),
        ({"reference": "urn:uuid:7"}, "7"),
        ({"identifier": {"value": "7"}}, "7"),
        ({"reference": "Group/7"}, "Group/7"),
        ({"reference": "#p"}, "DocumentReference/a#p"),
    ],
)
def test_the_patient(read, subject, patient):
    assert read(NOTE | {"subject": subject})[0][2] == patient


def test_another_field_may_be_the_text_and_flattened_rows_are_plain_json(read):
    assert read(report(conclusion="Mass."), columns=["conclusion"])[0][-1] == "Mass."
    assert read({"resourceType": "DocumentReference", "note": "a"}) == [["DocumentReference", "a"]]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([{"resourceType": "Patient"}], "holds no DocumentReference"),
        ([NOTE, json.dumps(NOTE)[:-9]], "line 2 is not FHIR JSON"),
        ([json.dumps(bundle(NOTE))[:-9]], "line 1 is not FHIR JSON"),
        ([document_reference("a", {"data": "not base64!"})], "DocumentReference/a is not valid"),
        (['{"resourceType": "Bundle", "x": ' + "[" * 100_000], "not FHIR JSON"),
    ],
)
def test_errors_say_where_the_fault_is(read, lines, message):
    with pytest.raises(SiftedError, match=message):
        read(*lines)


def test_dates_of_any_precision_and_zone_can_be_ordered(cli, tmp_path):
    dates = ["2026-03-02T01:00:00+05:00", "2026-03-01T22:00:00Z", "2026-03-01", "2026-02"]
    notes = [document_reference(x, attachment("A fever."), date=x) for x in dates]
    (tmp_path / "a.json").write_text(json.dumps(notes))
    row = cli("cohort a.json --find fever --by patient --order date --json").out
    assert -1 < row.find("Reference/2026-02") < row.find("Reference/2026-03-01T22")
    rows = cli("changes a.json --within patient --order date").out.splitlines()[1:]
    assert all(dates[i] in row for i, row in zip([3, 2, 0, 1], rows, strict=True))
