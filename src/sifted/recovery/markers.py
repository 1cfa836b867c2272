"""Pairs of clauses and the discourse marker that joined them, found by patterns and no parser."""

import re
from collections.abc import Iterable, Iterator

from sifted.notes.lexicon import Lexicon

SHORTEST, LONGEST, LENGTH_RATIO = 5, 50, 5

_LEXICON = Lexicon()
_MARKERS = {kind: "|".join(words) for kind, words in _LEXICON.groups("discourse_markers").items()}
_SUBJECT = rf"(?=(?:{'|'.join(_LEXICON.words('subject_starts'))})\b)"
_PREPOSITIONAL = "(?<!because(?= of))"  # "because of" joins no clause
_BETWEEN = re.compile(
    rf"[,;] ({_MARKERS['coordinating']}) {_SUBJECT}"
    rf"|[,;]? (?<!even )(?<!as )({_MARKERS['clausal']}){_PREPOSITIONAL}\b,? "
    rf"|[,;]? (?<!as )({_MARKERS['before_subject']}) {_SUBJECT}",
    re.IGNORECASE,
)
_FIRST = re.compile(rf"({_MARKERS['fronted']}){_PREPOSITIONAL} ([^,]+), (.+)", re.IGNORECASE)


def marked_pairs(sentences: Iterable[str]) -> Iterator[tuple[str, str, str]]:
    """The main clause, the marked clause and the marker. "If B, A" gives what "A if B" does."""
    for sentence in sentences:
        if found := _FIRST.match(sentence):
            splits = [(found[3], found[2], found[1])]
        else:
            splits = [
                (sentence[: found.start()], sentence[found.end() :], found[found.lastindex or 0])
                for found in _BETWEEN.finditer(sentence[:1000])
            ]
        for left, right, marker in splits:
            short, long = sorted(len(side.split()) for side in (left, right))
            if short >= SHORTEST and long <= min(LONGEST, LENGTH_RATIO * short):
                yield _clause(left), _clause(right), marker.lower()
                break


def _clause(text: str) -> str:
    """Without the punctuation and the capital that would give away where it stood."""
    text = text.strip(" ,;.!?\"'")
    return text[:1].upper() + text[1:]
