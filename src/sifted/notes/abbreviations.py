"""The list of clinical abbreviations, and their senses."""

from collections import defaultdict
from functools import lru_cache

from sifted.notes.lexicon import Lexicon, stop_words


class Abbreviations:
    """Comments in data/abbreviations.toml describe the lists.

    Attributes:
        short_forms: For each long form, its abbreviations.
        senses: For each abbreviation, its long forms.
        conditions: The long forms that name a condition.
        usual_senses: The long forms to assume for an ambiguous abbreviation.
        ordinary_words: Abbreviations that are other words unless they are in capitals.
    """

    def __init__(self, lexicon: Lexicon) -> None:
        conditions = lexicon.groups("clinical_abbreviations")
        self.conditions = frozenset(conditions)
        self.short_forms = lexicon.groups("other_abbreviations") | conditions
        senses = defaultdict(list)
        for long_form, short_forms in self.short_forms.items():
            for short_form in dict.fromkeys(short_forms):
                senses[short_form].append(long_form)
        self.senses: dict[str, list[str]] = dict(senses)
        self.ordinary_words = lexicon.word_set("ordinary_words").union(
            stop_words(), lexicon.words("other_in_lower_case")
        )
        self.usual_senses = lexicon.word_set("usual_senses")
        self._contexts = lexicon.groups("sense_contexts")

    def description(self, long_form: str) -> str:
        """The long form, and words that often stand near it."""
        return " ".join([long_form, *self._contexts.get(long_form, ())])

    def usual_sense(self, short_form: str) -> str | None:
        """What someone who asks for it means: its only sense, or else its usual one."""
        senses = self.senses.get(short_form, [])
        if len(senses) > 1:
            senses = [sense for sense in senses if sense in self.usual_senses]
        return senses[0] if len(senses) == 1 else None


abbreviations_of = lru_cache(maxsize=4)(Abbreviations)
