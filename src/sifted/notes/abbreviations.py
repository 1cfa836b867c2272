"""The abbreviations of the built-in vocabulary and of a user's rules, by their long forms."""

import json
from collections import defaultdict
from functools import lru_cache

from sifted.notes.lexicon import Lexicon, stop_words
from sifted.notes.names.index import unpacked_lines
from sifted.notes.vocabulary.loading import load_vocabulary

_CONDITIONS, _OTHERS = "clinical_abbreviations", "other_abbreviations"


def uses_built_in_abbreviations(lexicon: Lexicon, *, of_conditions: bool) -> bool:
    return (_CONDITIONS if of_conditions else _OTHERS) not in (lexicon.rules or {}).get(
        "replace", ()
    )


class Abbreviations:
    """Comments in data/abbreviations.toml describe the rules' lists.

    Attributes:
        short_forms: For each long form, its abbreviations in lower case.
        senses: For each abbreviation, its long forms.
        wordings: Each way to word a long form, with that long form.
        conditions: The long forms that name a condition.
        ordinary_words: Abbreviations that are other words unless they are in capitals.
        units: Units of measure, such as "mg", which in lower case are no listed abbreviation.
    """

    def __init__(self, lexicon: Lexicon, *, with_built_in: bool = True) -> None:
        self.short_forms: dict[str, list[str]] = defaultdict(list)
        self.senses: dict[str, list[str]] = defaultdict(list)
        self.wordings: set[tuple[str, str]] = set()
        self.conditions: set[str] = set()
        self._doubtful: set[tuple[str, str]] = set()
        self._contexts: dict[str, str] = {}
        rows = unpacked_lines(load_vocabulary().arrays["abbreviations"]) if with_built_in else []
        for short_form, wordings, is_condition, is_ambiguous, context in map(json.loads, rows):
            if uses_built_in_abbreviations(lexicon, of_conditions=is_condition):
                long_form = wordings[0]
                self.wordings.update((wording, long_form) for wording in wordings)
                self._add(short_form, long_form, is_condition=is_condition)
                self._contexts[long_form] = context
                self._doubtful |= {(short_form, long_form)} if is_ambiguous else set()
        for name in (_OTHERS, _CONDITIONS):
            for long_form, short_forms in lexicon.groups(name).items():
                for short_form in short_forms:
                    self._add(short_form, long_form, is_condition=name == _CONDITIONS)
        self.short_forms, self.senses = dict(self.short_forms), dict(self.senses)
        for long_form, words in lexicon.groups("sense_contexts").items():
            self._contexts[long_form] = " ".join(
                [self._contexts.get(long_form, ""), *words]
            ).strip()
        self.units = frozenset(lexicon.heads("units"))
        self.ordinary_words = lexicon.word_set("ordinary_words").union(
            stop_words(), lexicon.words("other_in_lower_case")
        )

    def _add(self, short_form: str, long_form: str, *, is_condition: bool) -> None:
        if long_form not in self.senses[short_form]:
            self.senses[short_form].append(long_form)
            self.short_forms[long_form].append(short_form)
        self.wordings.add((long_form, long_form))
        if is_condition:
            self.conditions.add(long_form)

    def description(self, long_form: str) -> str:
        """The long form, and words that often stand near it."""
        return f"{long_form} {self._contexts.get(long_form, '')}".strip()

    def is_usual(self, short_form: str, long_form: str) -> bool:
        """Whether the abbreviation has this sense where its context says little."""
        return (short_form, long_form) not in self._doubtful

    def usual_sense(self, short_form: str) -> str | None:
        """What someone who asks for it means: its only sense, or else its usual one."""
        senses = self.senses.get(short_form, [])
        if len(senses) > 1:
            senses = [sense for sense in senses if self.is_usual(short_form, sense)]
        return senses[0] if len(senses) == 1 else None


abbreviations_of = lru_cache(maxsize=4)(Abbreviations)
