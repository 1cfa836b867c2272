"""A model as plain values and arrays, which is what saved folders and pickles hold.

No class of sifted is among them, so classes can move without breaking what was saved.
"""

import json
from dataclasses import asdict, fields
from typing import Any, TypedDict

import numpy as np

from sifted.embedding.linear.calibration import Calibration
from sifted.embedding.linear.correction import Correction
from sifted.embedding.linear.recipe import METHODS, Recipe, recipe_for
from sifted.embedding.linear.statistics import Background, Statistics
from sifted.embedding.model.data import Fit, Setup, Tuning, describe
from sifted.embedding.vectors import Table
from sifted.embedding.vectors.ngrams import Ngrams
from sifted.io.files.manifest import Manifest, SavedFormat
from sifted.kernel.arrays import Array
from sifted.kernel.precision import AUTOMATIC, PRECISIONS, FoldedRows
from sifted.kernel.tokenizers import (
    SubwordTokenizer,
    TermTokenizer,
    Tokenizer,
    WordTokenizer,
    tokenizer_phrases,
)
from sifted.kernel.tokenizers.phrases import Phrases
from sifted.kernel.tokenizers.terms import Meaning

MODEL_FORMAT = SavedFormat(
    "model", 3, "The model {path} is damaged ({cause}). Copy it again, or fit it anew."
)
_PHRASE_PREFIX = "phrase_"  # of the arrays of `Phrases`
_SCALE_TYPES = {"float16": np.float32, "int8": np.uint8}
# A saved array with a larger value is taken to be damaged.
_MAX_MAGNITUDE = 1e30


class PlainModel(TypedDict):
    manifest: Manifest
    tokenizer: str  # JSON: a `tokenizers` file, or a list of words
    terms: dict[str, Any] | None
    table: Array | None  # the folded table; None for a pickled model that has no fit yet
    arrays: dict[str, Array]  # every other array


def to_plain(setup: Setup, fit: Fit | None) -> PlainModel:
    table = setup.table
    ngrams = table.ngrams
    manifest: Manifest = {
        "vectors": table.name,
        "tokenizer": table.tokenizer.kind,
        "lowercase": table.tokenizer.lowercase,
        "ngrams": [ngrams.shortest, ngrams.longest] if ngrams else None,
        "method": setup.method,
        "settings": setup.settings,
    }
    if setup.adaptation:
        manifest["adaptation"] = setup.adaptation
    parts = {
        "vectors": table.vectors,
        "ngrams": ngrams.rows if ngrams else None,
        **vars(setup.background),
    }
    if phrases := tokenizer_phrases(table.tokenizer):
        parts |= {_PHRASE_PREFIX + name: array for name, array in vars(phrases).items()}
    if fit is None:
        manifest["precision"] = setup.precision
    else:
        manifest |= {
            "step": fit.folded.step,
            "recipe": asdict(fit.recipe),
            "reasons": fit.reasons,
            "texts": fit.statistics.texts,
            "pooled": fit.statistics.pooled,
            "tuning": asdict(fit.tuning) if fit.tuning else None,
        }
        parts |= {"scales": fit.folded.scales, **vars(fit.statistics), **vars(fit.correction)}
        if table.vectors is fit.folded.cells:  # the method changes nothing, so one copy is enough
            del parts["vectors"]
    return {
        "manifest": manifest,
        "tokenizer": table.tokenizer.to_json(),
        "terms": _plain_terms(table.tokenizer),
        "table": fit.folded.cells if fit else None,
        "arrays": {name: part for name, part in parts.items() if isinstance(part, np.ndarray)},
    }


def setup_from(plain: PlainModel) -> Setup:
    """Raises one of `MALFORMED_DATA_ERRORS` if the parts do not fit together."""
    manifest = plain["manifest"]
    arrays = plain["arrays"]
    folded = plain["table"]
    tokenizer = _tokenizer_from(plain)
    vectors = arrays["vectors"] if folded is None else arrays.get("vectors", folded)
    precision = manifest["precision"] if folded is None else folded.dtype.name
    if (
        vectors.ndim != 2
        or len(vectors) != tokenizer.size
        or precision not in (*PRECISIONS, AUTOMATIC)
    ):
        raise ValueError("its table does not match its tokenizer")
    if manifest["method"] not in METHODS:
        raise ValueError("its method is unknown")
    tokens, width = vectors.shape
    ngrams = None
    if manifest["ngrams"]:
        ngrams = Ngrams(arrays["ngrams"].reshape(-1, width), *map(int, manifest["ngrams"]))
    background = Background(
        _counts(plain, "stops", tokens), _array(plain, "frequencies", tokens), arrays.get("listed")
    )
    table = Table(manifest["vectors"], vectors, tokenizer, ngrams)
    settings = dict(manifest["settings"])
    adaptation = dict(manifest.get("adaptation", {})) or None
    setup = Setup(table, manifest["method"], settings, background, precision, adaptation)
    recipe_for(setup.method, setup.settings).in_words()  # a damaged setting fails here, not later
    return setup


def fit_from(plain: PlainModel, setup: Setup) -> Fit:
    """Raises one of `MALFORMED_DATA_ERRORS` if the parts do not fit together."""
    manifest = plain["manifest"]
    folded = plain["table"]
    tokens, width = setup.table.vectors.shape
    if folded is None or folded.shape != (tokens, width):
        raise ValueError("its table does not match its vectors")
    scales = _array(plain, "scales", tokens)
    if setup.precision in _SCALE_TYPES:
        has_scales = scales is not None and scales.dtype == _SCALE_TYPES[setup.precision]
        if not has_scales or "vectors" not in plain["arrays"]:
            raise ValueError("its vectors or their scales are missing")
    recipe = Recipe(**manifest["recipe"])
    if not all(isinstance(value, str | None) or value >= 0 for value in vars(recipe).values()):
        raise ValueError("its recipe has a negative number")
    statistics = Statistics(
        int(manifest["texts"]),
        _counts(plain, "counts", tokens),
        _array(plain, "moment", width, width),
        int(manifest["pooled"]),
    )
    correction = Correction(
        _array(plain, "weights", tokens),
        _array(plain, "mean", width),
        _array(plain, "matrix", width, width),
        recipe.length_power,
    )
    rows = FoldedRows(folded, scales, float(manifest.get("step", 1)))
    tuning = _tuning_from(manifest["tuning"])
    fit = Fit(recipe, tuple(manifest["reasons"]), statistics, correction, rows, tuning)
    describe(setup, fit)  # a damaged value fails here, not later
    return fit


def _array(plain: PlainModel, name: str, *shape: int) -> Array | None:
    """An optional array, checked for its shape and for finite values."""
    array = plain["arrays"].get(name)
    if array is not None and array.shape != shape:
        raise ValueError(f"its array {name!r} has the shape {array.shape}")
    if array is not None and not np.abs(array).max() < _MAX_MAGNITUDE:
        raise ValueError(f"its array {name!r} holds NaN or a huge number")
    return array


def _counts(plain: PlainModel, name: str, tokens: int) -> Array:
    counts = _array(plain, name, tokens)
    if counts is None or counts.min() < 0:
        raise ValueError(f"its array {name!r} is missing or negative")
    return counts


def _tuning_from(saved: dict[str, Any] | None) -> Tuning | None:
    if saved is None:
        return None
    calibration = Calibration(**saved["calibration"])
    calibration(np.zeros(1))  # damaged knots fail here, not later
    return Tuning(float(saved["alignment_share"]), calibration, dict(saved["held_out"]))


def _plain_terms(tokenizer: Tokenizer) -> dict[str, Any] | None:
    if not isinstance(tokenizer, TermTokenizer):
        return None
    terms = {term: meaning._asdict() for term, meaning in tokenizer.terms.items()}
    return {"rows": tokenizer.size, "terms": terms}


def _tokenizer_from(plain: PlainModel) -> Tokenizer:
    lowercase = bool(plain["manifest"]["lowercase"])
    base: SubwordTokenizer | WordTokenizer
    if plain["manifest"]["tokenizer"] == WordTokenizer.kind:
        base = WordTokenizer(json.loads(plain["tokenizer"]), lowercase=lowercase)
    else:
        base = SubwordTokenizer(plain["tokenizer"], lowercase=lowercase)
    if plain["terms"] is None:
        return base
    terms = {
        term: Meaning(tuple(saved["ids"]), saved["expansion"])
        for term, saved in plain["terms"]["terms"].items()
    }
    arrays, names = plain["arrays"], [_PHRASE_PREFIX + x.name for x in fields(Phrases)]
    phrases = Phrases(*map(arrays.__getitem__, names)) if arrays.keys() & names else None
    return TermTokenizer(base, terms, plain["terms"]["rows"], phrases)
