"""All the text that an export holds is read, and nothing from outside it."""

import base64
import json
import warnings

import pytest
from sources import WRITERS, as_pdf, attachment

from sifted import SiftedWarning

from .fhir_exports import bundle, note, opened, texts, write

TEXT = "Has pneumonia."
BINARY = {"resourceType": "Binary", "id": "x", **attachment(TEXT)}
LONG = " ".join(f"Rib {n} is of normal size." for n in range(1, 13))


@pytest.fixture
def read(tmp_path):
    def read(*resources):
        return list(texts(opened(write(tmp_path / "export.ndjson", *resources))).values())

    return read


@pytest.mark.parametrize(
    "url",
    [
        "#x",
        "urn:uuid:61eb",
        "Binary/x",
        "https://a.example/fhir/Binary/x/_history/1",
        "data:text/plain;base64," + BINARY["data"],
        "data:,Has%20pneumonia.",
    ],
)
def test_a_binary_in_the_export(read, url):
    fields = {"contained": [BINARY]} if url == "#x" else {}
    entry = {"fullUrl": "urn:uuid:61eb", "resource": BINARY}
    assert read(bundle(note("a", {"url": url}, **fields), entry)) == [TEXT]


def test_a_binary_is_that_of_the_same_bundle_and_server(read):
    def pair(id, url):
        binary = {"fullUrl": url, "resource": BINARY | attachment(id)}
        return bundle(note(id, {"url": url}), binary)

    assert read(pair("a", "urn:uuid:1"), pair("b", "urn:uuid:2")) == ["a", "b"]
    elsewhere = note("c", {"url": "https://b.example/Binary/x"})
    with pytest.warns(SiftedWarning, match="1 with an attachment that is only a URL"):
        assert read(pair("a", "https://a.example/Binary/x"), elsewhere) == ["a"]


def test_attachments_in_the_folder_are_not_notes_of_their_own(tmp_path):
    (tmp_path / "attachments").mkdir()
    for name in ("a.txt", "b 1.txt"):
        (tmp_path / "attachments" / name).write_text(name)
    notes = [note("a", {"url": "./attachments/a.txt"}), note("b", {"url": "attachments/b%201.txt"})]
    file = write(tmp_path / "1.DocumentReference.ndjson", *notes)
    expected = {"DocumentReference/a": "a.txt", "DocumentReference/b": "b 1.txt"}
    assert texts(opened(tmp_path)) == texts(opened(file)) == expected
    write(file, notes[0], notes[1] | {"status": "entered-in-error"})
    (tmp_path / "attachments/deleted.txt").write_text(TEXT)
    with pytest.warns(SiftedWarning, match="deleted.txt|entered in error"):
        assert texts(opened(tmp_path)) == {"DocumentReference/a": "a.txt"}


@pytest.mark.parametrize(
    "url",
    ["../b.txt", "%2e%2e/b.txt", "..\\b.txt", "link", "up/b.txt", "{}", "file://{}", ".b", "\0"],
)
def test_no_file_outside_the_folder_is_read(tmp_path, url):
    outside = tmp_path / "b.txt"
    file = write(tmp_path / "export/a.ndjson", note("a"), note("b", {"url": url.format(outside)}))
    for path in (outside, tmp_path / "export/.b"):
        path.write_text("Private.")
    (tmp_path / "export/link").symlink_to(outside)
    (tmp_path / "export/up").symlink_to(tmp_path)
    for path in (file, file.parent):
        with pytest.warns(SiftedWarning, match="1 with an attachment that is only a URL|link"):
            assert texts(opened(path)) == {"DocumentReference/a": TEXT}


def test_a_composition_is_its_sections_under_their_titles(read):
    def section(title, text, *sections):
        return {"title": title, "text": {"div": f"<div>{text}</div>"}, "section": sections}

    composition = {
        "resourceType": "Composition",
        "id": "c",
        "text": {"div": "<div><p>Generated Narrative</p>status: final</div>"},
        "section": [section("Family history", "", section("Mother", "Asthma.")), section("", TEXT)],
    }
    text = f"Family history:\nMother:\nAsthma.\n\n{TEXT}"
    assert read(bundle(composition, note("a", "Well."), type="document")) == [text, "Well."]
    document = attachment(json.dumps(bundle(composition)), "application/fhir+json")
    assert read(note("a", document)) == [text]


@pytest.mark.parametrize("addendum", ["Addendum: pneumonia.", "Rib 3 is of normal size."])
def test_an_addendum_in_another_format_is_added(read, addendum):
    html = attachment(f"<p>{addendum}</p>", "text/html")
    assert read(note("a", LONG, html)) == [f"{LONG}\n\n{addendum}"]


def test_of_two_renditions_the_fuller_is_read(read):
    pdf = attachment(as_pdf(LONG.replace(". ", ".\n")), "application/pdf")
    assert read(note("a", pdf, LONG)) == [LONG]
    html = attachment(f"<p>{LONG}<p>Addendum: pneumonia.", "text/html")
    assert read(note("a", LONG, html)) == [f"{LONG}\nAddendum: pneumonia."]


@pytest.mark.parametrize("kind", ["rtf", "docx", "pdf"])
@pytest.mark.parametrize("label", ["application/msword", "text/plain", "text/html"])
def test_the_content_overrules_its_label(read, kind, label):
    assert read(note("a", attachment(WRITERS[kind](TEXT), label))) == [TEXT]


@pytest.mark.parametrize(
    ("encoding", "label"),
    [
        ("cp1252", "ISO-8859-1"),
        ("cp1252", "us-ascii"),
        ("cp1252", "utf-8"),
        ("utf-8", "ISO-8859-1"),
        ("utf-8", "no-such-charset"),
        ("utf-8-sig", "utf-8"),
        ("utf-16", "utf-8"),
        ("utf-16-le", "utf-16"),
        ("utf-16-be", "UTF-16BE"),
    ],
)
def test_a_charset_that_is_loosely_named(read, encoding, label):
    text = "Patient doesn’t take 50 µg."
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*read as Windows-1252")
        content = attachment(text.encode(encoding), f"text/plain; charset={label}")
        assert read(note("a", content)) == [text]


@pytest.mark.parametrize(
    "encode",
    [
        lambda data: base64.b64encode(data).rstrip(b"="),
        lambda data: base64.urlsafe_b64encode(data),
        lambda data: base64.b64encode(data[:4]) + b"\r\n" + base64.b64encode(data[4:]),
    ],
)
def test_base64_in_other_spellings(read, encode):
    text = "Pneumonia??? >>> Yes"
    assert read(note("a", {"data": encode(text.encode()).decode()})) == [text]


def test_a_damaged_attachment_is_named_and_the_rest_is_read(read):
    with pytest.warns(SiftedWarning, match="DocumentReference/b is not valid") as said:
        assert read(note("a"), note("b", {"data": "Has HIV."}, "Page 2.")) == [TEXT, "Page 2."]
    assert "HIV" not in str(said[0].message)
