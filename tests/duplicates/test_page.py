"""The report, in a real browser."""

import json
from pathlib import Path

import numpy as np
from support import EXAMPLES

from sifted.duplicates.matches import MatchArrays
from sifted.duplicates.options import MergeOptions
from sifted.duplicates.page import write_copies_page
from sifted.io.records import Records


def test_totals_highlights_and_filters(cli, visit):
    out = cli(
        "dedupe", EXAMPLES / "synthetic-visits", "--sentences -o out.csv --report r.html --json"
    ).out
    totals = json.loads(out)
    page = visit("r.html")
    assert page.inner_text("#total") == str(totals["texts"])
    assert f"{totals['duplicates']} duplicates and {totals['changed']} changed" in page.inner_text(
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
    page.select_option("#kind", "side")
    assert page.locator("#changes tbody tr:visible").count() == 1
