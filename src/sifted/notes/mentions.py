"""Find the mentions of findings in a note: beyond the literal phrase, but never a sibling."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import lru_cache
from operator import add
from typing import NamedTuple, TypeAlias

from sifted.errors import SiftedError
from sifted.notes.abbreviations import abbreviations_of
from sifted.notes.assertions import ParsedNote
from sifted.notes.lexicon import Lexicon
from sifted.notes.patterns import fold
from sifted.notes.phrases import Forms, Pattern, PhraseMatcher
from sifted.notes.word_forms import WordForms

# Words, and the punctuation between them. A hyphen or a possessive "'s" is neither.
_DECIMAL = r"(?<![^\W_])\d*\.\d[^\W_]*"  # one word, so that "2.5 mg" is no mention of "5 mg"
_WORD = re.compile(rf"(?:'s\b|-(?=\w)(?<=\w-))?+({_DECIMAL}|[^\W_]+|[^\w\s'])")
_BEFORE_FRACTION = re.compile(r"(?<![^\W_])\d*\.$")
_LABEL_END = re.compile(r"(?: \w+)? ?:")
_CAPITALS = re.compile(r"[A-Z\d]+|[A-Z\d]{2,}s")
_ACRONYM_LIKE_A_PLURAL = re.compile(r"[A-Z]{2}[^\W\dISUa-z]S")  # "TENS" is not "ten"
_ARTICLE = re.compile(r"a\s+\w")
_LETTERS = re.compile(rf"{_DECIMAL}|[^\W_]*")
_REACH = 120  # characters on each side of a head in which its modifiers are looked for
_MIN_COMPOUND_HEAD = 6  # letters; "pain" is in too many other words
_MIN_COMBINING_FORM = 4
_MAX_WORD_LENGTH = 60
_MIN_STEM = 4
_MAX_ENDING = 3
_USUAL_SENSE_BONUS = 0.06  # which decides where the context says little


class Mention(NamedTuple):
    finding: int  # its index
    start: int
    end: int
    # The words whose status counts: all of a literal phrase, or the head of a scattered one.
    core_start: int
    core_end: int


class _Search(NamedTuple):
    finding: int
    pattern: Pattern
    needs_capitals: bool = False  # for an abbreviation that spells an ordinary word
    # For an ambiguous abbreviation: all its long forms, and the one that it must have here.
    senses: tuple[str, ...] = ()
    sense: str = ""


# Given the words before and after an abbreviation, how well each sense's description suits them.
SenseScorer: TypeAlias = Callable[[list[str], list[str], list[str]], list[float]]


class MentionFinder:
    """Finds each of `findings`, which is a name followed by its synonyms.

    Attributes:
        patterns: Each pattern that is looked for, after the index of its finding.
    """

    def __init__(
        self, findings: Sequence[Sequence[str]], lexicon: Lexicon, score_senses: SenseScorer
    ) -> None:
        self._score_senses = score_senses
        self._listed = abbreviations_of(lexicon)
        self._forms = _word_forms(lexicon)
        self._matcher = PhraseMatcher(lexicon)
        self._excluding_prefixes = lexicon.word_set("excluding_prefixes")
        self._compound_starts = lexicon.word_set("compound_starts")
        suffixes = "|".join(map(re.escape, lexicon.words("negating_suffixes")))
        self._negating_suffix = re.compile(f"(?:{suffixes})$")
        self._attached_prefixes = {
            x for cues in lexicon.groups("prefix_cues").values() for x in cues
        }
        self._abbreviations = _abbreviations(lexicon)
        searches = {
            search
            for index, phrases in enumerate(findings)
            for phrase in phrases
            for search in self._searches(index, phrase)
        }
        self.patterns = {(search.finding, search.pattern) for search in searches}
        # Notes are searched for the start that a head's forms share, which `str.find` does quickly.
        self._by_stem: dict[str, list[tuple[_Search, list[str]]]] = defaultdict(list)
        for search in searches:
            modifiers = search.pattern.modifiers
            modifier_stems = _stems(modifiers[0]) if modifiers else [""]
            for stem in _stems(search.pattern.head):
                self._by_stem[stem].append((search, modifier_stems))

    def may_occur(self, folded: str) -> bool:
        return any(map(folded.__contains__, self._by_stem))

    def mentions(self, note: ParsedNote, folded: str) -> list[Mention]:
        """In order. Of overlapping mentions of one finding, only the longest is given."""
        found: list[Mention] = []
        is_in_note = folded.__contains__
        for stem in filter(is_in_note, self._by_stem):
            for search, modifier_stems in self._by_stem[stem]:
                if any(map(is_in_note, modifier_stems)):
                    found += self._occurrences(search, stem, note, folded)
        return found if len(found) < 2 else _without_labels(_without_overlaps(found), note)

    def _occurrences(
        self, search: _Search, stem: str, note: ParsedNote, folded: str
    ) -> Iterator[Mention]:
        forms = search.pattern.head
        if len(stem) == 1 and search.pattern.modifiers:  # a letter is within too many words
            for match in re.finditer(rf"(?<![^\W_]){re.escape(stem)}[^\W_]*", folded):
                mention = match[0] in forms and self._mention(search, note, folded, *match.span())
                if mention and not _ends_in_article(mention, note.text):
                    yield mention
            return
        start = folded.find(stem)
        while start >= 0:
            end = _end_of_word(folded, start)
            word = folded[start:end]
            if word not in forms:
                word = self._negating_suffix.sub("", word)
            if word in forms:
                mention = self._mention(search, note, folded, start, start + len(word))
                if mention:
                    yield mention
            start = folded.find(stem, max(end, start + 1))

    def _mention(
        self, search: _Search, note: ParsedNote, folded: str, start: int, end: int
    ) -> Mention | None:
        """The mention whose head is `folded[start:end]`, if there is one."""
        core_start = start
        if folded[start].isdigit() and _BEFORE_FRACTION.search(folded, max(start - 20, 0), start):
            return None
        if start and folded[start - 1].isalnum():
            prefix = _prefix_before(folded, start)
            start -= len(prefix)
            if prefix not in self._attached_prefixes:
                if not self._is_compound(prefix, folded[core_start:end]):
                    return None
                core_start = start
        if search.needs_capitals:
            heading = note.headings[note.sentence_at(start)]
            is_heading = heading.start <= start < heading.end  # "PE:" is the physical examination
            if is_heading or not _CAPITALS.fullmatch(note.text, core_start, end):
                return None
        if search.senses and self._sense_at(search.senses, folded, start, end) != search.sense:
            return None
        head = Mention(search.finding, start, end, core_start, end)
        return (
            self._with_modifiers(search.pattern, head, note, folded)
            if search.pattern.modifiers
            else head
        )

    def _sense_at(self, senses: tuple[str, ...], folded: str, start: int, end: int) -> str:
        before = _WORD.findall(folded, max(start - _REACH, 0), start)
        after = _WORD.findall(folded, end, end + _REACH)
        listed = self._listed
        scores = self._score_senses(before, after, list(map(listed.description, senses)))
        bonuses = (_USUAL_SENSE_BONUS * (sense in listed.usual_senses) for sense in senses)
        return max(zip(map(add, scores, bonuses), senses, strict=True))[1]

    def _with_modifiers(
        self, pattern: Pattern, head: Mention, note: ParsedNote, folded: str
    ) -> Mention | None:
        """The head's mention widened to the whole phrase, or None if a modifier is missing."""
        sentence_start, sentence_end, _ = note.spans[note.sentence_at(head.start)]
        window_start = max(sentence_start, head.start - _REACH)
        window_end = min(sentence_end, head.end + _REACH)
        is_whole_word = (
            head.core_start == head.start and not folded[head.end : head.end + 1].isalpha()
        )

        # The usual case: the modifiers stand right before the head.
        literal = folded[window_start : head.start].split(" ")[-len(pattern.modifiers) - 1 :]
        matched = sum(map(frozenset.__contains__, pattern.modifiers, literal))
        if (
            is_whole_word
            and matched == len(pattern.modifiers) == len(literal) - 1
            and not literal[-1]
        ):
            start = head.start - len(" ".join(literal))
            return Mention(head.finding, start, head.end, start, head.end)
        words = _WORD.findall(folded, window_start, window_end)
        if pattern.modifiers[0].isdisjoint(words):
            return None
        matches = list(_WORD.finditer(folded, window_start, window_end))
        position = sum(match.end() <= head.start for match in matches)
        extent = self._matcher.extent(pattern, words, position) if position < len(words) else None
        if extent is None:
            return None
        first, last = extent
        start, end = matches[first].start(1), matches[last].end()
        is_contiguous = last - first <= len(pattern.modifiers) + (words[first + 1] == "of")
        if is_contiguous and is_whole_word:
            return Mention(head.finding, start, end, start, end)
        return head._replace(start=start, end=end)

    def _is_compound(self, prefix: str, word: str) -> bool:
        """Whether the whole word names a kind of `word`, as "bronchopneumonia" does."""
        is_combining_form = len(prefix) >= _MIN_COMBINING_FORM and prefix.endswith("o")
        is_kind = is_combining_form and prefix not in self._excluding_prefixes
        return is_kind and len(word) >= _MIN_COMPOUND_HEAD

    def _searches(self, finding: int, phrase: str) -> Iterator[_Search]:
        words = _words_of(phrase)
        if not words:
            raise SiftedError(f"The finding {phrase!r} has no word. Give one, such as 'pneumonia'.")
        if len(words) == 1 and phrase.strip().isupper() and self._needs_capitals(words[0]):
            yield _Search(finding, Pattern((), frozenset(words)), needs_capitals=True)
        elif _ACRONYM_LIKE_A_PLURAL.fullmatch(phrase.strip()):
            yield _Search(finding, Pattern((), frozenset(words)))
        else:
            yield from (_Search(finding, pattern) for pattern in self._patterns(words))
        wanted = [self._forms.forms(word, with_equivalents=len(words) > 1) for word in words]
        yield from self._abbreviation_searches(finding, words, wanted)

    def _abbreviation_searches(
        self, finding: int, words: list[str], wanted: list[Forms]
    ) -> Iterator[_Search]:
        """For the finding's short forms, and for its long form if it is an abbreviation."""
        listed = self._listed
        for long_form, long_words, short_forms in self._abbreviations:
            own = next((x for x, short_words in short_forms.items() if short_words == words), None)
            if own and listed.usual_sense(own) == long_form:
                yield from (_Search(finding, pattern) for pattern in self._patterns(long_words))
            if not _implies(long_words, wanted, is_condition=long_form in listed.conditions):
                if own and len(short_forms) == 1:  # its plural
                    yield self._short_form_search(finding, words)
                continue
            for short_form, short_words in short_forms.items():
                search = self._short_form_search(finding, short_words)
                senses = tuple(listed.senses[short_form])
                yield search._replace(senses=senses, sense=long_form) if len(senses) > 1 else search

    def _short_form_search(self, finding: int, words: list[str]) -> _Search:
        modifiers = tuple(frozenset([word]) for word in words[:-1])
        head = frozenset([words[-1], words[-1] + "s" * (len(words[-1]) > 1)])
        needs_capitals = len(words) == 1 and self._needs_capitals(words[0])
        return _Search(finding, Pattern(modifiers, head), needs_capitals)

    def _needs_capitals(self, abbreviation: str) -> bool:
        return len(abbreviation) <= 2 or abbreviation in self._listed.ordinary_words

    def _patterns(self, words: list[str]) -> Iterator[Pattern]:
        yield self._pattern(words)
        content = [word for word in words if word != "the"]
        if content.count("of") == 1 and content[0] != "of" != content[-1]:
            cut = content.index("of")
            yield self._pattern(content[cut + 1 :] + content[:cut])
        # A compound may be written open or closed: "air space", "airspace".
        for index in range(len(words) - 1):
            yield self._pattern(
                [*words[:index], words[index] + words[index + 1], *words[index + 2 :]]
            )
        for index, word in enumerate(words):
            for cut in range(3, len(word) - 3):
                if word[:cut] in self._compound_starts:
                    yield self._pattern(
                        [*words[:index], word[:cut], word[cut:], *words[index + 1 :]]
                    )

    def _pattern(self, words: list[str]) -> Pattern:
        forms = [self._forms.forms(word, with_equivalents=len(words) > 1) for word in words]
        return Pattern(tuple(forms[:-1]), forms[-1])


# A search makes a finder for each query, so what depends only on the lexicon is kept.
_word_forms = lru_cache(maxsize=4)(WordForms)


@lru_cache(maxsize=4)
def _abbreviations(lexicon: Lexicon) -> list[tuple[str, list[str], dict[str, list[str]]]]:
    """Each long form, its words, and the words of each of its abbreviations."""
    return [
        (long_form, _words_of(long_form), {x: _words_of(x) for x in short_forms})
        for long_form, short_forms in abbreviations_of(lexicon).short_forms.items()
    ]


def _ends_in_article(mention: Mention, text: str) -> bool:
    """As does "vitamin C and a multivitamin", which is no mention of vitamin A."""
    is_scattered = mention.core_start > mention.start
    return is_scattered and _ARTICLE.match(text, mention.core_start) is not None


def _words_of(phrase: str) -> list[str]:
    words: list[str] = _WORD.findall(fold(phrase))
    return words if any(word[0].isalnum() for word in words) else []


def _implies(words: list[str], wanted: list[Forms], *, is_condition: bool) -> bool:
    """Whether a long form has each wanted form, in order. Only a condition may have more words."""
    if len(words) < len(wanted) or (len(words) > len(wanted) and not is_condition):
        return False
    if words[0] == "non" and words[1] in wanted[0]:  # "non small cell lung cancer"
        return False
    rest = iter(words)
    return all(any(word in forms for word in rest) for forms in wanted)


def _stems(forms: Collection[str]) -> list[str]:
    """A few strings, each at most an ending shorter than a form, with which all the forms start."""
    shared = os.path.commonprefix(list(forms))  # noqa: RUF071 (these are not paths)
    shortest = min(map(len, forms))
    if len(shared) >= max(min(shortest, _MIN_STEM), shortest - _MAX_ENDING):
        return [shared]
    groups = defaultdict(list)
    for form in forms:
        groups[form[: len(shared) + 1]].append(form)
    return [stem for group in groups.values() for stem in _stems(group)]


def _end_of_word(text: str, start: int) -> int:
    match = _LETTERS.match(text, start)
    return match.end() if match else start


def _prefix_before(text: str, start: int) -> str:
    backwards = text[max(0, start - _MAX_WORD_LENGTH) : start][::-1]
    return backwards[: _end_of_word(backwards, 0)][::-1]


def _without_overlaps(mentions: list[Mention]) -> list[Mention]:
    mentions.sort(
        key=lambda mention: (mention.start, -mention.end, mention.core_start, mention.finding)
    )
    ends: dict[int, int] = {}
    kept = []
    for mention in mentions:
        if mention.start >= ends.get(mention.finding, 0):
            kept.append(mention)
            ends[mention.finding] = mention.end
    return kept


def _without_labels(mentions: list[Mention], note: ParsedNote) -> list[Mention]:
    """In "Chest pain: denies any chest pain", the label only announces the statement."""
    following: dict[int, Mention] = {}
    kept = []
    for mention in reversed(mentions):
        later = following.get(mention.finding)
        following[mention.finding] = mention
        if later and _LABEL_END.match(note.text, mention.end):
            index = note.sentence_at(mention.start)
            is_own_line = note.text[note.spans[index][1] - 1] == ":"
            if note.sentence_at(later.start) <= index + is_own_line:
                continue
        kept.append(mention)
    return kept[::-1]
