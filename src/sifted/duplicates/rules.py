"""The word lists that the merging rules use, as sets and look-up tables."""

from collections.abc import Mapping

from sifted.errors import SiftedError
from sifted.notes.lexicon import Lexicon, Rules


class MergeRules:
    """The built-in word lists with a user's changes, and the model's glossary.

    Comments in notes/data/merging.toml and words.toml say what each list is for.
    """

    def __init__(self, rules: Rules | None = None, glossary: Mapping[str, str] = {}) -> None:
        lexicon = Lexicon(rules)

        self.glossary = {term.lower(): expansion.lower() for term, expansion in glossary.items()}
        self.negations = lexicon.word_set("negations")
        self.turns = lexicon.word_set("turns")
        self.movable = lexicon.word_set("movable")
        self.phrase_starts = lexicon.word_set("phrase_starts")
        self.ordering = lexicon.word_set("ordering")
        self.lettered = lexicon.word_set("lettered")
        self.units = lexicon.word_set("units")
        self.amounts = lexicon.word_set("amounts")
        self.currencies = lexicon.word_set("currencies")
        self.passive_auxiliaries = lexicon.word_set("passive_auxiliaries")
        self.irregular_participles = lexicon.word_set("irregular_participles")
        self.not_objects = lexicon.word_set("not_objects")
        self.role_prepositions = lexicon.word_set("role_prepositions")
        self.number_prepositions = lexicon.word_set("number_prepositions")
        self.negating_prefixes = lexicon.words("negating_prefixes")
        self.opposite_prefixes = lexicon.groups("opposite_prefixes")
        self.opposite_suffixes = lexicon.groups("opposite_suffixes")
        self.sides = lexicon.heads("sides")
        self.polar = lexicon.heads("polar")
        self.spellings = lexicon.heads("spellings") | lexicon.heads("units")
        self.contractions = _key_of_each_word(lexicon, "contractions")
        self.ordinals = _key_of_each_word(lexicon, "ordinals")
        self.numbers = _number_values(lexicon)
        # A word that states a fact is never harmless, whatever other list it is on.
        fact_words = self.negations | self.units | self.sides.keys() | self.polar.keys()
        self.ignored = lexicon.word_set("ignored") - fact_words
        # Each optional word's family: "verb", "person", "preposition" or "conjunction".
        self.families = {
            word: family
            for word, family in _key_of_each_word(lexicon, "optional").items()
            if word not in fact_words
        }


def _key_of_each_word(lexicon: Lexicon, name: str) -> dict[str, str]:
    """Map each listed word to its key. Unlike `Lexicon.heads`, this leaves out the keys."""
    return {word: key for key, words in lexicon.groups(name).items() for word in words}


def _number_values(lexicon: Lexicon) -> dict[str, int]:
    for key in lexicon.groups("numbers"):
        if not key.isdecimal():
            raise SiftedError(f'The rules\' numbers has {key!r}. Write each like 12 = ["twelve"].')
    return {word: int(value) for word, value in _key_of_each_word(lexicon, "numbers").items()}
