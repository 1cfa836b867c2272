"""Find all the words of a sentence that the note does not assert, in one pass.

`ParsedNote.cues` reads a sentence again for each span, which is too slow for every word of an
index. This applies the same scopes to each run of words between two markers. It may miss a word, so
its result serves to choose candidates, and never as a status.
"""

import re
from itertools import pairwise

from sifted.kernel.loops import marked_chunks
from sifted.notes.assertions import ParsedNote
from sifted.notes.cues import PHRASE, WORD, Marker
from sifted.notes.reader import NoteReader
from sifted.notes.scopes.context import MAX_PHRASE_TOKENS, Context
from sifted.notes.scopes.rules import Scopes
from sifted.notes.signs import SIGN_CHARACTERS
from sifted.notes.statuses import PRESENT, UNASSERTED
from sifted.notes.tokens import END, START, fold, token_texts
from sifted.runtime.memo import Memo

_HYPHEN_IN_WORD = re.compile(r"(?<=\w)-(?=\w)")
_MAX_SENTENCE_LENGTH = 1000  # characters; the time grows with the square of it


class UnassertedWordFinder:
    def __init__(self, reader: NoteReader) -> None:
        self._scopes = reader.scopes
        self._has_trigger = Memo(self._chunk_has_trigger)

    def may_have_cue(self, text: str) -> bool:
        """If not, only a heading or a list can keep the text from asserting a word."""
        return bool(marked_chunks(text, self._has_trigger)[0])

    def words(self, note: ParsedNote, index: int) -> list[str]:
        """The words of sentence `index` that are absent, hypothetical or someone else's."""
        start, end, _ = note.spans[index]
        inherits = note.inherits_one_of(UNASSERTED, index)
        text = note.text[start:end]
        if len(text) > _MAX_SENTENCE_LENGTH or not (inherits or self.may_have_cue(text)):
            return []
        tokens = note.tokens(index)
        if inherits:
            return [
                word
                for word, first, last in zip(*tokens, strict=True)
                if word[0].isalnum() and not UNASSERTED.isdisjoint(note.cues(first, last))
            ]
        return _Sentence([START, *tokens.texts, END], self._scopes).unasserted_words()

    def _chunk_has_trigger(self, chunk: str) -> bool:
        folded = fold(chunk)
        tokens = token_texts(_HYPHEN_IN_WORD.sub(" ", folded) if "-" in folded else folded)
        triggers = self._scopes.scanner.unasserting_triggers
        return not (triggers.isdisjoint(tokens) and SIGN_CHARACTERS.isdisjoint(tokens))


class _Sentence:
    def __init__(self, tokens: list[str], scopes: Scopes) -> None:
        self._tokens = tokens
        self._scopes = scopes
        longest = scopes.scanner.scan(tokens)
        self._markers: list[Marker] = scopes.scanner.with_hidden_cues(tokens, longest)
        # Cues for a clause may reach the tokens from the first position, or before the second.
        self._forward_from = len(tokens)
        self._backward_to = 0
        # The positions that a cue for a word or a phrase may reach. They are judged one by one.
        self._near_cue: set[int] = set()
        for start, end, roles in (*self._markers, *longest):
            if not roles.unasserts:
                continue
            for _, reach, _, _ in roles.forward:
                if reach not in (PHRASE, WORD):
                    self._forward_from = min(self._forward_from, end)
                else:
                    self._near_cue.update(range(end, end + _tokens_within(reach)))
            for _, reach, _, _ in roles.backward:
                if reach not in (PHRASE, WORD):
                    self._backward_to = max(self._backward_to, start)
                else:
                    self._near_cue.update(range(start - _tokens_within(reach), start))

    def unasserted_words(self) -> list[str]:
        tokens = self._tokens
        if self._forward_from == len(tokens) and not (self._backward_to or self._near_cue):
            return []
        words = []
        bounds = [(0, 0, None), *self._markers, (len(tokens), 0, None)]
        for markers_before, ((_, start, _), (end, _, _)) in enumerate(pairwise(bounds)):
            run = [x for x in range(start, end) if tokens[x][0].isalnum()]
            if not self._near_cue.isdisjoint(run) or (
                self._backward_to and ":" in tokens[start:end]
            ):
                words += [tokens[x] for x in run if self._is_unasserted(x, markers_before)]
            elif run and not self._backward_to < end <= self._forward_from:
                is_unasserted = self._is_unasserted(run[-1], markers_before)
                words += [tokens[x] for x in run] if is_unasserted else []
        return words

    def _is_unasserted(self, position: int, markers_before: int) -> bool:
        tokens = self._tokens
        context = Context(tokens[:position], [tokens[position]], tokens[position + 1 :])
        cues = self._scopes.forward.cues_among(self._markers[:markers_before], context)
        cues |= self._scopes.backward.cues(context)
        return PRESENT not in cues and not UNASSERTED.isdisjoint(cues)


def _tokens_within(reach: str) -> int:
    return MAX_PHRASE_TOKENS + 1 if reach == PHRASE else 2
