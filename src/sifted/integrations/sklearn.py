"""A scikit-learn transformer."""

import copy
import os
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from sifted.common.arrays import Array
from sifted.embedder import Embedder, load
from sifted.errors import SiftedError
from sifted.model.fitting import Frequencies, StopWords
from sifted.text.inputs import Texts, as_sequence

__all__ = ["SiftedVectorizer"]


class SiftedVectorizer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns a column of texts into vectors. `model_` is the fitted `Embedder`.

    Args:
        model: An `Embedder` or a saved one's folder, to be used as it is, without a fit.
        learn_terms: Whether `fit` also learns the texts' jargon.

    The other arguments are those of `Embedder`.
    """

    def __init__(
        self,
        vectors: object = "default",
        method: str = "auto",
        *,
        model: Embedder | str | os.PathLike[str] | None = None,
        learn_terms: bool = False,
        a: float | None = None,
        alpha: float | None = None,
        relative_aperture: float | None = None,
        learn_from: str | None = None,
        stop_share: float | None = None,
        directions: int | None = None,
        stop_words: StopWords | None = None,
        frequencies: Frequencies | None = None,
        dimensions: int | None = None,
        precision: str = "float32",
        lowercase: bool = True,
        threads: int | None = None,
    ) -> None:
        given = locals()
        for name in self._get_param_names():
            setattr(self, name, given[name])

    def fit(self, X: Texts, y: object = None) -> Self:
        settings = self.get_params(deep=False)
        model, learn_terms = settings.pop("model"), settings.pop("learn_terms")
        if model is None:
            texts, self.model_ = _column(X), Embedder(**settings)
            if learn_terms:
                self.model_.learn_terms(texts)
            self.model_.fit(texts)
            return self
        defaults = SiftedVectorizer(threads=settings["threads"]).get_params()
        if learn_terms or any(repr(x) != repr(defaults[name]) for name, x in settings.items()):
            raise SiftedError("A given model has its own settings. Leave out them or the model.")
        given = isinstance(model, Embedder)
        self.model_ = copy.copy(model) if given else load(model, threads=settings["threads"])
        return self

    def transform(self, X: Texts) -> Array:
        check_is_fitted(self)
        return self.model_.encode(_column(X))

    def fit_transform(self, X: Texts, y: object = None) -> Array:
        texts = _column(X)  # once, as it may be an iterator
        return self.fit(texts).model_.encode(texts)

    def get_feature_names_out(self, input_features: object = None) -> Array:
        check_is_fitted(self)
        return np.array([f"sifted{at}" for at in range(self.model_.dimensions)], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def _column(texts: Any) -> Texts:
    """`ColumnTransformer` gives a table of one column for a list of one name."""
    if getattr(texts, "shape", ())[1:] == (1,):
        texts = np.asarray(texts, object)[:, 0]
    column: Texts = (
        texts if hasattr(texts, "__len__") and not isinstance(texts, str) else as_sequence(texts)
    )
    return column
