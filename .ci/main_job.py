"""The main job, for an installed sifted: fit, embed, compare, de-duplicate, index and search.

python main_job.py KERNEL [EXTRA...], where KERNEL is "compiled" or "NumPy". A source whose extra is
not listed must name that extra. Any use of the network fails the job.
"""

import io
import os
import sqlite3
import sys
import tempfile
import warnings
from contextlib import redirect_stderr
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
NOTES, PAIRS, WARD = (
    str(ROOT / f"examples/synthetic-{name}.csv") for name in ("notes", "pairs", "ward")
)
LETTER_PDF = """%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 200 200]/Contents 4 0 R
  /Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Length 38>> stream
BT /F 12 Tf 20 100 Td (A fever.) Tj ET
endstream endobj
trailer <</Root 1 0 R>>
"""


def refuse_network(event, _):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        print(f"The job used the network: {event}", flush=True)
        os._exit(1)


def main(kernel, *extras):
    sys.addaudithook(refuse_network)
    import numpy as np

    import sifted
    from sifted.cli import run

    assert ROOT not in Path(sifted.__file__).parents
    with warnings.catch_warnings(record=True) as said:
        assert sifted.Embedder().info()["kernel"].startswith(kernel)
    assert any("C++20 compiler" in str(x.message) for x in said) == (kernel == "NumPy")
    for command in (
        ["fit", NOTES, "-o", "model"],
        ["embed", NOTES, "--model", "model", "-o", "notes.npy"],
        ["compare", PAIRS, "--model", "model", "-o", "scored.xlsx"],
        ["dedupe", NOTES, "-o", "copies.csv", "--report", "copies.html"],
        ["index", NOTES, "-o", "index"],
        ["mentions", NOTES, "-o", "mentions.csv"],
        ["cohort", NOTES, "--find", "antibiotic", "-o", "cohort.csv", "--report", "review.html"],
        [
            "changes",
            WARD,
            "--within",
            "patient",
            "--order",
            "date",
            "-o",
            "c.csv",
            "--report",
            "c.html",
        ],
    ):
        assert run(command) == 0
    sqlite3.connect("notes.db").execute("CREATE TABLE notes AS SELECT 'A fever.' AS text")
    Path("letter.rtf").write_text(r"{\rtf1 A fever.}")
    assert run(["cohort", "letter.rtf", "--find", "fever", "-o", "cohort.csv"]) == 0
    Path("letter.pdf").write_text(LETTER_PDF)
    for extra, source in {
        "databases": ["sqlite:///notes.db", "--sql", "SELECT * FROM notes"],
        "documents": ["letter.pdf"],
    }.items():
        with redirect_stderr(io.StringIO()) as said:
            status = run(["cohort", *source, "--find", "fever", "-o", "cohort.csv"])
        assert status == (extra not in extras)
        assert ("1 of 1" if extra in extras else f"[{extra}]") in said.getvalue()
    assert np.load("notes.npy").shape == (48, 256)
    assert "pneumonia" in sifted.Index("index").search("pneumonia")[0].text.lower()


with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
    os.chdir(scratch)
    main(*sys.argv[1:])
