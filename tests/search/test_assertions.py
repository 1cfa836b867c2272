"""The default mode ranks by what a text asserts, and hits say where and how they match."""

import json
import re
import sys
from pathlib import Path

import pytest
from support import EXAMPLES, records

import sifted
from sifted import Index, SiftedError
from sifted.io.index.entries import Entry
from sifted.io.index.migration import guessed_document
from sifted.notes.assertions import ParsedNote
from sifted.notes.reader import reader_for
from sifted.notes.unasserted import UnassertedWordFinder

NOTES = {
    "denied": "No chest pain.",
    "listed": "ROS:\nDenies:\n- chest pain\n- cough",
    "family": "Family history:\nChest pain.",
    "advice": "Return if chest pain.",
    "past": "History of chest pain, years before the knee was replaced.",
    "has": "HPI: He woke at night, sweating, with a crushing pain in his chest.\nPlan: ECG.",
    "short": "Assessment: CP since noon. No cough.",
    "other": "The wound is dry.",
}


@pytest.fixture(params=[False, True], ids=["documents", "sentences"])
def index(request, model, tmp_path):
    metadata = [{"patient": number // 2} for number in range(len(NOTES))]
    options = {"ids": NOTES, "metadata": metadata, "sentences": request.param, "model": model}
    with Index.create(tmp_path / "index", NOTES.values(), **options) as created:
        yield created


def documents(hits):
    return [hit.id.partition("#")[0] for hit in hits]


@pytest.mark.parametrize("query", ["chest pain", "Patients with chest pain?", "CHEST PAIN"])
def test_assertions_rank_above_denials(index, query):
    hits = [hit for hit in index.search(query, 20) if hit.status]
    assert (set(documents(hits)[:3]), len(hits)) == ({"has", "short", "past"}, 7)
    assert dict(zip(documents(hits), (hit.status for hit in hits), strict=True)) == {
        "has": "present",
        "short": "present",
        "past": "past",
        "denied": "absent",
        "listed": "absent",
        "family": "someone else",
        "advice": "hypothetical",
    }
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("no chest pain", {"denied", "listed"}),
        ("denies chest pain", {"denied", "listed"}),
        ("family history of chest pain", {"family"}),
        ("history of chest pain", {"past"}),
    ],
)
def test_a_query_with_a_cue_prefers_that_status(index, query, first):
    assert set(documents(index.search(query, len(first)))) == first


@pytest.mark.parametrize(
    ("query", "better", "worse"),
    [
        ("cough without fever", "A dry cough for days, and no fever.", "Cough with fever."),
        ("non-smoker", "She has never smoked.", "Smoker."),
        ("non-Hodgkin lymphoma", "Treated for non-Hodgkin's lymphoma.", "Hodgkin lymphoma."),
        ("family history of gout", "His father had gout.", "No family history of gout."),
        ("no effusion", "Lungs clear, without any effusion.", "Left effusion. No right effusion."),
        ("heart failure", "Admitted with CHF again.", "No heart failure."),
    ],
)
def test_pairs(model, tmp_path, query, better, worse):
    with Index.create(tmp_path / "index", [worse, better, "Dry."], model=model) as index:
        assert index.search(query)[0].text == better


def test_a_denial_of_a_synonym_ranks_below_its_assertion(model, tmp_path):
    texts = ["No tumor.", "A large tumor was removed from the left side last week.", "Dry."]
    with Index.create(tmp_path / "index", texts, model=model) as index:
        assert index.search("cancer", mode="meaning")[0].id == "1"
        assert index.search("cancer")[0].id == "2"


def test_one_assertion_is_found_among_more_denials_than_a_search_has_candidates(model, tmp_path):
    long = "There is a small effusion, no pneumothorax, and " + "the lungs are well aerated " * 20
    with Index.create(tmp_path / "index", ["No effusion."] * 2000 + [long], model=model) as index:
        assert [hit.status for hit in index.search("effusion", 2)] == ["present", "absent"]


def test_meaning_is_the_plain_cosine(index, model):
    hits = index.search("chest pain", 20, mode="meaning")
    cosines = model.compare("chest pain", [hit.text for hit in hits])
    assert [hit.score for hit in hits] == pytest.approx(sorted(cosines, reverse=True), abs=1e-5)


def test_a_hit_has_its_passage(index):
    (hit,) = index.search("chest pain", section="HPI")
    assert (hit.section, hit.passage) == ("history of present illness", NOTES["has"].split("\n")[0])
    assert [hit.passage[start:end] for start, end in hit.highlights] == ["pain in his chest"]


@pytest.mark.parametrize("mode", ["meaning", "keyword", "both"])
def test_status_section_and_by(index, mode):
    def found(**options):
        return sorted(documents(index.search("chest pain", 20, mode=mode, **options)))

    assert found(status="absent") == ["denied", "listed"]
    assert found(status=["someone-else", "past"]) == ["family", "past"]
    assert found(status="absent", section="review of systems") == ["listed"]
    assert len(found(by="document")) == len(set(found()))
    assert len(found(by="patient", status="absent")) == 1


def test_by_looks_as_deep_as_it_must(model, tmp_path):
    metadata = [{"patient": "a"}] * 1000 + [{"patient": "b"}, {}, {}]
    texts = ["Gout."] * 1000 + ["Seen for a rash, and gout too."] * 3
    with Index.create(tmp_path / "index", texts, metadata=metadata, model=model) as index:
        assert [hit.id for hit in index.search("gout", by="patient")][1:] == [
            "1001",
            "1002",
            "1003",
        ]


def test_min_score_and_matched(index):
    hits = index.search("chest pain", 20)
    assert index.search("chest pain", 20, min_score=hits[2].score) == hits[:3]
    far = index.search("mortgage")
    assert (hits.matched, far.matched, {hit.status for hit in far}) == (True, False, {""})


@pytest.mark.parametrize(
    ("query", "options", "message"),
    [
        ("pain", {"status": "negated"}, "no status 'negated'"),
        ("pain", {"by": "pateint"}, "Did you mean 'patient'"),
        ("pain", {"min_score": "high"}, "Give a number"),
        ("pain " * 20, {"status": "absent"}, "not the name of one"),
    ],
)
def test_bad_options(index, query, options, message):
    with pytest.raises(SiftedError, match=message):
        index.search(query, **options)


def test_an_index_keeps_its_rules_and_reads_its_texts_again_for_new_ones(model, tmp_path):
    Index.create(tmp_path / "index", ["Kein Fieber."], model=model).close()
    with Index(tmp_path / "index") as index:
        assert index.search("Fieber")[0].status == "present"
        index.add(["Kein Husten."], rules={"cues": {"absent": {"kein"}}})
    with Index(tmp_path / "index") as index:
        index.add(["Kein Fieber mehr."])
        assert [hit.id for hit in index.search("Fieber", status="absent")] == ["1", "3"]
        assert sifted.cohort(index, "Fieber") == []


def test_workers_build_the_same_index(model, tmp_path, request):
    def hits(name):
        with Index.create(tmp_path / name, texts, sentences=True, model=model) as index:
            return index.search("chest pain", 500)

    texts = list(NOTES.values()) * 10
    alone = hits("alone")
    request.getfixturevalue("only_workers")
    assert hits("workers") == alone


def test_the_words_stored_as_unasserted_are_so_for_the_reader(notes):
    reader = reader_for()
    finder = UnassertedWordFinder(reader)
    extra = ["Non-smoker with gout.", "Effusion has resolved; mild edema.", "Drug: none, rash: yes"]
    checked = []
    for text in [*notes, *NOTES.values(), *extra]:
        note = ParsedNote(text, reader)
        for word in (x for index in range(len(note.spans)) for x in finder.words(note, index)):
            spans = (match.span() for match in re.finditer(rf"\b{word}\b", text.lower()))
            statuses = {note.assertion(*span).status for span in spans}
            assert statuses & {"absent", "hypothetical", "someone else"}, (word, text)
            checked.append(word)
    assert {"smoker", "effusion", "cough", "pain"} <= set(checked)


@pytest.mark.parametrize("sentences", ["", "--sentences"])
@pytest.mark.parametrize("options", ["--status all", "--by patient --order start"])
def test_a_cohort_of_an_index_is_that_of_its_files(cli, sentences, options):
    rows = [
        {"id": id, "text": text, "patient": f"p{number // 3}", "start": -number}
        for number, (id, text) in enumerate(NOTES.items())
    ]
    Path("notes.jsonl").write_text("\n".join(map(json.dumps, rows)))
    cli("index notes.jsonl -o index", sentences)
    of_files, of_index = (
        cli("cohort", x, "--find pain", options) for x in ("notes.jsonl", "index")
    )
    assert of_index == of_files
    assert len(of_index.out.splitlines()) > 1


@pytest.mark.parametrize(
    ("stored", "new", "duplicate_of"),
    [
        ("", "", [None, "n"]),
        ("--sentences", "", ["n#2", "n"]),
        ("", "--sentences", ["n#2", "n#1", "n#2"]),
        ("--sentences", "--sentences", ["n#2", "n#1", "n#2"]),
    ],
)
def test_dedupe_takes_an_index_as_its_reference(cli, stored, new, duplicate_of):
    Path("old.csv").write_text("id,text,ward\nn,No fever. Give 5 mg.,A\nm,Give 5 mg.,B\n")
    Path("new.csv").write_text("id,text,ward\na,give 5 mg,A\nb,No fever. Give 5 mg.,A\n")
    cli("index old.csv -o index", stored)
    rows = records(cli("dedupe new.csv --reference index --within ward --json", new).out)
    assert [row["duplicate_of"] for row in rows] == duplicate_of


def test_dedupe_takes_an_index_in_python(index):
    (position,) = sifted.dedupe(["the wound is dry"], reference=index).duplicate_of
    assert index.to_arrow()["id"][position].as_py().startswith("other")


def test_the_command_keeps_a_users_own_status_and_says_when_nothing_matches(cli):
    Path("notes.csv").write_text("text,status\nNo fever.,signed\n")
    cli("index notes.csv -o index")
    (row,) = records(cli("search index fever --json").out)
    assert list(row.items())[4:6] == [("status", "signed"), ("note_status", "absent")]
    assert "Nothing matches by keyword" in cli("search index mortgage").err


def test_a_terminal_shows_the_passage_highlighted(cli, monkeypatch):
    cli("index", EXAMPLES / "synthetic-visits", "-o index")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "300")
    assert "Continue \x1b[1;7mmetoprolol\x1b[0m 25 mg" in cli("search index metoprolol").out


def statuses(tmp_path, model, texts, query, **options):
    with Index.create(tmp_path / "other", texts, model=model) as index:
        return {hit.text: hit.status for hit in index.search(query, **options)}


@pytest.mark.parametrize(
    ("query", "mention", "others"),
    [
        ("5 mg", "Warfarin 5 mg", ["Warfarin 2.5 mg", "Warfarin .5 mg", "Warfarin 0.5 mg"]),
        ("5mg", "Warfarin 5mg", ["Warfarin 2.5mg", "Warfarin .5mg"]),
        ("A1c 7.5", "A1c 7.5 today", ["A1c 7 today", "A1c 17.5 today"]),
        ("T12", "Fracture at T12", ["Fracture at T1-2"]),
    ],
)
def test_another_number_is_no_mention(tmp_path, model, query, mention, others):
    found = statuses(tmp_path, model, [*others, mention], query)
    assert found == {mention: "present"} | dict.fromkeys(others, "")


def test_a_denied_query_ranks_an_asserted_head_below_a_denied_one(tmp_path, model):
    texts = ["Murmur at the apex of the heart.", "There is no rub, gallop or murmur.", "Dry wound."]
    assert next(iter(statuses(tmp_path, model, texts, "no cardiac murmur"))) == texts[1]


def test_required_words_in_a_row_are_separate_findings(tmp_path, model):
    texts = ["No fever. No cough.", "Cough since Monday, and now also a high fever."]
    found = statuses(tmp_path, model, texts, "+fever +cough", operators=True)
    assert list(found.values()) == ["present", "absent"]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_deleting_a_sentence_leaves_the_statuses_of_the_others(tmp_path, model, line_end):
    note = "Negative for:\nfever\nchills\ncough\n\nRash on arm.".replace("\n", line_end)
    with Index.create(tmp_path / "other", [note], sentences=True, model=model) as index:
        assert index.delete([index.search("chills")[0].id]) == 1
        assert [index.search(x)[0].status for x in ("cough", "rash")] == ["absent", "present"]
        assert not sifted.cohort(index, ["chills"], status="absent").to_arrow().num_rows


def test_format_1_keeps_a_blank_line_between_sentences():
    note = "Negative for:\nfever\ncough\n\nRash on arm."
    spans = [(x.start, x.end) for x in sifted.Note(note).sentences]
    assert guessed_document(list(Entry("1", None, note, {}).sentences(spans))) == note


def test_an_index_takes_its_own_texts_and_refuses_a_missing_bound(index):
    assert index.add(list(index)) * 2 == len(index)
    with pytest.raises(SiftedError, match="missing value"):
        index.search("pain", where={"patient": {"<": float("nan")}})
