"""Score clinical statements by their concepts, and lower the score for each fact that differs.

The weights were fitted on development pairs, by `benchmarks/similarity.py --fit`.
"""

import re
from functools import cache
from itertools import chain

import numpy as np

from sifted.embedding.adaptation.senses import mention_reader
from sifted.embedding.model.pooling import Pooling
from sifted.embedding.model.scoring import WordMatch, WordPairs
from sifted.io.rows import RowList
from sifted.kernel.alignment import PairedTexts
from sifted.kernel.arrays import Float32s, Floats, row_dots, row_norms, unit_rows
from sifted.kernel.batches import Batch, as_text
from sifted.kernel.numbering import running_sum
from sifted.notes.comparison import disagreements
from sifted.notes.comparison.disagreements import Disagreement, DisagreementFinder, WeightedUnits
from sifted.notes.comparison.rules import MergeRules
from sifted.notes.comparison.statements import MeaningUnit, UnitReader
from sifted.notes.lexicon import Lexicon
from sifted.notes.vocabulary.concept import DRUG, REPORTED_KINDS
from sifted.notes.vocabulary.loading import load_vocabulary

# The share of the score that each kind of disagreement takes away, at its full extent.
PENALTIES = {
    disagreements.STATUS: 0.68,  # as the scale has it: the opposite of a fact scores about 1.5 of 5
    disagreements.QUALIFIER: 0.1,
    DRUG: 0.14,
    disagreements.CONCEPT: 0.52,
    disagreements.SIDE: 0.36,
    disagreements.DIRECTION: 0.46,
    disagreements.VALUE: 0.29,
}
_CONCEPT_WEIGHT, _CUE_WEIGHT = 2.0, 0.3  # against that of another word
# A longer text is a document, in which some side or number always differs.
_MAX_STATEMENT_LENGTH = 1000
_DIGIT = re.compile(r"\d")
_QUESTION = re.compile(r"[\w)] ?\?(?!\s*(?:yes|no)\b)", re.IGNORECASE)


class _Rules:
    def __init__(self) -> None:
        lexicon, vocabulary, merging = Lexicon(), load_vocabulary(), MergeRules()
        mentions = mention_reader(vocabulary, lexicon)
        is_reported = np.array([x.kind in REPORTED_KINDS for x in vocabulary.concepts()])
        self._may_name_concept = mentions.finder.filter_for(is_reported).passes
        self._units = UnitReader(mentions, lexicon, merging).units
        self.disagreements = DisagreementFinder(vocabulary, lexicon, merging).between

    def statements(self, texts: tuple[str, str]) -> list[list[MeaningUnit]] | None:
        """The units of both, if one names a concept or both have a number. Questions have none."""
        if any(len(text) > _MAX_STATEMENT_LENGTH or _QUESTION.search(text) for text in texts):
            return None
        has_values = all(map(_DIGIT.search, texts))
        if not (has_values or any(map(self._may_name_concept, texts))):
            return None
        units = list(map(self._units, texts))
        names_concept = any(unit.concept is not None for unit in chain(*units))
        return units if (has_values or names_concept) and all(units) else None


_rules = cache(_Rules)


class ConceptPairs(WordPairs):
    """Aligns the concepts of clinical statements whole. Other pairs are scored as `WordPairs`.

    Attributes:
        disagreements: For each pair of clinical statements, by its index.
    """

    def __init__(self, left: Batch, right: Batch, pooling: Pooling) -> None:
        super().__init__(left, right, pooling.table.tokenizer)
        texts = zip(map(as_text, left), map(as_text, right), strict=True)
        self._statements = {i: x for i, x in enumerate(map(_rules().statements, texts)) if x}
        sides = [pair[side] for side in (0, 1) for pair in self._statements.values()]
        numbers: dict[tuple[str, float], int] = {}
        keys = ((unit.text, _weight_of(unit)) for unit in chain(*sides))
        ids = np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.uint32)
        self._units = PairedTexts(ids, running_sum(np.array(list(map(len, sides)), np.int64)))
        self._unit_texts = [text for text, _ in numbers]
        self._unit_weights = np.array([weight for _, weight in numbers], np.float32)
        vectors = self._unit_vectors(pooling)
        self.disagreements = {
            pair: _rules().disagreements(*self._aligned(position, pair, vectors))
            for position, pair in enumerate(self._statements)
        }

    @property
    def encoded_texts(self) -> list[object]:
        return [*super().encoded_texts, *self._unit_texts]

    def cosines_and_alignments(self, pooling: Pooling) -> tuple[Float32s, Float32s]:
        cosines, alignments = super().cosines_and_alignments(pooling)
        if self._statements:
            pairs = list(self._statements)
            kept = [_share_kept(self.disagreements[pair]) for pair in pairs]
            cosines[pairs], alignments[pairs] = np.array(self.before_penalties(pooling)) * kept
        return cosines, alignments

    def before_penalties(self, pooling: Pooling) -> tuple[Floats, Floats]:
        """The cosine and the alignment of the units of each pair of clinical statements."""
        from scipy.sparse import csr_array

        vectors, (ids, offsets) = self._unit_vectors(pooling), self._units
        counts = csr_array(
            (np.ones(len(ids), np.float32), ids, offsets), (len(offsets) - 1, len(vectors))
        )
        left, right = np.split(unit_rows(counts @ vectors), 2)
        best = pooling.kernel.best_cosines(unit_rows(vectors), self._units, pooling.threads)
        # Without the square root of `WordPairs`, as all clinical words are somewhat alike.
        lengths = np.maximum(row_norms(vectors), np.finfo(np.float32).tiny)
        alignments = self._units.alignments(best.clip(0, 1) ** 2, lengths)
        return row_dots(left, right).clip(0, 1), alignments

    def matches(self, pooling: Pooling, pair: int) -> RowList[WordMatch]:
        if pair not in self._statements:
            return super().matches(pooling, pair)
        position = list(self._statements).index(pair)
        left, right, cosines = self._aligned(position, pair, self._unit_vectors(pooling))
        rows: dict[tuple[str, str, str], WordMatch] = {}
        for side, own, other, best in (
            ("left", left, right, cosines),
            ("right", right, left, cosines.T),
        ):
            for i, unit in enumerate(own.units):
                found = (x for x in self.disagreements[pair] if i in getattr(x, side))
                difference = ", ".join(x.kind for x in found)
                word, match = unit.written.lower(), other.units[best[i].argmax()].written.lower()
                cosine = min(float(best[i].max()), 1.0)
                new = WordMatch(
                    side=side,
                    word=word,
                    weight=0,
                    match=match,
                    cosine=cosine,
                    difference=difference,
                )
                rows.setdefault((side, word, difference), new)["weight"] += float(own.weights[i])
        return RowList(WordMatch, sorted(rows.values(), key=lambda row: -row["weight"]))

    def _unit_vectors(self, pooling: Pooling) -> Float32s:
        return pooling.sums(self._unit_texts) * self._unit_weights[:, None]

    def _aligned(
        self, position: int, pair: int, vectors: Float32s
    ) -> tuple[WeightedUnits, WeightedUnits, Floats]:
        """Both sides of the pair at this position among the statements, and their cosines."""
        rows = [vectors[self._units.words[side]] for side in self._units.sides(position)]
        left, right = (
            WeightedUnits(units, lengths / (lengths.sum() or 1))
            for units, lengths in zip(self._statements[pair], map(row_norms, rows), strict=True)
        )
        return left, right, unit_rows(rows[0]) @ unit_rows(rows[1]).T


def _weight_of(unit: MeaningUnit) -> float:
    """A cue counts through the status that it gives, so "denies" need not match "no"."""
    return _CONCEPT_WEIGHT if unit.concept is not None else _CUE_WEIGHT if unit.is_cue else 1.0


def _share_kept(found: list[Disagreement]) -> float:
    return float(np.prod([1 - PENALTIES[x.kind] * x.extent for x in found]))
