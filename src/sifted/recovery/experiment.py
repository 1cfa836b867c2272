"""The word recovery test: can a linear map find a word from the vectors of its sentences?"""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from sifted.common.arrays import Float32s, Floats, nonzero_rows, unit_rows
from sifted.common.tables import RowList
from sifted.common.terminal import progress
from sifted.embedder import Embedder, state_of
from sifted.errors import SiftedError, checked_int, pluralise, warn
from sifted.files.streams import PathLike
from sifted.linear.recipe import METHODS
from sifted.recovery.encoders import Encoder, load_encoder
from sifted.recovery.encoding_cache import cached
from sifted.recovery.probes import cosines_by_epoch, narrowed, ridge_predictions
from sifted.recovery.word_sample import SHORTEST, WordSample, distinct_inputs
from sifted.text.inputs import Texts, rereadable
from sifted.vectors import load_table

FEWEST_WORDS, FEWEST_CONTEXTS = 55, 5
BASELINE = "mean vector"
_CHUNK, _RESAMPLES = 512, 1000


@dataclass(frozen=True)
class Recovery:
    """One encoder under one condition, on the test words. Intervals are 95%, by bootstrap."""

    encoder: str
    condition: str  # "included", or a control: "left out", "random" or "mean vector"
    dimensions: int
    train_words: int
    test_words: int
    cosine: float
    cosine_interval: tuple[float, float]
    mrr: float  # the mean reciprocal rank of the word, among the training and test words
    mrr_interval: tuple[float, float]
    median_rank: float
    curve: tuple[float, ...]  # the original protocol's test cosine by epoch, where included


class Recoveries(RowList[Recovery]):
    row_type = Recovery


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
) -> Recoveries:
    """Four rows for each encoder: its score, and the three controls.

    Args:
        texts: Sentences. Those of more than `longest` words are not used.
        encoders: Names for `load_encoder`, or anything with `encode(texts)`; a dict labels them.
            A method's name is fitted on the texts.
        vectors: The word vectors to recover, and the table of the methods.
        train_words, test_words: Frequent words that every encoder knows. With too few, both shrink.
        contexts: The most sentences for each word.
        width: Compare at this many dimensions, by each encoder's principal directions.
        epochs: Also run the original protocol, gradient descent, for this many epochs.
        cache: A folder that keeps the sentence vectors, so that a run can resume.
    """
    wanted = checked_int("train_words", train_words) + checked_int("test_words", test_words, 2)
    checked_int("epochs", epochs, 0)
    width = width if width is None else checked_int("width", width)
    table, given = load_table(vectors, lowercase=True), _labelled(encoders)
    space = state_of(Embedder(table, "mean")).word_vectors()
    ready = {
        label: load_encoder(x, vectors=table if x in METHODS else vectors)
        if isinstance(x, str)
        else x
        for label, x in given.items()
    }

    def usable(words: list[str]) -> Iterable[bool]:
        fits = nonzero_rows(space.raw(words)) & ~space.is_stop_word(words)
        for encoder in ready.values() if words else ():
            fits &= np.array(getattr(encoder, "knows", lambda _: True)(words), bool)
        return list(fits)

    with rereadable(texts) as read:
        sample = WordSample(
            read,
            usable,
            words=wanted,
            contexts=checked_int("contexts", contexts),
            least=FEWEST_CONTEXTS,
            longest=checked_int("longest", longest, SHORTEST),
            seed=checked_int("seed", seed, 0),
        )
        train = _training_words(len(sample.sentences), train_words, test_words, longest)
        for label, encoder in ready.items():
            if isinstance(encoder, Embedder) and given[label] in METHODS:
                encoder.fit(text for batch in read() for text in batch)

    targets, conditions = space.raw(list(sample.sentences)), sample.conditions()
    baseline = np.tile(targets[:train].mean(axis=0), (len(targets) - train, 1))
    found = Recoveries()
    for label, encoder in ready.items():
        keep = None if cache is None or isinstance(encoder, Embedder) else Path(cache).expanduser()
        for condition, inputs in _averages(label, encoder, conditions, keep).items():
            inputs = narrowed(inputs, train, width) if width else inputs
            trained = epochs if condition == "included" else 0
            curve = cosines_by_epoch(inputs, targets, train, trained, seed)
            predictions = ridge_predictions(inputs, targets[:train])
            found.append(_scored(label, condition, inputs.shape[1], predictions, targets, curve))
        if width and inputs.shape[1] < width:
            warn(f"{label} was compared at {inputs.shape[1]} dimensions. Lower the width to that.")
        found.append(_scored(label, BASELINE, inputs.shape[1], baseline, targets, []))
    return found


def _labelled(encoders: object) -> dict[str, str | Encoder]:
    if isinstance(encoders, os.PathLike) or hasattr(encoders, "encode"):  # a str has it too
        encoders = [encoders]
    if not isinstance(encoders, Iterable):
        raise SiftedError("An encoder is a name such as 'sif', or has a method encode(texts).")
    items = encoders.items() if isinstance(encoders, Mapping) else ((None, x) for x in encoders)
    labelled: dict[str, str | Encoder] = {}
    for label, item in items:
        encoder = os.fspath(item) if isinstance(item, os.PathLike) else item
        if not hasattr(encoder, "encode"):
            raise SiftedError(f"A {type(encoder).__name__} is no encoder. It needs encode(texts).")
        label = str(label or (encoder if isinstance(encoder, str) else type(encoder).__name__))
        labelled[f"{label} ({len(labelled) + 1})" if label in labelled else label] = encoder
    if not labelled:
        raise SiftedError("There is no encoder to test. Give one, such as 'sif'.")
    return labelled


def _training_words(found: int, train: int, test: int, longest: int) -> int:
    """How many of the words found are for training."""
    if found >= train + test:
        return train
    fault = (
        f"The corpus has {pluralise(found, 'word')} in {FEWEST_CONTEXTS} or more distinct "
        f"sentences of {SHORTEST} to {longest} words that the vectors and every encoder know"
    )
    if found < (needed := min(FEWEST_WORDS, train + test)):
        raise SiftedError(
            f"{fault}, and the test takes at least {needed}. Give more text, or split documents "
            "into sentences."
        )
    tested = min(max(2, round(found * test / (train + test))), found - 1)
    warn(f"{fault}, so {found - tested} are for training and {tested} for testing.")
    return found - tested


def _averages(
    label: str, encoder: Encoder, conditions: dict[str, list[list[str]]], cache: Path | None
) -> dict[str, Floats]:
    """Each word's mean sentence vector (words, dimensions), under each condition."""
    from scipy.sparse import csc_array

    texts = distinct_inputs(conditions.values())
    places = {text: at for at, text in enumerate(texts)}
    groups = [group for inputs in conditions.values() for group in inputs]
    entries = [(1 / len(x), row, places[text]) for row, x in enumerate(groups) for text in x]
    shares, rows, columns = zip(*entries, strict=True)
    averaging = csc_array((shares, (rows, columns)))
    plain, sums = partial(_checked_vectors, label, encoder), None
    with (
        cached(plain, cache, label) if cache else nullcontext(plain) as encode,
        progress(f"Encoding with {label}", len(texts)) as report,
    ):
        for start in range(0, len(texts), _CHUNK):
            chunk = slice(start, start + _CHUNK)
            vectors, used = encode(texts[chunk]), averaging[:, chunk].tocsr()
            sums = np.zeros((len(groups), vectors.shape[1])) if sums is None else sums
            touched = np.flatnonzero(np.diff(used.indptr))
            sums[touched] += used[touched] @ vectors
            report(start + len(vectors))
    assert sums is not None
    return dict(zip(conditions, np.split(sums, len(conditions)), strict=True))


def _checked_vectors(label: str, encoder: Encoder, texts: Sequence[str]) -> Float32s:
    given = encoder.encode(list(texts))
    try:
        vectors = np.asarray(
            given.detach().cpu() if hasattr(given, "detach") else given, np.float32
        )
    except (TypeError, ValueError):
        vectors = np.zeros(0, np.float32)
    if (
        vectors.ndim != 2
        or len(vectors) != len(texts)
        or not (vectors.size and np.isfinite(vectors).all())
    ):
        raise SiftedError(
            f"The encoder {label} must give one row of finite numbers for each text, but for "
            f"{len(texts)} it gave NaN or the shape {vectors.shape}."
        )
    return vectors


def _scored(
    label: str, condition: str, width: int, predictions: Floats, targets: Floats, curve: list[float]
) -> Recovery:
    test, train = len(predictions), len(targets) - len(predictions)
    cosines = unit_rows(predictions) @ unit_rows(targets).T
    own = cosines[:, train:].diagonal()
    ranks = (cosines >= own[:, None]).sum(axis=1)
    samples = np.random.default_rng(0).integers(test, size=(_RESAMPLES, test))

    def estimate(values: Floats) -> tuple[float, tuple[float, float]]:
        low, high = np.percentile(values[samples].mean(axis=1), [2.5, 97.5]).tolist()
        return float(values.mean()), (low, high)

    scores = *estimate(own), *estimate(1 / ranks), float(np.median(ranks))
    return Recovery(label, condition, width, train, test, *scores, tuple(curve))
