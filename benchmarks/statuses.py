"""How many short texts get the right status, or rightly no mention. The labels are model-labelled.

The test sentences were written without sight of the rules, and are not for developing them.
"""

import argparse
from collections import Counter
from pathlib import Path

from common import markdown, read_rows

import sifted
from sifted.notes.statuses import ASSERTED

LABELS = Path(__file__).with_name("labels")


def status_of(case):
    text = case["text"].replace("\\n", "\n")
    rows = sifted.cohort([text], [case["finding"]], status="all", workers=1)
    return rows[0].status if rows else "none"


def main():
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("files", nargs="*", type=Path, default=[LABELS / "statuses-test.tsv"])
    options.add_argument("--errors", action="store_true", help="list them")
    arguments = options.parse_args()
    rows = []
    for path in arguments.files:
        cases, counts = read_rows(path), Counter()
        for line, case in enumerate(cases, 2):
            status, expected = status_of(case), case["expected"]
            counts["right"] += status == expected
            counts["membership"] += (status in ASSERTED) == (expected in ASSERTED)
            if arguments.errors and status != expected:
                print(line, case["text"], case["finding"], f"{status}, not {expected}", sep=" | ")
        rows.append([path.name, len(cases), *(f"{x / len(cases):.1%}" for x in counts.values())])
    print(markdown(["file", "texts", "right status", "rightly in or out of a cohort"], rows))


if __name__ == "__main__":
    main()
