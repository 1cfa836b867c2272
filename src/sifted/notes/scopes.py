"""Decide which cues reach a span, from the tokens before it and after it in its sentence."""

from collections.abc import Sequence
from itertools import islice, takewhile
from typing import NamedTuple, TypeAlias

from sifted.notes.automaton import Automaton
from sifted.notes.cues import CLAUSE, PHRASE, WORD, CueScanner, Marker
from sifted.notes.lexicon import Lexicon
from sifted.notes.patterns import PatternParser
from sifted.notes.signs import SPACED_DASH
from sifted.notes.statuses import ABSENT, HYPOTHETICAL, PAST, POSSIBLE, PRESENT, SOMEONE_ELSE
from sifted.notes.tokens import START

Tokens: TypeAlias = Sequence[str]
# For each status that holds, the first token of its cue and the token after the last.
CueRanges: TypeAlias = dict[str, tuple[int, int]]

MAX_PHRASE_TOKENS = 6  # between a phrase cue and the span
_MAX_CUES = 8  # only the nearest are tried, which bounds the time for a long sentence


class Context(NamedTuple):
    """A sentence's tokens around a span."""

    before: Tokens
    span: Tokens  # only its first words
    after: Tokens


def _automaton_of(lexicon: Lexicon, name: str, fillers: frozenset[str]) -> Automaton[str, bool]:
    parser = PatternParser(lexicon.groups("word_sets"))
    return Automaton(((parser.slots(x), name) for x in lexicon.words(name)), bool, fillers)


class Scopes:
    def __init__(self, lexicon: Lexicon) -> None:
        self.scanner = CueScanner(lexicon)
        self.negating_suffixes = lexicon.word_set("negating_suffixes")
        self._plural_verbs = lexicon.word_set("plural_verbs")
        self._verbs = self._plural_verbs | lexicon.word_set("singular_verbs")
        self._relative_pronouns = lexicon.word_set("relative_pronouns")
        self._predicate = (
            self._verbs | self._relative_pronouns | self.scanner.fillers | {":", "had"}
        )
        self._introducers = self.scanner.fillers | lexicon.word_set("list_introducers")
        self._inability_words = lexicon.word_set("inability_words")
        self._phrase_ends = lexicon.word_set("phrase_ends")
        self._subject_positions = lexicon.word_set("subject_positions") | {START}
        self._subject_modifiers = lexicon.word_set("subject_modifiers")
        self._plain_histories = _automaton_of(lexicon, "plain_histories", self.scanner.fillers)
        self._short_durations = _automaton_of(lexicon, "short_durations", self.scanner.fillers)

    def cues_before(self, context: Context) -> CueRanges:
        """The cues before the span whose scope reaches it. The nearest of each status counts."""
        if self.scanner.forward_triggers.isdisjoint(context.before):
            return {}
        return self.cues_among(self.scanner.scan(context.before), context)

    def cues_among(self, markers: list[Marker], context: Context) -> CueRanges:
        """The same as `cues_before`, given the markers that stand before the span."""
        before = context.before
        candidates = []
        is_denied = False
        for index, (start, _, roles) in enumerate(markers):
            cues = roles.forward
            if roles.resumes:
                cues = [(ABSENT if is_denied or "no" in before[:start] else POSSIBLE, CLAUSE)]
            if not cues or self._is_double_negative(before, start):
                continue
            if roles.needs_subject_position and not self._is_subject_at(before, start):
                continue
            for status, reach in cues:
                is_denied = is_denied or status == ABSENT
                candidates.append((index, status, reach))

        reaching: CueRanges = {}
        for index, status, reach in candidates[-_MAX_CUES:]:
            start, end, _ = markers[index]
            if reach == CLAUSE:
                reaches = self._reaches_forward(status, end, markers[index + 1 :], context)
            else:
                reaches = self._is_one_phrase(before[end:], reach)
            if reaches and not (status == PAST and self._is_present_illness(start, end, context)):
                reaching[status] = (start, end)
        return reaching

    def cues_after(self, context: Context) -> CueRanges:
        """The cues after the span whose scope reaches back to it."""
        after = context.after
        if self.scanner.backward_triggers.isdisjoint(after):
            return {}
        markers = self.scanner.scan(after)
        reaching: CueRanges = {}
        for index, (start, end, roles) in enumerate(markers):
            for status, reach in roles.backward:
                if reach == CLAUSE:
                    reaches = self._reaches_back(status, start, markers[:index], context)
                else:
                    between = after[:start]
                    reaches = "or" not in between and self._is_one_phrase(between, reach)
                if reaches:
                    reaching.setdefault(status, (start, end))
        return reaching

    def overrides_section(self, status: str, before: Tokens) -> bool:
        return any(status in roles.overrides for _, _, roles in self.scanner.scan(before))

    def _is_present_illness(self, cue_start: int, cue_end: int, context: Context) -> bool:
        """Whether the cue is the "history of" in "history of fever for a week"."""
        rest = [*context.before[cue_end:], *context.span, *context.after]
        durations = self._short_durations.scan(rest[: 2 * MAX_PHRASE_TOKENS])
        if not durations or not self._is_one_phrase(rest[: durations[0][0]], PHRASE):
            return False
        cue = context.before[cue_start:cue_end]
        return (0, len(cue), True) in self._plain_histories.scan(cue)

    def _is_double_negative(self, before: Tokens, cue_start: int) -> bool:
        """Whether the cue is the "without" of "unable to walk without pain"."""
        if before[cue_start] != "without":
            return False
        clause = takewhile(lambda x: x not in (",", ";", "and"), reversed(before[:cue_start]))
        return not self._inability_words.isdisjoint(islice(clause, MAX_PHRASE_TOKENS))

    def _is_one_phrase(self, between: Tokens, reach: str) -> bool:
        """Whether the tokens between a cue and the span leave both in one word or noun phrase."""
        if reach == WORD:
            return not between or tuple(between) == ("-",)
        return len(between) <= MAX_PHRASE_TOKENS and self._phrase_ends.isdisjoint(between)

    def _is_subject_at(self, tokens: Tokens, position: int) -> bool:
        while position > 1 and tokens[position - 1] in self._subject_modifiers:
            position -= 1
        return tokens[position - 1] in self._subject_positions

    def _reaches_forward(
        self, status: str, cue_end: int, markers: list[Marker], context: Context
    ) -> bool:
        """Whether a cue's scope gets past the `markers` that lie between it and the span."""
        before = context.before
        between = before[cue_end:]
        if ":" in between and not self._passes_colon(status, between):
            return False
        if between and between[0] == "," and before[cue_end - 1] in ("no", "not"):
            return False  # "No, only a cough."
        denies_one_verb = tuple(between[1:2]) == (",",) and between[0].endswith("ing")
        if denies_one_verb and before[cue_end - 1] == "not":  # "Not eating, vomiting."
            return "or" in between or "or" in context.after
        # Words right after the cue complete it, as in "if she has", and do not end it.
        lead_in_end = cue_end
        in_aside = False
        separators: list[Marker] = []
        for marker in markers:
            start, end, roles = marker
            if roles.ends_clause:
                return False
            if roles.separator:
                in_aside = False
                separators.append(marker)
            elif start == lead_in_end and before[start] not in (",", "and", "but"):
                lead_in_end = end
            elif status in roles.terminates:
                return False
            elif roles.is_definite or (roles.starts_aside and status == ABSENT):
                in_aside = True
        if in_aside and status in (ABSENT, POSSIBLE):
            return False
        return not (status == ABSENT and separators and self._list_has_ended(separators, context))

    def _passes_colon(self, status: str, between: Tokens) -> bool:
        """A colon that introduces a list passes a cue on. One after a new label does not."""
        if status in (SOMEONE_ELSE, HYPOTHETICAL):
            return True
        colon = between.index(":")
        return between.count(":") == 1 and self._introducers.issuperset(between[:colon])

    def _list_has_ended(self, separators: list[Marker], context: Context) -> bool:
        """Whether a denied list has given way to a statement of its own, which holds the span."""
        if separators[-1][2].separator == "or":
            return False
        rest_of_item = self._rest_of_item(context.after)
        if rest_of_item is None:
            return False
        tokens = [*context.before, *context.span]
        for _, item_start, roles in reversed(separators):
            if roles.separator == "or":
                break
            if self._starts_affirming(tokens[item_start : item_start + 2]):
                return True
            starts_with_verb = item_start < len(context.before) and tokens[item_start].endswith(
                "ed"
            )
            if roles.separator == "and" and starts_with_verb:  # "and tolerated"
                return True
        if len(separators) > 1:
            return False
        after_comma = separators[0][2].separator == ","
        for start, _, roles in rest_of_item:
            if after_comma and roles.affirms_previous:
                return True
            # "No fever and the cough is dry", but not "No fever and chills were noted".
            word = context.after[start]
            if word in self._verbs and (after_comma or word not in self._plural_verbs):
                return True
        return False

    def _rest_of_item(self, after: Tokens) -> list[Marker] | None:
        """The markers up to the end of the span's item, or None if an "or" closes its list."""
        rest: list[Marker] = []
        in_item = True
        for marker in self.scanner.scan(after):
            roles = marker[2]
            if roles.separator == "or":
                return None
            in_item = in_item and not roles.separator
            if in_item:
                rest.append(marker)
            if ABSENT in roles.terminates or roles.ends_clause or roles.forward:
                break
        return rest

    def _starts_affirming(self, tokens: Tokens) -> bool:
        return any(
            not start and roles.affirms_next for start, _, roles in self.scanner.scan(tokens)
        )

    def _reaches_back(
        self, status: str, cue_start: int, markers: list[Marker], context: Context
    ) -> bool:
        """Whether the span is in the subject of a cue such as "has resolved"."""
        after = context.after
        subject_end = cue_start
        while subject_end and after[subject_end - 1] in self._predicate:
            subject_end -= 1
        predicate = after[subject_end : cue_start + 1]
        if not self._relative_pronouns.isdisjoint(predicate):  # "pneumonia, which has resolved"
            return self._is_one_phrase([x for x in after[:subject_end] if x != ","], PHRASE)
        if ":" in after[:subject_end]:
            return False
        if status == ABSENT and SPACED_DASH in after[:subject_end]:  # "Pain - MI ruled out."
            return False
        # "Fever, chills: none" answers for a whole list, as a plural verb does.
        takes_list = predicate[0] == ":" and status == ABSENT
        takes_list = takes_list or not self._plural_verbs.isdisjoint(predicate)
        if subject_end and after[subject_end - 1] == ",":  # "Pneumonia, resolved."
            subject_end -= 1
            takes_list = False
        within = [marker for marker in markers if marker[0] < subject_end]
        return self._subject_extends(status, within, takes_list, context.before)

    def _subject_extends(
        self, status: str, markers: list[Marker], takes_list: bool, before: Tokens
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
        return status != ABSENT or self._can_be_subject(before, in_list)

    def _can_be_subject(self, before: Tokens, in_list: bool) -> bool:
        """Whether the span can be the subject of a later verb, judged by what precedes it."""
        for _, _, roles in reversed(self.scanner.scan(before)):
            if roles.separator or roles.ends_clause:
                break
            if roles.starts_aside:
                return before[-1] == "for"  # "the test for HIV was negative"
            if ABSENT in roles.terminates or roles.affirms_next:
                return not in_list  # "She has a cough, and cultures were negative."
        return True
