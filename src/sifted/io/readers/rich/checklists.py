"""Give each row of a checklist its answer, which a reader takes from the heading of a column."""

from collections.abc import Iterable

TICKS = {"x", "[x]", "(x)", "✓", "✔", "✗", "✘", "√", "×", "☒", "☑", "•", "●", "■"}
BLANKS = {"", "[ ]", "( )", "☐", "□", "○"}
_ANSWER_PAIRS = [
    {"yes", "no"},
    {"y", "n"},
    {"present", "absent"},
    {"positive", "negative"},
    {"pos", "neg"},
    {"reports", "denies"},
]
# The note reader takes these for answers only in full.
_SPELLED_OUT = {"y": "Yes", "n": "No", "reports": "Yes", "denies": "No"}
_OTHER_ANSWERS = {"n/a", "na", "unknown", "unsure", "not sure", "not assessed"}


def answers_among(headings: Iterable[str]) -> set[str]:
    """The headings that are answers, in lower case. There are none without a pair of opposites."""
    names = {heading.lower() for heading in headings}
    return next((pair | (names & _OTHER_ANSWERS) for pair in _ANSWER_PAIRS if pair <= names), set())


def as_answer(heading: str) -> str:
    return _SPELLED_OUT.get(heading.lower(), heading)


def is_value(text: str) -> bool:
    """Whether a text is an answer or a number, and so goes with the label before it."""
    text = text.strip().lower()
    return text[:1].isdigit() or any(text in x for x in (*_ANSWER_PAIRS, {"none", "denied"}))


def with_answers(text: str) -> str:
    """Under the headings "Yes" and "No", the row "Fever, , X" becomes "Fever, No"."""
    if "\t" not in text:
        return text
    lines = text.split("\n")
    columns: list[str] = []  # the answer that each stands for, if any
    for number, line in enumerate(lines):
        cells = [cell.strip() for cell in line.split("\t")]
        if answers := answers_among(cells):
            columns = [as_answer(cell) if cell.lower() in answers else "" for cell in cells]
        elif len(cells) == len(columns) and _has_ticks(cells, columns):
            lines[number] = "\t".join(_answered(cells, columns))
    return "\n".join(lines)


def _has_ticks(cells: list[str], columns: list[str]) -> bool:
    marks = {cell.lower() for cell, answer in zip(cells, columns, strict=True) if answer}
    return marks <= TICKS | BLANKS and not marks <= BLANKS


def _answered(cells: list[str], columns: list[str]) -> list[str]:
    """Each answer follows its label, also where the ticks come first."""
    row: list[str] = []
    waiting: list[str] = []
    for cell, answer in zip(cells, columns, strict=True):
        if answer and cell not in BLANKS:
            (waiting if columns[0] else row).append(answer)
        elif cell and not answer:
            row += [cell, *waiting]
            waiting = []
    return row + waiting
