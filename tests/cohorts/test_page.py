import csv
import json
from pathlib import Path

import pytest
from browser import fits_a_phone, focused, printed_sheets

import sifted
from sifted.cohorts import review

pytestmark = pytest.mark.usefixtures("cli")  # which works in a temporary folder

NOTES = [
    "😀 She has a fever. No cough.",
    "Father had a cough.",
    "<script alert(1) </script Mild cough <img src=x onerror=alert(2) .",
    "Fever in pregnancy.",
    "Slept\nwell.",
]
IDS = ["a", '=b,"1"', "c" * 90, "007", "e"]


def write_notes(notes, **columns):
    rows = (
        dict(zip(["text", *columns], row, strict=True))
        for row in zip(notes, *columns.values(), strict=True)
    )
    Path("n.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def labels_on(page):
    return page.locator("#items .label").all_text_contents()


def test_every_count_equals_its_list(cli, visit):
    write_notes(NOTES)
    cli("cohort n.jsonl --find fever --find cough --without pregnancy --report r.html")
    page = visit("r.html")
    rows = page.locator("#items li")
    assert rows.locator("mark").all_inner_texts() == ["fever", "cough"]
    links = page.locator("#summary a")
    assert links.all_inner_texts() == ["1", "1", "1", "2"]
    for link in links.all():
        link.click()
        assert (
            rows.count()
            == int(link.inner_text())
            == int(page.inner_text("#items-count").split()[0])
        )
    assert rows.locator(".cue").all_inner_texts() == ["No", "Father"]
    page.select_option("#status", "someone else")
    assert rows.count() == 1
    page.go_back()
    assert (page.input_value("#status"), page.input_value("#list")) == ("", "member")
    assert "<script alert(1) </script" in rows.inner_text()
    page.go_back()
    assert "has pregnancy" in rows.inner_text()


def test_a_note_is_shown_whole_and_only_a_whole_id_opens_one(cli, visit):
    write_notes(NOTES, id=IDS)
    cli("cohort n.jsonl --find cough --find fever --report r.html")
    page = visit("r.html", "#list=all&id=a&of=0")
    copied = "node => { getSelection().selectAllChildren(node); return `${getSelection()}` }"
    assert page.locator(".note").evaluate(copied) == NOTES[0]
    marks = [page.text_content(f".note {x}") for x in (".left-out", ".tag", ".cue", ".other")]
    assert marks == ["cough", "absent", "No", "fever"]
    page.keyboard.press("e")
    assert page.inner_text(".target") == "cough"
    visit("r.html", "#id=00&of=1")
    assert "no document with the id 00" in page.inner_text("#case")
    assert fits_a_phone(visit("r.html", f"#id={IDS[2]}&of=0"))
    assert fits_a_phone(visit("r.html", "#list=all"))


def test_a_review_from_the_sample_to_the_figures(cli, visit):
    write_notes(NOTES, id=IDS)
    cli("cohort n.jsonl --find cough --sample 6 --report r.html")
    page = visit("r.html")
    page.keyboard.press("j")
    assert focused(page) == "case"
    for _ in NOTES:
        page.keyboard.press("y" if "cough" in page.inner_text(".note") else "n")
    given = labels_on(page)
    page.reload()
    assert (labels_on(page), page.inner_text("#reviewed")) == (
        given,
        "5 of 5 reviewed: 3 yes, 2 no, 0 unsure",
    )
    (stored,) = page.evaluate("Object.values(localStorage)")
    assert json.loads(stored).keys() == {f"0 {id}" for id in IDS}
    with page.expect_download() as download:
        page.click("#download")
    download.value.save_as("labels.csv")
    rows = csv.DictReader(Path("labels.csv").read_text("utf-8-sig").splitlines())
    assert {x["id"]: x["label"] for x in rows}["'" + IDS[1]] == "yes"
    figures = json.loads(cli("validate n.jsonl --find cough --labels labels.csv --json").out)
    assert (figures["ppv"], figures["sensitivity"], figures["specificity"]) == (1, 1 / 3, 1)

    page.evaluate("localStorage.clear()")
    page.reload()
    assert set(labels_on(page)) == {""}
    page.set_input_files("#file", "labels.csv")
    page.wait_for_selector("text=Loaded 5 labels.")
    assert labels_on(page) == given


def test_labels_by_mouse_and_from_a_spreadsheet(cli, visit):
    write_notes(["Cough."] * 3)
    cli("cohort n.jsonl --find cough --report r.html")
    page = visit("r.html", "#label=none")
    page.click("#items a")
    page.click("#unsure")
    assert (page.locator("#items li").count(), focused(page)) == (2, "unsure")
    page.go_back()
    assert page.get_attribute("#unsure", "aria-pressed") == "true"
    page.click("#unsure")
    assert page.inner_text("#reviewed") == "0 of 3 reviewed"
    Path("l.csv").write_text("Finding;ID;Label\r\nCough;2;N\r\ncough;9;yes\r\n")
    page.set_input_files("#file", "l.csv")
    page.wait_for_selector("text=Loaded 1 label. Skipped 1 row")
    page.fill("#words", "y")  # and so is no label
    assert page.inner_text("#reviewed").startswith("1 of 3")


def test_another_cohort_with_the_same_ids_has_its_own_labels(visit):
    for name in ("cough", "fever"):
        sifted.cohort([f"Has {name}."], [name]).report(f"{name}.html")
    page = visit("cough.html")
    for key in "jy":
        page.keyboard.press(key)
    assert (labels_on(page), labels_on(visit("fever.html"))) == (["yes"], [""])


def test_a_patient_has_their_evidence_by_date_and_on_each_sheet(cli, visit):
    long = "Cough again.\n" + "Walked.\n" * 80
    write_notes(
        [long, "No\ncough.", "Cough."],
        mrn=["MRN7", "MRN7", None],
        seen=["1 Mar 2025", "9 Jan 2025", "2 Feb 2025"],
    )
    cli("cohort n.jsonl --find cough --by mrn --order seen --report r.html")
    page = visit("r.html")
    assert "None" not in page.inner_text("#items")
    page.fill("#words", "no cough")
    page.click("#items a")
    assert page.locator(".evidence .quiet").all_inner_texts() == ["9 Jan 2025", "1 Mar 2025"]
    sheets = printed_sheets(page)
    assert len(sheets) > 1
    assert all("MRN7" in sheet for sheet in sheets)


def test_members_come_first_and_the_page_says_what_it_lacks(visit, monkeypatch):
    monkeypatch.setattr(review, "_MAX_CHARACTERS", {True: 1100, False: 550})
    notes = ["No fever."] * 50 + ["Plan: fever"] * 3 + ["HPI: fever"] * 12
    sifted.cohort(notes, ["fever"], section="hpi").report("r.html")
    page = visit("r.html")
    assert page.locator("#summary td.number").all_inner_texts() == ["10 of 12", "5 of 53", "0"]
    assert page.locator("#items li").count() == 10
    assert "no room" in page.inner_text("#holds")
