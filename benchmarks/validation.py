"""How often the intervals of `validate` cover the truth, in simulated reviews of Open-i's reports.

The labels are the indexers' terms. Each review draws its sample as `cohort --sample` does.
"""

from collections import Counter
from statistics import median

from common import machine, markdown, parser, read_json_lines

import sifted
from sifted.cohorts.accuracy import Stratum, accuracy
from sifted.cohorts.review import GROUPS

REVIEWS, SAMPLE = 500, 150
FIGURES = ("ppv", "sensitivity", "specificity")


def finding_row(reports, finding):
    texts, truth = [x["text"] for x in reports], [finding in x["findings"] for x in reports]
    whole = sifted.validate(texts, [finding], [{"id": i, "label": x} for i, x in enumerate(truth)])[
        0
    ]
    sizes = whole.found, whole.left_out, whole.no_mention
    review = sifted.cohort(texts, [finding], sample=SAMPLE)._study.review  # noqa: SLF001 (to scan once)
    estimates = []
    for seed in range(REVIEWS):
        drawn = Counter(
            (review.cases[row].group(0), truth[row]) for row, _ in review.sample(SAMPLE, seed)
        )
        strata = (
            Stratum(x, drawn[y, True], drawn[y, False]) for x, y in zip(sizes, GROUPS, strict=True)
        )
        estimates.append(accuracy(*strata))
    cells = [finding]
    for name, own in zip(FIGURES, zip(*estimates, strict=True), strict=True):
        value = getattr(whole, name)
        covered = sum(bool(x.interval) and x.interval[0] <= value <= x.interval[1] for x in own)
        width = median(x.interval[1] - x.interval[0] for x in own if x.interval)
        cells += [f"{value:.2f}", f"{covered / REVIEWS:.1%}", f"{width:.2f}"]
    return cells


def main():
    data = parser(__doc__).parse_args().data
    print(machine("sifted"), end="\n\n")
    reports = read_json_lines(data / "assertion/open-i.jsonl")
    findings = sorted({finding for report in reports for finding in report["findings"]})
    columns = [x for name in FIGURES for x in (name, "covered", "median width")]
    print(markdown(["finding", *columns], [finding_row(reports, x) for x in findings]))


if __name__ == "__main__":
    main()
