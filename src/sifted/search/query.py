"""Read a query: its operators, and the findings that it asks for or denies."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from sifted.embedding.adaptation.senses import score_senses
from sifted.kernel.note_loops import TOKEN
from sifted.notes.assertions import ParsedNote, status_of
from sifted.notes.cues import WORD, Marker
from sifted.notes.lexicon import stop_words
from sifted.notes.mentions import MentionReader
from sifted.notes.names.findings import PhraseFinder
from sifted.notes.names.spellings import is_abbreviation
from sifted.notes.names.text_filter import TextFilter
from sifted.notes.reader import NoteReader
from sifted.notes.statuses import ABSENT
from sifted.notes.tokens import END, START, fold
from sifted.notes.vocabulary.concept import REPORTED_KINDS

# A quoted phrase with an optional sign, or a signed word. A sign before a number is part of it.
_OPERATOR = re.compile(
    r"""(?<!\S)(?:(?P<sign>[-+]?)["“„](?P<phrase>[^"“”]*\w[^"“”]*)["”“]
                | (?P<word_sign>[-+])(?P<word>(?![\d.,%]+(?!\S))\w\S*))""",
    re.VERBOSE,
)
# A longer query is prose, which is ranked without regard to what texts assert.
_MAX_QUERY_WORDS = 12
_MAX_QUERY_LENGTH = 200
_MAX_FINDING_WORDS = 8
_MAX_NAMED_LENGTH = 2000  # characters in which names are looked for
_WORD = re.compile(r"[^\W_]")
_LIST = re.compile(r",| (?:and|or) ")
_NEXT_WORD = re.compile(r" +\w")


class Finding(NamedTuple):
    text: str
    status: str  # that the query gives it: "absent" in "no effusion"
    negated: bool  # also true in "no family history of asthma", whose status is "someone else"
    concepts: tuple[int, ...] = ()  # which the whole of it names. Without any, its words count.

    @property
    def counts_by_words(self) -> bool:
        """An abbreviation is meant as it is typed, where the vocabulary would need a context."""
        return not self.concepts or is_abbreviation(self.text)


class QueryName(NamedTuple):
    """A concept's name within a query."""

    start: int
    end: int
    concepts: tuple[int, ...]


@dataclass(frozen=True)
class Query:
    """A query, whose `text` lacks the operators' signs and the excluded words."""

    text: str
    reader: NoteReader
    mentions: MentionReader
    required: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()

    @classmethod
    def with_operators(cls, typed: str, reader: NoteReader, mentions: MentionReader) -> "Query":
        """Read `"a phrase"`, `+required` and `-excluded`. Anything else stays text."""
        required: list[str] = []
        excluded: list[str] = []

        def take(match: re.Match[str]) -> str:
            words = match["phrase"] or match["word"]
            is_excluded = "-" in (match["sign"], match["word_sign"])
            (excluded if is_excluded else required).append(words)
            if is_excluded:
                return ""
            # A comma keeps a phrase, or one of "+fever +cough", apart as a finding of its own.
            rest = typed[match.end() :].strip()
            stands_alone = match["phrase"] or _OPERATOR.match(rest)
            return f"{words}," if rest and stands_alone else words

        return cls(_OPERATOR.sub(take, typed), reader, mentions, tuple(required), tuple(excluded))

    @cached_property
    def findings(self) -> list[Finding]:
        """The phrases between the query's cues, commas and conjunctions. Prose has none."""
        text = self.text.rstrip("?. \t\n")
        if len(text.strip()) > _MAX_QUERY_LENGTH or len(text.split()) > _MAX_QUERY_WORDS:
            return []
        note = ParsedNote(text, self.reader)
        findings = []
        for start, end in _phrases(text, self.reader, list(filter(self._is_whole, self.names))):
            concepts = self._concepts_of(text[start:end])
            cues = note.cues(start, end, self.mentions.cue_kind(concepts[0]) if concepts else "")
            findings.append(Finding(text[start:end], status_of(cues), ABSENT in cues, concepts))
        if any(len(finding.text.split()) > _MAX_FINDING_WORDS for finding in findings):
            return []
        return list(dict.fromkeys(findings))

    @cached_property
    def names(self) -> list[QueryName]:
        """In order and apart. A query that is only a name needs no context to count as one."""
        text, concept = self.text[:_MAX_NAMED_LENGTH], self.mentions.vocabulary.concept
        whole = text.strip()
        if len(whole) <= _MAX_QUERY_LENGTH and (concepts := self._concepts_of(whole)):
            return [QueryName(text.index(whole), len(text.rstrip()), concepts)]
        names: list[QueryName] = []
        for x, _ in self.mentions.mentions(ParsedNote(text, self.reader)):
            is_apart = not names or x.start >= names[-1].end
            is_contiguous = (x.start, x.end) == (x.core_start, x.core_end)
            if is_apart and is_contiguous and concept(x.target).kind in REPORTED_KINDS:
                names.append(QueryName(x.start, x.end, (x.target,)))
        return names

    def _is_whole(self, name: QueryName) -> bool:
        """Whether it has several words, and is no list of findings, as "nausea and vomiting" is."""
        text, above = self.text[name.start : name.end], self.mentions.vocabulary.above
        parts = _LIST.split(text)
        broader = {x for concept in name.concepts for x in above(concept)}
        is_list = len(parts) > 1 and any(broader.intersection(self._concepts_of(x)) for x in parts)
        return " " in text and not is_list

    def _concepts_of(self, phrase: str) -> tuple[int, ...]:
        finder = self.mentions.finder
        if not _WORD.search(phrase) or finder.is_broad_term(phrase):
            return ()
        return tuple(finder.named(phrase, kinds=REPORTED_KINDS))

    @property
    def asks_for_concepts(self) -> bool:
        """Whether reading a text tells for certain that it has the findings."""
        return bool(self.findings) and all(finding.concepts for finding in self.findings)

    @cached_property
    def with_preferred_names(self) -> str:
        """The text with each name as its concept's own: "vomiting" for "throwing up"."""
        text = self.text
        for start, end, concepts in reversed(self.names):
            text = text[:start] + self.mentions.vocabulary.concept(concepts[0]).name + text[end:]
        return text

    @cached_property
    def finder(self) -> PhraseFinder:
        """Finds the findings by their words."""
        phrases = [[finding.text] for finding in self.findings]
        return PhraseFinder(phrases, self.reader.lexicon, score_senses)

    @cached_property
    def concept_filter(self) -> TextFilter | None:
        """Every text with a finding's concept passes it."""
        concepts = frozenset(x for finding in self.findings for x in finding.concepts)
        return _filter_for(self.mentions, concepts) if concepts else None


@lru_cache(maxsize=8)
def _filter_for(mentions: MentionReader, concepts: frozenset[int]) -> TextFilter:
    return mentions.finder.filter_for(mentions.vocabulary.below(concepts))


def _phrases(text: str, reader: NoteReader, names: list[QueryName]) -> Iterator[tuple[int, int]]:
    """The start and end of each phrase. It neither starts nor ends with a filler, such as "has".

    A word of one of the names is neither a cue nor a filler: "unable to sleep", "throwing up".
    """
    matches = list(TOKEN.finditer(fold(text)))
    tokens = [START, *(match[0] for match in matches), END]
    named = {i for i, x in enumerate(matches) if any(y.start <= x.start() < y.end for y in names)}
    breaks = {len(matches)}
    for marker in reader.scopes.scanner.scan(tokens):
        if _is_break(marker, tokens):
            breaks.update(set(range(marker[0] - 1, marker[1] - 1)) - named)
    fillers = reader.lexicon.word_set("query_fillers").union(stop_words())
    start = 0
    for end in sorted(breaks):
        own = enumerate(matches[start:end], start)
        words = [x for i, x in own if i in named or not _is_filler(text, x, fillers)]
        if words:
            yield words[0].start(), _end_of_word(text, words[-1].end())
        start = end + 1


def _is_break(marker: Marker, tokens: list[str]) -> bool:
    start, end, roles = marker
    if roles.separator:  # but not within "n/v", "D&C" or "1,000"
        return tokens[start] not in ("/", "&")
    if roles.forward and all(cue.reach == WORD for cue in roles.forward):
        # "Non-smoker" denies a finding, but "non-Hodgkin lymphoma" is the name of one.
        return sum(token.isalnum() for token in tokens[end:]) == 1
    return bool(roles.forward or roles.backward) or tokens[start] in ("but", ";")


def _is_filler(text: str, match: re.Match[str], fillers: frozenset[str]) -> bool:
    written = text[match.start() : match.end()]
    if not written[0].isalnum():
        return True
    if len(written) == 1:  # a letter is a name in "vitamin a" and "A-fib", but not in "a cough"
        return (
            match[0] in fillers
            and _NEXT_WORD.match(text, match.end()) is not None
            and (written.islower() or not match.start())
        )
    is_acronym = written.isupper() and (written == text or not text.isupper())  # such as "ALL"
    return match[0] in fillers and not is_acronym


def _end_of_word(text: str, end: int) -> int:
    """Combining marks belong to the word before them, though `TOKEN` leaves them out."""
    while end < len(text) and unicodedata.category(text[end]).startswith("M"):
        end += 1
    return end
