"""`NoteReader`: the word lists, compiled once for all the steps of reading a note."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache

from sifted.notes.cues import cue_classes
from sifted.notes.headings import Headings
from sifted.notes.lexicon import Lexicon, Rules
from sifted.notes.lists import ParentFinder
from sifted.notes.patterns import PatternParser
from sifted.notes.pronouns import Pronouns
from sifted.notes.scopes.rules import Scopes
from sifted.notes.scopes.switches import Switches
from sifted.notes.sections import SectionFinder
from sifted.notes.sentences import SentenceSplitter
from sifted.runtime.memo import Memo


class NoteReader:
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self.headings = Headings(lexicon)
        self._parser = PatternParser(lexicon.groups("word_sets"))
        self._scopes_by_classes: dict[tuple[str, ...], Scopes] = {}
        self.scopes_for = Memo(self._scopes_for).__getitem__
        self.scopes = self.scopes_for("")
        self.switches = Switches(lexicon)
        self.pronouns = Pronouns(lexicon)
        self.negating_suffixes = lexicon.word_set("negating_suffixes")
        self.privatives = lexicon.word_set("privative_words")
        self.past_habits = lexicon.word_set("past_habits")
        self.problem_sections = lexicon.word_set("problem_sections")
        self.splitter = SentenceSplitter(lexicon, self.headings)
        self.sections = SectionFinder(lexicon, self.headings, self.scopes.scanner, self.pronouns)
        self.parents = ParentFinder(lexicon, self.scopes.scanner)
        answers = "|".join(map(re.escape, lexicon.words("answers")))
        self.tab_before_answer = re.compile(rf"(?<=[\w)])\t(?=\s*(?:{answers})\.?\s*(?:$|\t))")

    def _scopes_for(self, kind: str) -> Scopes:
        """Kinds with the same cues share them, and each set is compiled when it is first needed."""
        classes = cue_classes(self.lexicon, kind)
        if tuple(classes) not in self._scopes_by_classes:
            self._scopes_by_classes[tuple(classes)] = Scopes(self.lexicon, self._parser, classes)
        return self._scopes_by_classes[tuple(classes)]

    def sentence_texts(self, texts: Iterable[str]) -> list[str]:
        return [text[start:end] for text in texts for start, end, _ in self.splitter.split(text)]

    def sentences(self, text: str) -> list[tuple[int, int, str]]:
        """Each sentence's start, end and section."""
        spans = self.splitter.split(text)
        headings = self.sections.headings_of(text, spans)
        return [(span[0], span[1], x.name) for span, x in zip(spans, headings, strict=True)]


def reader_for(rules: Rules | None = None) -> NoteReader:
    return _default_reader() if rules is None else reader_of(Lexicon(rules))


@cache
def _default_reader() -> NoteReader:
    return reader_of(Lexicon())


@lru_cache(maxsize=4)
def reader_of(lexicon: Lexicon) -> NoteReader:
    """Compiling takes far longer than reading a note, so recent readers are kept."""
    return NoteReader(lexicon)
