"""Name the conflict between two texts that are not copies: the most serious kind of difference.

The rules are for English. Function words are punctuation and the few words under `[optional]` in
notes/data/merging.toml. `rules.families` maps each of those to "verb" (auxiliaries), "person"
(pronouns) or another family. Every other canonical word is a content word.
"""

from collections.abc import Iterator
from itertools import chain, filterfalse, pairwise

from sifted.notes.comparison.canonical import Words
from sifted.notes.comparison.numbers import is_number
from sifted.notes.comparison.order import common_affix_lengths
from sifted.notes.comparison.rules import MergeRules
from sifted.runtime.memo import Memo

CONTENT_WORD = "content word"
FUNCTION_WORD = "function word"
PUNCTUATION = "punctuation"
# Paraphrases have these kinds of conflict too, so `merge="meaning"` allows them.
PARAPHRASE_KINDS = (CONTENT_WORD, FUNCTION_WORD, PUNCTUATION)

FACT_KINDS = ("negation", "number", "sign", "unit", "side", "polarity")  # most serious first
KINDS = (*FACT_KINDS, "negation scope", "number order", "question", "roles", *PARAPHRASE_KINDS)
_SIGNS = frozenset("+-<>≤≥=≠±↑↓")
_OPERATORS = frozenset("⁄∶·^")
_PUNCTUATION_MARKS = frozenset(".,;:!?/()[]\"'*•")


class ConflictDetector:
    def __init__(self, rules: MergeRules) -> None:
        self._rules = rules
        self._is_function_word = _PUNCTUATION_MARKS.union(rules.families).__contains__
        self._role_markers = rules.role_prepositions.union(
            rules.sides, rules.polar, rules.negations
        )
        self._cached_fact = Memo(self._fact).__getitem__
        self._cached_opposites = Memo(rules.opposites).__getitem__

    def conflict(self, old: Words, new: Words) -> str:
        """One of `KINDS`."""
        old_content = list(filterfalse(self._is_function_word, old))
        new_content = list(filterfalse(self._is_function_word, new))
        if old_content == new_content:
            return self._conflict_with_same_content(old, new, old_content)

        prefix, suffix = common_affix_lengths(old_content, new_content)
        removed = old_content[prefix : len(old_content) - suffix]
        added = new_content[prefix : len(new_content) - suffix]
        if sorted(removed) == sorted(added):
            return self._moved_word_conflict(old, new) or "roles"

        kind = self._changed_fact(removed, added)
        # Words can only have moved if some are on both sides of the difference.
        if not kind and not set(removed).isdisjoint(added):
            kind = self._moved_word_conflict(old, new)
        if not kind and ("?" in old) != ("?" in new):
            kind = "question"
        return kind or self._conflict_around_numbers(old, new) or CONTENT_WORD

    def _conflict_with_same_content(self, old: Words, new: Words, content: Words) -> str:
        """Compare the function words of texts that have the same content words in order."""
        is_question = self._is_question_form(old, new) or self._is_question_form(new, old)
        if is_question or old.count("?") != new.count("?"):
            return "question"
        is_negated = not self._rules.negations.isdisjoint(content)
        gaps = list(zip(self._gaps(old), self._gaps(new), strict=True))
        for word, following, (old_gap, new_gap) in zip(
            content, content[1:], gaps[1:], strict=False
        ):
            marks = _PUNCTUATION_MARKS & (set(old_gap) ^ set(new_gap))
            if marks and (word == "no" or (is_negated and marks != {","})):
                return "negation scope"
            if "(" in marks and is_number(following):  # accounts write a loss in brackets
                return "sign"
            if self._changes_voice(old_gap, new_gap, following, old):
                return "roles"
        if self._swaps_pronouns(old, new):
            return "roles"
        if sorted(self._number_phrases(old)) != sorted(self._number_phrases(new)):
            return "number"
        old_letters, new_letters = (list(filter(str.isalpha, words)) for words in (old, new))
        has_same_words = old_letters == new_letters and old.count("'s") == new.count("'s")
        return PUNCTUATION if has_same_words else FUNCTION_WORD

    def _is_question_form(self, words: Words, other: Words) -> bool:
        """Whether `words` starts with an auxiliary that `other` has later: "is the wound dry"."""
        if not words or self._rules.families.get(words[0]) != "verb":
            return False
        return words[0] in other and words[0] not in self._gaps(other)[0]

    def _swaps_pronouns(self, old: Words, new: Words) -> bool:
        families = self._rules.families
        old_pronouns = [word for word in old if families.get(word) == "person"]
        new_pronouns = [word for word in new if families.get(word) == "person"]
        return len(old_pronouns) == len(new_pronouns) > 1 and old_pronouns != new_pronouns

    def _changes_voice(self, old_gap: Words, new_gap: Words, verb: str, words: Words) -> bool:
        """Whether the gaps before `verb` make one text passive: "was paid 900" and "paid 900".

        Notes often leave "was" out of a passive, so the text without it counts as active only
        if it has "has" before the verb, or an object after it.
        """
        rules = self._rules
        old_is_passive = not rules.passive_auxiliaries.isdisjoint(old_gap)
        new_is_passive = not rules.passive_auxiliaries.isdisjoint(new_gap)
        if old_is_passive == new_is_passive:
            return False
        if not (verb.endswith("ed") or verb in rules.irregular_participles):
            return False
        active_gap = new_gap if old_is_passive else old_gap
        if "has" in active_gap or "have" in active_gap:
            return True
        after_verb = words.index(verb) + 1
        return after_verb < len(words) and self._may_be_object(words[after_verb])

    def _may_be_object(self, word: str) -> bool:
        rules = self._rules
        if self._is_function_word(word):
            return rules.families.get(word) == "person"
        return not (
            word in rules.phrase_starts or word in rules.movable or word in rules.not_objects
        )

    def _conflict_around_numbers(self, old: Words, new: Words) -> str | None:
        """For texts with equal numbers, compare the word before and the word after each.

        "by 5" conflicts with "to 5". A changed word after a number may be a unit that is unlisted.
        """
        if not any(map(self._cached_fact, old)):
            return None
        if self._number_phrases(old) != self._number_phrases(new):
            return "number"
        for old_word, new_word in zip(_after_numbers(old), _after_numbers(new), strict=False):
            if old_word == new_word:
                continue
            if not (self._is_function_word(old_word) or self._is_function_word(new_word)):
                return "unit"
        return None

    def _gaps(self, words: Words) -> list[Words]:
        """The run of function words before each content word, and the run after the last."""
        gaps: list[Words] = [[]]
        for word in words:
            if self._is_function_word(word):
                gaps[-1].append(word)
            else:
                gaps.append([])
        return gaps

    def _fact(self, word: str) -> tuple[str, str] | None:
        """The kind and value of the fact that the word states, such as ("side", "left")."""
        rules = self._rules
        word = word.lower() if word.lower() in rules.negations else word
        if word in rules.negations:
            return "negation", "not"
        if is_number(word) or word in rules.amounts or word in _OPERATORS:
            return "number", word
        if word in _SIGNS:
            return "sign", word
        if word in rules.units:
            return "unit", rules.unit_of[word]
        if rules.sides.get(word):
            return "side", rules.sides[word]
        if rules.polar.get(word):
            return "polarity", rules.polar[word]
        return None

    def _changed_fact(self, removed: Words, added: Words) -> str | None:
        return next(self.changed_facts(removed, added), None)

    def changed_facts(self, removed: Words, added: Words) -> Iterator[str]:
        """Each kind of fact that the two lists of words state differently, most serious first."""
        old_facts = list(filter(None, map(self._cached_fact, removed)))
        new_facts = list(filter(None, map(self._cached_fact, added)))
        for kind in FACT_KINDS if old_facts != new_facts else ():
            before = [value for fact_kind, value in old_facts if fact_kind == kind]
            after = [value for fact_kind, value in new_facts if fact_kind == kind]
            if before != after:
                reordered = kind == "number" and sorted(before) == sorted(after)
                yield "number order" if reordered else kind
        only_old = set(removed).difference(added)
        only_new = set(added).difference(removed)
        if self._has_opposite(only_old, only_new) or self._has_opposite(only_new, only_old):
            yield "polarity"

    def _has_opposite(self, words: set[str], among: set[str]) -> bool:
        return not among.isdisjoint(chain.from_iterable(map(self._cached_opposites, words)))

    def _moved_word_conflict(self, old: Words, new: Words) -> str | None:
        """Find a conflict caused by shared words that moved to another negation, fact or role."""
        if self._negated_words(old) & set(new) != self._negated_words(new) & set(old):
            return "negation scope"
        is_shared = set(old).intersection(new).__contains__
        kind = self._changed_fact(list(filter(is_shared, old)), list(filter(is_shared, new)))
        if kind:
            return kind
        old_roles = self._roles(old)
        new_roles = self._roles(new)
        moves = {(role, new_roles[word]) for word, role in old_roles.items() if word in new_roles}
        swapped = any(before != after and (after, before) in moves for before, after in moves)
        return "roles" if swapped else None

    def _negated_words(self, words: Words) -> set[str]:
        """The content words after a negation, up to a word such as "but" that ends its scope."""
        negated = set()
        in_scope = False
        for word in words:
            if word in self._rules.negations:
                in_scope = True
            elif word in self._rules.turns:
                in_scope = False
            elif in_scope and not self._is_function_word(word):
                negated.add(word)
        return negated

    def _roles(self, words: Words) -> dict[str, str]:
        """Map each content word to the last role marker before it, such as "from" or "left"."""
        roles = {}
        marker = ""
        for word in words:
            if word in self._role_markers or is_number(word):
                marker = word
            elif not self._is_function_word(word):
                roles[word] = marker
        return roles

    def _number_phrases(self, words: Words) -> list[tuple[str, str]]:
        """Each number that follows a preposition such as "to" or "by", with that preposition."""
        prepositions = self._rules.number_prepositions
        return [
            (word, following)
            for word, following in pairwise(words)
            if word in prepositions and is_number(following)
        ]


def _after_numbers(words: Words) -> Words:
    return [following for word, following in pairwise(words) if is_number(word)]
