"""Find the conflict between two close texts: a difference that may change their meaning.

The rules are for English. Function words are `PAUSE` (a comma, semicolon or sentence end) and the
few words under `[optional]` in notes/data/merging.toml. `rules.families` maps each of those to
"verb" (auxiliaries), "person" (pronouns), "preposition" or "conjunction". Every other canonical
word is a content word.
"""

from itertools import chain, filterfalse, pairwise

from sifted.duplicates.canonical import PAUSE, Canonicaliser, Words, is_number
from sifted.duplicates.memo import memoised
from sifted.duplicates.order import common_affix_lengths, is_harmless_reordering
from sifted.duplicates.rules import MergeRules

# Paraphrases have these two kinds of conflict too, so `merge="meaning"` allows them.
CONTENT_WORD = "content word"
FUNCTION_WORD = "function word"

_FACT_KINDS = ("negation", "number", "sign", "unit", "side", "polarity")  # most serious first
_SIGNS = frozenset("+-<>≤≥=≠±↑↓")
_OPERATORS = frozenset("/:·^")
_MIN_OPPOSITE_LETTERS = 4

_HASH_RANGE = 2**20
# Stands in for the fingerprint of a word whose canonical form depends on its neighbours. It exceeds
# any true total, so a sum that reaches it tells `fingerprint` to convert the whole text.
_NEEDS_CONTEXT = 2**50


class ConflictDetector:
    """Compares texts by the merging rules.

    Attributes:
        canonical_words: Converts a text to the words that `conflict` takes.
        canonical_form: Maps a raw word to a string that is equal for all its spellings.
    """

    def __init__(self, rules: MergeRules) -> None:
        self._rules = rules
        self._canonicaliser = Canonicaliser(rules)
        self.canonical_words = self._canonicaliser.canonical_words
        self.canonical_form = self._canonicaliser.canonical_form
        self._is_function_word = frozenset([PAUSE, *rules.families]).__contains__
        self._role_markers = rules.role_prepositions.union(
            rules.sides, rules.polar, rules.negations
        )
        self._cached_fact = memoised(self._fact)
        self._cached_opposites = memoised(self._opposites)
        self._cached_hash = memoised(_additive_hash)
        self._cached_fingerprint = memoised(self._fingerprint_of_raw_word)

    def fingerprint(self, text: str) -> int:
        """A hash that is equal for texts whose differences are harmless, and seldom for others."""
        total = sum(map(self._cached_fingerprint, text.split()))
        if total < _NEEDS_CONTEXT:
            return total
        return self._fingerprint_of_words(self.canonical_words(text))

    def _fingerprint_of_words(self, words: Words) -> int:
        return sum(map(self._cached_hash, filterfalse(self._is_function_word, words)))

    def _fingerprint_of_raw_word(self, raw_word: str) -> int:
        if self._canonicaliser.needs_context(raw_word):
            return _NEEDS_CONTEXT
        return self._fingerprint_of_words(self.canonical_words(raw_word))

    def conflict(self, old: Words, new: Words) -> str | None:
        """The most serious kind of difference, or None if all the differences are harmless."""
        old_content = list(filterfalse(self._is_function_word, old))
        new_content = list(filterfalse(self._is_function_word, new))
        if old_content == new_content:
            return self._conflict_with_same_content(old, new, old_content)

        prefix, suffix = common_affix_lengths(old_content, new_content)
        removed = old_content[prefix : len(old_content) - suffix]
        added = new_content[prefix : len(new_content) - suffix]
        if self._differ_only_in_spacing(removed, added):
            return self._function_word_conflict(old, new)
        if sorted(removed) == sorted(added):
            if is_harmless_reordering(old, new, self._rules):
                return self._function_word_conflict(old, new)
            return self._moved_word_conflict(old, new) or "roles"

        kind = self._changed_fact(removed, added)
        # Words can only have moved if some are on both sides of the difference.
        if not kind and not set(removed).isdisjoint(added):
            kind = self._moved_word_conflict(old, new)
        return kind or self._conflict_around_numbers(old, new) or CONTENT_WORD

    def _differ_only_in_spacing(self, removed: Words, added: Words) -> bool:
        """True for "e-mail" and "email", but not for "not able" and "notable"."""
        letters = "".join(removed)
        return (
            letters == "".join(added)
            and letters.isalpha()
            and self._rules.negations.isdisjoint(removed + added)
        )

    def _conflict_with_same_content(self, old: Words, new: Words, content: Words) -> str | None:
        """Compare the function words of texts that have the same content words in order."""
        if self._is_question_form(old, new) or self._is_question_form(new, old):
            return "question"
        substituted = False
        gaps = zip(self._gaps(old), self._gaps(new), strict=True)
        for i, (old_gap, new_gap) in enumerate(gaps):
            if old_gap == new_gap:
                continue
            if 0 < i < len(content):
                if content[i - 1] == "no" and (PAUSE in old_gap) != (PAUSE in new_gap):
                    return "negation scope"
                if self._changes_voice(old_gap, new_gap, content[i], old):
                    return "roles"
            substituted = substituted or self._substitutes_function_word(old_gap, new_gap)
        kind = self._function_word_conflict(old, new)
        if not kind and substituted:
            return FUNCTION_WORD
        return kind

    def _is_question_form(self, words: Words, other: Words) -> bool:
        """Whether `words` starts with an auxiliary that `other` has later: "is the wound dry"."""
        if not words or self._rules.families.get(words[0]) != "verb":
            return False
        return words[0] in other and words[0] not in self._gaps(other)[0]

    def _function_word_conflict(self, old: Words, new: Words) -> str | None:
        """Find conflicts caused by pronouns, auxiliaries and prepositions anywhere in the texts."""
        families = self._rules.families
        old_pronouns = [word for word in old if families.get(word) == "person"]
        new_pronouns = [word for word in new if families.get(word) == "person"]
        if old_pronouns != new_pronouns and sorted(old_pronouns) == sorted(new_pronouns):
            return "roles"
        if sorted(self._number_phrases(old)) != sorted(self._number_phrases(new)):
            return "number"
        return FUNCTION_WORD if self._substitutes_function_word(old, new) else None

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
        if "has" in active_gap:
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

    def _substitutes_function_word(self, old: Words, new: Words) -> bool:
        """Whether a function word was replaced by another of its family, such as "is" by "was"."""
        families = self._rules.families
        removed = {families[word] for word in set(old).difference(new) if word in families}
        added = {families[word] for word in set(new).difference(old) if word in families}
        substituted = removed & added
        # "has been" and "was" are near enough.
        if ("been" in old and "was" in new) or ("been" in new and "was" in old):
            substituted.discard("verb")
        return bool(substituted)

    def _fact(self, word: str) -> tuple[str, str] | None:
        """The kind and value of the fact that the word states, such as ("side", "left")."""
        rules = self._rules
        if word in rules.negations:
            return "negation", "not"
        if is_number(word) or word in rules.amounts or word in _OPERATORS:
            return "number", word
        if word in _SIGNS:
            return "sign", word
        if word in rules.units:
            return "unit", word
        if rules.sides.get(word):
            return "side", rules.sides[word]
        if rules.polar.get(word):
            return "polarity", rules.polar[word]
        return None

    def _changed_fact(self, removed: Words, added: Words) -> str | None:
        """The most serious kind of fact that the two lists of words state differently."""
        old_facts = list(filter(None, map(self._cached_fact, removed)))
        new_facts = list(filter(None, map(self._cached_fact, added)))
        if old_facts != new_facts:
            for kind in _FACT_KINDS:
                before = [value for fact_kind, value in old_facts if fact_kind == kind]
                after = [value for fact_kind, value in new_facts if fact_kind == kind]
                if before != after:
                    reordered = kind == "number" and sorted(before) == sorted(after)
                    return "number order" if reordered else kind
        only_old = set(removed).difference(added)
        only_new = set(added).difference(removed)
        if self._has_opposite(only_old, only_new) or self._has_opposite(only_new, only_old):
            return "polarity"
        return None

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

    def _opposites(self, word: str) -> tuple[str, ...]:
        """The word's possible opposites, made by removing or replacing a prefix or suffix."""
        rules = self._rules
        opposites = [
            word.removeprefix(prefix)
            for prefix in rules.negating_prefixes
            if word.startswith(prefix)
        ]
        for prefix, others in rules.opposite_prefixes.items():
            if word.startswith(prefix):
                opposites += [other + word.removeprefix(prefix) for other in others]
        for suffix, others in rules.opposite_suffixes.items():
            if word.endswith(suffix):
                opposites += [word.removesuffix(suffix) + other for other in ("", *others)]
        return tuple(opposite for opposite in opposites if len(opposite) >= _MIN_OPPOSITE_LETTERS)


def _after_numbers(words: Words) -> Words:
    return [following for word, following in pairwise(words) if is_number(word)]


def _additive_hash(word: str) -> int:
    """Sum the letters' hashes, so that neither word order nor a hyphen changes a text's total."""
    if is_number(word):
        return hash(word) % _HASH_RANGE
    return sum(hash(letter) % _HASH_RANGE for letter in word)
