"""The word lists that the merging rules use, as sets and look-up tables."""

from collections.abc import Mapping

from sifted.errors import SiftedError
from sifted.notes.lexicon import Lexicon, Rules


class MergeRules:
    """notes/data/merging.toml and words.toml say what each list is for."""

    def __init__(self, rules: Rules | None = None, glossary: Mapping[str, str] = {}) -> None:
        lexicon = Lexicon(rules)

        def word_set(name: str) -> frozenset[str]:
            return frozenset(lexicon.words(name))

        self.glossary = {term.lower(): expansion.lower() for term, expansion in glossary.items()}
        self.negations = word_set("negations")
        self.turns = word_set("turns")
        self.movable = word_set("movable")
        self.phrase_starts = word_set("phrase_starts")
        self.ordering = word_set("ordering")
        self.lettered = word_set("lettered")
        self.units = word_set("units")
        self.amounts = word_set("amounts")
        self.currencies = word_set("currencies")
        self.passive_auxiliaries = word_set("passive_auxiliaries")
        self.irregular_participles = word_set("irregular_participles")
        self.not_objects = word_set("not_objects")
        self.role_prepositions = word_set("role_prepositions")
        self.number_prepositions = word_set("number_prepositions")
        self.negating_prefixes = lexicon.words("negating_prefixes")
        self.opposite_prefixes = lexicon.groups("opposite_prefixes")
        self.opposite_suffixes = lexicon.groups("opposite_suffixes")
        self.sides = lexicon.heads("sides")
        self.polar = lexicon.heads("polar")
        self.spellings = lexicon.heads("spellings") | lexicon.heads("units")
        self.contractions = _without_keys(lexicon, "contractions")
        self.ordinals = _without_keys(lexicon, "ordinals")
        self.numbers = _number_values(lexicon)
        # A word that carries a fact is never harmless, whatever other list it is on.
        facts = self.negations | self.units | self.sides.keys() | self.polar.keys()
        self.ignored = word_set("ignored") - facts
        self.families = {
            word: family
            for word, family in _without_keys(lexicon, "optional").items()
            if word not in facts
        }


def _without_keys(lexicon: Lexicon, name: str) -> dict[str, str]:
    """Each listed word, mapped to the key that it is listed under."""
    return {word: key for key, words in lexicon.groups(name).items() for word in words}


def _number_values(lexicon: Lexicon) -> dict[str, int]:
    for key in lexicon.groups("numbers"):
        if not key.isdecimal():
            raise SiftedError(f'The rules\' numbers has {key!r}. Write each like 12 = ["twelve"].')
    return {word: int(value) for word, value in _without_keys(lexicon, "numbers").items()}
