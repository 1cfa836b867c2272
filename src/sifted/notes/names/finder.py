"""`NameFinder`: reads a note's sentences for names, with the abbreviations that it defines."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import TypeAlias

from sifted.notes.assertions import ParsedNote
from sifted.notes.names.definitions import close_definitions_in
from sifted.notes.names.matching import Mention, NameMatch, NameMatcher
from sifted.notes.names.senses import NameContext
from sifted.notes.names.spellings import is_abbreviation, words_of
from sifted.notes.names.text_filter import TextFilter
from sifted.notes.names.words import Closeness, SentenceWords
from sifted.notes.tokens import fold, tokenize

# Each match that counts, after its concept or finding.
Chosen: TypeAlias = list[tuple[int, NameMatch]]
# For each abbreviation that a note defines, in lower case: how it is written, and what it stands
# for. That is None if it keeps its usual meaning.
Definitions: TypeAlias = Mapping[str, tuple[str, list[int] | None]]

_LABEL_END = re.compile(r"(?: \w+)? ?:")
_ARTICLE = re.compile(r"a\s+\w")
_CUES_IN_NAMES = frozenset(("absent", "negative"))
_PREPOSITIONS = frozenset(("on", "at", "with", "after", "during", "when", "while"))
_MAX_REMEMBERED, _MAX_REMEMBERED_LENGTH = 20_000, 300  # sentences, and characters of each
_DEFINED = -1  # the name of a match that a definition gives


class NameFinder(ABC):
    def __init__(self, matcher: NameMatcher) -> None:
        self._matcher = matcher
        # Recent sentences, each with where it stood and its mentions there.
        self._read: dict[tuple[str, str, TextFilter | None], tuple[int, list[Mention]]] = {}

    @abstractmethod
    def _choose(self, matches: list[NameMatch], context: NameContext) -> Chosen:
        """Decide which of a sentence's matches count, and for what."""

    @abstractmethod
    def _may_be_heading(self, mention: Mention, heading: str, note: ParsedNote) -> bool:
        """Whether a mention that is within this section's heading counts."""

    def mentions(
        self,
        note: ParsedNote,
        only: TextFilter | None = None,
        sentences: Iterable[int] | None = None,
    ) -> list[Mention]:
        """In order. Only the sentences with these indices, and that pass the filter, are read."""
        text, found = note.text, []
        definitions = self._definitions(text)
        indices = range(len(note.spans)) if sentences is None else sentences
        if only:
            passing = set(only.passing(text, note.spans))
            for written in (written for written, targets in definitions.values() if targets):
                passing.update(
                    note.sentence_at(x.start()) for x in re.finditer(re.escape(written), text)
                )
            indices = (
                sorted(passing) if sentences is None else filter(passing.__contains__, indices)
            )
        for index in indices:
            start = note.spans[index][0]
            heading = note.headings[index]
            mentions = self._sentence_mentions(note, index, definitions, only)
            if heading.start == start and heading.name:
                mentions = [
                    x
                    for x in mentions
                    if x.start >= heading.end or self._may_be_heading(x, heading.name, note)
                ]
            found += mentions
        return found

    def _sentence_mentions(
        self, note: ParsedNote, index: int, definitions: Definitions, only: TextFilter | None
    ) -> list[Mention]:
        """A sentence that comes again under the same heading is read once."""
        (start, end, _), section = note.spans[index], note.headings[index].name
        key = note.text[start:end], section, only
        if not definitions and (known := self._read.get(key)):
            shift = start - known[0]
            return [
                Mention(x, a + shift, b + shift, c + shift, d + shift) for x, a, b, c, d in known[1]
            ]
        tokens = note.tokens(index)
        context = NameContext(note.text, self._matcher.reader.words(tokens), section, tokens)
        mentions = self._mentions(context, definitions, only)
        if not definitions and end - start <= _MAX_REMEMBERED_LENGTH:
            if len(self._read) >= _MAX_REMEMBERED:
                self._read.clear()
            self._read[key] = start, mentions
        return mentions

    def _context_of(self, phrase: str) -> NameContext:
        tokens = tokenize(fold(phrase))
        return NameContext(phrase, self._matcher.reader.words(tokens), "", tokens)

    def _mentions(
        self, context: NameContext, definitions: Definitions, only: TextFilter | None = None
    ) -> list[Mention]:
        if definitions:
            context = context._replace(sentence=_without_short_forms(context.sentence, definitions))
        matches = self._matcher.matches(context.sentence.words)
        if only and not definitions:
            matches = self._deciding(matches, only)
        if not (matches or definitions):
            return []
        matches = [x for x in matches if len(x.positions) == 1 or not _ends_in_article(x, context)]
        chosen = self._choose(matches, context)
        if definitions:
            chosen = _with_definitions(chosen, context, definitions)
        mentions = [_mention(target, match, context.sentence) for target, match in chosen]
        return sorted(set(mentions), key=_reading_order) if len(mentions) > 1 else mentions

    def _deciding(self, matches: list[NameMatch], only: TextFilter) -> list[NameMatch]:
        """The matches on which it depends whether the wanted ones count, and with what value."""
        return matches

    def _definitions(self, text: str) -> Definitions:
        """A long form that ends in a name is a kind of that thing, so its short form is too."""
        definitions = {}
        for short_form, long_form in _defined_in(text):
            if is_abbreviation(short_form) and short_form.isalnum():
                named = self._mentions(self._context_of(long_form), {})
                targets = [x.target for x in named if x.end == len(long_form)]
                is_usual = not targets and self._may_agree(short_form, long_form)
                written = short_form.removesuffix("s")
                definitions[written.lower()] = (written, None if is_usual else targets)
        return definitions

    def _may_agree(self, short_form: str, long_form: str) -> bool:
        """Whether an unknown long form may be another wording of the short form's usual sense."""
        known = self._words_of_senses(short_form)
        return any(word in known for word in words_of(long_form) if len(word) > 3)

    @abstractmethod
    def _words_of_senses(self, short_form: str) -> set[str]: ...


@lru_cache(maxsize=1)
def _defined_in(text: str) -> list[tuple[str, str]]:
    """Concepts and typed phrases are looked for in the same note, one after the other."""
    return list(close_definitions_in(text))


def _mention(target: int, match: NameMatch, sentence: SentenceWords) -> Mention:
    first, last = match.positions[0], match.positions[-1]
    start, end = sentence.starts[first], sentence.ends[last]
    has_prefix = (
        first > 0 and sentence.ends[first - 1] == start and sentence.words[first - 1].text.isalpha()
    )
    whole_start = sentence.starts[first - 1] if has_prefix else start  # "nonsmoker"
    gaps = last - first + 1 - len(match.positions)
    if not gaps:
        return Mention(target, whole_start, end, start, end)
    own = [sentence.words[position].text for position in match.positions]
    has_own_cue = not _CUES_IN_NAMES.isdisjoint(own)  # "reflexes are absent" asserts their absence
    if has_own_cue or (gaps == 1 and sentence.words[first + 1].text == "of"):
        return Mention(target, whole_start, end, start, end)
    # The status of "pain or dyspnea on exertion" is that of its pain.
    heads = (
        at for at, word in zip(match.positions, own[1:], strict=False) if word in _PREPOSITIONS
    )
    head = next(heads, match.head)
    return Mention(target, whole_start, end, sentence.starts[head], sentence.ends[head])


def _reading_order(mention: Mention) -> tuple[int, ...]:
    return mention.start, -mention.end, mention.core_start, mention.target


def _ends_in_article(match: NameMatch, context: NameContext) -> bool:
    """As does "vitamin C and a multivitamin", which is no mention of vitamin A."""
    start = context.sentence.starts[match.positions[-1]]
    return _ARTICLE.match(context.text, start) is not None and not match.is_contiguous


def _without_short_forms(sentence: SentenceWords, definitions: Definitions) -> SentenceWords:
    """Read "kidney disease (CKD) stage 3" as one name."""
    texts = [word.text for word in sentence.words]
    dropped = {
        position + step
        for position in range(2, len(texts) - 1)
        if texts[position - 1] in "([" and texts[position + 1] in ")]"
        if texts[position] in definitions or texts[position].removesuffix("s") in definitions
        for step in (-1, 0, 1)
    }
    if not dropped:
        return sentence
    kept = [position for position in range(len(texts)) if position not in dropped]
    words, starts, ends = sentence
    return SentenceWords(
        [words[x] for x in kept], [starts[x] for x in kept], [ends[x] for x in kept]
    )


def _with_definitions(chosen: Chosen, context: NameContext, definitions: Definitions) -> Chosen:
    """The note's own meaning of a short form replaces any other, unless it is in a longer name."""
    in_longer_name = {x for _, match in chosen if len(match.positions) > 1 for x in match.positions}
    defined: dict[tuple[int, ...], list[int]] = {}
    for position, word in enumerate(context.sentence.words):
        definition = definitions.get(word.text) or definitions.get(word.text.removesuffix("s"))
        written, targets = definition or ("", None)
        if targets is not None and context.written(position, position).startswith(written):
            defined[position,] = [] if position in in_longer_name else targets
    return [pair for pair in chosen if pair[1].positions not in defined] + [
        (target, NameMatch(_DEFINED, positions, positions[0], Closeness.SAME))
        for positions, targets in defined.items()
        for target in targets
    ]


def without_repeats(mentions: Iterable[Mention], note: ParsedNote) -> list[Mention]:
    """Of a target's overlapping mentions only the longest, and none that is only a label.

    In "Chest pain: denies any chest pain", the label announces the statement.
    """
    kept: list[Mention | None] = []
    latest: dict[int, tuple[int, Mention]] = {}  # for each target, with its place in `kept`
    for mention in sorted(mentions, key=_reading_order):
        if mention.target in latest:
            place, earlier = latest[mention.target]
            if mention.start < earlier.end:
                continue
            if _is_label_of(earlier, mention, note):
                kept[place] = None
        latest[mention.target] = (len(kept), mention)
        kept.append(mention)
    return list(filter(None, kept))


def _is_label_of(label: Mention, later: Mention, note: ParsedNote) -> bool:
    if not _LABEL_END.match(note.text, label.end):
        return False
    index = note.sentence_at(label.start)
    is_own_line = note.text[note.spans[index][1] - 1] == ":"
    return note.sentence_at(later.start) <= index + is_own_line
