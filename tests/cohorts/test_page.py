import json

from sifted.cohorts import page as cohort

NOTES = [
    "She has a fever. No cough.",
    "Father had a cough.",
    "<script alert(1) </script Mild cough <img src=x onerror=alert(2) .",
    "Fever in pregnancy.",
]


def write_notes(tmp_path, notes):
    (tmp_path / "n.jsonl").write_text("".join(json.dumps({"text": x}) + "\n" for x in notes))


def test_evidence_cues_and_filters(cli, visit, tmp_path):
    write_notes(tmp_path, NOTES)
    cli("cohort n.jsonl --find fever --find cough --without pregnancy --report r.html")
    page = visit("r.html")
    included, left_out = (page.locator(f"#{x} tbody tr:visible") for x in ("included", "left-out"))
    assert included.locator("mark").all_inner_texts() == ["fever", "cough"]
    assert "<script alert(1) </script" in included.nth(1).inner_text()
    assert left_out.locator("u").all_inner_texts() == ["No", "Father"]
    assert "excluded by --without" in left_out.nth(2).inner_text()
    assert page.locator("#summary td.counted").all_inner_texts() == ["1", "1"]

    page.select_option("#finding", "cough")
    assert (included.count(), left_out.count()) == (1, 2)
    page.select_option("#status", "someone else")
    assert (included.count(), page.inner_text("#left-out-count")) == (0, "1 mention shown")
    page.fill("#containing", "mother")
    assert left_out.count() == 0


def test_a_common_status_does_not_push_out_a_rare_one(cli, visit, tmp_path, monkeypatch):
    monkeypatch.setattr(cohort, "_MAX_MENTIONS", 60)
    write_notes(tmp_path, ["No fever."] * 500 + ["Return if fever."])
    cli("cohort n.jsonl --find fever --report r.html")
    page = visit("r.html")
    assert page.locator("#left-out .cue").all_inner_texts() == ["“No”"] * 10 + ["“if”"]
    assert "Of 501 mentions" in page.inner_text("#cut")
