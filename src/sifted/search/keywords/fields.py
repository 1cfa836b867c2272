"""Read a document, and give the keyword fields of its entries. This runs in worker processes."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from sifted.notes.assertions import ParsedNote
from sifted.notes.lexicon import Lexicon
from sifted.notes.reader import reader_of
from sifted.notes.unasserted import unasserted_words
from sifted.search.keywords.analyser import extra_terms_of, parts_of


class Fields(NamedTuple):
    """What the keyword files hold of the entry from `start` to `end` of a document.

    Attributes:
        words: The terms of its words, separated by spaces.
        unasserted: The terms that it has only as absent, hypothetical or someone else's.
        sections: The words of its sections' names.
    """

    start: int
    end: int
    words: str
    unasserted: str
    sections: str


def fields_of_documents(texts: list[str], lexicon: Lexicon, sentences: bool) -> list[list[Fields]]:
    """For each text, the fields of each of its sentences, or else of the whole."""
    reader = reader_of(lexicon)
    fields = []
    for text in texts:
        note = ParsedNote(text, reader)
        if sentences:
            fields.append([_fields(note, x[0], x[1], [i]) for i, x in enumerate(note.spans)])
        else:
            fields.append([_fields(note, 0, len(text), range(len(note.spans)))])
    return fields


def fields_of_span(note: ParsedNote, start: int, end: int) -> Fields:
    """For a stored sentence, which other rules may have split otherwise."""
    return _fields(note, start, end, note.sentences_within(start, end))


def _fields(note: ParsedNote, start: int, end: int, sentences: Iterable[int]) -> Fields:
    text = note.text[start:end]
    words = parts_of(text)
    unasserted = []
    sections = set()
    for index in sentences:
        unasserted += unasserted_words(note, index)
        sections.add(note.headings[index].name)
    never_asserted = []
    if unasserted:
        counts = Counter(words.split())
        unasserted_counts = Counter(parts_of(" ".join(unasserted)).split())
        never_asserted = [x for x, count in unasserted_counts.items() if count >= counts[x] > 0]
    return Fields(
        start,
        end,
        f"{words} {extra_terms_of(text)}",
        " ".join(never_asserted),
        parts_of(" ".join(sorted(sections))),
    )
