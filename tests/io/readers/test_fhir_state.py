"""A FHIR export means its current state: each note once, in its last valid version."""

import json
import tracemalloc
from itertools import permutations
from pathlib import Path

import pytest
from sources import attachment

from sifted import SiftedError, SiftedWarning

from .fhir_exports import bundle, deletion, note, opened, report, texts, write

A, B, C = (f"DocumentReference/{id}" for id in "abc")
ERROR = {"status": "entered-in-error"}
pytestmark = pytest.mark.filterwarnings("ignore:.*skipped:sifted.SiftedWarning")


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def updated(day, **meta):
    return {"meta": {"lastUpdated": f"2026-03-{day:02}T10:00:00Z", **meta}}


def number(version):
    return {"meta": {"versionId": str(version)}}


def relates(code, **target):
    return {"relatesTo": [{"code": code, "target": target}]}


def state(*resources, **keywords):
    table = opened(write("export.ndjson", *resources), **keywords)
    return texts(table), table.withdrawn_ids


@pytest.mark.parametrize("paths", [["all"], ["all/1", "all/2"], ["all/2", "all/1"]])
def test_incremental_exports_add_up(paths):
    write("all/1/DocumentReference.ndjson", note("a"), note("b"), note("c", **number(1)))
    write("all/2/DocumentReference.ndjson", note("b", **ERROR), note("c", "Well.", **number(2)))
    write("all/2/deleted/Bundle.ndjson", bundle(deletion(A)))
    for table in (opened(*paths), opened(*Path("all").rglob("*.ndjson"))):
        assert (texts(table), table.withdrawn_ids) == ({C: "Well."}, {A, B})


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (number(9), number(10)),
        (updated(1, versionId="7"), updated(2, versionId="3")),
        (updated(1, versionId="ff"), updated(2, versionId="0a")),
        ({"meta": {"lastUpdated": "2026-03-02T14:00:00+05:00"}}, updated(2)),
        ({"docStatus": "preliminary"}, {"docStatus": "final"}),
        ({"docStatus": "final"}, {"docStatus": "amended"}),
        (ERROR | number(1), number(2)),
    ],
)
def test_the_latest_version_counts_in_any_order(old, new):
    for versions in permutations([note("a", "Old.", **old), note("a", "New.", **new)]):
        assert state(*versions) == ({A: "New."}, set())


def test_a_report_that_was_issued_later_wins_and_otherwise_the_one_read_last():
    new, old = report("r", "New.", issued="2026-03-02"), report("r", "Old.", issued="2026-03-01")
    assert state(new, old)[0] == {"DiagnosticReport/r": "New."}
    assert state(note("a", "Old."), note("a", "New."))[0] == {A: "New."}


@pytest.mark.parametrize("last", [ERROR, {"docStatus": "entered-in-error"}])
def test_a_later_version_in_error_withdraws_the_note(last):
    for versions in permutations([note("a", **number(1)), note("a", **last, **number(2))]):
        assert state(*versions) == ({}, {A})


def test_a_cancelled_report_is_withdrawn_and_a_superseded_note_is_not():
    narrative = {"div": "<div><p>Generated Narrative</p><p>code: Influenza A PCR</p></div>"}
    cancelled = report("r", status="cancelled") | {"text": narrative}
    assert state(cancelled) == ({}, {"DiagnosticReport/r"})
    assert state(note("a", "Old.", status="superseded")) == ({A: "Old."}, set())


@pytest.mark.parametrize(
    "url",
    [
        A,
        f"https://a.example/fhir/{A}",
        f"{A}/_history/3",
        "DocumentReference?_id=a",
        "DocumentReference?identifier=https://a.example/Notes/ids%7C17",
    ],
)
def test_a_deletion_holds_in_any_order(url):
    identifier = [{"system": "https://a.example/Notes/ids", "value": "17"}]
    versions = [note("a", identifier=identifier, **number(n)) for n in (1, 2)]
    for resources in permutations([*versions, bundle(deletion(url))]):
        assert state(*resources) == ({}, {A})


def test_an_export_of_deletions_alone_is_an_empty_table():
    table = opened(write("Bundle.ndjson", bundle(deletion(A), deletion("Observation/b"))))
    assert (list(table.rows()), table.columns[:2], table.withdrawn_ids) == ([], ["id", "text"], {A})


def test_a_note_may_come_back_after_its_deletion():
    back = ({A: "Back."}, set())
    assert state(note("a"), bundle(deletion(A)), note("a", "Back.")) == back
    assert (
        state(note("a", **number(1)), bundle(deletion(A)), note("a", "Back.", **number(3))) == back
    )
    for resources in permutations(
        [bundle(deletion(A), **updated(2)), note("a", "Back.", **updated(3))]
    ):
        assert state(*resources) == back


def test_a_history_lists_the_newest_first():
    entries = [note("a", "New."), deletion(B), note("c", "Back."), deletion(C)]
    history = bundle(*entries, note("a", "Old."), note("b"), note("c"), type="history")
    assert state(history) == ({A: "New.", C: "Back."}, {B})


def test_manifests_order_exports_and_tell_servers_apart():
    def export(folder, server, day, *resources):
        request, time = f"https://{server}/Group/1/$export?_type=x", f"2026-03-0{day}T00:00:00Z"
        write(
            f"{folder}/manifest.json", {"transactionTime": time, "request": request, "output": []}
        )
        write(f"{folder}/notes.ndjson", *resources)

    export("new", "a.example", 2, note("a", "New."))
    export("old", "a.example", 1, note("a", "Old."))
    export("other", "b.example", 1, note("a", "Other."))
    assert texts(opened("new", "old")) == {A: "New."}
    both = {f"https://a.example/{A}": "New.", f"https://b.example/{A}": "Other."}
    assert texts(opened(".")) == both


def test_a_later_version_may_correct_the_patient():
    write("1/notes.ndjson", note("a"))
    write("2/notes.ndjson", note("a", patient="2"))
    with pytest.warns(SiftedWarning, match="1 whose id has a later version for another patient"):
        assert [row[2] for row in opened("1", "2").rows()] == ["2"]
    write("2/notes.ndjson", note("a", patient="2", date="2019"))
    assert [row[2] for row in opened("1", "2").rows()] == ["p1", "2"]


def test_resources_that_only_share_an_id_are_all_kept():
    def at(url, resource):
        return bundle({"fullUrl": url, "resource": resource})

    one, other = (f"https://{x}.example/{A}" for x in "ab")
    assert state(at(one, note("a", "1")), at(other, note("a", "2")))[0] == {one: "1", other: "2"}
    assert state(at(one, note("a", "1")), bundle(deletion(other))) == ({A: "1"}, {other})
    first, second = at("urn:uuid:1", note("a", "1")), at("urn:uuid:2", note("a", "2", patient="2"))
    assert sorted(state(first, second)[0].values()) == ["1", "2"]
    assert state(first, at("urn:uuid:3", note("a", **ERROR))) == ({}, {A})
    write("x/notes.ndjson", note("a", "1", **number(1)), note("b", "2", patient="7"))
    write("y/notes.ndjson", note("a", "3", patient="7", **number(1)))
    rows = list(opened("x", "y").rows())
    assert [len({row[column] for row in rows}) for column in range(3)] == [3, 3, 3]


@pytest.mark.parametrize(
    "target",
    [
        {"reference": A},
        {"reference": f"https://a.example/fhir/{A}/_history/1"},
        {"reference": "urn:uuid:61ebe359"},
        {"identifier": {"system": "urn:ietf:rfc:3986", "value": "urn:oid:1.2"}},
    ],
)
def test_a_note_that_is_replaced_is_withdrawn(target):
    master = {"system": "urn:ietf:rfc:3986", "value": "urn:oid:1.2"}
    old = bundle({"fullUrl": "urn:uuid:61ebe359", "resource": note("a", masterIdentifier=master)})
    for resources in permutations([old, note("b", "Well.", **relates("replaces", **target))]):
        assert state(*resources) == ({B: "Well."}, {A})


def test_only_a_valid_replacement_withdraws():
    replacement = note("b", "B.", **relates("replaces", reference=A))
    assert state(replacement) == ({B: "B."}, {A})
    chain = [note("a"), replacement, note("c", "C.", **relates("replaces", reference=B))]
    assert state(*chain) == ({C: "C."}, {A, B})
    assert state(note("a", "A."), replacement, replacement | ERROR) == ({A: "A."}, {B})
    assert state(note("a", "A.", **relates("replaces", reference=f"{A}/_history/1")))[0] == {
        A: "A."
    }
    for code in ("appends", "transforms", "signs"):
        other = note("b", "B.", **relates(code, reference=A))
        assert state(note("a", "A."), other) == ({A: "A.", B: "B."}, set())


def test_notes_that_replace_their_shared_identifier_leave_the_last():
    fields = {"identifier": [{"value": "s"}], **relates("replaces", identifier={"value": "s"})}
    notes = [note(id, id, date=f"2026-03-0{day}", **fields) for day, id in enumerate("abc", 1)]
    assert state(*reversed(notes)) == ({C: "c"}, {A, B})


def test_a_note_that_is_two_resources_counts_once():
    twin = report("r", "Has  pneumonia.\n", effectiveDateTime="2026-02-01", conclusion="Lobar.")
    table = opened(write("a.ndjson", twin | {"issued": "2026-03-01"}), write("b.ndjson", note("a")))
    assert [row[:4] for row in table.rows()] == [
        (A, "Has pneumonia.\n\nConclusion: Lobar.", "p1", "2026-02-01")
    ]
    assert (table.row_count, table.withdrawn_ids) == (1, {"DiagnosticReport/r"})
    linked = note("a", context={"related": [{"reference": "DiagnosticReport/r"}]})
    assert list(state(twin, linked)[0]) == [A]


def test_equal_texts_of_other_days_patients_or_occasions_are_kept():
    day = {"effectiveDateTime": "2026-03-01"}
    other_patient = report("p", subject={"reference": "Patient/2"}, **day)
    resources = [note("a"), note("b"), report("d", effectiveDateTime="2026-03-02"), other_patient]
    assert len(state(*resources)[0]) == 4
    filed_together = report("r", effectiveDateTime="2021-06-01", issued="2026-03-01")
    assert len(state(note("a", context={"period": {"start": "2019"}}), filed_together)[0]) == 2
    assert len(state(note("a"), report("r", **day), report("s", **day))[0]) == 2


def test_a_withdrawn_note_takes_its_twin_with_it():
    twin, ids = report("r", effectiveDateTime="2026-03-01"), {A, "DiagnosticReport/r"}
    assert state(note("a"), twin | ERROR) == state(note("a", **ERROR), twin) == ({}, ids)
    replacement = note("b", "Well.", **relates("replaces", reference=A))
    assert state(note("a"), twin, replacement) == ({B: "Well."}, ids)
    assert list(state(note("a", **ERROR), note("b"), twin)[0]) == [B]


def test_a_field_as_the_text_has_the_same_state():
    old, new = (report("r", conclusion=x, **number(n)) for n, x in enumerate(["Mass.", "Clear."]))
    resources = [new, old, report("e", conclusion="Mass.", **ERROR), note("a")]
    for path in (write("x/a.ndjson", *resources), write("b.json", bundle(*resources)), "x"):
        table = opened(path, columns=["Conclusion"])
        assert [(row[0], row[2], row[-1]) for row in table.rows()] == [("r", "p1", "Clear.")]
        assert table.withdrawn_ids == {"e"}
    deletions = bundle(deletion("DiagnosticReport/r"), deletion(A))
    table = opened(write("d.json", deletions), columns=["conclusion"])
    assert (table.columns[-1], table.withdrawn_ids) == ("conclusion", {"r"})
    with pytest.raises(SiftedError, match="no resource in it has the field conclsion"):
        opened("x", columns=["conclsion"])


def test_any_resource_may_give_the_field():
    value = {"resourceType": "Observation", "id": "o", "valueString": "Rash."}
    table = opened(write("a.ndjson", value, value | ERROR | {"id": "e"}), columns=["valueString"])
    assert [(row[0], row[-1]) for row in table.rows()] == [("o", "Rash.")]


def page(number, *ids, last=False, **fields):
    links = {"self": number, "next": None if last else number + 1}
    link = [{"relation": x, "url": f"https://a.example/?p={n}"} for x, n in links.items() if n]
    return write(f"{number}.json", bundle(*map(note, ids), type="searchset", link=link, **fields))


def test_missing_pages_of_a_search_are_named():
    pages = [page(1, "a", total=3), page(2, "b"), page(3, "c", last=True, total=3)]
    assert len(texts(opened(*pages))) == 3
    for some in ([0], [0, 0], [0, 1], [0, 2], [2]):
        with pytest.warns(SiftedWarning, match=f"holds {len(set(some))} of the 3 results"):
            opened(*(pages[i] for i in some))
    with pytest.warns(SiftedWarning, match="only some pages"):
        opened(pages[1])


def test_included_resources_do_not_count_towards_the_total():
    patient = {"resource": {"resourceType": "Patient"}, "search": {"mode": "include"}}
    with pytest.warns(SiftedWarning, match="1 of the 2"):
        opened(write("a.json", bundle(note("a"), patient, type="searchset", total=2)))


def test_memory_does_not_grow_with_the_texts():
    def peak(count):
        binary = {"resourceType": "Binary", **attachment("No fever. " * 5000)}
        with Path("a.ndjson").open("w") as file:
            for id in map(str, range(count)):
                print(json.dumps(note(id, {"url": f"Binary/{id}"})), file=file)
                print(json.dumps(binary | {"id": id}), file=file)
        tracemalloc.start()
        assert opened("a.ndjson").row_count == count
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(1200) < peak(400) + 4_000_000
