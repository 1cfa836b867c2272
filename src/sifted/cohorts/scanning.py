"""Find and judge every mention in a stream of documents, on all cores."""

from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from operator import attrgetter
from typing import NamedTuple, TypeAlias

from sifted.embedding.adaptation.senses import score_senses
from sifted.io.records import Record
from sifted.notes.assertions import ParsedNote, status_of
from sifted.notes.lexicon import Lexicon
from sifted.notes.mentions import Mention, MentionFinder
from sifted.notes.patterns import fold
from sifted.notes.reader import reader_of
from sifted.runtime.processes import map_texts

_MAX_EVIDENCE_CONTEXT = 500  # characters of a very long sentence, on each side of the mention


class Evidence(NamedTuple):
    """A mention with its status. Offsets are into the document."""

    finding: int  # its index
    status: str
    section: str
    start: int  # of the sentence
    end: int
    mention_start: int
    mention_end: int
    cue_start: int  # equal to `cue_end` if there is no cue
    cue_end: int


# Each finding's name, followed by its synonyms.
Phrases: TypeAlias = tuple[tuple[str, ...], ...]
Scanned: TypeAlias = tuple[Record, list[Evidence]]


class Scanner:
    def __init__(self, phrases: Phrases, lexicon: Lexicon) -> None:
        self._reader = reader_of(lexicon)
        self._finder = MentionFinder(phrases, lexicon, score_senses)

    def evidence_in(self, text: str) -> list[Evidence]:
        folded = fold(text)
        if not self._finder.may_occur(folded):
            return []
        note = ParsedNote(text, self._reader)
        return [_judged(note, mention) for mention in self._finder.mentions(note, folded)]


def scan(
    documents: Iterable[Record], phrases: Phrases, lexicon: Lexicon, workers: int
) -> Iterator[Scanned]:
    """Each document with its evidence, in order."""
    scan_texts = partial(_scan_texts, phrases=phrases, lexicon=lexicon)
    for batch, evidence in map_texts(scan_texts, documents, attrgetter("text"), workers):
        yield from zip(batch, evidence, strict=True)


@lru_cache(maxsize=4)
def scanner_for(phrases: Phrases, lexicon: Lexicon) -> Scanner:
    return Scanner(phrases, lexicon)


def _scan_texts(texts: list[str], phrases: Phrases, lexicon: Lexicon) -> list[list[Evidence]]:
    return list(map(scanner_for(phrases, lexicon).evidence_in, texts))


def _judged(note: ParsedNote, mention: Mention) -> Evidence:
    cues = note.cues(mention.core_start, mention.core_end)
    status = status_of(cues)
    index = note.sentence_at(mention.start)
    start, end, _ = note.spans[index]
    return Evidence(
        mention.finding,
        status,
        note.headings[index].name,
        max(start, mention.start - _MAX_EVIDENCE_CONTEXT),
        min(end, mention.end + _MAX_EVIDENCE_CONTEXT),
        mention.start,
        mention.end,
        *cues.get(status, (0, 0)),
    )
