"""The word recovery test: can a linear map find a word from the vectors of its sentences?"""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from sifted.embedder import Embedder, state_of
from sifted.embedding.linear.recipe import METHODS
from sifted.embedding.model.word_vectors import WordVectors
from sifted.embedding.vectors import Table, load_table
from sifted.errors import SiftedError, checked_int, pluralise, warn
from sifted.io.files.streams import PathLike
from sifted.io.rows import RowList
from sifted.kernel.arrays import Float32s, Floats, nonzero_rows, unit_rows
from sifted.kernel.batches import Texts, rereadable
from sifted.research.recovery.encoders import Encoder, load_encoder
from sifted.research.recovery.encoding_cache import cached
from sifted.research.recovery.probes import (
    cosines_by_epoch,
    principal_components,
    ridge_predictions,
)
from sifted.research.recovery.word_sample import MIN_SENTENCE_WORDS, WordSample, distinct_inputs
from sifted.runtime.terminal import progress

BASELINE = "mean vector"
MIN_WORDS = 55  # training and test words together, unless the caller asks for fewer
MIN_CONTEXTS = 5  # distinct sentences that a word must occur in
_MIN_TEST_WORDS = 2
_BATCH_SIZE = 512
_BOOTSTRAP_RESAMPLES = 1000


@dataclass(frozen=True)
class Recovery:
    """The scores of one encoder under one condition, on the test words.

    Attributes:
        encoder: The encoder's label.
        condition: "included", or one of the controls: "left out", "random" or "mean vector".
        dimensions: The length of the sentence vectors that were compared.
        train_words: How many words the linear map was fitted on.
        test_words: How many words it was tested on.
        cosine: The mean cosine between a word's predicted vector and its true one.
        cosine_interval: The 95% bootstrap interval of `cosine`.
        mrr: The mean reciprocal rank of the right word, among the training and test words.
        mrr_interval: The 95% bootstrap interval of `mrr`.
        median_rank: The median rank of the right word. 1 is the best.
        curve: The test cosine after each epoch of the original protocol. It is empty unless the
            condition is "included" and `recover` was given `epochs`.

    >>> import sifted
    >>> from itertools import combinations
    >>> words = "chest pain fever cough wound heart blood nurse".split()
    >>> texts = [" ".join(chosen) for chosen in combinations(words, 4)]
    >>> row = sifted.recover(texts, "mean", train_words=6, test_words=2)[0]
    >>> row.encoder, row.condition, row.dimensions
    ('mean', 'included', 256)
    """

    encoder: str
    condition: str
    dimensions: int
    train_words: int
    test_words: int
    cosine: float
    cosine_interval: tuple[float, float]
    mrr: float
    mrr_interval: tuple[float, float]
    median_rank: float
    curve: tuple[float, ...]


def recover(
    texts: Texts,
    encoders: str | Encoder | Iterable[str | Encoder] | Mapping[str, str | Encoder],
    *,
    vectors: object = "default",
    train_words: int = 1000,
    test_words: int = 100,
    contexts: int = 50,
    longest: int = 30,
    width: int | None = None,
    epochs: int = 0,
    cache: PathLike | None = None,
    seed: int = 0,
) -> RowList[Recovery]:
    """Test how well a word's vector can be predicted from the mean vector of its sentences.

    A linear map is fitted on the training words and scored on the test words. Both are frequent
    words that every encoder knows. If the texts have too few, both sets shrink, with a warning.

    Args:
        texts: Sentences: any iterable of str, or a column.
        encoders: One or more names for `load_encoder`, or objects with `encode(texts)`. A dict
            gives them labels. A method that is given by name is fitted on the texts.
        vectors: The word vectors to recover, which are also the table of the methods.
        train_words: How many words to fit the map on.
        test_words: How many words to test it on.
        contexts: The maximum number of sentences for each word.
        longest: Skip sentences of more than this many words.
        width: Reduce each encoder to this many principal directions, to compare them at one size.
        epochs: Also run the original protocol, gradient descent, for this many epochs.
        cache: A folder to keep the sentence vectors in, so that an interrupted run can resume.
        seed: For the choice of words and sentences, and for gradient descent.

    Returns:
        A list with four `Recovery` rows for each encoder: its score, then the three controls. It
        has `to_arrow()`, `to_pandas()` and `to_polars()`.

    >>> import sifted
    >>> from itertools import combinations
    >>> words = "chest pain fever cough wound heart blood nurse".split()
    >>> texts = [" ".join(chosen) for chosen in combinations(words, 4)]
    >>> [row.condition for row in sifted.recover(texts, "mean", train_words=6, test_words=2)]
    ['included', 'left out', 'random', 'mean vector']
    """
    word_count = checked_int("train_words", train_words)
    word_count += checked_int("test_words", test_words, _MIN_TEST_WORDS)
    checked_int("epochs", epochs, 0)
    if width is not None:
        width = checked_int("width", width)
    table = load_table(vectors, lowercase=True)
    requested = _by_label(encoders)
    word_vectors = state_of(Embedder(table, "mean")).word_vectors()
    loaded = {label: _loaded(encoder, table, vectors) for label, encoder in requested.items()}

    with rereadable(texts) as read:
        sample = WordSample(
            read,
            partial(_are_usable, word_vectors, list(loaded.values())),
            words=word_count,
            contexts=checked_int("contexts", contexts),
            min_contexts=MIN_CONTEXTS,
            longest=checked_int("longest", longest, MIN_SENTENCE_WORDS),
            seed=checked_int("seed", seed, 0),
        )
        train_count = _train_count(len(sample.sentences), train_words, test_words, longest)
        for label, encoder in loaded.items():
            if isinstance(encoder, Embedder) and requested[label] in METHODS:
                encoder.fit(text for batch in read() for text in batch)

    targets = word_vectors.raw(list(sample.sentences))
    conditions = sample.conditions()
    rows = RowList(Recovery)
    for label, encoder in loaded.items():
        mean_vectors = _mean_sentence_vectors(label, encoder, conditions, cache)
        rows += _score_encoder(
            label, mean_vectors, targets, train_count, width=width, epochs=epochs, seed=seed
        )
    return rows


def _by_label(encoders: object) -> dict[str, str | Encoder]:
    """Give each encoder a distinct label: its key in a dict, its name, or its class's name."""
    if isinstance(encoders, os.PathLike) or hasattr(encoders, "encode"):  # a str has `encode` too
        encoders = [encoders]
    if not isinstance(encoders, Iterable):
        raise SiftedError("An encoder is a name such as 'sif', or has a method encode(texts).")
    if isinstance(encoders, Mapping):
        items = list(encoders.items())
    else:
        items = [(None, encoder) for encoder in encoders]

    labelled: dict[str, str | Encoder] = {}
    for key, item in items:
        encoder = os.fspath(item) if isinstance(item, os.PathLike) else item
        if not hasattr(encoder, "encode"):
            raise SiftedError(f"A {type(encoder).__name__} is no encoder. It needs encode(texts).")
        default_label = encoder if isinstance(encoder, str) else type(encoder).__name__
        label = str(key or default_label)
        if label in labelled:
            label = f"{label} ({len(labelled) + 1})"
        labelled[label] = encoder
    if not labelled:
        raise SiftedError("There is no encoder to test. Give one, such as 'sif'.")
    return labelled


def _loaded(encoder: str | Encoder, table: Table, vectors: object) -> Encoder:
    """Load an encoder that is given by name. Methods share `table`, the lower-cased `vectors`."""
    if not isinstance(encoder, str):
        return encoder
    return load_encoder(encoder, vectors=table if encoder in METHODS else vectors)


def _are_usable(word_vectors: WordVectors, encoders: list[Encoder], words: list[str]) -> list[bool]:
    """Return whether each word has a vector, is not a stop word, and is known to every encoder."""
    usable = nonzero_rows(word_vectors.raw(words)) & ~word_vectors.is_stop_word(words)
    for encoder in encoders:
        if words and hasattr(encoder, "knows"):
            usable &= np.array(encoder.knows(words), bool)
    return list(usable)


def _train_count(available: int, train_words: int, test_words: int, longest: int) -> int:
    """Return how many of the available words are for training. The rest are for testing."""
    requested = train_words + test_words
    if available >= requested:
        return train_words
    shortage = (
        f"The corpus has {pluralise(available, 'word')} in {MIN_CONTEXTS} or more distinct "
        f"sentences of {MIN_SENTENCE_WORDS} to {longest} words that the vectors and every encoder "
        "know"
    )
    needed = min(MIN_WORDS, requested)
    if available < needed:
        raise SiftedError(
            f"{shortage}, and the test takes at least {needed}. Give more text, or split documents "
            "into sentences."
        )
    test_count = round(available * test_words / requested)
    test_count = min(max(_MIN_TEST_WORDS, test_count), available - 1)
    train_count = available - test_count
    warn(f"{shortage}, so {train_count} are for training and {test_count} for testing.")
    return train_count


def _mean_sentence_vectors(
    label: str, encoder: Encoder, conditions: dict[str, list[list[str]]], cache: PathLike | None
) -> dict[str, Floats]:
    """Return each word's mean sentence vector, (words, dimensions), under each condition."""
    from scipy.sparse import csc_array

    # A group is one word's sentences under one condition. The means are the product of a sparse
    # matrix (groups, texts) with the texts' vectors, so each distinct text is encoded only once.
    groups = [group for inputs in conditions.values() for group in inputs]
    texts = distinct_inputs(conditions.values())
    column_of = {text: column for column, text in enumerate(texts)}
    weights = [1 / len(group) for group in groups for _ in group]
    rows = [row for row, group in enumerate(groups) for _ in group]
    columns = [column_of[text] for group in groups for text in group]
    averaging = csc_array((weights, (rows, columns)))

    uncached = partial(_checked_vectors, label, encoder)
    cache_folder = None
    if cache is not None and not isinstance(encoder, Embedder):
        cache_folder = Path(cache).expanduser()
    means = None
    with (
        cached(uncached, cache_folder, label) if cache_folder else nullcontext(uncached) as encode,
        progress(f"Encoding with {label}", len(texts)) as report,
    ):
        for start in range(0, len(texts), _BATCH_SIZE):
            batch = slice(start, start + _BATCH_SIZE)
            vectors = encode(texts[batch])
            if means is None:
                means = np.zeros((len(groups), vectors.shape[1]))
            batch_weights = averaging[:, batch].tocsr()
            groups_in_batch = np.flatnonzero(np.diff(batch_weights.indptr))
            means[groups_in_batch] += batch_weights[groups_in_batch] @ vectors
            report(start + len(vectors))
    assert means is not None
    return dict(zip(conditions, np.split(means, len(conditions)), strict=True))


def _checked_vectors(label: str, encoder: Encoder, texts: Sequence[str]) -> Float32s:
    output = encoder.encode(list(texts))
    try:
        if hasattr(output, "detach"):  # a torch tensor
            output = output.detach().cpu()
        vectors = np.asarray(output, np.float32)
    except (TypeError, ValueError):
        vectors = np.zeros(0, np.float32)
    has_right_shape = vectors.ndim == 2 and len(vectors) == len(texts) and vectors.size > 0
    if not has_right_shape or not np.isfinite(vectors).all():
        raise SiftedError(
            f"The encoder {label} must give one row of finite numbers for each text, but for "
            f"{len(texts)} it gave NaN or the shape {vectors.shape}."
        )
    return vectors


def _score_encoder(
    label: str,
    mean_vectors: dict[str, Floats],
    targets: Floats,
    train_count: int,
    *,
    width: int | None,
    epochs: int,
    seed: int,
) -> list[Recovery]:
    """Return a row for each condition, and then one for the baseline."""
    rows = []
    for condition, inputs in mean_vectors.items():
        if width:
            inputs = principal_components(inputs, train_count, width)
        dimensions = inputs.shape[1]
        curve_epochs = epochs if condition == "included" else 0
        curve = cosines_by_epoch(inputs, targets, train_count, curve_epochs, seed)
        predictions = ridge_predictions(inputs, targets[:train_count])
        rows.append(_score(label, condition, dimensions, predictions, targets, curve))
    if width and dimensions < width:
        warn(f"{label} was compared at {dimensions} dimensions. Lower the width to that.")

    mean_target = targets[:train_count].mean(axis=0)
    predictions = np.tile(mean_target, (len(targets) - train_count, 1))
    rows.append(_score(label, BASELINE, dimensions, predictions, targets, curve=[]))
    return rows


def _score(
    label: str,
    condition: str,
    dimensions: int,
    predictions: Floats,
    targets: Floats,
    curve: list[float],
) -> Recovery:
    """Score the predictions for the test words, which are the last rows of `targets`."""
    test_count = len(predictions)
    train_count = len(targets) - test_count
    cosines = unit_rows(predictions) @ unit_rows(targets).T
    true_cosines = cosines[:, train_count:].diagonal()
    ranks = (cosines >= true_cosines[:, None]).sum(axis=1)
    reciprocal_ranks = 1 / ranks
    return Recovery(
        encoder=label,
        condition=condition,
        dimensions=dimensions,
        train_words=train_count,
        test_words=test_count,
        cosine=float(true_cosines.mean()),
        cosine_interval=_bootstrap_interval(true_cosines),
        mrr=float(reciprocal_ranks.mean()),
        mrr_interval=_bootstrap_interval(reciprocal_ranks),
        median_rank=float(np.median(ranks)),
        curve=tuple(curve),
    )


def _bootstrap_interval(values: Floats) -> tuple[float, float]:
    """Return the 95% interval of the mean."""
    random = np.random.default_rng(0)
    resamples = random.integers(len(values), size=(_BOOTSTRAP_RESAMPLES, len(values)))
    low, high = np.percentile(values[resamples].mean(axis=1), [2.5, 97.5]).tolist()
    return low, high
