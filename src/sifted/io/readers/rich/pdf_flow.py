"""Join a PDF's lines and pages into one text, with its paragraphs and whole sentences."""

import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from sifted.io.readers.rich.pdf_layout import Line, line_text

_MARGIN_SHARE = 0.12  # of a page's height, at the top and at the bottom
_MIN_PARAGRAPH_STEP = 1.4  # times the usual step from one line to the next
_PAGE_NUMBER = re.compile(r"\W*0\W*|0 ?/ ?0|.*\bpage 0\b.*", re.IGNORECASE)


class PageLine(NamedTuple):
    text: str
    starts_paragraph: bool
    # In a margin, its height and its text with 0 for each number. A running header repeats these.
    in_margin: tuple[int, str] | None


def page_lines(lines: list[Line], page_height: float) -> list[PageLine]:
    steps = [above[0].bottom - line[0].bottom for above, line in pairwise(lines)]
    downward = sorted(step for step in steps if step > 0)
    usual_step = downward[len(downward) // 4] if downward else 0
    described = []
    for line, step in zip(lines, [0, *steps], strict=False):
        text, height = line_text(line), line[0].bottom
        is_in_margin = min(height, page_height - height) < _MARGIN_SHARE * page_height
        in_margin = (round(height), re.sub(r"\d+", "0", text)) if is_in_margin else None
        described.append(PageLine(text, step > _MIN_PARAGRAPH_STEP * usual_step, in_margin))
    return described


def flowing_text(pages: list[list[PageLine]]) -> str:
    """Running headers and footers wait for the end of a sentence that crosses pages."""
    repeats = Counter(line.in_margin for page in pages for line in page)
    lines: list[str] = []
    waiting: list[str] = []
    is_in_sentence = False
    for page in pages:
        has_body = False
        for text, starts_paragraph, in_margin in page:
            is_running = in_margin and (
                repeats[in_margin] > 1 or _PAGE_NUMBER.fullmatch(in_margin[1])
            )
            if is_running and not text.endswith((":", ".")) and len(pages) > 1:
                waiting.append(text)
                continue
            is_after_gap = starts_paragraph and has_body and not lines[-1].endswith(":")
            if is_after_gap or not is_in_sentence:
                lines += waiting
                waiting = []
            lines += ["", text] if is_after_gap else [text]
            has_body = True
            is_in_sentence = not text.endswith((".", "!", "?"))
    return "\n".join([*lines, *waiting])
