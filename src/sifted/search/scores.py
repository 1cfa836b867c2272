"""The default mode's score: keywords and meaning fused, and then moved by what a text asserts."""

import numpy as np

from sifted.kernel.arrays import Float32s, Floats, row_dots, top_k, unit_rows
from sifted.notes.statuses import ABSENT, PRESENT, SOMEONE_ELSE, UNASSERTED
from sifted.search.candidates import Candidates
from sifted.search.keywords.analyser import parts_of
from sifted.search.passages import JudgedMention, Reading
from sifted.search.query import Finding

# A text with a lower cosine is not close in meaning. The best cosine of nineteen in twenty
# queries on an unrelated subject is below this.
CLOSE_COSINE = 0.4
# The same for a known name, which lies near all its relatives: "tinnitus" is near "ears".
CONCEPT_COSINE = 0.7
_REMOTE_COSINE = 0.2
# Feedback adds the mean vector of the first hits to the query's.
_FEEDBACK_HITS = 2
_AGREEMENT_BONUS = 3.0  # in standard deviations
# The agreement of a finding that is possible or past, where the query has it present.
_PARTIAL_AGREEMENT = 0.15
_CONTRADICTION = -1.0
# Scores that are moved to one limit are spread over this range, so that they keep their order.
_ORDER_RANGE = 0.1


class FusedScores:
    """Scores the candidates. `expected` has the scores as far as the index can tell unread."""

    def __init__(
        self, candidates: Candidates, rows: Float32s, vector: Float32s, close_cosine: float
    ) -> None:
        cosines, bm25 = candidates.cosines, candidates.bm25
        keyword_z = _z_scores(bm25, bm25)
        self._is_close = cosines >= close_cosine
        self._fused = (keyword_z + _z_scores(cosines, cosines)) / 2
        # The scores of a text without any keyword, if it is only just close in meaning, or remote.
        cosine_z = _z_scores(np.array([close_cosine, _REMOTE_COSINE]), cosines)
        self._threshold, self._remote = (_z_scores(np.zeros(1), bm25) + cosine_z) / 2
        agreement = np.where(candidates.denies, _CONTRADICTION, candidates.may_agree)
        self.expected = self._moved(self._fused, agreement)
        if len(cosines) > _FEEDBACK_HITS and vector.any():
            first = candidates.slots[top_k(self.expected, _FEEDBACK_HITS)]
            expanded = unit_rows(vector + rows[first].mean(axis=0))
            cosines = row_dots(rows[candidates.slots], expanded)
            self._fused = (keyword_z + _z_scores(cosines, cosines)) / 2
            self.expected = self._moved(self._fused, agreement)

    def final(self, candidate: int, agreement: float) -> float:
        fused = self._fused[candidate]
        return float(self._moved(fused, np.array(agreement)) if agreement else fused)

    def contradicted_in_meaning(self, candidate: int) -> float:
        """The score of a text that says the opposite of something like the finding."""
        return float(_capped(self._fused[candidate], self._remote))

    def without_mention(self, candidate: int) -> float:
        """Unless it is close in meaning, it ranks below a text that denies the finding."""
        fused = self._fused[candidate]
        limit = self._threshold - 2 * _ORDER_RANGE
        return float(fused if self._is_close[candidate] else _capped(fused, limit))

    def _moved(self, fused: Floats, agreement: Floats) -> Floats:
        """A text that agrees with the query goes above the threshold, and a denial down to it.

        With a threshold of 1, agreeing texts that score 0 and 2 get 4.15 and 5.2. Denials that
        score 0 and 2 get 0 and 1.05. So each group keeps its order, and a text that does not
        mention the finding keeps its score.
        """
        shortfall = np.maximum(self._threshold - fused, 0)
        raised = fused + shortfall + _ORDER_RANGE * (1 + 1 / (1 + shortfall))
        raised += _AGREEMENT_BONUS * agreement
        lowered = _capped(fused, self._threshold)
        return np.where(agreement > 0, raised, np.where(agreement < 0, lowered, fused))


def agreement_of(reading: Reading, findings: list[Finding]) -> float:
    """From 1, if a text gives each finding the query's status, to -1, if it gives the opposite."""
    total = 0.0
    for index, finding in enumerate(findings):
        mentions = [mention for mention in reading.mentions if mention.finding == index]
        total += _agreement(finding, mentions) if mentions else 0
    return total / len(findings)


def contradicts_in_meaning(reading: Reading, findings: list[Finding]) -> bool:
    """Whether a text without a mention gives its closest word the opposite of the wanted status.

    For a denied finding the word must be its head, as in "loud murmur" for "no heart murmur".
    Another asserted word may agree with the query, as "afebrile" does with "no fever".
    """
    wanted = {finding.status for finding in findings}
    if reading.mentions or (wanted != {ABSENT} and wanted & UNASSERTED):
        return False
    word, status = reading.closest_word()
    if wanted != {ABSENT}:
        return status in (ABSENT, SOMEONE_ELSE)
    heads = {parts_of(finding.text).rpartition(" ")[2] for finding in findings}
    return status == PRESENT and parts_of(word) in heads


def _agreement(wanted: Finding, mentions: list[JudgedMention]) -> float:
    is_found = any((x.status, x.negated) == (wanted.status, wanted.negated) for x in mentions)
    is_asserted = any(mention.status not in UNASSERTED for mention in mentions)
    if wanted.status not in UNASSERTED:
        return 1 if is_found else _PARTIAL_AGREEMENT if is_asserted else _CONTRADICTION
    if is_found:
        # A text that has it on the left does not answer "no effusion" by a denial on the right.
        return 0 if is_asserted and wanted.status == ABSENT else 1
    if wanted.status == SOMEONE_ELSE or (wanted.status == ABSENT and is_asserted):
        return _CONTRADICTION
    return 0


def _capped(scores: Floats, limit: float) -> Floats:
    excess = np.maximum(scores - limit, 0)
    capped: Floats = scores - excess + _ORDER_RANGE * excess / (1 + excess)
    return capped


def _z_scores(scores: Floats, population: Floats) -> Floats:
    """How many standard deviations each score is above the mean, or zeros if there is no spread."""
    deviation = population.std() if len(population) else 0
    if not deviation:
        return np.zeros(len(scores))
    z_scores: Floats = (scores - population.mean()) / deviation
    return z_scores
