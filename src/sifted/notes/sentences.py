"""Split a note into sentences, as clinicians write them: prose, lists and `label: value` lines."""

import re
from collections.abc import Iterable
from itertools import groupby
from typing import TypeAlias

from sifted.notes.headings import Headings
from sifted.notes.lexicon import Lexicon
from sifted.notes.lines import JoinedLines, Layout, LineGrouper
from sifted.notes.lost_breaks import LostBreaks
from sifted.notes.stops import LOST_BREAK, NUMBER_MARKER, StopClassifier, words_before

# A sentence's start and end, and the layout of the line or list item that it starts, if it does.
Span: TypeAlias = tuple[int, int, Layout | None]

_OTHER_STOPS = "。！？।॥۔؟։።။។"
# Where a sentence may end. The name of the group that matches says why. PLAIN_STOP is filled in
# from the word lists: it is the usual case, which needs no further look. Three capitals, as in
# "ABD.", may be an abbreviation and do need one.
_BOUNDARY = rf"""[.!?:,)•{_OTHER_STOPS}](?:
        PLAIN_STOP(?:[ ]++(?P<plain>)|,(?P<plain_break>))(?=[A-Z][^.])(?<![ ][A-Z]{{3}}\.[ ])
      | (?<=[.!?])(?<![.!?]{{2}})(?P<stop>[.!?]*+["')\]”’]*+(?:\[\d[\d,–\ -]*+\])*+)(?=[\s,A-Z])
      | (?<=[{_OTHER_STOPS}])(?P<script>[{_OTHER_STOPS}”」）]*+)
      | (?<=:)(?=[\s,])(?P<colon>)
      | (?<=,)(?=(?<!\d,)\d{{1,2}}\.\s+[A-Za-z]|[A-Z][A-Za-z/&\ -]{{1,40}}+:)(?P<lost_break>)
      | (?<=\d\))(?=\s)(?P<bracket>)
      | (?<=\s•)(?P<bullet>)
    )"""
_LINE_BREAK = re.compile(r"[\r\n\f\v\x85\u2028\u2029]")
_SEPARATORS = re.compile(r"[\s,•]*+")
_SEPARATORS_AND_BULLET = re.compile(r"[\s,•]*+(?:[-*–]\s+(?=[A-Z]))?")
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")
_WORD = re.compile(r"\S+")
_SECOND_ITEM = re.compile(r"[\s,]\(?2[.)]\s")
_SECOND_LINE = re.compile(r"[\r\n]\s{0,8}\(?2[.)]")
_MAX_LABEL_LENGTH = 60
_MAX_LABEL_WORDS = 5
_MAX_ANSWER_LENGTH = 12
_MAX_ITEM_LENGTH = 1000
_LINE_START = Layout()
_NUMBERED_ITEM = Layout(marker="number")
_BULLETED_ITEM = Layout(marker="•")


class SentenceSplitter:
    def __init__(self, lexicon: Lexicon, headings: Headings) -> None:
        self._lines = LineGrouper(lexicon)
        self._lost_breaks = LostBreaks(lexicon, headings)
        self._stops = StopClassifier(lexicon)
        self._headings = headings
        self._unfinished = lexicon.word_set("unfinished")
        self._answers = lexicon.word_set("answers")
        self._takes_number = self._unfinished | lexicon.word_set("lettered")
        plain_stop = _plain_stop_pattern(lexicon.words("leading_abbreviations"))
        self._boundary = re.compile(_BOUNDARY.replace("PLAIN_STOP", plain_stop), re.VERBOSE)

    def split(self, text: str) -> list[Span]:
        """Each sentence, without its list marker or the space around it."""
        spans: list[Span] = []
        if text[:2].isalpha() and not _LINE_BREAK.search(text):
            passages: Iterable[JoinedLines] = [JoinedLines(0, len(text), _LINE_START, 0)]
        else:
            passages = self._lines.passages(text)
        for passage in passages:
            for cut in self._lost_breaks.within(text, passage.start, passage.end):
                self._split_passage(text, passage._replace(end=cut), spans)
                passage = JoinedLines(cut, passage.end, _LINE_START, 0)
            self._split_passage(text, passage, spans)
        return spans

    def _split_passage(self, text: str, passage: JoinedLines, spans: list[Span]) -> None:
        """Append the passage's sentences to `spans`."""
        layout: Layout | None
        start, end, layout, number = passage
        # Whether the items of a numbered list may share this line.
        in_one_line = number == 1 and not _SECOND_LINE.search(text, end, end + _MAX_ITEM_LENGTH)
        for match in self._boundary.finditer(text, start, end):
            position, cut = match.span()
            if position < start:  # within a list marker
                continue
            kind = match.lastgroup
            if kind in ("plain", "plain_break"):
                if position - start > _MAX_ANSWER_LENGTH and text[start].isalnum():
                    spans.append((start, position + 1, layout))
                else:
                    self._append(text, start, position + 1, layout, spans)
                start, layout = cut, None if kind == "plain" else _LINE_START
                in_one_line = in_one_line and kind == "plain"
                continue
            if kind == "colon":
                label = self._label_within(text, start, position)
                if label:
                    self._append(text, start, label, layout, spans)
                    start, layout = label, _LINE_START
                if not self._list_follows(text, start, position, end):
                    continue
            elif kind in ("lost_break", "bullet"):
                cut = position
            elif kind != "script":
                marker = in_one_line and self._next_marker(text, start, position, number + 1)
                if marker:
                    cut = marker
                elif kind == "bracket" or not self._stops.ends_sentence(
                    text, start, position, cut, end
                ):
                    continue
            self._append(text, start, cut, layout, spans)

            is_new_line = LOST_BREAK.match(text, cut, end) is not None
            start, layout = cut, _LINE_START if is_new_line else None
            if kind == "bullet":
                layout = _BULLETED_ITEM
            item = NUMBER_MARKER.match(text, cut, end)
            if item and (is_new_line or int(item[1]) in (1, number + 1)):
                start, layout, number = item.end(), _NUMBERED_ITEM, int(item[1])
                in_one_line = not is_new_line
        self._append(text, start, end, layout, spans)

    def _append(
        self, text: str, start: int, end: int, layout: Layout | None, spans: list[Span]
    ) -> None:
        """Trim a sentence and add it. A bare answer joins its question: "Fever? No."."""
        if start >= end:
            return
        if not text[start].isalnum():
            # A dash that starts a line is a minus sign, or `LineGrouper` would have removed it.
            is_line_start = layout is not None and text[start] != ","
            skipped = _SEPARATORS if is_line_start else _SEPARATORS_AND_BULLET
            match = skipped.match(text, start, end)
            start = match.end() if match else start
            if not _LETTER_OR_DIGIT.search(text, start, end):
                return
        if text[end - 1] != ".":
            end = start + len(text[start:end].rstrip().rstrip(",").rstrip())
        if end - start <= _MAX_ANSWER_LENGTH and spans:
            question_start, question_end, question_layout = spans[-1]
            is_answer = text[start:end].rstrip(".").lower() in self._answers
            if is_answer and text[question_end - 1] in ":?":
                spans[-1] = (question_start, end, question_layout)
                return
        spans.append((start, end, layout))

    def _next_marker(self, text: str, start: int, position: int, number: int) -> int:
        """Where this item number starts if no stop came before it ("1. Cough 2. Fever"), or 0."""
        previous, word = words_before(text, start, position)
        marker_start = position - len(word)
        if word != str(number) or not text[marker_start - 1].isspace():
            return 0
        if previous.lower() in self._takes_number or not previous.rstrip(",;").isalpha():
            return 0
        true_marker = f" {number}{text[position]} "  # as in "1. Pain on day 2. 2. Fever."
        return 0 if true_marker in text[position : position + _MAX_ITEM_LENGTH] else marker_start

    def _label_within(self, text: str, start: int, colon: int) -> int:
        """Where a label starts whose line break was lost ("nil PMH: asthma"), or 0."""
        first = max(start, colon - _MAX_LABEL_LENGTH)
        before = text[first:colon]
        if (before.istitle() or before.isupper()) and ":" not in before:
            return 0  # the usual case: all of it is one label
        words = list(_WORD.finditer(text, first, colon))
        for index in range(max(1, len(words) - _MAX_LABEL_WORDS), len(words)):
            label_start = words[index].start()
            previous, label = words[index - 1][0], text[label_start:colon]
            if not label[0].isupper():
                continue
            follows_label = index > 1 and words[index - 2][0].endswith(":")
            if follows_label and previous.lower().rstrip(",;") in self._answers:
                return label_start  # "Fever: no Cough: yes"
            ends_a_value = previous[0].islower() or previous[0].isdigit()
            if previous in self._unfinished or not ends_a_value:
                continue
            if ":" in text[first:label_start]:
                if self._headings.canonical(label) or self._headings.is_subheading(label):
                    return label_start
            elif len(label) > 2 and self._headings.canonical(label):
                return label_start
        return 0

    def _list_follows(self, text: str, start: int, colon: int, end: int) -> bool:
        """Whether a lost line break or a numbered list follows the colon."""
        if LOST_BREAK.match(text, colon + 1, end):
            return True
        item = NUMBER_MARKER.match(text, colon + 1, end)
        if not item or item[1] != "1":
            return False
        # In "Pain score: 1. No fever." the number is a value.
        has_second = _SECOND_ITEM.search(text, colon, min(end, colon + _MAX_ITEM_LENGTH))
        label = text[max(start, colon - _MAX_LABEL_LENGTH) : colon]
        return bool(has_second or self._headings.canonical(label))


def _plain_stop_pattern(leading_abbreviations: list[str]) -> str:
    """Matches after a full stop that follows an ordinary word, and not "Dr" or "q.am"."""
    pattern = r"(?<=[A-Za-z]{2}\.)(?<!\...\.)"
    # A look-behind must have one length.
    for _, words in groupby(sorted(leading_abbreviations, key=len), len):
        pattern += rf"(?<!\b(?i:{'|'.join(map(re.escape, words))})\.)"
    return pattern
