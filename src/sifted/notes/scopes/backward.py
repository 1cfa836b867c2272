"""Decide which of the cues after a span reach back to it."""

from itertools import takewhile

from sifted.notes.cues import (
    CLAUSE,
    INTRANSITIVE,
    LIST,
    NEAREST,
    PHRASE,
    SENTENCE,
    Cue,
    CueScanner,
    Marker,
)
from sifted.notes.lexicon import Lexicon
from sifted.notes.names.kinds import kind_of
from sifted.notes.scopes.context import (
    MAX_PHRASE_TOKENS,
    Context,
    CueRanges,
    Grammar,
    Words,
    names_drug,
)
from sifted.notes.signs import SPACED_DASH
from sifted.notes.statuses import ABSENT, ENDED, POSSIBLE, PRESENT
from sifted.notes.tokens import START
from sifted.notes.vocabulary.concept import CONDITION

_MAX_SUBJECT_REST = 4  # tokens after the span: "of the left leg"
_OPENING, _CLOSING = frozenset("(["), frozenset(")]")


class BackwardScopes(Grammar):
    def __init__(self, lexicon: Lexicon, scanner: CueScanner) -> None:
        super().__init__(lexicon, scanner)
        self._relative_pronouns = lexicon.word_set("relative_pronouns")
        self._predicate = self._verbs | self._relative_pronouns | scanner.fillers | {":", "had"}
        self._passive_auxiliaries = lexicon.word_set("passive_auxiliaries")
        self._joining = lexicon.word_set("joining_words")
        self._remark_starts = lexicon.word_set("remark_starts")
        self._possessives = frozenset(lexicon.groups("word_sets")["possessive"])
        self._habit_verbs = lexicon.heads("habit_verbs")
        self._degrees = lexicon.word_set("adverbs_of_degree")
        self._not_objects = (self._phrase_ends - {"the"}) | lexicon.word_set("adverbials")

    def cues(self, context: Context) -> CueRanges:
        after = context.after
        if self.scanner.backward_triggers.isdisjoint(after):
            return {}
        markers = self.scanner.scan(after)
        reaching: CueRanges = {}
        for index, (start, end, roles) in enumerate(markers):
            for cue in roles.backward:
                if INTRANSITIVE in cue.conditions and self._has_object(context, start, end):
                    continue
                if self._reaches(cue, start, markers[:index], context):
                    reaching.setdefault(cue.status, (start, end))
        return reaching

    def _has_object(self, context: Context, start: int, end: int) -> bool:
        """As has the verb of "on warfarin, stopped smoking". A passive has none."""
        after = context.after
        following = after[end] if end < len(after) else "."
        if following in map(self._habit_verbs.get, context.span):
            return False
        is_passive = not self._passive_auxiliaries.isdisjoint(after[max(start - 1, 0) : end])
        is_object = following.isalpha() and following not in self._not_objects
        return is_object and not _is_adverb(following) and not is_passive

    def _reaches(self, cue: Cue, cue_start: int, markers: list[Marker], context: Context) -> bool:
        between = context.after[:cue_start]
        if NEAREST in cue.conditions and any(names_drug([word]) for word in between):
            return False
        if cue.reach == SENTENCE:
            return not any(cue.class_name in roles.terminates for _, _, roles in markers)
        if cue.reach == PHRASE and cue.status == ABSENT and "and" in between:
            return self._heads_list_of_results(between, context.before)
        if cue.reach not in (CLAUSE, LIST):
            return "or" not in between and self._is_one_phrase(between, cue.reach)
        if cue.reach == LIST and any(
            cue.class_name in x.terminates or x.is_definite or x.forward for _, _, x in markers
        ):
            return False
        return self._is_subject(cue.status, cue_start, markers, context)

    def _heads_list_of_results(self, between: Words, before: Words) -> bool:
        """Whether the span is in a bare list of conditions: "flu, COVID and RSV negative"."""
        own_clause = list(takewhile(lambda word: word not in (";", ":", START), reversed(before)))
        cut = len(between) - between[::-1].index("and")
        words = [x for x in (*own_clause, *between) if x not in (",", "and")]
        return self._is_one_phrase(words, PHRASE) and kind_of(" ".join(between[cut:])) == CONDITION

    def _is_subject(
        self, status: str, cue_start: int, markers: list[Marker], context: Context
    ) -> bool:
        """Whether the span is in the subject of a cue such as "has resolved"."""
        after = context.after
        subject_end = self._start_of_predicate(after, cue_start)
        predicate = after[subject_end : cue_start + 1]
        if (
            subject_end > 1
            and after[subject_end - 1] in self._joining
            and predicate[0] in self._verbs
        ):
            # The second verb of "was suspected but is ruled out" has the subject of the first.
            first_verb = next(
                (at for at, x in enumerate(after[:subject_end]) if x in self._verbs), None
            )
            if (
                first_verb is not None
                and first_verb <= _MAX_SUBJECT_REST
                and ";" not in after[:subject_end]
            ):
                subject_end = first_verb
        elif (
            subject_end > 2
            and after[0] == after[subject_end - 1] == ","
            and after[1] in self._remark_starts
        ):
            subject_end = 0  # "Sepsis, as queried, is not present."
        if not self._relative_pronouns.isdisjoint(predicate):  # "pneumonia, which has resolved"
            return self._is_one_phrase([x for x in after[:subject_end] if x != ","], PHRASE)
        if ":" in after[:subject_end]:
            return False
        if status == ABSENT and SPACED_DASH in after[:subject_end]:  # "Pain - MI ruled out."
            return False
        if status == ABSENT and self._has_other_subject(after[:subject_end]):
            return False
        if status == ABSENT and self._verbs.isdisjoint(predicate):  # "pain with MI ruled out"
            if "with" in after[:subject_end] and after[subject_end - 1] != ",":
                return False
            if cue_start == 0 and context.before[-1] == "with":
                return True
        opening = next((at for at, x in enumerate(after[:subject_end]) if x in _OPENING), None)
        if opening is not None and _CLOSING.isdisjoint(after[opening:subject_end]):
            # In "asthma (admissions denied)", the brackets have a subject of their own.
            is_remark = status not in (ABSENT, POSSIBLE, ENDED) or opening == subject_end - 1
            if not (is_remark or after[subject_end - 1] == ",") or opening > MAX_PHRASE_TOKENS:
                return False
            subject_end = opening
        # "Fever, chills: none" answers for a whole list, as a plural verb does.
        takes_list = predicate[0] == ":" and status == ABSENT
        takes_list = (
            takes_list
            or not self._plural_verbs.isdisjoint(predicate)
            or "all" in predicate
            or "both" in predicate
        )
        if subject_end and after[subject_end - 1] == ",":  # "Pneumonia, resolved."
            subject_end -= 1
            takes_list = False
        within = [marker for marker in markers if marker[0] < subject_end]
        return self._subject_extends(status, within, takes_list, context.before)

    def _has_other_subject(self, between: Words) -> bool:
        """As in "on oxygen until the wheeze is gone", and "HIV, his fevers have gone"."""
        if "once" in between or "until" in between:
            return True
        last_item = list(takewhile(lambda word: word != ",", reversed(between)))
        is_new_clause = 0 < len(last_item) < len(between) and last_item[-1] in self._possessives
        return is_new_clause and "and" not in last_item

    def _start_of_predicate(self, after: Words, cue_start: int) -> int:
        """Go back from a cue over auxiliaries and adverbs: "was clearly and firmly denied"."""
        start = cue_start
        while start:
            word = after[start - 1]
            joins_adverbs = (
                word == "and"
                and start > 1
                and _is_adverb(after[start - 2])
                and _is_adverb(after[start])
            )
            if not (
                word in self._predicate
                or joins_adverbs
                or (_is_adverb(word) and word not in self._degrees)
            ):
                break
            start -= 1
        return start

    def _subject_extends(
        self, status: str, markers: list[Marker], takes_list: bool, before: Words
    ) -> bool:
        """Whether a cue's subject extends back over the `markers` to the span."""
        in_list = False
        for _, _, roles in reversed(markers):
            if roles.separator:
                takes_list = takes_list or roles.separator == "or"
                if not takes_list:
                    return False
                in_list = True
            elif roles.ends_clause:
                return False
            elif roles.backward or roles.forward:
                if in_list or status == PRESENT:
                    return False
            elif ABSENT in roles.terminates and (in_list or status in (ABSENT, POSSIBLE)):
                return False
        if status == ENDED and in_list:  # "She takes warfarin and NSAIDs were stopped."
            return self._can_be_subject(before, in_list)
        return status != ABSENT or self._can_be_subject(before, in_list)

    def _can_be_subject(self, before: Words, in_list: bool) -> bool:
        """Whether the span can be the subject of a later verb, judged by what precedes it."""
        for _, end, roles in reversed(self.scanner.scan(before)):
            if roles.separator or roles.ends_clause or before[end - 1] == "but":
                break
            if roles.starts_aside:
                return before[-1] == "for"  # "the test for HIV was negative"
            if ABSENT in roles.terminates or roles.affirms_next:
                return not in_list  # "She has a cough, and cultures were negative."
        return True


def _is_adverb(word: str) -> bool:
    return word.endswith("ly") and not word.endswith(("aly", "yly"))  # "organomegaly"
