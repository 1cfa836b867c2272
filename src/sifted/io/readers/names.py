"""Familiar column names, and a test for cells that hold prose."""

import re
from collections.abc import Iterable, Sequence

from sifted.io.values import is_number

# All names are in the normalised form that `normalise_name` returns.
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
PAIR_SIDES = ("question", "answer", "query", "document", "term", "word", "synonym")
# In order of preference. `compare` keeps an input file's "score" column as "input_score".
GOLD = ("inputscore", "gold", "score", "relatednessscore", "similarity", "quality", "label")
ENTAILMENT = ("premise", "hypothesis")
LABEL = ("entailmentjudgment", "goldlabel", "label")
ID = "id"
# In order of preference.
PATIENT = ("patient", "patientid", "mrn", "subjectid", "personid", "patid")
DATE = ("date", "notedate", "notedatetime", "chartdate", "charttime", "visitdate", "encounterdate")
TERM = ("term", "abbreviation", "abbr", "acronym", "shorthand", "shortform", "word", "code")
EXPANSION = ("expansion", "meaning", "definition", "longform", "description")
# The names that mark a row as a header in any file.
FAMILIAR = {ID, *TEXT, *GOLD, *(name for pair in PAIRS for name in pair)}

MAX_NAME_CHARACTERS = 1000
_MAX_SHOWN_CHARACTERS = 64
_MAX_COLUMNS_IN_MESSAGE = 20
_MIN_SENTENCE_WORDS = 5


def normalise_name(name: str) -> str:
    """Normalise a column name, so that "Sentence 1", "sentence_1" and " SENTENCE1" are equal."""
    return re.sub(r"[\W_]", "", name.casefold())


def first_named(columns: Sequence[str], choices: Iterable[str]) -> int | None:
    """The position of the column with the first of these normalised names that any has."""
    normalised = list(map(normalise_name, columns))
    return next((normalised.index(name) for name in choices if name in normalised), None)


def known_names(user_names: Iterable[str]) -> set[str]:
    """The familiar names plus the user's, normalised. Column numbers are left out."""
    return FAMILIAR | {normalise_name(name) for name in user_names if not name.isdecimal()}


def is_prose(cell: object) -> bool:
    """Whether a cell has three or more words, ends a sentence, or is in a script without spaces."""
    if not isinstance(cell, str) or is_number(cell):
        return False
    if len(cell) > MAX_NAME_CHARACTERS:
        return True
    return len(cell.split()) > 2 or bool(re.search(r"\w\w[.!?]$|[\u0e00-\ud7af]{5}", cell))


def is_sentence(cell: str) -> bool:
    return len(cell.split()) >= _MIN_SENTENCE_WORDS or cell.endswith((".", "!", "?", "。"))


def shown_names(names: Iterable[str]) -> list[str]:
    """Names for a message. One that may be a note, taken for a name, is shown by its number."""
    return [
        str(number) if len(name) > _MAX_SHOWN_CHARACTERS or is_sentence(name) else name
        for number, name in enumerate(names, 1)
    ]


def listed_names(names: Iterable[str]) -> str:
    return ", ".join(shown_names(names)[:_MAX_COLUMNS_IN_MESSAGE])
