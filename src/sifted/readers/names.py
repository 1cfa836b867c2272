"""What people call their columns, and what a column's cells look like."""

import re
from collections.abc import Iterable

from sifted.common.tables import is_number

TEXT = ("text", "texts", "sentence", "sentences", "notetext", "note", "notes", "content", "body")
PAIRS = (
    ("sentence1", "sentence2"),
    ("sentencea", "sentenceb"),
    ("text1", "text2"),
    ("texta", "textb"),
    ("1string", "2string"),
    ("question1", "question2"),
    ("word1", "word2"),
    ("s1", "s2"),
    ("left", "right"),
)
# In order of preference. `compare` keeps a file's own "score" as "input_score".
GOLD = ("inputscore", "gold", "score", "relatednessscore", "similarity", "quality", "label")
ENTAILMENT = ("premise", "hypothesis")
LABEL = ("entailmentjudgment", "goldlabel", "label")
ID = "id"
TERM = ("term", "abbreviation", "abbr", "acronym", "shorthand", "shortform", "word", "code")
EXPANSION = ("expansion", "meaning", "definition", "longform", "description")
FAMILIAR = {ID, *TEXT, *GOLD, *(name for pair in PAIRS for name in pair)}
LONGEST_NAME = 1000


def plain(name: str) -> str:
    """The form in which "Sentence 1", "sentence_1" and " SENTENCE1" are one name."""
    return re.sub(r"[\W_]", "", name.casefold())


def known_names(given: Iterable[str]) -> set[str]:
    """The familiar names and those that the user gave, in plain form. A number is no name."""
    return FAMILIAR | {plain(name) for name in given if not name.isdecimal()}


def is_prose(cell: object) -> bool:
    """Several words, a finished sentence, or a run of a script that has no spaces."""
    if not isinstance(cell, str) or is_number(cell):
        return False
    if len(cell) > LONGEST_NAME:
        return True
    return len(cell.split()) > 2 or bool(re.search(r"\w\w[.!?]$|[\u0e00-\ud7af]{5}", cell))
