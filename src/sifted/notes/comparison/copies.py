"""Tell whether two texts are copies, and find the copies among many in linear time."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from itertools import islice

from sifted.notes.comparison.canonical import Canonicaliser
from sifted.notes.comparison.exchanges import exchange_conflict
from sifted.notes.comparison.numbers import is_number
from sifted.notes.comparison.order import is_harmless_reordering
from sifted.notes.comparison.rules import MergeRules
from sifted.runtime.memo import Memo

# Stands in for the fingerprint of a word that needs its neighbours. It exceeds any true total, so a
# sum that reaches it tells `fingerprint` to convert the whole text.
_NEEDS_CONTEXT = 2**100
FINGERPRINT_RANGE = 2**63
# What a rewrite may add, drop or exchange has no part in a fingerprint.
_REWRITTEN_WORDS = frozenset(["there", "is", "are", "has", "to", "per"])
# Texts with one fingerprint that are no copies, such as the orders of ten numbers, can be many.
_MAX_COMPARISONS = 64


class CopyDetector:
    """Applies the closed list of rewrites that keep a text's meaning.

    Attributes:
        rules: The word lists.
        canonicaliser: Applies the rewrites.
    """

    def __init__(self, rules: MergeRules) -> None:
        self.rules = rules
        self.canonicaliser = Canonicaliser(rules)
        self._without_rough_hash = _REWRITTEN_WORDS.union(rules.ignored, rules.numbers, ["and"])
        self._named = self._without_rough_hash.union(
            rules.unit_of, rules.ordinals, rules.spellings, rules.glossary
        )
        self._word_hash = Memo(self._hash_of_word).__getitem__
        self._raw_word_hash = Memo(self._hash_of_raw_word).__getitem__

    def are_copies(self, old: str, new: str) -> bool:
        if old == new:
            return True
        old_words, new_words = self.canonicaliser.words(old), self.canonicaliser.words(new)
        if not (old_words and new_words):
            return False
        if exchange_conflict(old, new, self.rules.negations):
            return False
        if self.canonicaliser.form(old_words) == self.canonicaliser.form(new_words):
            return True
        if old.lower().split() == new.lower().split():
            # Capitals guide some rewrites. They matter themselves only in lower-case text.
            capitals = [[x for x in words if x != x.lower()] for words in (old_words, new_words)]
            return old.isupper() or new.isupper() or capitals[0] == capitals[1]
        return is_harmless_reordering(old_words, new_words, self.rules)

    def form(self, text: str) -> str:
        return self.canonicaliser.form(self.canonicaliser.words(text))

    def fingerprint(self, text: str) -> int:
        """A hash that is equal for copies, and seldom for others. It is the same in any process."""
        total = sum(map(self._raw_word_hash, text.split()))
        if total >= _NEEDS_CONTEXT:
            total = sum(map(self._word_hash, self.canonicaliser.words(text.lower())))
        return total % FINGERPRINT_RANGE

    def rough_hash(self, raw_word: str) -> int:
        """A hash whose sum over a text is equal for copies, and needs no word's neighbours.

        It leaves out whatever may be part of a number: "two hundred and ten", or "stage IV".
        """
        rules = self.rules
        letters = ""
        for token in self.canonicaliser.tokens_of(raw_word.lower()):
            word = rules.unit_of.get(token, token).lower()
            if word in rules.ordinals:
                letters += rules.ordinals[word][-2:]
            elif not (token[0] == " " or word in self._without_rough_hash or is_number(word)):
                letters += word
        return rough_hash_of_letters(letters)

    def is_plain(self, word: str) -> bool:
        """Whether a word in lower case is one that no rule rewrites."""
        return (
            word.isascii()
            and word.isalpha()
            and len(word) > 2
            and word not in self._named
            and not word.startswith("non")
        )

    def _hash_of_raw_word(self, raw_word: str) -> int:
        tokens = self.canonicaliser.tokens_of(raw_word.lower())
        rules = self.rules
        if rules.numbers.keys().isdisjoint(tokens) and rules.lettered.isdisjoint(tokens):
            return sum(self._word_hash(token) for token in tokens if token[0] != " ")
        return _NEEDS_CONTEXT

    def _hash_of_word(self, word: str) -> int:
        """Sum the letters' hashes, so that neither word order nor a hyphen changes a total."""
        rules = self.rules
        word = rules.unit_of.get(word, word).lower()
        if word in rules.ordinals:
            return sum(map(self._word_hash, (rules.ordinals[word][:-2], rules.ordinals[word][-2:])))
        if is_number(word):
            return stable_hash(word.rstrip("0").rstrip(".") if "." in word else word)
        if word in _REWRITTEN_WORDS or word in rules.ignored:
            return 0
        return sum(map(_letter_hash, word))


class CopyIndex:
    """Holds texts under keys, and finds the first that a given text is a copy of."""

    def __init__(self, detector: CopyDetector) -> None:
        self._detector = detector
        self._by_form: dict[str, list[tuple[int, str]]] = defaultdict(list)
        self._texts: list[tuple[int, str]] = []

    def add(self, key: int, text: str) -> None:
        self._by_form[self._detector.form(text)].append((key, text))
        self._texts.append((key, text))

    def find(self, text: str) -> int | None:
        same_form = self._by_form.get(self._detector.form(text), [])
        for candidates in (same_form, self._texts):
            for key, candidate in islice(candidates, _MAX_COMPARISONS):
                if self._detector.are_copies(candidate, text):
                    return key
        return None


def copies_among(
    detector: CopyDetector, texts: Iterable[tuple[int, str]], reference_count: int | None = None
) -> Iterator[tuple[int, int]]:
    """For numbered texts with one fingerprint, yield each copy's number and its original's.

    With `reference_count`, the texts with lower numbers are the only originals.
    """
    originals = CopyIndex(detector)
    for number, text in texts:
        is_reference = reference_count is not None and number < reference_count
        original = None if is_reference else originals.find(text)
        if original is not None:
            yield number, original
        elif is_reference or reference_count is None:
            originals.add(number, text)


def stable_hash(text: str) -> int:
    """56 bits that, unlike Python's `hash`, are the same on every worker."""
    return int.from_bytes(blake2b(text.encode(errors="surrogatepass"), digest_size=7).digest())


def rough_hash_of_letters(letters: str) -> int:
    return sum(map(_rough_letter_hash, letters)) % FINGERPRINT_RANGE


def _hash_of_letter(letter: str) -> int:
    return stable_hash(letter) if letter.isalpha() and letter != "a" else 0  # "a" is an article too


_letter_hash = Memo(_hash_of_letter).__getitem__
_rough_letter_hash = Memo[str, int](lambda x: 0 if x in "iv" else _letter_hash(x)).__getitem__
