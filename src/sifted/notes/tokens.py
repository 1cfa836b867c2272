"""The tokens of a sentence. Cues, names and values are all read from these."""

from bisect import bisect_left, bisect_right
from typing import NamedTuple

from sifted.kernel.loops import cut_tokens

# These stand for the two ends of a sentence, so that patterns can name them.
START = "\x02"
END = "\x03"

# "İ" is here because its lower case has two characters.
_FOLDED = str.maketrans("’‘´`‐‑‒–—\u00a0İ", "''''----- i")


def fold(text: str) -> str:
    """Lower case, with plain apostrophes and dashes. Every character keeps its offset."""
    return text.lower() if text.isascii() and "`" not in text else text.translate(_FOLDED).lower()


class Tokens(NamedTuple):
    """Tokens in lower case, and their offsets in the note."""

    texts: list[str]
    starts: list[int]
    ends: list[int]

    def within(self, start: int, end: int) -> "Tokens":
        """The tokens between two offsets. One that an offset cuts is cut: "non|smoker"."""
        first, last = bisect_right(self.ends, start), bisect_left(self.starts, end)
        if first >= last or start >= end:
            return Tokens([], [], [])
        texts, starts, ends = self.texts[first:last], self.starts[first:last], self.ends[first:last]
        if ends[-1] > end:
            texts[-1], ends[-1] = texts[-1][: end - starts[-1]], end
        if starts[0] < start:
            texts[0], starts[0] = texts[0][start - starts[0] :], start
        return Tokens(texts, starts, ends)

    def around(
        self, start: int, end: int, first: int, last: int
    ) -> tuple["Tokens", list[str], "Tokens"]:
        """The tokens from `first` to a span, its first two, and those to `last`, with the marks."""
        texts, starts, ends = self
        a, b = bisect_left(starts, start), bisect_left(ends, end) + 1
        is_whole = a < b <= len(texts) and (starts[a], ends[b - 1]) == (start, end)
        if (
            is_whole and first <= starts[0] and ends[-1] <= last
        ):  # the usual case, which cuts no token
            opening, closing = starts[0], ends[-1]
            before = Tokens([START, *texts[:a]], [opening, *starts[:a]], [opening, *ends[:a]])
            after = Tokens([*texts[b:], END], [*starts[b:], closing], [*ends[b:], closing])
            return before, texts[a : min(a + 2, b)], after
        before = self.within(first, start).after_mark(START, start)
        return (
            before,
            self.within(start, end).texts[:2],
            self.within(end, last).before_mark(END, end),
        )

    def after_mark(self, mark: str, default_offset: int) -> "Tokens":
        offset = self.starts[0] if self.starts else default_offset
        return Tokens([mark, *self.texts], [offset, *self.starts], [offset, *self.ends])

    def before_mark(self, mark: str, default_offset: int) -> "Tokens":
        offset = self.ends[-1] if self.ends else default_offset
        return Tokens([*self.texts, mark], [*self.starts, offset], [*self.ends, offset])


def token_texts(folded: str) -> list[str]:
    return cut_tokens(folded, 0)[0]


def tokenize(folded: str, offset: int = 0) -> Tokens:
    """The tokens of a folded text that starts at this offset of its note."""
    return Tokens(*cut_tokens(folded, offset))
