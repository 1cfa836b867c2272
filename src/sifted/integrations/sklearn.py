"""A scikit-learn transformer."""

import copy
import os
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from sifted.embedder import Embedder, load
from sifted.embedding.model.fitting import Frequencies, StopWords
from sifted.errors import SiftedError
from sifted.kernel.arrays import Array
from sifted.kernel.batches import Texts, as_sequence
from sifted.notes.vocabulary.loading import Vocabularies

__all__ = ["SiftedVectorizer"]


class SiftedVectorizer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turn a column of texts into vectors, as a step of a scikit-learn pipeline.

    Args:
        model: An `Embedder` or a saved model's folder. It is used as it is and never refitted, so
            leave out every other argument except `threads`.
        learn_terms: Whether `fit` also learns the texts' jargon.
        vectors, method: The table and the embedding method, as for `Embedder`.
        a, alpha, relative_aperture, learn_from, stop_share, directions: The method's settings,
            as for `Embedder`.
        stop_words, frequencies, vocabulary, dimensions, precision, lowercase, threads: As for
            `Embedder`.

    Attributes:
        model_: The fitted `Embedder`.

    >>> import sifted
    >>> from sifted.integrations.sklearn import SiftedVectorizer
    >>> SiftedVectorizer(model=sifted.Embedder()).fit_transform(["No fever."]).shape
    (1, 256)
    """

    vocabulary = None  # for those that were pickled without the attribute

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
        vocabulary: Vocabularies | bool = None,
        dimensions: int | None = None,
        precision: str | None = None,
        lowercase: bool = True,
        threads: int | None = None,
    ) -> None:
        # scikit-learn requires each argument to be stored unchanged, under its own name.
        arguments = locals()
        for name in SiftedVectorizer._get_param_names():
            setattr(self, name, arguments[name])

    def fit(self, X: Texts, y: object = None) -> Self:
        """Fit an `Embedder` on the texts or, if `model` was given, use that one unchanged.

        Args:
            X: The texts: any iterable of str, a column, or a table of shape (texts, 1).
            y: Ignored.

        >>> import sifted
        >>> from sifted.integrations.sklearn import SiftedVectorizer
        >>> SiftedVectorizer().fit(["No fever.", "Mild cough."]).model_.info()["texts"]
        2
        """
        # A subclass may have parameters of its own, which are not for the `Embedder`.
        settings = {name: getattr(self, name) for name in SiftedVectorizer._get_param_names()}
        model = settings.pop("model")
        learn_terms = settings.pop("learn_terms")
        if model is None:
            texts = _as_column(X)
            self.model_ = Embedder(**settings)
            if learn_terms:
                self.model_.learn_terms(texts)
            self.model_.fit(texts)
            return self

        defaults = SiftedVectorizer(threads=settings["threads"]).get_params()
        has_settings = any(repr(value) != repr(defaults[name]) for name, value in settings.items())
        if learn_terms or has_settings:
            raise SiftedError("A given model has its own settings. Leave out them or the model.")
        if isinstance(model, Embedder):
            self.model_ = copy.copy(model)
        else:
            self.model_ = load(model, threads=settings["threads"])
        return self

    def transform(self, X: Texts) -> Array:
        """Return the texts' vectors, (texts, dimensions).

        Args:
            X: The texts: any iterable of str, a column, or a table of shape (texts, 1).

        >>> import sifted
        >>> from sifted.integrations.sklearn import SiftedVectorizer
        >>> SiftedVectorizer().fit(["No fever.", "Mild cough."]).transform(["Chest pain."]).shape
        (1, 256)
        """
        check_is_fitted(self)
        return self.model_.encode(_as_column(X))

    def fit_transform(self, X: Texts, y: object = None) -> Array:
        """Fit on the texts, and return their vectors, (texts, dimensions).

        Args:
            X: The texts: any iterable of str, a column, or a table of shape (texts, 1).
            y: Ignored.

        >>> import sifted
        >>> from sifted.integrations.sklearn import SiftedVectorizer
        >>> SiftedVectorizer().fit_transform(["No fever.", "Mild cough."]).shape
        (2, 256)
        """
        texts = _as_column(X)  # X may be an iterator, which can be read only once
        return self.fit(texts).model_.encode(texts)

    def get_feature_names_out(self, input_features: object = None) -> Array:
        """Return a name for each output column.

        Args:
            input_features: Ignored.

        >>> import sifted
        >>> from sifted.integrations.sklearn import SiftedVectorizer
        >>> SiftedVectorizer().fit(["No fever."]).get_feature_names_out()[:2].tolist()
        ['sifted0', 'sifted1']
        """
        check_is_fitted(self)
        return np.array([f"sifted{i}" for i in range(self.model_.dimensions)], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags


def _as_column(texts: Any) -> Texts:
    """Return the texts as a one-dimensional collection that can be read more than once."""
    # `ColumnTransformer` passes a table of one column when it is given a list of one name.
    if getattr(texts, "shape", ())[1:] == (1,):
        texts = np.asarray(texts, object)[:, 0]
    is_collection = hasattr(texts, "__len__") and not isinstance(texts, str)
    column: Texts = texts if is_collection else as_sequence(texts)
    return column
