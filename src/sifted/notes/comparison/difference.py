"""Describe the difference between two close texts."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import chain, compress, count, pairwise
from operator import ne
from typing import NamedTuple

from sifted.notes.comparison.canonical import Words
from sifted.notes.comparison.conflicts import (
    CONTENT_WORD,
    FACT_KINDS,
    KINDS,
    PARAPHRASE_KINDS,
    ConflictDetector,
)
from sifted.notes.comparison.copies import CopyDetector
from sifted.notes.comparison.exchanges import exchange_conflict
from sifted.notes.comparison.order import common_affix_lengths
from sifted.notes.comparison.rules import MergeRules
from sifted.runtime.memo import Memo

_MAX_SHOWN_WORDS = 12
_MAX_SUBSTITUTIONS = 3  # for the fast path, which looks only at the words around them
_MAX_SHORT_TEXT = 60  # words. A longer text is described by its differing passages.
_MAX_SHOWN_PASSAGES = 4
_CONTEXT_WORDS = 2


class Difference(NamedTuple):
    kind: str
    words: str  # in the texts' own spelling: "1.5 -> 5.1"
    other_kinds: tuple[str, ...] = ()  # which are less serious

    @property
    def kinds(self) -> str:
        return ", ".join((self.kind, *self.other_kinds))

    def __str__(self) -> str:
        return f"{self.kinds}: {self.words}"


class Comparer(CopyDetector):
    """Also says how two texts differ."""

    def __init__(self, rules: MergeRules) -> None:
        super().__init__(rules)
        self._conflicts = ConflictDetector(rules)
        self._word_form = Memo(self.form).__getitem__

    def conflict(self, old: str, new: str) -> str:
        """The most serious kind of difference between two texts that are not copies."""
        return self._conflict(old, new, *map(self.canonicaliser.words, (old, new)))

    def _conflict(self, old: str, new: str, old_words: Words, new_words: Words) -> str:
        kind = old_words == new_words and exchange_conflict(old, new, self.rules.negations)
        return kind or self._conflicts.conflict(old_words, new_words)

    def difference(self, old: str, new: str) -> Difference:
        old_words, new_words = old.split(), new.split()
        if max(len(old_words), len(new_words)) > _MAX_SHORT_TEXT:
            passages = list(self._differing_passages(old_words, new_words))
            if passages:
                kinds = [self._kind_of_passage(*passage) for passage in passages]
                first, *rest = sorted(set(kinds), key=KINDS.index)
                facts = tuple(kind for kind in rest if kind in FACT_KINDS)
                return Difference(first, _format_passages(passages, kinds), facts)
        kind = None
        positions = _substituted_positions(old_words, new_words)
        if positions:
            # This is the commonest edit, and the neighbouring words usually show its conflict.
            kind = self._fact_near(old_words, new_words, positions)
            removed = [old_words[i] for i in positions]
            added = [new_words[i] for i in positions]
        else:
            prefix, suffix = common_affix_lengths(old_words, new_words)
            removed = old_words[prefix : len(old_words) - suffix]
            added = new_words[prefix : len(new_words) - suffix]
        if len(removed) > 1 or len(added) > 1:
            removed, added = self._without_shared_words(removed, added)
        kind = kind or self.conflict(old, new)
        others: tuple[str, ...] = ()
        if kind in FACT_KINDS and len(removed) + len(added) > 2:
            changed = self._conflicts.changed_facts(*map(self.canonicaliser.words, (old, new)))
            others = tuple(x for x in dict.fromkeys(changed) if x != kind and x in FACT_KINDS)
        return Difference(kind, " -> ".join(_format_edit(removed, added)), others)

    def _kind_of_passage(self, old: list[str], new: list[str]) -> str:
        if max(len(old), len(new)) > _MAX_SHORT_TEXT:  # it has facts of every kind
            return CONTENT_WORD
        return self.conflict(" ".join(old), " ".join(new))

    def plain_word(self, raw_word: str) -> str:
        """Its letters and digits in their standard spelling, or "" for an article."""
        rules = self.rules
        plain = ""
        for token in self.canonicaliser.tokens_of(raw_word.lower()):
            if token[0].isalnum() and token not in rules.ignored:
                plain += rules.unit_of.get(token, token)
        return plain

    def _fact_near(self, old: list[str], new: list[str], positions: list[int]) -> str | None:
        """Compare only the words at these positions, and one word on either side of each."""
        nearby = {position + offset for position in positions for offset in (-1, 0, 1)}
        window = [i for i in sorted(nearby) if 0 <= i < len(old)]
        old_window, new_window = (" ".join([words[i] for i in window]) for words in (old, new))
        old_words, new_words = map(self.canonicaliser.words, (old_window, new_window))
        kind = self._conflict(old_window, new_window, old_words, new_words)
        form = self.canonicaliser.form
        is_unsure = kind in PARAPHRASE_KINDS[1:] or form(old_words) == form(new_words)
        return None if is_unsure else kind

    def _without_shared_words(self, old: list[str], new: list[str]) -> tuple[list[str], list[str]]:
        """The words of each list that the other lacks, or both lists whole if there are none."""
        old_forms = list(map(self._word_form, old))
        new_forms = list(map(self._word_form, new))
        removed = _unmatched_words(old, old_forms, new_forms)
        added = _unmatched_words(new, new_forms, old_forms)
        return (removed, added) if removed or added else (old, new)

    def _differing_passages(
        self, old: list[str], new: list[str]
    ) -> Iterator[tuple[list[str], list[str]]]:
        """Each passage that was replaced, with a few words of context, or added or removed."""
        prefix, suffix = common_affix_lengths(old, new)
        if prefix + suffix == min(len(old), len(new)):  # one passage was added or removed
            if len(old) != len(new):
                yield _trimmed(old, new)
            return
        old_clauses, new_clauses = _clauses(old), _clauses(new)
        old_keys, new_keys = (
            [" ".join(x).lower() for x in clauses] for clauses in (old_clauses, new_clauses)
        )
        edits = SequenceMatcher(None, old_keys, new_keys).get_opcodes()
        for tag, old_start, old_end, new_start, new_end in edits:
            if tag == "equal":
                continue
            removed, added = old_clauses[old_start:old_end], new_clauses[new_start:new_end]
            if len(removed) != len(added):
                removed, added = [list(chain(*removed))], [list(chain(*added))]
            for old_words, new_words in zip(removed, added, strict=True):
                shorter, longer = sorted((len(old_words), len(new_words)))
                may_be_copies = longer <= 2 * shorter
                old_text, new_text = " ".join(old_words), " ".join(new_words)
                if not (may_be_copies and self.are_copies(old_text, new_text)):
                    yield _trimmed(old_words, new_words)


def _clauses(words: list[str]) -> list[list[str]]:
    """Cut after punctuation, and not at line breaks, so that wrapping makes no difference."""
    ends = [i for i, word in enumerate(words[:-1], 1) if word[-1] in ".:;!?"]
    return [words[start:end] for start, end in pairwise([0, *ends, len(words)])]


def _trimmed(old: list[str], new: list[str]) -> tuple[list[str], list[str]]:
    """Without the words that both start or end with. A short edit keeps a few as its context."""
    prefix, suffix = common_affix_lengths(old, new)
    lengths = len(old) - prefix - suffix, len(new) - prefix - suffix
    if min(lengths) or max(lengths) <= _MAX_SUBSTITUTIONS:
        prefix, suffix = max(prefix - _CONTEXT_WORDS, 0), max(suffix - _CONTEXT_WORDS, 0)
    return old[prefix : len(old) - suffix], new[prefix : len(new) - suffix]


def _format_passages(passages: list[tuple[list[str], list[str]]], kinds: list[str]) -> str:
    """Replaced passages come first, as they hold the changed facts, and the most serious first."""
    ranked = sorted(
        zip(passages, kinds, strict=True), key=lambda x: (not all(x[0]), KINDS.index(x[1]))
    )
    described = []
    for (old, new), _ in ranked[:_MAX_SHOWN_PASSAGES]:
        if old and new:
            described.append(f"{_quoted(old)} -> {_quoted(new)}")
        else:
            described.append(f"removed {_quoted(old)}" if old else f"added {_quoted(new)}")
    if len(passages) > _MAX_SHOWN_PASSAGES:
        described.append(f"and {len(passages) - _MAX_SHOWN_PASSAGES} more")
    return "; ".join(described)


def _quoted(words: list[str]) -> str:
    length = f" ({len(words):,} words)" if len(words) > _MAX_SHOWN_WORDS else ""
    return f"“{_format_words(words)}”{length}"


def _substituted_positions(old: list[str], new: list[str]) -> list[int]:
    """Where the texts differ, if a few words were replaced by new ones. Otherwise an empty list."""
    if len(old) != len(new):
        return []
    positions = list(compress(count(), map(ne, old, new)))
    if len(positions) > _MAX_SUBSTITUTIONS:
        return []
    removed = {old[i].lower().strip(".,;") for i in positions}
    added = {new[i].lower().strip(".,;") for i in positions}
    return positions if removed.isdisjoint(added) else []


def _unmatched_words(words: list[str], forms: list[str], other_forms: list[str]) -> list[str]:
    """Pair each word with one of `other_forms`, and return those left over and not ignored."""
    available: dict[str, int] = {}
    for form in other_forms:
        available[form] = available.get(form, 0) + 1
    unmatched = []
    for word, form in zip(words, forms, strict=True):
        if available.get(form):
            available[form] -= 1
        elif form:
            unmatched.append(word)
    return unmatched


def _format_edit(old: list[str], new: list[str]) -> tuple[str, str]:
    """The final punctuation is shown only if it is all that differs."""
    old_text, new_text = _format_words(old), _format_words(new)
    if old_text == new_text:
        return _format_words(old, dropped_marks=""), _format_words(new, dropped_marks="")
    return old_text, new_text


def _format_words(words: list[str], dropped_marks: str = ".,;") -> str:
    text = " ".join(words[:_MAX_SHOWN_WORDS])
    text = text.rstrip(dropped_marks) or text
    if len(words) > _MAX_SHOWN_WORDS:
        text += " ..."
    return text or "(nothing)"
