import json
from pathlib import Path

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
    page.click(".changed .source")
    page.click("#back")
    assert "2025-02-01" in page.inner_text("h2")

    page.check("#fold")
    assert "Eats well" not in page.inner_text(".note")
    page.click("text=2 copied sentences")
    assert "Eats well" in page.inner_text(".note")


def test_choosing_among_many_patients_and_printing(cli, visit):
    write_report(cli, range(1000))
    page = visit("r.html")
    page.fill("#find", "99")
    page.check("#all")
    page.emulate_media(media="print")
    assert [x.split()[0] for x in page.locator("h2").all_inner_texts()] == ["99"] * 3
    assert not page.is_visible("#timeline")
    assert page.locator(".tag:visible").count() == 4


def test_no_notes(cli, visit):
    Path("n.csv").write_text("patient,date,text\n")
    cli("changes n.csv --within patient --order date --report r.html")
    assert "0 notes" in visit("r.html").inner_text("#totals")
