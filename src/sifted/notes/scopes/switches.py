"""What follows a drug may decide whether it has ended: another drug, a restart, a condition."""

from itertools import takewhile

from sifted.notes.lexicon import Lexicon
from sifted.notes.scopes.context import MAX_PHRASE_TOKENS, Words, names_drug
from sifted.notes.tokens import END

_MAX_NAME_WORDS = 3
_MODALS = frozenset(("could", "may", "might", "can"))
_CLAUSE_ENDS = frozenset((",", ";", "and", "but", "then"))
_BEFORE_VERB = frozenset(("was", "were", "is", "has", "been", "now", "later", "subsequently"))
_BEFORE_SWITCH = _BEFORE_VERB | {",", "but", "so", "then"}
_SAME_SUBJECT = _CLAUSE_ENDS | {"it", "he", "she"}
_BEFORE_OBJECTS = frozenset(
    ("a", "the", "his", "her", "all", "other", "everything", "normal", "regular", "diet", "work")
)
_NOT_DONE = _MODALS | {"not", "never", "will", "should", "be", "if", "until", "unless"}
_PAST_VERBS = frozenset(("was", "took", "used", "received"))
_OTHER_PAST = frozenset(("had", "did", "given", "been", "began"))
_BEFORE_REASON = frozenset(("for", "because", "after"))
_AWAITING = frozenset(("once", "when", "until", "after", "before"))
_WITHIN_DRUG_LIST = frozenset(("for", "his", "her", "the", ",", "and", ".", END))
_NOT_CONTINUED = frozenset(
    ("not", "no", "none", "hold", "holding", "held", "stop", "stopped", "off")
)
_MAX_RESUMING_DISTANCE = 25  # tokens


class Switches:
    def __init__(self, lexicon: Lexicon) -> None:
        self._verbs = lexicon.word_set("switching_verbs")
        self._links = lexicon.word_set("switching_links")
        self._starting = lexicon.word_set("starting_verbs")
        self._continuing = lexicon.word_set("continuing_verbs")
        self._resuming = lexicon.word_set("resuming_verbs")

    def verb(self, before: Words, after: Words) -> int | None:
        """Where a verb replaces this drug by another: in `before` if negative, else in `after`."""
        lead = len(list(takewhile(_BEFORE_SWITCH.__contains__, after)))  # "but was changed to"
        near = {-2: before[-2:-1], -1: before[-1:], 0: after[:1], 1: after[1:2]}
        near[lead] = after[lead : lead + 1]
        verb = next((at for at, word in near.items() if self._verbs.intersection(word)), None)
        if verb is None or (verb < 0 and before[-1] in self._links):  # "switch to Jardiance"
            return None
        if not _MODALS.isdisjoint(before[-MAX_PHRASE_TOKENS:]):
            return None
        rest = after[lead:] if verb == lead else after
        links = (at for at, word in enumerate(_rest_of_clause(rest)) if word in self._links)
        link = next(links, None)
        return verb if link is not None and names_drug(rest[link + 1 :][:_MAX_NAME_WORDS]) else None

    def condition_of_start(self, before: Words, after: Words) -> int | None:
        """The position in `after` of the "if" of "add eplerenone if the potassium allows"."""
        own = _rest_of_clause(after)
        has_condition = "if" in own and "see" not in own
        is_started = has_condition and not self._starting.isdisjoint(before[-_MAX_NAME_WORDS:])
        return own.index("if") if is_started else None

    def exception(self, before: Words, after: Words) -> int | None:
        """The position in `before` of the "except" of "continue all except warfarin".

        Only drugs may follow it, since "except Lasix, which was increased" stops nothing.
        """
        if "except" not in before:
            return None
        at = before.index("except")
        listed = [x for x in (*before[at + 1 :], *after) if x not in _WITHIN_DRUG_LIST]
        own = set(before[:at])
        is_continued = own & self._continuing and own.isdisjoint(_NOT_CONTINUED)
        return at if is_continued and all(names_drug([x]) for x in listed) else None

    def is_resumed(self, after: Words) -> bool:
        """Whether the rest of the sentence restarts this drug or habit, and names no other drug."""
        for at, word in enumerate(after[:_MAX_RESUMING_DISTANCE]):
            if word in _NOT_DONE:
                break
            if word in self._resuming or " ".join(after[at : at + 2]) in self._resuming:
                subject = next((x for x in reversed(after[:at]) if x not in _BEFORE_VERB), "")
                others = (*after[:at], *_rest_of_clause(after[at:]))
                end = at + (1 if word in self._resuming else 2)
                has_object = not _BEFORE_OBJECTS.isdisjoint(after[end : end + 1])
                names_other = has_object or any(names_drug([x]) for x in others)
                return subject in _SAME_SUBJECT and not names_other
        return False


def end_of_course(before: Words, after: Words) -> int | None:
    """The position in `after` of the "until" of "was on warfarin until 2019"."""
    own = _rest_of_clause(after)
    was_taken = not _PAST_VERBS.isdisjoint(before[-_MAX_NAME_WORDS:])
    return own.index("until") if was_taken and "until" in own else None


def dates_its_reason(before: Words, between: Words) -> bool:
    """Whether a date after a drug is not the drug's own: "is on warfarin for a DVT in 2019"."""
    near = before[-_MAX_NAME_WORDS - 1 :]
    is_past_tense = any(x in _PAST_VERBS or x in _OTHER_PAST or x.endswith("ed") for x in near)
    return "since" in between or not (is_past_tense or _BEFORE_REASON.isdisjoint(between))


def is_conditional(before: Words, after: Words) -> bool:
    """As are "stop warfarin if she bleeds" and "once the taper is finished", which stop nothing."""
    own, near = _rest_of_clause(after), before[-MAX_PHRASE_TOKENS:]
    listed = after[: after.index("if")] if "if" in after else ()
    others = [word for word in listed if word not in (",", "and", "or")]
    if "if" in own or (others and listed[-1] in others and all(names_drug([x]) for x in others)):
        return True
    first = next((at for at, word in enumerate(near) if word in _AWAITING), None)
    clause = () if first is None else (*near[first:], *own[:1])
    return "," not in clause and ("is" in clause or "are" in clause)


def _rest_of_clause(after: Words) -> Words:
    near = after[:MAX_PHRASE_TOKENS]
    return near[: next((at for at, word in enumerate(near) if word in _CLAUSE_ENDS), len(near))]
