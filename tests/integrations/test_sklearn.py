import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import sifted
from sifted.integrations.sklearn import SiftedVectorizer


def test_it_gives_the_same_vectors_as_the_embedder(glove, corpus):
    expected = sifted.Embedder(glove, "sif", a=0.1).fit(corpus).encode(corpus)
    step = clone(SiftedVectorizer(glove).set_params(method="sif", a=0.1))
    with pytest.raises(NotFittedError):
        step.transform(corpus)
    assert np.array_equal(step.fit_transform(iter(corpus)), expected)
    assert np.array_equal(pickle.loads(pickle.dumps(step)).transform(corpus), expected)


def test_a_grid_search_in_other_processes_finds_the_better_setting(glove, corpus):
    labels = ["enjoy" in text.split() for text in corpus]
    pipeline = make_pipeline(SiftedVectorizer(glove, "mean"), LogisticRegression(C=100))
    grid = {"siftedvectorizer__dimensions": [1, 12]}
    search = GridSearchCV(pipeline, grid, scoring="roc_auc", cv=3, n_jobs=2).fit(corpus, labels)
    assert search.best_params_ == {"siftedvectorizer__dimensions": 12}
    assert search.best_score_ > 0.8


@pytest.mark.parametrize("column", ["note", ["note"]])
def test_a_saved_model_in_a_column_transformer(model, notes, tmp_path, column):
    model.save(tmp_path)
    transformer = ColumnTransformer([("text", SiftedVectorizer(model=tmp_path), column)])
    frame = transformer.set_output(transform="pandas").fit_transform(
        pd.DataFrame({"note": notes[:3]})
    )
    assert frame.columns[-1] == "text__sifted255"
    assert np.array_equal(frame, model.encode(notes[:3]))
    with pytest.raises(sifted.SiftedError, match="its own settings"):
        SiftedVectorizer(method="sif", model=model).fit(notes)


def test_it_can_learn_terms(shorthand):
    assert SiftedVectorizer(learn_terms=True).fit(shorthand).model_.info()["terms"] > 0


def test_a_subclass_may_add_a_parameter(glove, corpus):
    class Scaled(SiftedVectorizer):
        def __init__(self, vectors="default", scale=1):
            super().__init__(vectors)
            self.scale = scale

        def transform(self, X):
            return self.scale * super().transform(X)

    expected = 2 * SiftedVectorizer(glove).fit_transform(corpus)
    assert np.array_equal(clone(Scaled(glove, 2)).fit(corpus).transform(corpus), expected)
