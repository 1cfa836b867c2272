"""Give each row of a checklist in a PDF its answer. A tick's place shows what its column is."""

from dataclasses import replace

from sifted.io.readers.rich.checklists import BLANKS, TICKS, answers_among, as_answer
from sifted.io.readers.rich.pdf_layout import Line, PlacedWord


def with_answers(lines: list[Line]) -> list[Line]:
    headings: Line = []
    answered = []
    for line in lines:
        answers = answers_among(word.text for word in line)
        has_marks = any(word.text.lower() in TICKS | BLANKS for word in line)
        if answers and not has_marks:
            headings = [word for word in line if word.text.lower() in answers]
        answered.append(_answered(line, headings) if has_marks and not answers else line)
    return answered


def _answered(line: Line, headings: Line) -> Line:
    under = [(x, next((y.text for y in headings if _is_under(x, y)), "")) for x in line]
    label = [word for word, heading in under if not heading]
    marks = {word.text.lower() for word, heading in under if heading}
    if not label or not marks <= TICKS | BLANKS or marks <= BLANKS:
        return line
    answers = [replace(x, text=as_answer(y)) for x, y in under if y and x.text not in BLANKS]
    if answers[0].left < label[0].left:  # an answer is read after its label
        left = label[-1].right + 2 * max(word.height for word in line)
        answers = [replace(answer, left=left, right=left) for answer in answers]
    return sorted(label + answers, key=lambda word: word.left)


def _is_under(word: PlacedWord, heading: PlacedWord) -> bool:
    margin = heading.height / 2
    return heading.left - margin < (word.left + word.right) / 2 < heading.right + margin
