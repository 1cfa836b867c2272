"""Read a document, and give the keyword fields of its entries. This runs in worker processes."""

from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from sifted.notes.assertions import ParsedNote
from sifted.notes.lexicon import Lexicon
from sifted.notes.reader import reader_of
from sifted.notes.sections import may_have_structure
from sifted.notes.unasserted import UnassertedWordFinder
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
    finder = _finder_of(reader)
    fields = []
    for text in texts:
        if not (sentences or may_have_structure(text) or finder.may_have_cue(text)):
            fields.append([_fields(text, 0, len(text), [], set())])  # it need not be parsed
            continue
        note = ParsedNote(text, reader)
        spans = [span[:2] for span in note.spans] if sentences else [(0, len(text))]
        fields.append([_fields_of_span(note, start, end) for start, end in spans])
    return fields


def fields_of_spans(
    documents: list[tuple[str, list[tuple[int, int]]]], lexicon: Lexicon
) -> list[list[Fields]]:
    """For each text, the fields of the entries that are stored for it."""
    notes = (ParsedNote(text, reader_of(lexicon)) for text, _ in documents)
    return [
        [_fields_of_span(note, *span) for span in spans]
        for note, (_, spans) in zip(notes, documents, strict=True)
    ]


def _fields_of_span(note: ParsedNote, start: int, end: int) -> Fields:
    finder = _finder_of(note.reader)
    unasserted = []
    sections = set()
    for index in note.sentences_within(start, end):
        unasserted += finder.words(note, index)
        sections.add(note.headings[index].name)
    return _fields(note.text[start:end], start, end, unasserted, sections)


def _fields(text: str, start: int, end: int, unasserted: list[str], sections: set[str]) -> Fields:
    words = parts_of(text)
    never_asserted = ""
    if unasserted:
        counts = Counter(words.split())
        unasserted_counts = Counter(parts_of(" ".join(unasserted)).split())
        never_asserted = " ".join(x for x, n in unasserted_counts.items() if n >= counts[x] > 0)
    section_words = parts_of(" ".join(sorted(sections))) if any(sections) else ""
    return Fields(start, end, f"{words} {extra_terms_of(text)}", never_asserted, section_words)


_finder_of = lru_cache(maxsize=4)(UnassertedWordFinder)
