"""Find all the words of a sentence that the note does not assert, in one pass.

`ParsedNote.cues` reads a sentence again for each span, which is too slow for every word of an
index. This applies the same scopes to each run of words between two markers. It may miss a word, so
its result serves to choose candidates, and never as a status.
"""

from itertools import pairwise

from sifted.notes.assertions import ParsedNote
from sifted.notes.cues import CLAUSE, PRESENT, UNASSERTED, Marker
from sifted.notes.patterns import END, START, TOKEN, fold
from sifted.notes.scopes import Context, Scopes
from sifted.notes.signs import with_signs

_MAX_SENTENCE_LENGTH = 1000  # characters; the time grows with the square of it


def unasserted_words(note: ParsedNote, index: int) -> list[str]:
    """The words of sentence `index` that are absent, hypothetical or someone else's."""
    start, end, _ = note.spans[index]
    if end - start > _MAX_SENTENCE_LENGTH:
        return []
    scopes = note.reader.scopes
    heading = note.headings[index]
    sentence = with_signs(
        fold(note.text[start:end]), is_review_of_systems=heading.name == "review of systems"
    )
    tokens = [START, *TOKEN.findall(sentence), END]
    if note.inherits_one_of(UNASSERTED, index):
        return [
            match[0]
            for match in TOKEN.finditer(sentence)
            if match[0][0].isalnum()
            and not UNASSERTED.isdisjoint(note.cues(start + match.start(), start + match.end()))
        ]
    markers = scopes.scanner.scan(tokens)
    if not any(roles.unasserts for _, _, roles in markers):
        return []
    return _Sentence(tokens, markers, scopes).unasserted_words()


class _Sentence:
    def __init__(self, tokens: list[str], markers: list[Marker], scopes: Scopes) -> None:
        self._tokens = tokens
        self._markers = markers
        self._scopes = scopes
        # Forward cues reach only the tokens from the first position, and backward cues only those
        # before the second.
        self._forward_from = len(tokens)
        self._backward_to = 0
        self._runs_are_uniform = True
        for start, end, roles in markers:
            if roles.unasserts and roles.forward:
                self._forward_from = min(self._forward_from, end)
            if roles.backward and (roles.unasserts or (PRESENT, CLAUSE) in roles.backward):
                self._backward_to = start
            if roles.unasserts and any(x != CLAUSE for _, x in (*roles.forward, *roles.backward)):
                self._runs_are_uniform = False

    def unasserted_words(self) -> list[str]:
        tokens = self._tokens
        words = []
        bounds = [(0, 0, None), *self._markers, (len(tokens), 0, None)]
        for markers_before, ((_, start, _), (end, _, _)) in enumerate(pairwise(bounds)):
            if start == end or self._backward_to < end <= self._forward_from:
                continue
            run = [position for position in range(start, end) if tokens[position][0].isalnum()]
            if not self._runs_are_uniform:
                words += [tokens[x] for x in run if self._is_unasserted(x, markers_before)]
            elif run and self._is_unasserted(run[-1], markers_before):
                words += [tokens[x] for x in run]
        return words

    def _is_unasserted(self, position: int, markers_before: int) -> bool:
        tokens = self._tokens
        context = Context(tokens[:position], [tokens[position]], tokens[position + 1 :])
        cues = {}
        if position >= self._forward_from:
            cues = self._scopes.cues_among(self._markers[:markers_before], context)
        if position < self._backward_to:
            cues |= self._scopes.cues_after(context)
        return PRESENT not in cues and not UNASSERTED.isdisjoint(cues)
