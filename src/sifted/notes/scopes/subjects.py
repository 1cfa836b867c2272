"""Tell a relative who has a finding from one who only informs, decides or is spoken to."""

from itertools import takewhile

from sifted.notes.lexicon import Lexicon
from sifted.notes.scopes.context import Words
from sifted.notes.tokens import START

_THE_PATIENT = frozenset(("patient", "pt", "he", "she", "him"))
_OTHER_SENSE = frozenset(("up", "birth"))  # after "gave"


class Subjects:
    def __init__(self, lexicon: Lexicon) -> None:
        word_sets = lexicon.groups("word_sets")
        self._positions = lexicon.word_set("subject_positions") | {START}
        self._modifiers = lexicon.word_set("subject_modifiers")
        self._informing = lexicon.word_set("informing_verbs").union(word_sets["reporting"])
        self._informed = lexicon.word_set("informed_participles")
        self._passive_auxiliaries = {*word_sets["copula"], "be", "been"}
        self._before_verbs = lexicon.word_set("before_verbs").union(
            self._passive_auxiliaries, word_sets["relative"], ("also", "both", "again")
        )

    def has_finding(self, tokens: Words, start: int, end: int) -> bool:
        """Whether what follows is about the person whom `tokens[start:end]` name."""
        while start > 1 and tokens[start - 1] in self._modifiers:
            start -= 1
        is_with_patient = tokens[start - 1] == "and" and tokens[start - 2] in _THE_PATIENT
        is_subject = tokens[start - 1] in self._positions and not is_with_patient
        return is_subject and not self._informs(tokens[end:])

    def _informs(self, predicate: Words) -> bool:
        lead = list(takewhile(lambda x: x in self._before_verbs or x.endswith("ly"), predicate))
        verb, following, *_ = *predicate[len(lead) :], "", ""
        is_passive = not (
            self._passive_auxiliaries.isdisjoint(lead) or verb.endswith("ing") or "to" in lead
        )
        verbs = self._informed if is_passive else self._informing
        return verb in verbs and following not in _OTHER_SENSE
