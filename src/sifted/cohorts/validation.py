"""`validate`, and its result."""

from collections import Counter, deque
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from sifted.cohorts.accuracy import Stratum, accuracy
from sifted.cohorts.criteria import Logic
from sifted.cohorts.findings import Findings
from sifted.cohorts.labels import NO, UNSURE, YES, Labels, LabelTable
from sifted.cohorts.review import FOUND, GROUPS, Case
from sifted.cohorts.statements import strongest
from sifted.cohorts.study import Study, StudyOptions
from sifted.errors import pluralise, warn
from sifted.io.corpus import ColumnNames, NamesOrValues
from sifted.io.dates import DateOrder
from sifted.io.rows import RowList
from sifted.io.sources import Notes, input_paths
from sifted.notes.lexicon import Rules
from sifted.notes.vocabulary.loading import Vocabularies

_CASES_OF_GROUP = ("where it was found", "whose mentions were left out", "with no mention")


@dataclass(frozen=True)
class Accuracy:
    """A finding's figures. docs/review.md has each field."""

    finding: str
    ppv: float | None
    ppv_interval: list[float] | None
    sensitivity: float | None
    sensitivity_interval: list[float] | None
    specificity: float | None
    specificity_interval: list[float] | None
    found: int
    left_out: int
    no_mention: int
    true_positives: int
    false_positives: int
    false_negatives: int
    true_negatives: int
    unsure: int


@dataclass(frozen=True)
class DisputedCase:
    """A document or patient whose label is not what the rules say, with its strongest mention."""

    id: str
    finding: str
    label: str
    group: str
    status: str
    evidence: str
    cue: str


class Validation(RowList[Accuracy]):
    """A row for each finding.

    Attributes:
        disagreements: A row for each label that is not what the rules say.
    """

    def __init__(self, study: Study, labels: Labels, inputs: list[Any]) -> None:
        super().__init__(Accuracy, inputs=inputs)
        review, findings = study.review, study.criteria.names
        counts: Counter[tuple[int, str, str]] = Counter()
        wrong: list[tuple[Hashable, int, str]] = []
        moved = 0
        for key, case in review.cases.items():
            for finding, label in labels.of(case.name).items():
                group = case.group(finding)
                counts[finding, group, label] += 1
                moved += labels.groups.get((case.name, finding), group) in set(GROUPS) - {group}
                if label == (NO if group == FOUND else YES):
                    wrong.append((key, finding, label))
        labels.check_ids()
        if moved:
            warn(
                f"{pluralise(moved, 'label')} came from another group than the rules now give, so "
                "the weights may be off. Use the options of the review, or draw a new sample."
            )
        for finding, name in enumerate(findings):
            sizes = study.selection.group_sizes(finding)
            strata = [
                Stratum(sizes[x], counts[finding, x, YES], counts[finding, x, NO]) for x in GROUPS
            ]
            unsure = sum(counts[finding, group, UNSURE] for group in GROUPS)
            self.append(_accuracy_row(name, strata, unsure))
            for message in _unknown_figures(self[-1], strata, study.unit):
                warn(f"{name}: {message}")
        study.load_notes({key for key, _, _ in wrong})
        rows = (_disagreement(review.cases[key], x, findings[x], label) for key, x, label in wrong)
        self.disagreements = RowList(DisputedCase, rows, inputs)


def _accuracy_row(name: str, strata: list[Stratum], unsure: int) -> Accuracy:
    found, left_out, no_mention = strata
    ppv, sensitivity, specificity = accuracy(*strata)
    return Accuracy(
        name,
        *ppv,
        *sensitivity,
        *specificity,
        found=found.size,
        left_out=left_out.size,
        no_mention=no_mention.size,
        true_positives=found.yes,
        false_positives=found.no,
        false_negatives=left_out.yes + no_mention.yes,
        true_negatives=left_out.no + no_mention.no,
        unsure=unsure,
    )


def _unknown_figures(row: Accuracy, strata: list[Stratum], unit: str) -> Iterator[str]:
    unlabelled = [(x, y) for x, y in zip(strata, _CASES_OF_GROUP, strict=True) if x.is_unknown]
    if unlabelled:
        figures = f"{'PPV, ' * strata[0].is_unknown}sensitivity and specificity"
        groups = " or ".join(f"the {pluralise(x.size, unit)} {cases}" for x, cases in unlabelled)
        yield (
            f"{figures} cannot be known, as there is no label of yes or no among {groups}. Review "
            "some of those: `sifted cohort --sample` draws them."
        )
        return
    if row.ppv is None:
        yield f"PPV cannot be known, as it was found in no {unit}."
    for figure, label in (("sensitivity", YES), ("specificity", NO)):
        if getattr(row, figure) is None:
            yield f"{figure} cannot be known, as no label is {label}."


def _disagreement(case: Case, finding: int, name: str, label: str) -> DisputedCase:
    texts = {x: note.text for note, own in case.notes for x in own if x.finding == finding}
    status = evidence = cue = ""
    if texts:
        mention = strongest(texts)
        own, text = mention.evidence, texts[mention]
        status, evidence, cue = (
            own.status,
            text[own.start : own.end],
            text[own.cue_start : own.cue_end],
        )
    return DisputedCase(case.name, name, label, case.group(finding), status, evidence, cue)


def validate(
    texts: Notes,
    findings: Findings,
    labels: LabelTable,
    *,
    column: ColumnNames = None,
    id_column: str | None = None,
    ids: Iterable[Any] | None = None,
    status: str | Iterable[str] | None = None,
    section: str | Iterable[str] | None = None,
    latest: bool = False,
    where: Mapping[str, Any] | None = None,
    by: NamesOrValues = None,
    order: NamesOrValues = None,
    date_order: DateOrder = None,
    exact: bool = False,
    vocabulary: Vocabularies = None,
    rules: Rules | None = None,
    workers: int | None = None,
) -> Validation:
    """Measure how accurately `cohort` finds each finding, from labels of a random sample.

    Args:
        texts, findings: As `cohort` takes them. Give all the notes, and not only the labelled ones.
        labels: A file, a table or a list of dicts, with `id`, `finding` and `label`: yes, no or
            unsure. With `by`, the ids are patients'. Each group may be sampled at its own rate.
        column, id_column, ids, status, section, latest, where, by, order, date_order: As for the
            cohort that was reviewed.
        exact, vocabulary, rules, workers: The same.

    Returns:
        A list with a row for each finding: `ppv`, `sensitivity` and `specificity`, each with its
        95% `_interval`, and the counts. One that the labels cannot give is None, with a warning.
        The list's `disagreements` has the labels that differ from the rules, with the evidence.

    >>> import sifted
    >>> notes = ["High fever.", "No fever.", "Burning up.", "Cough."]
    >>> labels = [{"id": i, "label": x} for i, x in enumerate(["yes", "no", "yes", "no"])]
    >>> [(row.ppv, row.sensitivity) for row in sifted.validate(notes, ["fever"], labels)]
    [(1.0, 0.5)]
    """
    options = StudyOptions(
        column,
        id_column,
        ids,
        by,
        order,
        date_order,
        where,
        status,
        section,
        exact,
        vocabulary,
        rules,
        workers,
    )
    study = Study(texts, findings, (), Logic(by_latest=latest), options, has_every_case=True)
    read = Labels(labels, study.criteria.names, study.corpus.group_names)
    deque(study.rows(), maxlen=0)
    return Validation(study, read, [*study.inputs, *input_paths(labels)])
