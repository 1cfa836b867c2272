"""Read a query: its operators, and the findings that it asks for or denies."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from sifted.embedding.adaptation.senses import score_senses
from sifted.notes.assertions import ParsedNote
from sifted.notes.cues import WORD, Marker
from sifted.notes.lexicon import stop_words
from sifted.notes.names.findings import PhraseFinder
from sifted.notes.reader import NoteReader
from sifted.notes.tokens import END, START, TOKEN, fold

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
_NEXT_WORD = re.compile(r" +\w")


class Finding(NamedTuple):
    text: str
    status: str  # that the query gives it: "absent" in "no effusion"
    negated: bool  # also true in "no family history of asthma", whose status is "someone else"


@dataclass(frozen=True)
class Query:
    """A query, whose `text` lacks the operators' signs and the excluded words."""

    text: str
    reader: NoteReader
    required: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()

    @classmethod
    def with_operators(cls, typed: str, reader: NoteReader) -> "Query":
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

        return cls(_OPERATOR.sub(take, typed), reader, tuple(required), tuple(excluded))

    @cached_property
    def findings(self) -> list[Finding]:
        """The phrases between the query's cues, commas and conjunctions. Prose has none."""
        text = self.text.strip().rstrip("?. ")
        if len(text) > _MAX_QUERY_LENGTH or len(text.split()) > _MAX_QUERY_WORDS:
            return []
        note = ParsedNote(text, self.reader)
        findings = []
        for start, end in _phrases(text, self.reader):
            assertion = note.assertion(start, end)
            findings.append(Finding(text[start:end], assertion.status, assertion.negated))
        if any(len(finding.text.split()) > _MAX_FINDING_WORDS for finding in findings):
            return []
        return list(dict.fromkeys(findings))

    @cached_property
    def finder(self) -> PhraseFinder:
        return PhraseFinder(
            [[finding.text] for finding in self.findings], self.reader.lexicon, score_senses
        )


def _phrases(text: str, reader: NoteReader) -> Iterator[tuple[int, int]]:
    """The start and end of each phrase. It neither starts nor ends with a filler, such as "has"."""
    matches = list(TOKEN.finditer(fold(text)))
    tokens = [START, *(match[0] for match in matches), END]
    breaks = {len(matches)}
    for marker in reader.scopes.scanner.scan(tokens):
        if _is_break(marker, tokens):
            breaks.update(range(marker[0] - 1, marker[1] - 1))
    fillers = reader.lexicon.word_set("query_fillers").union(stop_words())
    start = 0
    for end in sorted(breaks):
        words = [match for match in matches[start:end] if not _is_filler(text, match, fillers)]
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
