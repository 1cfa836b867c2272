"""Decide which words are jargon, and what their vectors should be. See docs/adaptation.md.

A word's matches are the known words with the most similar words right before and after them. Its
contexts are the windows that it occurs in, and `WordEvidence.induced` is the direction that they
predict. A word is shattered if the tokenizer cuts it into very short tokens.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from sifted.embedding.adaptation.evidence import PRONOUNCEABLE, WordEvidence
from sifted.embedding.adaptation.long_forms import is_subsequence
from sifted.kernel.arrays import Floats, row_dots, row_norms, unit_rows
from sifted.kernel.tokenizers.terms import is_term
from sifted.notes.comparison.rules import MergeRules
from sifted.notes.lexicon import Lexicon

# The values of `Term.kind`.
ABBREVIATION = "abbreviation"
UNKNOWN = "unknown"
SHATTERED = "shattered"
OTHER_MEANING = "other meaning"
GLOSSARY = "glossary"

# These three are cosines, in units of `WordEvidence.cosine_noise`.
# The table knows a word if its vector is this near to its contexts or its matches.
_MIN_KNOWN_COSINE = 3.0
# To replace a word's vector, its match's must suit the uses better by this much.
_MIN_ADVANTAGE = 4
_MIN_ADVANTAGE_IF_SHATTERED = 2

# A less probable match is ignored.
_MIN_MATCH_PROBABILITY = 0.3
# A match must be this probable to override a sound vector: if the spelling fits, and if not.
_MIN_CONFIDENT_PROBABILITY = 0.6
_MIN_CONFIDENT_PROBABILITY_WITHOUT_SPELLING = 0.95
# Added to a match's log odds if the word is spelled like a short form of it.
_SPELLING_BONUS = 3.0
_MAX_LOG_ODDS = 30
# Trust in a match rises from 0 to 1 over this range of `CandidateMatches.relative_similarity`.
_TRUST_RANGE = (0.6, 0.8)
# An uncertain match moves the vector halfway.
_HALFWAY = 0.5

# Without a match, a word is learned from its contexts if they are this many and this reliable.
_MIN_CONTEXTS = 10
_MIN_RELIABILITY = 0.5

_MAX_SHORTHAND_LENGTH = 5
_MAX_CONTRACTION_LENGTH = 4  # of a word with a vowel that may leave out inner letters: "acct"
_MIN_OMITTED_LETTERS = 2
_MIN_CLIPPED_LETTERS = 4  # that a word which can be pronounced must lack: "preop"
_NEAREST_WORDS = 5
_INFLECTION = re.compile(f".?(?:{'|'.join(Lexicon().words('inflections'))})")
_NEVER_JARGON = frozenset(Lexicon().words("never_jargon"))


@dataclass(frozen=True)
class Term:
    """A word that `Embedder.learn_terms` examined.

    Attributes:
        term: The word, spelled as the tokenizer spells it.
        count: How often it occurs in the texts.
        kind: "abbreviation" if its long forms were found. Otherwise "unknown" if the table has no
            vector for it, "shattered" if it is cut into very short tokens, "other meaning" if the
            texts use it differently, or "glossary".
        expansion: The glossary's expansion, or the words that it abbreviates, or "".
        nearest: Its match, if it has one, then the known words nearest to its contexts.
        confidence: From 0 to 1: the probability of the match, or else the contexts' reliability.
        learned: False if the word was left alone, as it is when the evidence is too weak.
        senses: For an abbreviation with several senses, each with its share, as "room air 62%".

    >>> import sifted
    >>> term = sifted.Embedder().learn_terms(glossary={"HTN": "hypertension"})[0]
    >>> term.term, term.kind, term.expansion, term.learned
    ('htn', 'glossary', 'hypertension', True)
    """

    term: str
    count: int
    kind: str
    expansion: str
    nearest: tuple[str, ...]
    confidence: float
    learned: bool
    senses: tuple[str, ...] = ()


class _RankedMatches(NamedTuple):
    """The known words that one word may stand for, the most probable first."""

    ids: list[int]
    probabilities: Floats
    best_word: str = ""
    best_probability: float = 0.0
    spelling_fits: bool = False  # whether the word abbreviates `best_word`

    @property
    def is_confident(self) -> bool:
        if self.spelling_fits:
            return self.best_probability >= _MIN_CONFIDENT_PROBABILITY
        return self.best_probability >= _MIN_CONFIDENT_PROBABILITY_WITHOUT_SPELLING


def find_terms(
    evidence: WordEvidence, requested: Collection[str], excluded: Collection[str], *, discover: bool
) -> Iterator[tuple[Term, Floats]]:
    """Yield each word that may be jargon, with the corrected vector that it should get.

    The `requested` words are taken to be jargon. With `discover`, so is any other word that the
    table seems not to know, unless it is `excluded`.
    """
    for index, word in enumerate(evidence.words):
        if word in requested:
            yield _build_term(evidence, index, _rank_matches(evidence, index), requested=True)
        elif discover and word not in excluded and _is_eligible(evidence, index):
            matches = _rank_matches(evidence, index)
            if _is_suspect(evidence, index, matches) and not _is_long_form(word, matches):
                yield _build_term(evidence, index, matches, requested=False)


def _is_eligible(evidence: WordEvidence, index: int) -> bool:
    word = evidence.words[index]
    if not evidence.starts_with_letter[index]:
        return False
    return len(word) > 1 and "'" not in word and is_term(word)


def _rank_matches(evidence: WordEvidence, index: int) -> _RankedMatches:
    """Combine the evidence of the neighbours with that of the spelling."""
    if evidence.matches is None:
        return _RankedMatches([], np.zeros(0))
    word = evidence.words[index]
    candidates = evidence.matches.words[index]
    spelling_fits = np.array([_abbreviates(word, evidence.words[i]) for i in candidates])
    contradicts = [_rules().contradict(word.lower(), evidence.words[i].lower()) for i in candidates]
    log_odds = evidence.matches.log_odds[index] + _SPELLING_BONUS * spelling_fits
    odds = np.exp(np.clip(log_odds, -_MAX_LOG_ODDS, _MAX_LOG_ODDS))

    # Words of one class, such as two months, match well too. But each of them is more similar to
    # itself than to the other.
    trust = np.interp(evidence.matches.relative_similarity[index], _TRUST_RANGE, [0, 1])
    if evidence.context_counts[index] < _MIN_CONTEXTS:
        trust = np.zeros_like(trust)
    probabilities = odds / (1 + odds.sum()) * np.where(spelling_fits, 1, trust)
    probabilities[contradicts] = 0

    order = np.argsort(-probabilities, kind="stable")
    best = order[0]
    return _RankedMatches(
        ids=candidates[order].tolist(),
        probabilities=probabilities[order],
        best_word=evidence.words[candidates[best]],
        best_probability=float(probabilities[best]),
        spelling_fits=bool(spelling_fits[best]),
    )


def _is_long_form(word: str, matches: _RankedMatches) -> bool:
    """Whether the best match abbreviates the word, and not the other way round."""
    if matches.best_probability < _MIN_MATCH_PROBABILITY or matches.spelling_fits:
        return False
    return _abbreviates(matches.best_word, word)


def _is_suspect(evidence: WordEvidence, index: int, matches: _RankedMatches) -> bool:
    """Whether the table seems not to know the word as the corpus uses it."""
    word = evidence.words[index]
    if evidence.is_stop_word[index] or _states_a_fact(word.lower()):
        return False
    if any(map(str.isdigit, word)) and not evidence.is_missing[index]:
        return False  # "T11" is used just as "T12" is
    if evidence.is_ordinary[index] and not (evidence.is_missing[index] or matches.spelling_fits):
        return False
    looks_abbreviated = evidence.is_shattered[index] or evidence.is_acronym[index]
    looks_abbreviated = looks_abbreviated and not evidence.is_ordinary[index]
    if looks_abbreviated and matches.is_confident and matches.spelling_fits:
        return True

    direction = evidence.directions[index]
    match_cosines = np.abs(evidence.directions[matches.ids] @ direction)
    context_cosine = direction @ evidence.induced[index]
    if np.append(match_cosines, context_cosine).max() > _MIN_KNOWN_COSINE * evidence.cosine_noise:
        return False
    if evidence.is_doubtful[index]:
        return True
    may_be_shorthand = matches.spelling_fits or len(word) <= _MAX_SHORTHAND_LENGTH
    return (
        matches.is_confident and may_be_shorthand and _match_fits_better(evidence, index, matches)
    )


def _states_a_fact(word: str) -> bool:
    rules = _rules()
    return any(word in x for x in (_NEVER_JARGON, rules.sides, rules.negations, rules.units))


def _match_fits_better(evidence: WordEvidence, index: int, matches: _RankedMatches) -> bool:
    """Whether the word's vector fits its uses poorly, and the best match's fits its own better.

    A fit is the cosine with that word's induced direction, plus the cosine with the other matches'
    summed direction, in units of `cosine_noise`.
    """
    pair = [index, matches.ids[0]]
    other_matches = unit_rows(evidence.directions[matches.ids[1:]].sum(axis=0))
    expected = evidence.induced[pair] + other_matches
    fits = row_dots(evidence.directions[pair], expected) / evidence.cosine_noise
    word_fit, match_fit = fits
    min_advantage = _MIN_ADVANTAGE_IF_SHATTERED if evidence.is_shattered[index] else _MIN_ADVANTAGE
    return bool(word_fit < _MIN_KNOWN_COSINE and match_fit - max(word_fit, 0) > min_advantage)


def _build_term(
    evidence: WordEvidence, index: int, matches: _RankedMatches, *, requested: bool
) -> tuple[Term, Floats]:
    """Describe the word as a `Term`, and compute its new vector."""
    if requested:
        direction = unit_rows(evidence.induced[index])
    else:
        # The word keeps much of its old direction, which tells it from similar words.
        direction = unit_rows(evidence.induced[index] + evidence.directions[index])
    nearest = evidence.nearest_to_contexts(index, _NEAREST_WORDS)

    step = _step_towards_matches(evidence, index, matches, requested=requested)
    if step > 0:
        total = max(matches.probabilities.sum(), _MIN_CONFIDENT_PROBABILITY)
        weights = step * matches.probabilities / total
        match_directions = unit_rows(evidence.vectors[matches.ids])
        direction = unit_rows(weights @ match_directions + (1 - weights.sum()) * direction)
        norm = row_norms(evidence.vectors[matches.ids[0]])
        nearest = [matches.best_word, *nearest]
        confidence = matches.best_probability
        learned = True
    else:
        norm = row_norms(evidence.vectors[index])
        confidence = float(evidence.reliability[index])
        context_count = int(evidence.context_counts[index])
        if requested:
            learned = context_count > 0
        else:
            learned = context_count >= _MIN_CONTEXTS and confidence >= _MIN_RELIABILITY

    term = Term(
        term=evidence.words[index],
        count=int(evidence.counts[index]),
        kind=_kind_of(evidence, index),
        expansion=matches.best_word if matches.spelling_fits and matches.is_confident else "",
        nearest=tuple(dict.fromkeys(nearest))[:_NEAREST_WORDS],
        confidence=round(confidence, 2),
        learned=learned,
    )
    return term, (norm or evidence.typical_norm) * direction


def _step_towards_matches(
    evidence: WordEvidence, index: int, matches: _RankedMatches, *, requested: bool
) -> float:
    """How far the word's vector moves towards its matches': 0, or from halfway to 1."""
    if matches.best_probability < _MIN_MATCH_PROBABILITY:
        return 0.0
    is_short = len(evidence.words[index]) <= _MAX_SHORTHAND_LENGTH
    may_be_shorthand = is_short and evidence.is_doubtful[index]
    if requested or matches.spelling_fits or (may_be_shorthand and evidence.is_missing[index]):
        return 1.0
    if evidence.is_ordinary[index]:  # opposites and siblings are used alike too
        return 0.0

    # Shorthand too is often of its match's class, and no synonym of it.
    step = _HALFWAY
    if may_be_shorthand:
        # The step grows smoothly, so a small change in the probability moves the vector little.
        # The ramp is centred on the threshold for a confident match, and ends at 1.
        ramp_start = 2 * _MIN_CONFIDENT_PROBABILITY_WITHOUT_SPELLING - 1
        step = float(np.interp(matches.best_probability, [ramp_start, 1], [_HALFWAY, 1]))
    if step <= _HALFWAY and evidence.is_doubtful[matches.ids[0]]:
        return 0.0
    return step


def _kind_of(evidence: WordEvidence, index: int) -> str:
    if evidence.is_shattered[index]:
        return SHATTERED
    return UNKNOWN if evidence.is_missing[index] else OTHER_MEANING


def _abbreviates(short: str, long: str) -> bool:
    """Whether `short` is spelled as an abbreviation of `long`, and is not just its stem."""
    if long.startswith(short) and _INFLECTION.fullmatch(long, len(short)):
        return False
    if PRONOUNCEABLE.fullmatch(short) and len(short) > _MAX_CONTRACTION_LENGTH:
        # It may be a word of its own, unless it is the other's clipped start.
        stem = short.removesuffix("s")
        return long.startswith(stem) and len(long) - len(stem) >= _MIN_CLIPPED_LETTERS
    # A final x stands for the rest of a word: "fx", "abx".
    letters = re.sub(r"(?<=\w)x$|\W", "", short.lower())
    is_shorter = len(long) - len(letters) >= _MIN_OMITTED_LETTERS
    return is_shorter and letters[0] == long.lower()[0] and is_subsequence(letters, long.lower())


@cache
def _rules() -> MergeRules:
    return MergeRules()
