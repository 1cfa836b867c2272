"""Decide which of the cues before a span reach it."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from sifted.notes.automaton import Automaton
from sifted.notes.cues import (
    CLAUSE,
    INDEFINITE,
    ITEM,
    LINKED,
    LIST,
    PHRASE,
    PRIVATIVE,
    SEMICOLONS,
    SENTENCE,
    SUBJECT,
    WORD,
    Cue,
    CueScanner,
    Marker,
)
from sifted.notes.lexicon import Lexicon
from sifted.notes.patterns import PatternParser
from sifted.notes.scopes.context import MAX_PHRASE_TOKENS, Context, CueRanges, Words, names_drug
from sifted.notes.scopes.enumerations import Enumerations
from sifted.notes.scopes.subjects import Subjects
from sifted.notes.signs import SPACED_DASH
from sifted.notes.statuses import (
    ABSENT,
    ALLERGY,
    ENDED,
    HYPOTHETICAL,
    PAST,
    POSSIBLE,
    PRESENT,
    SOMEONE_ELSE,
)

_MAX_CUES = 8  # only the nearest are tried, which bounds the time for a long sentence
_MAX_LINK_DISTANCE = 9  # tokens between the two words of "negative ... for"
_MAX_MODIFIERS = 3  # between "the" and its noun
# What a drug's "takes" or "start" overrules, unless that governs the verb itself: "not taking".
_OVERRULED = (ABSENT, ALLERGY, POSSIBLE, PAST, ENDED)


class _PlacedCue(NamedTuple):
    marker: int  # its index
    cue: Cue


class ForwardScopes(Enumerations):
    def __init__(self, lexicon: Lexicon, scanner: CueScanner, parser: PatternParser) -> None:
        super().__init__(lexicon, scanner)
        self._introducers = scanner.fillers | lexicon.word_set("list_introducers")
        word_sets = lexicon.groups("word_sets")
        self._clause_verbs = {x for name in ("presents", "reporting") for x in word_sets[name]}
        self._links = lexicon.word_set("cue_links")
        self._verb_chain = scanner.fillers | self._verbs | lexicon.word_set("verb_chain_words")
        self._subjects = Subjects(lexicon)
        self._plain_histories, self._short_durations, self._recurrences = (
            Automaton(((parser.slots(x), name) for x in lexicon.words(name)), bool, scanner.fillers)
            for name in ("plain_histories", "short_durations", "recurrences")
        )

    def cues(self, context: Context) -> CueRanges:
        """The cues before the span whose scope reaches it. The nearest of each status counts."""
        if self.scanner.forward_triggers.isdisjoint(context.before):
            return {}
        markers = self.scanner.with_hidden_cues(context.before, self.scanner.scan(context.before))
        return self.cues_among(markers, context)

    def cues_among(self, markers: list[Marker], context: Context) -> CueRanges:
        """The same as `cues`, given the markers that stand before the span."""
        reaching: CueRanges = {}
        for index, cue in self._candidates(markers, context.before)[-_MAX_CUES:]:
            start, end, _ = markers[index]
            if not self._reaches(cue, index, markers, context):
                continue
            if cue.status == PRESENT:
                reaching = dict(self._not_overruled(reaching, start, context.before))
                if not reaching.keys().isdisjoint(_OVERRULED):
                    continue
            elif cue.status in _OVERRULED:
                reaching.pop(PRESENT, None)
            reaching[cue.status] = (start, end)
        return reaching

    def overrides_section(self, status: str, before: Words) -> bool:
        return any(status in roles.overrides for _, _, roles in self.scanner.scan(before))

    def _candidates(self, markers: list[Marker], before: Words) -> list[_PlacedCue]:
        candidates: list[_PlacedCue] = []
        is_denied, clause_start = False, 0
        for index, (start, end, roles) in enumerate(markers):
            cues = roles.forward
            if roles.ends_clause or before[start] == "but":
                is_denied, clause_start = False, end
            if roles.resumes:
                is_denied = is_denied or "no" in before[clause_start:start]
                cues = [Cue(ABSENT if is_denied else POSSIBLE, CLAUSE)]
            for cue in cues:
                if SUBJECT in cue.conditions and not self._subjects.has_finding(before, start, end):
                    continue
                if (
                    PRIVATIVE in cue.conditions
                    and (other := _negated_verb(markers, index)) is not None
                ):
                    candidates = [x for x in candidates if x.marker != other]  # they cancel out
                    continue
                is_denied = is_denied or cue.status == ABSENT
                candidates.append(_PlacedCue(index, cue))
        return candidates

    def _not_overruled(
        self, reaching: CueRanges, verb: int, before: Words
    ) -> Iterator[tuple[str, tuple[int, int]]]:
        for status, (start, end) in reaching.items():
            governs = self._verb_chain.issuperset(before[end:verb]) or before[verb - 1] in (
                "or",
                "nor",
            )
            if governs or status not in _OVERRULED:
                yield status, (start, end)

    def _reaches(self, cue: Cue, index: int, markers: list[Marker], context: Context) -> bool:
        start, end, _ = markers[index]
        before, later = context.before, markers[index + 1 :]
        if cue.status == ABSENT and end < len(before) and self._starts_clause(context.span):
            return False  # "with no history presented"
        if cue.reach in (PHRASE, WORD):
            reaches = self._is_one_phrase(before[end:], cue.reach)
        elif cue.reach == SENTENCE:
            reaches = not any(cue.class_name in roles.terminates for _, _, roles in later)
        elif LINKED in cue.conditions:
            link = self._link_after(cue, end, later, before)
            later = [marker for marker in later if link and marker[0] >= link]
            reaches = link is not None and self._reaches_clause(cue, link, later, context)
        else:
            reaches = self._reaches_clause(cue, end, later, context)
            reaches = reaches and not self._stays_in_item(cue, index, markers, context)
        if cue.status == ABSENT and _is_in_closed_remark(before, start, end):
            return False
        if reaches and cue.status == PAST:
            return not self._is_present_illness(start, end, context)
        return reaches and not (
            INDEFINITE in cue.conditions and self._is_presupposed(later, context)
        )

    def _starts_clause(self, span: Words) -> bool:
        """Whether the span is itself the verb of a new clause."""
        return len(span) == 1 and span[0] in self._clause_verbs

    def _link_after(self, cue: Cue, end: int, later: list[Marker], before: Words) -> int | None:
        """The position after the "for" of "negative on three occasions for"."""
        near = range(end, min(end + _MAX_LINK_DISTANCE, len(before)))
        link = next((position for position in near if before[position] in self._links), None)
        if link is None:
            return None
        within = (roles for start, _, roles in later if start <= link)
        between = before[end:link]
        is_cut = any(
            x.ends_clause
            or cue.class_name in x.terminates
            or any(other.status != PRESENT for other in x.forward)
            for x in within
        )
        # A quantity, or a new noun after "and", takes the "for" for itself.
        has_own_noun = "and" in between and "both" not in between
        is_quantity = between[:1] and between[0][0].isdigit() and "/" not in between
        return None if is_cut or has_own_noun or is_quantity or between.count(",") % 2 else link + 1

    def _reaches_clause(
        self, cue: Cue, cue_end: int, markers: list[Marker], context: Context
    ) -> bool:
        """Whether a cue's scope gets past the `markers` that lie between it and the span."""
        before, status = context.before, cue.status
        between = before[cue_end:]
        if ":" in between and not self._passes_colon(status, between):
            return False
        if status == ABSENT and SPACED_DASH in between and not self._passes_dashes(between):
            return False
        if between[:1] == [","] and (cue.reach == LIST or before[cue_end - 1] in ("no", "not")):
            return False  # "No, only a cough.", and "Plavix - discontinued, aspirin"
        # Words right after the cue complete it, as in "if she has", and do not end it.
        lead_in_end = cue_end
        in_aside = has_preposition = False
        separators: list[Marker] = []
        for marker in markers:
            _, end, roles = marker
            if roles.ends_clause:
                if not (SEMICOLONS in cue.conditions and self._is_plain_list(cue_end, context)):
                    return False
            elif roles.separator:
                # The items of a denial are joined by "or" or commas, so this "and" is the aside's.
                in_aside = has_preposition = has_preposition and roles.separator == "and"
                separators.append(marker)
            elif self._completes_cue(cue, marker, cue_end, lead_in_end, before):
                lead_in_end = end
            elif roles.ends(cue):
                return False
            elif roles.is_definite or (roles.starts_aside and status == ABSENT):
                in_aside, has_preposition = True, has_preposition or roles.starts_aside
        if cue.reach == LIST:
            return self._is_drug_list(cue_end, separators, context)
        if in_aside and status in (ABSENT, POSSIBLE):
            return False
        return not (status == ABSENT and separators and self._list_has_ended(separators, context))

    def _completes_cue(
        self, cue: Cue, marker: Marker, cue_end: int, lead_in_end: int, before: Words
    ) -> bool:
        start, _, roles = marker
        gap = before[lead_in_end:start]  # only that of "has not been on" is allowed
        if gap and not (gap == ["been"] and any(x.status == PRESENT for x in roles.forward)):
            return False
        if before[start] in (",", "and", "but") or (cue.reach == LIST and roles.ends(cue)):
            return False
        if start > cue_end and before[start - 1] == "given":  # "not given due to"
            return False
        if cue.status == ABSENT and any(SUBJECT in x.conditions for x in roles.forward):
            return False  # "no children, now presenting with"
        return not (roles.is_definite and start > cue_end and before[start - 1] in ("of", "for"))

    def _passes_colon(self, status: str, between: Words) -> bool:
        """A colon that introduces a list passes a cue on. One after a new label does not."""
        if status in (SOMEONE_ELSE, HYPOTHETICAL):
            return True
        colon = between.index(":")
        return between.count(":") == 1 and self._introducers.issuperset(between[:colon])

    def _passes_dashes(self, between: Words) -> bool:
        """A denial passes that of "No red flags - weight loss", but not "No fever - cough"."""
        return all(a in self._introducers for a, b in pairwise(between) if b == SPACED_DASH)

    def _stays_in_item(self, cue: Cue, index: int, markers: list[Marker], context: Context) -> bool:
        """Whether the cue belongs to an earlier item of a list, which no "or" joins to the span."""
        start, end, _ = markers[index]
        between = context.before[end:]
        if cue.status != ABSENT or not ("," in between or (cue.reach != ITEM and "and" in between)):
            return False
        qualifies_item = PRIVATIVE in cue.conditions or context.before[start - 1] == "with"
        is_history = any(x.status == PAST for _, _, roles in markers[:index] for x in roles.forward)
        if cue.reach != ITEM and not (qualifies_item and (is_history or context.lists_problems)):
            return False
        is_alternative = any(roles.separator == "or" for _, _, roles in markers[index + 1 :])
        return not is_alternative and self._rest_of_item(context.after) is not None

    def _is_drug_list(self, cue_end: int, separators: list[Marker], context: Context) -> bool:
        """Whether only drugs stand between a cue and the span, which has no verb of its own."""
        before = context.before
        bounds = [cue_end, *(x for start, end, _ in separators for x in (start, end)), len(before)]
        *items, own = (
            before[first:last] for first, last in zip(bounds[::2], bounds[1::2], strict=True)
        )
        if len(own) > MAX_PHRASE_TOKENS or not all(map(names_drug, filter(None, items))):
            return False
        return not (items and self._has_own_verb(context.after))

    def _is_present_illness(self, cue_start: int, cue_end: int, context: Context) -> bool:
        """Whether the cue is the "history of" in "history of fever for a week"."""
        rest = [*context.before[cue_end:], *context.span, *context.after]
        durations = self._short_durations.scan(rest[: 2 * MAX_PHRASE_TOKENS])
        if not durations or not self._is_one_phrase(rest[: durations[0][0]], PHRASE):
            return False
        cue = context.before[cue_start:cue_end]
        return (0, len(cue), True) in self._plain_histories.scan(cue)

    def _is_presupposed(self, markers: list[Marker], context: Context) -> bool:
        """Whether the span is known to be there, as in "come back if the rash spreads"."""
        definite = next((end for _, end, roles in reversed(markers) if roles.is_definite), None)
        if definite is None or len(modifiers := context.before[definite:]) > _MAX_MODIFIERS:
            return False
        has_verb = any(word.endswith("s") and word[-2:] not in ("ss", "us") for word in modifiers)
        if has_verb or not self._is_one_phrase(modifiers, PHRASE):
            return False
        return all(
            start for start, _, _ in self._recurrences.scan(context.after[:MAX_PHRASE_TOKENS])
        )


def _negated_verb(markers: list[Marker], index: int) -> int | None:
    """The marker of the "cannot" in "cannot walk without pain", given that of its "without"."""
    for earlier in reversed(range(index)):
        _, end, roles = markers[earlier]
        if roles.separator or roles.ends_clause or markers[index][0] - end > MAX_PHRASE_TOKENS:
            break
        if roles.negates_verb:
            return earlier
    return None


def _is_in_closed_remark(before: Words, start: int, end: int) -> bool:
    """As is the cue of "pain, which I did not see, ..." once its second comma has passed."""
    opening = next((at for at in reversed(range(start)) if before[at] == ","), None)
    is_remark = opening is not None and before[opening + 1] == "which"
    return is_remark and "," in before[end : end + 2]
