"""Find pairs of clauses and the discourse marker between them, with patterns and no parser."""

import re
from collections.abc import Iterable, Iterator

from sifted.notes.lexicon import Lexicon

MIN_CLAUSE_WORDS = 5
MAX_CLAUSE_WORDS = 50
MAX_LENGTH_RATIO = 5  # of the longer clause to the shorter
_MAX_SEARCHED_CHARACTERS = 1000

_LEXICON = Lexicon()
_MARKERS = {kind: "|".join(words) for kind, words in _LEXICON.groups("discourse_markers").items()}
_SUBJECT_FOLLOWS = rf"(?=(?:{'|'.join(_LEXICON.words('subject_starts'))})\b)"
_NOT_BECAUSE_OF = "(?<!because(?= of))"  # "because of" is followed by a noun, not a clause
# "A, but B" or "A because B". Each alternative has one group, which is the marker.
_MARKER_BETWEEN = re.compile(
    rf"[,;] ({_MARKERS['coordinating']}) {_SUBJECT_FOLLOWS}"
    rf"|[,;]? (?<!even )(?<!as )({_MARKERS['clausal']}){_NOT_BECAUSE_OF}\b,? "
    rf"|[,;]? (?<!as )({_MARKERS['before_subject']}) {_SUBJECT_FOLLOWS}",
    re.IGNORECASE,
)
# "Because B, A"
_MARKER_FIRST = re.compile(
    rf"(?P<marker>{_MARKERS['fronted']}){_NOT_BECAUSE_OF} (?P<marked>[^,]+), (?P<main>.+)",
    re.IGNORECASE,
)


def marked_pairs(sentences: Iterable[str]) -> Iterator[tuple[str, str, str]]:
    """Yield (main clause, marked clause, marker), at most once for each sentence.

    "If B, A" gives the same as "A if B".
    """
    for sentence in sentences:
        for main, marked, marker in _possible_splits(sentence):
            if _have_usable_lengths(main, marked):
                yield _clean_clause(main), _clean_clause(marked), marker.lower()
                break


def _possible_splits(sentence: str) -> list[tuple[str, str, str]]:
    fronted = _MARKER_FIRST.match(sentence)
    if fronted:
        return [(fronted["main"], fronted["marked"], fronted["marker"])]
    return [
        (sentence[: match.start()], sentence[match.end() :], match[match.lastindex or 0])
        for match in _MARKER_BETWEEN.finditer(sentence[:_MAX_SEARCHED_CHARACTERS])
    ]


def _have_usable_lengths(main: str, marked: str) -> bool:
    shorter, longer = sorted([len(main.split()), len(marked.split())])
    max_words = min(MAX_CLAUSE_WORDS, MAX_LENGTH_RATIO * shorter)
    return shorter >= MIN_CLAUSE_WORDS and longer <= max_words


def _clean_clause(text: str) -> str:
    """Strip punctuation and add a capital, so that neither reveals which clause came first."""
    text = text.strip(" ,;.!?\"'")
    return text[:1].upper() + text[1:]
