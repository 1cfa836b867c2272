"""The contrastive loss of adaptation, and its gradient."""

import numpy as np

from sifted.kernel.arrays import Floats, row_dots, row_norms

TEMPERATURE = 0.15
_MIN_NORM = 1e-6


class ContrastiveLoss:
    """Cross-entropy over the cosines of each crop with a batch's texts.

    The right answer is the crop's own text without the crop. As a vector is a sum of rows, that is
    the difference of their vectors.

    Args:
        crops: The sums of the crops' rows, (texts * crops for each, d), in the order of the texts.
        texts: The sums of the whole texts' rows, (texts, d).
    """

    def __init__(self, crops: Floats, texts: Floats) -> None:
        owners = np.arange(len(crops)) // (len(crops) // len(texts))
        self._answers = np.arange(len(crops)), owners
        self._crops, self._texts = _Normalised(crops), _Normalised(texts)
        self._rests = _Normalised(texts[owners] - crops)
        self._cosines = self._crops.unit @ self._texts.unit.T
        self._cosines[self._answers] = row_dots(self._crops.unit, self._rests.unit)

    def values(self) -> Floats:
        """The loss of each crop."""
        losses: Floats = -np.log(self._probabilities()[self._answers])
        return losses

    def reciprocal_ranks(self) -> Floats:
        """For each crop, 1 / the rank of its answer. A tie counts against it."""
        ranks: Floats = (self._cosines >= self._cosines[self._answers][:, None]).sum(axis=1)
        return 1 / ranks

    def gradients(self) -> tuple[Floats, Floats]:
        """The gradients of the summed loss with respect to `crops` and to `texts`."""
        crops, texts, rests = self._crops, self._texts, self._rests
        to_others = self._probabilities() / TEMPERATURE
        to_answers = to_others[self._answers][:, None] - 1 / TEMPERATURE
        to_others[self._answers] = 0
        to_crops = crops.backward(to_others @ texts.unit + to_answers * rests.unit)
        to_texts = texts.backward(to_others.T @ crops.unit)
        to_rests = rests.backward(to_answers * crops.unit)
        rests_by_text = to_rests.reshape(len(to_texts), -1, to_texts.shape[1])
        return to_crops - to_rests, to_texts + rests_by_text.sum(axis=1)

    def _probabilities(self) -> Floats:
        odds = np.exp(self._cosines / TEMPERATURE)
        probabilities: Floats = odds / odds.sum(axis=1, keepdims=True)
        return probabilities


class _Normalised:
    """Vectors at unit length, and the chain rule for that step."""

    def __init__(self, vectors: Floats) -> None:
        self._norms = np.maximum(row_norms(vectors), _MIN_NORM)[:, None]
        self.unit = vectors / self._norms

    def backward(self, gradient: Floats) -> Floats:
        along = row_dots(gradient, self.unit)[:, None]
        to_vectors: Floats = (gradient - along * self.unit) / self._norms
        return to_vectors
