"""The report, in a real browser."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from browser import fits_a_phone
from support import EXAMPLES

import sifted
from sifted.duplicates.matches import MatchArrays
from sifted.duplicates.options import MergeOptions
from sifted.duplicates.page import write_copies_page
from sifted.io.records import Records

pytestmark = pytest.mark.usefixtures("cli")  # which works in a temporary folder


def test_totals_highlights_and_filters(cli, visit):
    out = cli(
        "dedupe", EXAMPLES / "synthetic-visits", "--sentences -o out.csv --report r.html --json"
    ).out
    totals = json.loads(out)
    page = visit("r.html")
    headings = int(page.inner_text("#headings").split()[0])
    assert int(page.inner_text("#total")) + headings == totals["texts"]
    with Path("out.csv").open(encoding="utf-8") as file:
        copies = [x for x in csv.DictReader(file) if x["keep"] == "false" and x["text"][-1] == "."]
    assert f"{len(copies)} duplicates and {totals['changed']} changed" in page.inner_text(
        "#reading"
    )
    changes = page.locator("#changes tbody tr:visible")
    assert changes.count() == totals["changed"]
    assert "visit-1.txt" in page.locator("#documents tbody tr").last.inner_text()

    page.select_option("#kind", "side")
    assert changes.locator("del").all_inner_texts() == ["left"]
    assert changes.locator("ins").all_inner_texts() == ["right"]
    page.select_option("#kind", "")
    page.fill("#words", "WARFARIN")
    assert 0 < changes.count() == int(page.inner_text("#changes .shown")) < totals["changed"]
    assert (
        page.locator("#groups tbody tr:visible").count() < page.locator("#groups tbody tr").count()
    )
    page.fill("#words", "")
    page.fill("#least", "96")
    assert 0 < changes.count() < totals["changed"]
    assert page.inner_text("#reading").endswith(f"and {changes.count()} changed.")


def test_markup_in_the_input_is_escaped(cli, visit):
    text = "<img src=x onerror=alert(1) </td <script alert(2) </script {{ 7 * 7 }} & \ud800 dose "
    rows = ({"id": '"><b>', "<i>": "<u>", "text": text + end} for end in "112")
    Path("a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    cli("dedupe a.jsonl --within <i> -o out.csv --report r.html")
    page = visit("r.html")
    for section in ("#changes", "#groups"):
        assert text[:60] in page.inner_text(section)
        assert '"><b>' in page.inner_text(section)
    assert page.locator("section img, section b, section i, section u, section script").count() == 0


def test_a_million_rows_make_a_small_page(visit, tmp_path):
    rows = np.arange(1_000_000)
    # In each four rows: a representative, its duplicate and two changed texts.
    position = rows % 4
    representative = rows - position
    texts = [f"Give {row % 997} mg of iron today." for row in range(len(rows))]
    records = Records(range(len(rows)), texts, places={"document": (rows // 20).tolist()})
    conflicts = ["", "", "number", "number"] * (len(rows) // 4)
    conflicts[-1] = "side"
    similarity = np.where(position, 0.8 + 0.2 * (1 - rows / len(rows)), np.nan).astype(np.float32)
    result = MatchArrays(
        duplicate_of=np.where(position == 1, representative, -1),
        changed_from=np.where(position > 1, representative, -1),
        similarity=similarity,
        conflict=conflicts,
        difference=conflicts,
        group=np.cumsum(position != 1),
        overlap=None,
    )
    write_copies_page(
        tmp_path / "r.html", [], records, records, result, MergeOptions.checked("safe", 0.9, None)
    )
    assert (tmp_path / "r.html").stat().st_size < 3_000_000
    page = visit(tmp_path / "r.html")
    assert "250,000 duplicates and 500,000 changed" in page.inner_text("#reading")
    assert "holds the closest 2,000" in page.inner_text("#changes")
    assert "number (1,999 here, of 499,999)" in page.inner_text("#kind")
    page.select_option("#kind", "side")
    assert page.locator("#changes tbody tr:visible").count() == 1


def test_a_point_is_marked_and_any_id_or_wrapped_phrase_is_found(visit):
    texts = ["Give .5 mg of iron now.", "Give 5 mg of iron now.", *["Sleeps\nwell."] * 20]
    sifted.dedupe(texts, ids=[f"{'x' * 70}{i}!" for i in range(22)]).report("r.html")
    page = visit("r.html")
    assert (page.inner_text("del"), page.inner_text("ins")) == (".5", "5")
    for words in ("x21!", "sleeps well"):
        page.fill("#words", words)
        assert [page.inner_text(f"#{x} .shown") for x in ("changes", "groups")] == ["0", "1"]
    page.reload()
    assert (page.input_value("#words"), page.inner_text("#changes .shown")) == ("sleeps well", "0")
    assert fits_a_phone(page)


def test_bare_headings_are_no_copies_and_overlaps_are_named(cli, visit):
    Path("a.jsonl").write_text(
        json.dumps({"text": "PLAN:\nRest.\n\nMEDICATIONS\n\nNone."})
        + "\n"
        + json.dumps({"text": "PLAN:\nRest.\n\nMEDICATIONS\n\nIron."})
    )
    cli("dedupe a.jsonl --sentences --report r.html")
    page = visit("r.html")
    assert page.locator("#groups .words").all_inner_texts() == ["1#2 Rest."]
    assert (page.inner_text("#total"), page.inner_text("#headings")[0]) == ("4", "4")
    cli("dedupe a.jsonl --merge overlap --report o.html")
    assert "Overlap" in visit("o.html").inner_text("#changes thead")
