"""The word lists that the merging rules use, as sets and look-up tables."""

from collections.abc import Mapping

from sifted.errors import SiftedError
from sifted.notes.lexicon import Lexicon, Rules, stop_words

_MIN_OPPOSITE_LETTERS = 4


class MergeRules:
    """The built-in word lists with a user's changes, and the model's glossary.

    Comments in notes/data/merging.toml and words.toml say what each list is for.
    """

    def __init__(self, rules: Rules | None = None, glossary: Mapping[str, str] = {}) -> None:
        lexicon = Lexicon(rules)

        self.stop_words = frozenset(stop_words())
        self.negations = lexicon.word_set("negations")
        self.turns = lexicon.word_set("turns")
        self.unit_of = lexicon.heads("units")
        self.units = frozenset(self.unit_of)
        self.sides = lexicon.heads("sides")
        self.polar = lexicon.heads("polar")
        # A word that states a fact is never harmless, whatever other list it is on.
        fact_words = self.negations | self.units | self.sides.keys() | self.polar.keys()
        self.ignored = lexicon.word_set("ignored") - fact_words
        # Each function word's family, such as "verb", "person" or "preposition".
        self.families = {
            word: family
            for word, family in _key_of_each_word(lexicon, "optional").items()
            if word not in fact_words
        }
        self._read_spelling_lists(lexicon)
        self._read_order_lists(lexicon)
        self._read_conflict_lists(lexicon)
        entries = ((term.lower(), expansion.lower()) for term, expansion in glossary.items())
        self.glossary = dict(entry for entry in entries if not self.contradict(*entry))

    def opposites(self, word: str) -> tuple[str, ...]:
        """The word's possible opposites, made by removing or replacing a prefix or suffix."""
        opposites = [
            word.removeprefix(prefix)
            for prefix in self.negating_prefixes
            if word.startswith(prefix)
        ]
        for prefix, others in self.opposite_prefixes.items():
            if word.startswith(prefix):
                opposites += [other + word.removeprefix(prefix) for other in others]
        for suffix, others in self.opposite_suffixes.items():
            if word.endswith(suffix):
                opposites += [word.removesuffix(suffix) + other for other in ("", *others)]
        return tuple(opposite for opposite in opposites if len(opposite) >= _MIN_OPPOSITE_LETTERS)

    def contradict(self, first: str, second: str) -> bool:
        """Whether two words state different facts, so that one may never stand for the other."""
        first, second = first.replace("-", ""), second.replace("-", "")
        for one, other in ((first, second), (second, first)):
            if other in self.opposites(one) or one in (
                f"non{other}",
                f"non {other}",
                f"not {other}",
            ):
                return True
        tables = (self.sides, self.polar, self.unit_of, self.numbers)
        return any(first in x and second in x and x[first] != x[second] for x in tables)

    def _read_spelling_lists(self, lexicon: Lexicon) -> None:
        self.spellings = _key_of_each_word(lexicon, "spellings")
        self.contractions = _key_of_each_word(lexicon, "contractions")
        self.never_possessive = lexicon.word_set("never_possessive")
        self.ordinals = _key_of_each_word(lexicon, "ordinals")
        self.numbers = _number_values(lexicon)
        self.time_units = lexicon.word_set("time_units")
        self.calendar = lexicon.word_set("calendar")
        currencies = lexicon.word_set("currencies")
        self.currency_signs = {
            sign for sign, unit in self.unit_of.items() if unit in currencies and len(sign) == 1
        }
        self.lettered = lexicon.word_set("lettered")
        self.species = lexicon.word_set("species")
        self.code_prefixes = self.lettered | lexicon.word_set("code_prefixes")
        self.hyphenated_after_re = tuple(lexicon.words("hyphenated_after_re"))
        self.blood_groups = lexicon.word_set("blood_groups")
        self.article_matters = lexicon.word_set("article_matters")
        self.never_after_article = self.stop_words - lexicon.word_set("stop_words_after_article")
        self.never_after_article |= lexicon.word_set("after_letter_a")
        self.signed_labels = lexicon.word_set("signed_labels")
        self.titles = lexicon.word_set("titles")
        dosing_words = lexicon.word_set("dosing_words")
        self.never_start_sentence = dosing_words | lexicon.word_set("species")
        self.abbreviations = self.titles.union(
            lexicon.words("abbreviations"), lexicon.words("dotted_abbreviations")
        )
        self.never_joined = (self.stop_words | self.negations) - {"a"}
        self.ordinary_words = self.never_joined.union(
            lexicon.words("ordinary_words"), lexicon.words("capitals_matter")
        ).difference(dosing_words, lexicon.words("dotted_abbreviations"), ["i"])

    def _read_order_lists(self, lexicon: Lexicon) -> None:
        self.movable = lexicon.word_set("movable")
        self.phrase_starts = lexicon.word_set("phrase_starts")
        self.ordering = lexicon.word_set("ordering")
        self.clause_starts = lexicon.word_set("clause_starts")
        self.before_whole_list = lexicon.word_set("before_whole_list")
        self.before_listing_with = lexicon.word_set("before_listing_with")
        self.plural_verbs = lexicon.word_set("plural_verbs")
        self.actions = lexicon.word_set("instructions") | lexicon.word_set("actions")
        self.clause_words = self.clause_starts.union(
            word for word, family in self.families.items() if family in ("verb", "person")
        )
        self.value_words = self.units.union(self.sides, self.polar, self.negations, ["per"])
        self.list_modifiers = (
            self.negations,
            frozenset(self.sides),
            frozenset(self.polar),
            self.turns | (self.before_whole_list - self.negations - {"of"}),
            self.phrase_starts | self.movable,
            lexicon.word_set("list_modifiers"),
        )

    def _read_conflict_lists(self, lexicon: Lexicon) -> None:
        self.amounts = lexicon.word_set("amounts")
        self.passive_auxiliaries = lexicon.word_set("passive_auxiliaries")
        self.irregular_participles = lexicon.word_set("irregular_participles")
        self.not_objects = lexicon.word_set("not_objects")
        self.role_prepositions = lexicon.word_set("role_prepositions")
        self.number_prepositions = lexicon.word_set("number_prepositions")
        self.negating_prefixes = lexicon.words("negating_prefixes")
        self.opposite_prefixes = lexicon.groups("opposite_prefixes")
        self.opposite_suffixes = lexicon.groups("opposite_suffixes")


def _key_of_each_word(lexicon: Lexicon, name: str) -> dict[str, str]:
    """Map each listed word to its key. Unlike `Lexicon.heads`, this leaves out the keys."""
    return {word: key for key, words in lexicon.groups(name).items() for word in words}


def _number_values(lexicon: Lexicon) -> dict[str, int]:
    for key in lexicon.groups("numbers"):
        if not key.isdecimal():
            raise SiftedError(f'The rules\' numbers has {key!r}. Write each like 12 = ["twelve"].')
    return {word: int(value) for word, value in _key_of_each_word(lexicon, "numbers").items()}
