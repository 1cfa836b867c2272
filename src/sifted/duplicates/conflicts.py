"""What sets two close texts apart, if anything does. The rules are for English."""

from itertools import chain, filterfalse, pairwise

from sifted.duplicates.canonical import PAUSE, Terms, Wording, is_number
from sifted.duplicates.memo import memoised
from sifted.duplicates.order import common_ends, swaps_no_roles
from sifted.duplicates.rules import MergeRules

# A paraphrase differs in these ways too, so `merge="meaning"` lets them pass.
CONTENT_WORD, FUNCTION_WORD = "content word", "function word"

_FACTS = ("negation", "number", "sign", "unit", "side", "polarity")  # gravest first
_SIGNS = frozenset("+-<>≤≥=≠±↑↓")
_OPERATORS = frozenset("/:·^")
_IN_CONTEXT = 2**50  # above any text's key: the key of a word that must be read in its text


class ConflictDetector:
    def __init__(self, lexicon: MergeRules) -> None:
        self._lexicon, self._wording = lexicon, Wording(lexicon)
        self._is_slight = frozenset([PAUSE, *lexicon.families]).__contains__
        self._marking = lexicon.role_prepositions.union(
            lexicon.sides, lexicon.polar, lexicon.negations
        )
        self._fact_of = memoised(self._fact)
        self._word_key = memoised(self._key_of_word)
        self._weight, self._opposites = memoised(_weight), memoised(self._opposites_of)
        self.terms, self.meaning_of_word = self._wording.terms, self._wording.meaning_of_word

    def key(self, text: str) -> int:
        """Equal for texts whose differences are harmless, and seldom for others."""
        key = sum(map(self._word_key, text.split()))
        return key if key < _IN_CONTEXT else self._key_of(self.terms(text))

    def _key_of(self, terms: Terms) -> int:
        return sum(map(self._weight, filterfalse(self._is_slight, terms)))

    def _key_of_word(self, word: str) -> int:
        in_context = self._wording.needs_context(word)
        return _IN_CONTEXT if in_context else self._key_of(self.terms(word))

    def conflict(self, old: Terms, new: Terms) -> str | None:
        """The gravest kind of difference, or None if all of them are harmless."""
        firm_old, firm_new = (list(filterfalse(self._is_slight, terms)) for terms in (old, new))
        if firm_old == firm_new:
            return self._slight_conflict(old, new, firm_old)
        start, end = common_ends(firm_old, firm_new)
        gone, added = (terms[start : len(terms) - end] for terms in (firm_old, firm_new))
        joined = "".join(gone)  # "e-mail" is "email", but "not able" is not "notable"
        if (
            joined == "".join(added)
            and joined.isalpha()
            and self._lexicon.negations.isdisjoint(gone + added)
        ):
            return self._loose_conflict(old, new)
        if sorted(gone) == sorted(added):
            if swaps_no_roles(old, new, self._lexicon):
                return self._loose_conflict(old, new)
            return self._misplaced(old, new) or "roles"
        if kind := self._changed_fact(gone, added):
            return kind
        # Words can only have changed places if some are on both sides of the difference.
        moved = not set(gone).isdisjoint(added)
        return (
            (moved and self._misplaced(old, new)) or self._around_numbers(old, new) or CONTENT_WORD
        )

    def _slight_conflict(self, old: Terms, new: Terms, firm: Terms) -> str | None:
        """For texts with the same firm terms in the same order."""
        if self._is_asked(old, new) or self._is_asked(new, old):
            return "question"
        exchanged = False
        for at, gaps in enumerate(zip(self._gaps(old), self._gaps(new), strict=True)):
            if gaps[0] == gaps[1]:
                continue
            if (
                0 < at < len(firm)
                and firm[at - 1] == "no"
                and (PAUSE in gaps[0]) != (PAUSE in gaps[1])
            ):
                return "negation scope"
            if at and at < len(firm) and self._changes_voice(gaps, firm[at], old):
                return "roles"
            exchanged = exchanged or self._exchanges(*gaps)
        return self._loose_conflict(old, new) or (FUNCTION_WORD if exchanged else None)

    def _is_asked(self, text: Terms, other: Terms) -> bool:
        """As in "is the wound dry" beside "the wound is dry"."""
        if not text or self._lexicon.families.get(text[0]) != "verb":
            return False
        return text[0] in other and text[0] not in self._gaps(other)[0]

    def _loose_conflict(self, old: Terms, new: Terms) -> str | None:
        """What the slight terms can change, wherever they stand."""
        families = self._lexicon.families
        persons = [[x for x in terms if families.get(x) == "person"] for terms in (old, new)]
        if persons[0] != persons[1] and sorted(persons[0]) == sorted(persons[1]):
            return "roles"
        if sorted(self._leads(old)) != sorted(self._leads(new)):
            return "number"
        return FUNCTION_WORD if self._exchanges(old, new) else None

    def _changes_voice(self, gaps: tuple[Terms, Terms], verb: str, terms: Terms) -> bool:
        """As from "was paid 900" to "paid 900". Notes leave "was" out where no object follows."""
        passive = [not self._lexicon.passive_auxiliaries.isdisjoint(gap) for gap in gaps]
        if passive[0] == passive[1] or not (
            verb.endswith("ed") or verb in self._lexicon.irregular_participles
        ):
            return False
        if "has" in gaps[passive[0]]:
            return True
        following = terms[terms.index(verb) + 1 :][:1] or [PAUSE]
        person = self._lexicon.families.get(following[0]) == "person"
        free = self._lexicon.phrase_starts | self._lexicon.movable | self._lexicon.not_objects
        return person or not (self._is_slight(following[0]) or following[0] in free)

    def _around_numbers(self, old: Terms, new: Terms) -> str | None:
        """With equal numbers: "by 5" for "to 5", or another word after one, which may be a unit."""
        if not any(map(self._fact_of, old)):
            return None
        if self._leads(old) != self._leads(new):
            return "number"
        following = ([b for a, b in pairwise(terms) if is_number(a)] for terms in (old, new))
        for terms in zip(*following, strict=False):
            if terms[0] != terms[1] and not any(map(self._is_slight, terms)):
                return "unit"
        return None

    def _gaps(self, terms: Terms) -> list[Terms]:
        """The slight terms before each firm one, and after the last."""
        gaps: list[Terms] = [[]]
        for term in terms:
            if self._is_slight(term):
                gaps[-1].append(term)
            else:
                gaps.append([])
        return gaps

    def _exchanges(self, old: Terms, new: Terms) -> bool:
        """Whether an optional word gave way to another of its family, as "is" to "was"."""
        families = self._lexicon.families
        gone, added = (
            {families[term] for term in set(own) - set(other) if term in families}
            for own, other in ((old, new), (new, old))
        )
        # "has been" and "was" are near enough.
        perfect = ("been" in old and "was" in new) or ("been" in new and "was" in old)
        return bool((gone & added) - ({"verb"} if perfect else set()))

    def _fact(self, term: str) -> tuple[str, str] | None:
        """The kind of fact that the term states, and what it says of it."""
        lexicon = self._lexicon
        said = (
            "not" if term in lexicon.negations else None,
            term if is_number(term) or term in lexicon.amounts or term in _OPERATORS else None,
            term if term in _SIGNS else None,
            term if term in lexicon.units else None,
            lexicon.sides.get(term),
            lexicon.polar.get(term),
        )
        return next(((kind, x) for kind, x in zip(_FACTS, said, strict=True) if x), None)

    def _changed_fact(self, gone: Terms, added: Terms) -> str | None:
        facts = [list(filter(None, map(self._fact_of, terms))) for terms in (gone, added)]
        for kind in _FACTS if facts[0] != facts[1] else ():
            before, after = ([fact for fact in found if fact[0] == kind] for found in facts)
            if before != after:
                reordered = kind == "number" and sorted(before) == sorted(after)
                return "number order" if reordered else kind
        for own, other in ((gone, added), (added, gone)):
            opposites = chain.from_iterable(map(self._opposites, set(own).difference(other)))
            if not set(other).difference(own).isdisjoint(opposites):
                return "polarity"
        return None

    def _misplaced(self, old: Terms, new: Terms) -> str | None:
        """The conflict, if words that both texts have stand under other facts."""
        if self._negated(old) & set(new) != self._negated(new) & set(old):
            return "negation scope"
        shared = set(old).intersection(new).__contains__
        if kind := self._changed_fact(list(filter(shared, old)), list(filter(shared, new))):
            return kind
        marks_old, marks_new = self._marks(old), self._marks(new)
        moves = {(mark, marks_new[term]) for term, mark in marks_old.items() if term in marks_new}
        return "roles" if any(a != b and (b, a) in moves for a, b in moves) else None

    def _negated(self, terms: Terms) -> set[str]:
        """The firm terms that follow a negation, up to a turn such as "but"."""
        negated, within = set(), False
        for term in terms:
            if term in self._lexicon.negations or term in self._lexicon.turns:
                within = term in self._lexicon.negations
            elif within and not self._is_slight(term):
                negated.add(term)
        return negated

    def _marks(self, terms: Terms) -> dict[str, str]:
        """For each firm term, the last word before it that gives it a role."""
        marks, mark = {}, ""
        for term in terms:
            if term in self._marking or is_number(term):
                mark = term
            elif not self._is_slight(term):
                marks[term] = mark
        return marks

    def _leads(self, terms: Terms) -> list[tuple[str, str]]:
        """Each number that is a goal, a step or a start, with the word that says so."""
        prepositions = self._lexicon.number_prepositions
        return [(a, b) for a, b in pairwise(terms) if a in prepositions and is_number(b)]

    def _opposites_of(self, word: str) -> tuple[str, ...]:
        """The word's possible opposites, made by removing or exchanging a prefix or suffix."""
        rules = self._lexicon
        opposites = [word.removeprefix(x) for x in rules.negating_prefixes if word.startswith(x)]
        for prefix, others in rules.opposite_prefixes.items():
            if word.startswith(prefix):
                opposites += [other + word.removeprefix(prefix) for other in others]
        for suffix, others in rules.opposite_suffixes.items():
            if word.endswith(suffix):
                opposites += [word.removesuffix(suffix) + other for other in ("", *others)]
        return tuple(other for other in opposites if len(other) > 3)


def _weight(term: str) -> int:
    """Adds up over letters, so that neither order nor a hyphen changes a text's sum."""
    return sum(hash(part) % 2**20 for part in ([term] if is_number(term) else term))
