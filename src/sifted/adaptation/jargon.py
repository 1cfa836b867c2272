"""Decides which words are jargon, and what their vectors should be. docs/discourse.md says why."""

import difflib
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from sifted.adaptation.evidence import Evidence
from sifted.common.arrays import Floats, row_norms, unit_rows
from sifted.common.tables import RowList
from sifted.notes.lexicon import Lexicon
from sifted.text.terms import is_term

LACKING, SHATTERED, OTHER_MEANING, LISTED = "unknown", "shattered", "other meaning", "glossary"

# The table knows a word if its vector is this many times nearer than chance to its uses.
_KNOWS = 3.0
# The least confidence in a match: for a word without a sound vector, and for one with its own.
_LIKELY, _SURE = 0.3, 0.6
# Where the spelling does not speak for a match, it takes this much to replace a word's vector.
_CERTAIN = 0.95
# A word's contexts alone give it a vector if there are so many, and they agree so well.
FEWEST_CONTEXTS, _AGREEMENT = 10, 0.5
# Added to a match's log odds if the word is spelled like a short form of its partner.
_SPELLING = 3.0
_SHORT = 5
_ENDING = re.compile(f".?(?:{'|'.join(Lexicon().words('inflections'))})")
_NEVER_JARGON = frozenset(Lexicon().words("never_jargon"))


@dataclass(frozen=True)
class Term:
    """A word that `learn_terms` looked into."""

    term: str
    count: int  # its occurrences in the texts
    kind: str  # "unknown" to the table, "shattered" into pieces, "other meaning", or "glossary"
    expansion: str  # the glossary's, or the known word that it stands in for; else ""
    nearest: tuple[str, ...]  # its partner, if any, and the known words nearest to its contexts
    confidence: float  # from 0 to 1
    learned: bool  # False if the evidence was too thin, and the word was left alone


class Terms(RowList[Term]):
    row_type = Term


def find_terms(
    evidence: Evidence, wanted: Collection[str], settled: Collection[str], *, discover: bool
) -> Iterator[tuple[Term, Floats]]:
    """Each suspect word with its corrected vector. `wanted` words are taken to be jargon."""
    for at, word in enumerate(evidence.words):
        eligible = evidence.lettered[at] and len(word) > 1 and "'" not in word and is_term(word)
        chosen = word in wanted or (discover and eligible and word not in settled)
        if chosen and (found := _judge(evidence, at, forced=word in wanted)):
            yield found


def _judge(evidence: Evidence, at: int, *, forced: bool) -> tuple[Term, Floats] | None:
    word, own, induced = evidence.words[at], evidence.directions[at], evidence.induced[at]
    partners, chances = _partners(evidence, at)
    partner, chance = (evidence.words[partners[0]], float(chances[0])) if partners else ("", 0.0)
    spelled = _abbreviates(word, partner)
    sure = chance >= (_SURE if spelled else _CERTAIN)
    suspect = _is_suspect(evidence, at, partners, sure=sure, spelled=spelled)
    is_long_form = chance >= _LIKELY and not spelled and _abbreviates(partner, word)
    if not forced and (is_long_form or not suspect):
        return None

    # Without a partner, a word keeps much of its own direction, which tells it from its like.
    direction = unit_rows(induced + own * (not forced))
    # An ordinary or a long word is more often its partner's sibling than its other name.
    may_be_shorthand = evidence.doubtful[at] and len(word) <= _SHORT
    alias = forced or spelled or (may_be_shorthand and evidence.lacking[at])
    step = 1.0 if alias else 0.5
    if may_be_shorthand and not alias:
        # The step grows with the match's probability, so a small change in it moves little.
        step = float(np.interp(chance, [2 * _CERTAIN - 1, 1], [0.5, 1]))
    if matched := bool(chance >= _LIKELY and (step > 0.5 or not evidence.doubtful[partners[0]])):
        shares = step * chances / max(chances.sum(), _SURE)
        direction = unit_rows(
            shares @ unit_rows(evidence.vectors[partners]) + (1 - shares.sum()) * direction
        )
    length = row_norms(evidence.vectors[partners[0] if matched else at]) or evidence.typical_length
    confidence = chance if matched else float(evidence.agreement[at])
    enough = evidence.contexts[at] >= FEWEST_CONTEXTS and confidence >= _AGREEMENT
    kind = LACKING if evidence.lacking[at] else OTHER_MEANING
    term = Term(
        word,
        int(evidence.counts[at]),
        SHATTERED if evidence.shattered[at] else kind,
        partner if spelled and sure else "",
        tuple(dict.fromkeys([partner] * matched + evidence.nearest(induced, at)))[:5],
        round(confidence, 2),
        bool(matched or enough or (forced and evidence.contexts[at])),
    )
    return term, length * direction


def _is_suspect(
    evidence: Evidence, at: int, partners: list[int], *, sure: bool, spelled: bool
) -> bool:
    """Whether the table seems not to know the word as the corpus uses it."""
    word, own = evidence.words[at], evidence.directions[at]
    if evidence.stop[at] or word.lower() in _NEVER_JARGON:
        return False
    if sure and spelled and (evidence.shattered[at] or evidence.acronym[at]):
        return True
    related = np.append(np.abs(evidence.directions[partners] @ own), own @ evidence.induced[at])
    if related.max() > _KNOWS * evidence.chance:
        return False
    if evidence.doubtful[at]:
        return True
    return sure and (spelled or len(word) <= _SHORT) and _fits_better(evidence, partners, at)


def _partners(evidence: Evidence, at: int) -> tuple[list[int], Floats]:
    """The known words that this one may stand in for, with their chances, the likeliest first."""
    if evidence.matches is None:
        return [], np.zeros(0)
    partners, log_odds, sameness = (part[at] for part in evidence.matches)
    spelled = np.array([_abbreviates(evidence.words[at], evidence.words[x]) for x in partners])
    odds = np.exp(np.clip(log_odds + _SPELLING * spelled, -30, 30))
    # Siblings, such as two months, match well too; but each is more like itself than the other.
    trust = np.interp(sameness, [0.6, 0.8], [0, 1]) * (evidence.contexts[at] >= FEWEST_CONTEXTS)
    chances = odds / (1 + odds.sum()) * np.where(spelled, 1, trust)
    order = np.argsort(-chances, kind="stable")
    return partners[order].tolist(), chances[order]


def _fits_better(evidence: Evidence, partners: list[int], at: int) -> bool:
    """Whether the word's uses suit its partner's vector clearly better than its own."""
    pair = [at, partners[0]]
    expected = evidence.induced[pair] + unit_rows(evidence.directions[partners[1:]].sum(axis=0))
    own, other = np.einsum("ij,ij->i", evidence.directions[pair], expected) / evidence.chance
    return bool(own < _KNOWS and other - max(own, 0) > (2 if evidence.shattered[at] else 4))


def _abbreviates(short: str, long: str) -> bool:
    """Whether the letters of `short` stand in `long` in their order, or it is a misspelling."""
    # A last x stands for the rest of a word: "fx", "abx".
    letters = re.findall(r"\w", re.sub(r"(?<=\w)x$", "", short.lower()))
    if long.startswith(short) and _ENDING.fullmatch(long, len(short)):
        return False
    rest = iter(long.lower() or " ")
    if (
        len(letters) < len(long)
        and letters[0] == next(rest)
        and all(x in rest for x in letters[1:])
    ):
        return True
    return len(short) > 4 and difflib.SequenceMatcher(None, short, long).ratio() >= 0.8
