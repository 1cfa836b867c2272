import json
from pathlib import Path

import pytest
from browser import fits_a_phone, focused, printed_sheets

import sifted

pytestmark = pytest.mark.usefixtures("cli")  # which works in a temporary folder

# Its tags are unclosed, so it is read as plain text. A browser would still take them for tags.
HOSTILE = "</script <img src=x onerror=alert(1) 😀 seen."
NOTES = [
    f"HPI: {HOSTILE} Sleeps well. Eats well.\nMeds:\n- Warfarin 5 mg\n- Aspirin 81 mg",
    f"HPI: {HOSTILE} Sleeps well. Eats well.\nMeds:\n- Warfarin 2 mg\n- Aspirin 81 mg",
    f"HPI: {HOSTILE} Sleeps well. Eats well. Fell on Monday.\nMeds:\n- Warfarin 5 mg",
]


def write_report(cli, patients):
    rows = [
        {"patient": patient, "date": f"2025-0{month}-01", "text": text}
        for patient in patients
        for month, text in enumerate(NOTES, 1)
    ]
    Path("n.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    cli("changes n.jsonl --within patient --order date --report r.html")


def test_a_chart_is_marked_in_place_and_leads_to_sources(cli, visit):
    write_report(cli, ["<b>p</b>"])
    page = visit("r.html")
    assert page.inner_text("h2").startswith("<b>p</b> · 2025-03-01")
    assert HOSTILE in page.inner_text(".note")
    assert page.locator(".tag").all_text_contents() == ["new", "restored", "removed"]
    assert [page.inner_text(f".restored {tag}") for tag in ("del", "ins")] == ["2", "5"]
    copied = "node => { getSelection().selectAllChildren(node); return `${getSelection()}` }"
    assert "Warfarin 5 mg" in page.locator(".restored").last.evaluate(copied)

    page.click(".restored .source")
    assert (page.inner_text(".target"), page.is_disabled("#previous")) == ("Warfarin 5 mg", True)
    page.keyboard.press("ArrowRight")
    assert "1 changed" in page.inner_text("#timeline [aria-current]")
    assert page.locator(".copied a:not([tabindex='-1'])").count() == 0


def test_back_restores_folds_and_focus(cli, visit):
    write_report(cli, ["p"])
    page = visit("r.html")
    page.check("#fold")
    assert "Eats well" not in page.inner_text(".note")
    page.click("text=2 copied sentences")
    link = page.get_attribute(".restored .source", "id")
    page.click(".restored .source")
    page.go_back()
    assert ("Eats well" in page.inner_text(".note"), focused(page)) == (True, link)
    page.reload()
    assert ("Eats well" in page.inner_text(".note"), page.is_checked("#fold")) == (True, True)


def test_the_address_decides_whose_notes_are_shown(cli, visit):
    rows = [{"patient": x, "date": 1, "text": f"Seen in room {x}."} for x in ("12", "123", "7")]
    Path("n.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    cli("changes n.jsonl --within patient --order date --report r.html")
    page = visit("r.html", "#patient=123")

    def shown():
        return page.input_value("#find"), page.inner_text("h2").split()[0], page.inner_text(".note")

    page.fill("#find", "7")
    page.keyboard.press("Enter")
    for move, patient in ((page.go_back, "123"), (page.go_forward, "7"), (page.reload, "7")):
        move()
        assert shown() == (patient, patient, f"Seen in room {patient}.")
    for address, message in (("#patient=1", "No patient"), ("#patient=7&note=1", "no note")):
        visit("r.html", address)
        assert (page.locator(".note").count(), message in page.inner_text("#message")) == (0, True)


def test_the_overview_finds_a_drug_by_any_name_and_leads_to_its_sentence(cli, visit):
    write_report(cli, ["a", "b"])
    page = visit("r.html")
    rows = page.locator("#changes a")
    assert (rows.count(), page.inner_text("#changes-count")) == (8, "8 changes")
    assert "2 changed, 2 restored, 2 new, 2 removed" in page.inner_text("#totals")
    page.fill("#words", "coumadin")
    assert rows.count() == 4
    page.fill("#words", "anticoagulant")
    page.select_option("#section", "medications")
    assert rows.count() == 4
    page.select_option("#kind", "changed")
    rows.last.click()
    assert page.inner_text("h2").startswith("b · 2025-02-01")
    assert page.inner_text(".target ins") == "2"
    assert page.evaluate("document.activeElement.className") == "changed target"
    page.go_back()
    assert (page.input_value("#kind"), rows.count(), focused(page)) == ("changed", 2, "change-1")
    assert fits_a_phone(page)


def test_a_key_steps_through_the_changes_and_facts_lead_to_theirs(cli, visit):
    write_report(cli, ["p" * 80])
    page = visit("r.html", "#note=1")
    kinds = []
    for key in "nnnnp":
        page.keyboard.press(key)
        kinds.append(page.text_content(".target .tag"))
    assert kinds == ["changed", "new", "restored", "removed", "restored"]
    assert fits_a_phone(page)
    page.click("#to-facts")
    warfarin = page.locator("#facts tr", has_text="warfarin").locator("a")
    assert warfarin.all_inner_texts() == ["started 5 mg", "→ 2 mg", "→ 5 mg"]
    assert f"{page.locator('#facts td a').count()} events" in page.inner_text("#facts h2")
    assert "2025-02-01 warfarin dose changed 2 mg" in " ".join(printed_sheets(page)[0].split())
    warfarin.nth(1).click()
    assert page.inner_text(".target ins") == "2"


def test_a_sign_or_a_point_stays_with_its_number(visit):
    sifted.changes([f"Base excess is {x} today." for x in ("-4", "4", ".4")]).report("r.html")
    page = visit("r.html", "#view=changes")
    assert page.locator("del").all_inner_texts() == ["-4", "4"]
    assert page.locator("ins").all_inner_texts() == ["4", ".4"]


def test_each_printed_sheet_has_its_patient_and_copies_look_different(visit):
    story = "\n".join(f"On day {day} she walked." for day in range(90))
    sifted.changes([story, f"{story}\nThen she fell."], within=["MRN77"] * 2).report("r.html")
    page = visit("r.html")
    sheets = printed_sheets(page)
    assert len(sheets) > 1
    assert all("MRN77" in sheet for sheet in sheets)
    page.emulate_media(media="print")
    style = "node => getComputedStyle(node).fontStyle"
    assert [page.locator(f".note .{x}").first.evaluate(style) for x in ("copied", "new")] == [
        "italic",
        "normal",
    ]
    page.emulate_media(media="screen")
    page.evaluate("scrollTo(0, 900)")
    page.keyboard.press("ArrowLeft")
    assert page.evaluate("scrollY") == 0
    page.go_back()
    assert page.evaluate("scrollY") == 900


def test_many_patients_are_listed_in_steps_and_a_whole_chart_prints(cli, visit):
    write_report(cli, range(1000))
    page = visit("r.html")
    assert page.inner_text("#changes-count") == "The first 2,000 of 4,000 changes"
    page.click("#changes-more")
    assert (page.inner_text("#changes-count"), page.locator("#changes li").count()) == (
        "4,000 changes",
        4000,
    )
    page.fill("#find", "99")
    page.keyboard.press("Enter")
    page.check("#all")
    page.emulate_media(media="print")
    assert [x.split()[0] for x in page.locator("h2").all_inner_texts()] == ["99"] * 3
    assert not page.is_visible("#timeline")
    assert page.locator(".tag:visible").count() == 4


def test_no_notes(cli, visit):
    Path("n.csv").write_text("patient,date,text\n")
    cli("changes n.csv --within patient --order date --report r.html")
    assert "0 notes" in visit("r.html").inner_text("#totals")
