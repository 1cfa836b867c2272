"""Decide whether words that stand apart in a sentence, or in another order, make one phrase."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TypeAlias

from sifted.notes.lexicon import Lexicon

Positions: TypeAlias = Sequence[int]  # of words in a sentence, in ascending order

_MAX_GAP = 2  # other words between a modifier and its head: "chest wall pain"
_MAX_LIST_WORDS = 7  # in a list that shares a head or a modifier
_MAX_SITE_WORDS = 6  # after a link: "pain in the left side of the chest"


class PhraseGrammar:
    def __init__(self, lexicon: Lexicon) -> None:
        self._links = lexicon.word_set("site_links")
        self._copulas = lexicon.word_set("plural_verbs") | lexicon.word_set("singular_verbs")
        self._copulas -= {"has", "have"}
        self._breaks = lexicon.word_set("phrase_ends") | lexicon.word_set("phrase_breaks")
        self._determiners = lexicon.word_set("site_determiners")
        self._particles = lexicon.word_set("verb_particles")
        self._displacing = lexicon.word_set("displacing_words")
        self._conjunctions = lexicon.word_set("phrase_conjunctions")

    def place(
        self, modifiers: Sequence[Positions], words: Sequence[str], head: int
    ) -> list[int] | None:
        """A position for each modifier of the phrase whose head is `words[head]`, if it is there.

        Args:
            modifiers: For each word before the head in the name, where the sentence has it.
            words: The sentence.
            head: The position of the name's last word.
        """
        # Try all modifiers before the head, and then more and more of the first ones after it.
        for turned in range(len(modifiers) + 1):
            before = self._before(modifiers[turned:], words, head)
            if before is not None:
                after = self._after(modifiers[:turned], words, head) if turned else []
                if after is not None:
                    return [*after, *before]
        return None

    def _before(
        self, modifiers: Sequence[Positions], words: Sequence[str], head: int
    ) -> list[int] | None:
        """The modifiers' positions, if each stands before the next."""
        placed = [head]
        for positions in reversed(modifiers):
            nearest = max((x for x in positions if x < placed[0]), default=None)
            if nearest is None or placed[0] - nearest > _MAX_LIST_WORDS + 1:
                return None
            if not self._modifies(words, nearest, placed[0]):
                return None
            placed.insert(0, nearest)
        return placed[:-1]

    def _modifies(self, words: Sequence[str], modifier: int, head: int) -> bool:
        between = words[modifier + 1 : head]
        if not between:
            return True
        # A letter or number names a kind, and belongs to the word next to it: "hepatitis B".
        is_kind = _is_kind(words[head]) or _is_kind(words[modifier])
        if not self._conjunctions.isdisjoint(between):
            return self._is_shared_in_list(between, words[head], is_kind)
        if between[0] in self._copulas or between[0] == ":":  # "the chest is painful"
            rest = [word for word in between[1:] if word not in ("no", "not", "non")]
            is_predicate = not is_kind and words[head] not in self._particles
            return is_predicate and self._is_plain(rest, most=1) and _ends_item(words, head)
        if is_kind:
            return _is_kind(words[head]) and between[-1] == "," and all(map(_is_kind, between[::2]))
        return self._is_plain(between, most=_MAX_GAP) and self._displacing.isdisjoint(between)

    def _is_shared_in_list(self, between: Sequence[str], head: str, is_kind: bool) -> bool:
        """Whether a list with a conjunction shares its modifier or its head."""
        conjunctions = [i for i, word in enumerate(between) if word in self._conjunctions]
        items = [word for word in between if word != "," and word not in self._conjunctions]
        if not self._is_plain(items) or not items:
            return False
        if _is_kind(head):
            return all(map(_is_kind, items))  # "hepatitis B and C"
        conjunction = conjunctions[-1]
        if between[0] == "," or conjunctions[0] == 0:  # "pleural and pericardial effusions"
            return 1 <= len(between) - conjunction - 1 <= _MAX_GAP
        # "chest pressure or pain"
        return (
            conjunction == len(between) - 1
            and not is_kind
            and _is_list_of_words(between, self._conjunctions)
        )

    def _after(
        self, modifiers: Sequence[Positions], words: Sequence[str], head: int
    ) -> list[int] | None:
        """The modifiers' positions, if they follow the head: "pain in the chest"."""
        for first in modifiers[0]:
            placed = list(range(first, first + len(modifiers)))
            is_near = head < first <= head + 1 + _MAX_SITE_WORDS
            is_near = is_near and placed[-1] < len(words) and words[placed[-1]].isalnum()
            if is_near and all(x in own for x, own in zip(placed, modifiers, strict=True)):
                return placed if self._is_site(words, head, first, placed[-1]) else None
        return None

    def _is_site(self, words: Sequence[str], head: int, first: int, last: int) -> bool:
        between = words[head + 1 : first]
        if "non" in between:  # "Abdomen: non-tender" is no tender abdomen
            return False
        following = [word for word in words[last + 1 : last + 3] if not word.endswith("ly")][:1]
        ends_phrase = not (following and self._is_plain(following))
        if _is_kind(words[last]):  # "diabetes mellitus, type 2"
            rest = [word for word in between if word not in (",", "(")]
            return self._is_plain(rest, most=1)
        if all(word.endswith("ly") for word in between):  # "liver mildly enlarged", "Ca lung"
            return ends_phrase and words[last] not in self._particles
        if between[0] in self._copulas and not self._links.isdisjoint(between[1:2]):
            between = between[1:]  # "the pain is in her back"
        link, *rest = between
        if link != "of" and not self._displacing.isdisjoint(
            words[max(head - _MAX_SITE_WORDS, 0) : first]
        ):
            return False
        if link in self._links:
            rest = [word for word in rest if word not in self._determiners]
            if self._conjunctions.isdisjoint(rest) and "," not in rest:
                return self._is_plain(rest, most=_MAX_GAP + 1)
            # "pain in the neck and chest", but not "pain in the neck and chest tightness"
            items = [word for word in rest if word != "," and word not in self._conjunctions]
            return ends_phrase and self._is_plain(items)
        # "the effusion is pleural", "effusion (pleural)", "cancer, sigmoid colon."
        if link == ",":
            is_last = last + 1 == len(words) or words[last + 1] == "."
            return is_last and self._is_plain(rest, most=1)
        is_predicate = link in self._copulas and words[last] not in self._particles
        is_turned = is_predicate or link in ("(", ":")
        return is_turned and ends_phrase and self._is_plain(rest, most=1)

    def _is_plain(self, words: Sequence[str], most: int | None = None) -> bool:
        """Whether the words can all stand within one noun phrase, and are no more than `most`."""
        if most is not None and len(words) > most:
            return False
        return self._breaks.isdisjoint(words) and all(word[0].isalnum() for word in words)


def _is_kind(word: str) -> bool:
    return len(word) == 1 or word.isdigit() or word in ("ii", "iii", "iv")


def _ends_item(words: Sequence[str], position: int) -> bool:
    return position + 1 == len(words) or words[position + 1] not in ("in", "of")


def _is_list_of_words(between: Sequence[str], conjunctions: frozenset[str]) -> bool:
    """Whether each item is one word. In "chest pressure, back ache or pain" the chest has ended."""
    separators = [word == "," or word in conjunctions for word in between]
    return all(a or b for a, b in pairwise(separators))
