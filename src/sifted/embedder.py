"""`Embedder`, the public face of a model, and `load`."""

from __future__ import annotations

import inspect
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Never, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from sifted.embedding.linear.recipe import usable_settings
from sifted.embedding.model import storage
from sifted.embedding.model.data import Setup, describe
from sifted.embedding.model.fitting import Frequencies, StopWords, build_background
from sifted.embedding.model.pickling import pickled_values, unpickled_state
from sifted.embedding.model.scoring import (
    ALIGNMENT_SHARE,
    WordMatch,
    WordPairs,
    blend,
    pair_cosines,
)
from sifted.embedding.model.state import ModelState
from sifted.embedding.model.tuning import checked_gold, tuned_fit
from sifted.embedding.vectors import load_table
from sifted.embedding.vectors.named import DEFAULT_TABLE, named_table
from sifted.embedding.vectors.table import reduce_dimensions
from sifted.errors import checked_int, suggest_choices
from sifted.io.files.streams import PathLike
from sifted.kernel import available_threads, kernel_for
from sifted.kernel.arrays import Array, Float32s
from sifted.kernel.batches import Batch, Texts, aligned_pairs, as_sequence, check_aligned
from sifted.kernel.precision import AUTOMATIC, checked_precision
from sifted.kernel.tokenizers import tokenizer_phrases
from sifted.notes.lexicon import Lexicon, Rules
from sifted.notes.vocabulary.loading import Vocabularies
from sifted.runtime.locks import lock_of

if TYPE_CHECKING:
    from sifted.embedding.adaptation.glossary import Glossary
    from sifted.embedding.adaptation.jargon import Term
    from sifted.io.rows import RowList

MAX_THREADS = 1024


class Embedder:
    """Sentence embeddings from a table of token vectors, corrected for a corpus.

    Args:
        vectors: "default", a Hugging Face hub name, a model's folder, a vector file, a spaCy
            pipeline or its name, gensim's `KeyedVectors`, a dict of vectors, or `(words, array)`.
        method: "auto", "mean", "sif", "usif", "abtt", "conceptor" or "usif-conceptor".
        a: SIF's weight is `a / (a + p(w))`. Default 0.001.
        alpha: The conceptor's aperture; a larger one damps more. Default 1.
        relative_aperture: `k` in `alpha^-2 = k tr(R) / d`, in place of `alpha`. It suits a table
            of any scale; a larger one damps less.
        learn_from: What the conceptor sees: word "occurrences" (default), "distinct" words, or
            "sentences".
        stop_share: The stop words' share of the conceptor's `R`. By default each counts once.
        directions: How many principal directions "sif" (1), "usif" (5) or "abtt" (d / 100) removes.
        stop_words: A file or list of words, in place of sifted's English list.
        frequencies: A file of "word count" lines or a dict, in place of the corpus's own counts.
        vocabulary: Its names get rows near those of their synonyms and parents. By default the
            built-in one, for "auto" on the default table. Give files as to `cohort`, or False.
        dimensions: Fewer than the table's own, for shorter vectors.
        precision: Of the table: "float32", or "float16" or "int8", which are smaller and faster.
            By default, "auto" takes int8 where its error is negligible, and other methods float32.
        lowercase: Whether text is put in lower case.
        threads: How many threads encode and count. By default, one for each processor.

    >>> import sifted
    >>> notes = ["She denies chest pain.", "No chest discomfort.", "The wound is clean."]
    >>> model = sifted.Embedder().fit(notes)
    >>> model.encode(notes).shape
    (3, 256)
    """

    def __init__(
        self,
        vectors: object = "default",
        method: str = "auto",
        *,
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
        **unknown: Never,
    ) -> None:
        for name in unknown:
            known = list(inspect.signature(Embedder).parameters)[:-1]
            raise TypeError(f"Embedder has no setting {name!r}. {suggest_choices(name, known)}")
        threads = _checked_threads(threads)
        given = {
            "a": a,
            "alpha": alpha,
            "relative_aperture": relative_aperture,
            "learn_from": learn_from,
            "stop_share": stop_share,
            "directions": directions,
            "stop_words": stop_words,
            "frequencies": frequencies,
        }
        settings = usable_settings(method, given)
        default_precision = AUTOMATIC if method == "auto" else "float32"
        precision = default_precision if precision is None else checked_precision(precision)
        table = load_table(vectors, lowercase=bool(lowercase))
        if vocabulary is None:
            vocabulary = method == "auto" and table.name == DEFAULT_TABLE
        if vocabulary is not False and not tokenizer_phrases(table.tokenizer):
            table = named_table(table, None if vocabulary is True else vocabulary)
        if dimensions is not None:
            table = reduce_dimensions(table, dimensions)
        kernel = kernel_for(table.tokenizer)
        background = build_background(
            kernel, settings.get("stop_words"), settings.get("frequencies")
        )
        # The background now holds these word lists, so the settings keep only their names.
        for name in ("stop_words", "frequencies"):
            if name in settings:
                settings[name] = _word_list_name(settings[name])
        setup = Setup(table, method, settings, background, precision)
        # The state is only ever replaced whole, so another thread never sees half of a change.
        # Changes take the model's lock, so that none is lost. Encoding takes none.
        self._state = ModelState(setup, None, threads, kernel)

    @property
    def dimensions(self) -> int:
        """The length of each vector."""
        return int(self._state.table.vectors.shape[1])

    @property
    def threads(self) -> int:
        """How many threads encode and count."""
        return self._state.threads

    def fit(self, texts: Texts) -> Self:
        """Learn the correction from these texts, forgetting earlier texts and any tuning.

        Args:
            texts: Any iterable of str, or a NumPy, pandas, Polars or Arrow column.

        >>> import sifted
        >>> sifted.Embedder().fit(["No fever.", "Mild cough."]).info()["texts"]
        2
        """
        with lock_of(self):
            self._state = self._state.fitted_on(texts)
        return self

    def partial_fit(self, texts: Texts) -> Self:
        """Learn from these texts as well. Vectors from before and after cannot be compared.

        Methods that learn from words give the same model as one `fit` on all the texts. Methods
        that learn from sentences keep the token weights of the first fit.

        Args:
            texts: Any iterable of str, or a column.

        >>> import sifted
        >>> sifted.Embedder().fit(["No fever."]).partial_fit(["Mild cough."]).info()["texts"]
        2
        """
        with lock_of(self):
            self._state = self._state.fitted_on(texts, self._state.existing_fit)
        return self

    def adapt(
        self,
        texts: Texts = (),
        *,
        pairs: Iterable[tuple[str, str]] | None = None,
        min_texts: int = 5,
        seed: int = 0,
    ) -> Self:
        """Train the table on these texts, without labels. This improves search and classifying.

        A model that has seen no text is fitted first. The fit then becomes part of the table, so
        the method is "mean" afterwards, and `fit` no longer changes the vectors. If held-out texts
        show no gain, the model keeps its fit and warns. `info()["adaptation"]` has the figures.

        Args:
            texts: Any iterable of str, or a column. Whole documents work best.
            pairs: Texts that belong together, such as a question and its answer, or two synonyms.
            min_texts: A word gets a row of its own if this many distinct texts have it. A saved
                model holds those words.
            seed: Of the sample, the crops and the held-out texts.

        >>> import sifted
        >>> pairs = [("the blue team", "cardiac surgery"), ("the red team", "kidney transplants")]
        >>> model = sifted.Embedder()
        >>> before = model.compare(*pairs[0])
        >>> bool(model.adapt(pairs=pairs).compare(*pairs[0]) > before + 0.2)
        True
        """
        from sifted.embedding.adaptation.adapt import adapted

        min_texts = checked_int("min_texts", min_texts)
        seed = checked_int("seed", seed, 0)
        with lock_of(self):
            self._state = adapted(self._state, texts, pairs, min_texts, seed)
        return self

    def tune(self, left: Texts, right: Texts, scores: ArrayLike) -> dict[str, Any]:
        """Choose the settings on scored pairs, and put `score` on the scale of their scores.

        A model that has seen no text is first fitted on the pairs.

        Args:
            left: The first text of each of at least 20 pairs.
            right: The second text of each pair.
            scores: How alike each pair is, (n,), on any scale on which higher is more alike.

        Returns:
            The cross-validated `spearman`, `pearson` and `mean_error`, and the chosen settings.

        >>> import sifted
        >>> left = ["She has a fever."] * 20
        >>> right = ["She has a high fever.", "The wound is dry."] * 10
        >>> sifted.Embedder().tune(left, right, [5, 0] * 10)["scale"]
        [0.0, 5.0]
        """
        left = as_sequence(left)
        right = as_sequence(right)
        check_aligned(left, right)
        gold = checked_gold(scores, len(left))
        with lock_of(self):
            state = self._state
            if state.existing_fit is None or not state.fit.statistics.texts:
                state = state.fitted_on([*left, *right])
            pairs = _pairs(left, right, state)
            self._state = state.with_fit(tuned_fit(state, pairs, gold))
        return dict(self.info()["tuning"])

    def learn_terms(
        self,
        texts: Texts = (),
        *,
        glossary: Glossary | None = None,
        discover: bool = True,
        min_count: int = 5,
        rules: Rules | None = None,
    ) -> RowList[Term]:
        """Find local jargon and give it vectors in this model. Other words keep theirs.

        Args:
            texts: The corpus to learn from.
            glossary: A file or dict of terms and their expansions. A term then reads as its
                expansion. A term with an empty expansion is learned from the texts, and a term
                that expands to itself is left alone.
            discover: Whether to look for terms beyond the glossary.
            min_count: The fewest occurrences of a word that is examined.
            rules: A TOML file or a dict that extends or replaces the built-in abbreviations.

        Returns:
            A list with a `Term` for each word that was examined: abbreviations first, and the most
            frequent first. A saved model holds those that were `learned`.

        >>> import sifted
        >>> model = sifted.Embedder()
        >>> [term.term for term in model.learn_terms(glossary={"HTN": "hypertension"})]
        ['htn']
        >>> round(float(model.compare("HTN", "hypertension")), 2)
        1.0
        """
        from sifted.embedding.adaptation.terms import learn_terms

        min_count = checked_int("min_count", min_count)
        with lock_of(self):
            self._state, terms = learn_terms(
                self._state, texts, glossary, Lexicon(rules), discover=discover, min_count=min_count
            )
        return terms

    def encode(self, texts: str | Texts, *, dtype: DTypeLike = "float32") -> Array:
        """Embed texts as unit vectors. A text with no known token gives zeros.

        Args:
            texts: One str, any iterable of str, or a column. None and NaN are empty texts.
            dtype: "float32", "float16", "int8" (127 times each value), or "binary" (a bit that is
                set for each positive value, packed into d / 8 bytes).

        Returns:
            An array of shape (n, d), or (d,) for one str.

        >>> import sifted
        >>> sifted.Embedder().encode(["No fever.", "Mild cough."], dtype="int8").shape
        (2, 256)
        """
        # For one sentence, each further Python call would add a tenth to the time.
        encode_one = self._state.encode_one
        if encode_one and type(texts) is str and dtype == "float32":
            return encode_one(texts)
        return self._state.pooling.encode(texts, dtype)

    def compare(self, left: str | Texts, right: str | Texts) -> Float32s:
        """The cosine of each pair `left[i]`, `right[i]`. It is 0 if a text has no known token.

        Args:
            left: Texts, or one str that is compared with every text of the other side.
            right: As many texts, or one str.

        Returns:
            An array of shape (n,), or a single number for two str.

        >>> import sifted
        >>> near, far = sifted.Embedder().compare("chest pain", ["chest discomfort", "dry skin"])
        >>> bool(near > far)
        True
        """
        pooling = self._state.pooling
        batches = [
            pair_cosines(pooling, left_batch, right_batch)
            for left_batch, right_batch in aligned_pairs(left, right)
        ]
        return _shaped_like_input(np.concatenate(batches), left, right)

    def score(self, left: str | Texts, right: str | Texts) -> Float32s:
        """The best estimate of each pair's similarity. It is slower than `compare`.

        It blends the cosine with how well the words of each text are matched in the other. A model
        with a vocabulary matches concepts whole, and lowers the score of clinical statements that
        differ in a status, drug, side, direction or value. It runs from about 0 to 1, or after
        `tune` on the scale of the scores given there.

        Args:
            left: Texts, or one str that is compared with every text of the other side.
            right: As many texts, or one str.

        Returns:
            An array of shape (n,), or a single number for two str.

        >>> import sifted
        >>> near, far = sifted.Embedder().score("chest pain", ["chest discomfort", "dry skin"])
        >>> bool(near > far)
        True
        """
        state = self._state
        tuning = state.fit.tuning
        share = tuning.alignment_share if tuning else ALIGNMENT_SHARE
        batches = []
        for left_batch, right_batch in aligned_pairs(left, right):
            pairs = _pairs(left_batch, right_batch, state)
            cosines, alignments = pairs.cosines_and_alignments(state.pooling)
            batches.append(blend(cosines, alignments, share))
        scores = np.concatenate(batches)
        if tuning:
            scores = tuning.calibration(scores)
        return _shaped_like_input(scores, left, right)

    def explain(self, left: str, right: str) -> RowList[WordMatch]:
        """List the words that carry one pair's score, the highest weight first.

        Args:
            left: One text.
            right: The other text.

        Returns:
            A list with a dict for each word: its `side`, the `word`, its `weight` (its share of
            that side), the nearest word in the other text as `match`, their `cosine`, and the
            kind of any `difference` in fact that it shows. A concept is one row.

        >>> import sifted
        >>> rows = sifted.Embedder().explain("chest pain", "chest discomfort")
        >>> {row["word"]: row["match"] for row in rows}["chest pain"]
        'chest discomfort'
        """
        state = self._state
        return _pairs([left], [right], state).matches(state.pooling, pair=0)

    def save(self, folder: PathLike) -> None:
        """Write the model, whole or not at all. It holds token counts and words, but no text.

        Args:
            folder: A new or empty folder, or a saved model to replace.

        >>> import sifted
        >>> sifted.Embedder().fit(["No fever."]).save("notes.model")
        """
        storage.write_model(Path(folder).expanduser(), self._state)

    def info(self) -> dict[str, Any]:
        """What the model holds, what it learned from, and what `auto` chose and why.

        >>> import sifted
        >>> sifted.Embedder(method="mean").info()["recipe"]
        'no token weights; no correction'
        """
        state = self._state
        return describe(state.setup, state.fit) | {"kernel": state.kernel.name}

    def __repr__(self) -> str:
        setup = self._state.setup
        shown = {"vectors": setup.table.name, "method": setup.method} | setup.settings
        arguments = ", ".join(f"{name}={value!r}" for name, value in shown.items())
        return f"Embedder({arguments})"

    def __copy__(self) -> Self:
        copied = type(self).__new__(type(self))
        copied._state = self._state
        return copied

    def __getstate__(self) -> dict[str, Any]:
        return pickled_values(self._state)

    def __setstate__(self, values: Any) -> None:
        self._state = unpickled_state(values)


def load(folder: PathLike, *, threads: int | None = None) -> Embedder:
    """Open a saved model by memory map. It needs neither the network nor the original vectors.

    Args:
        folder: What `Embedder.save` or `sifted fit` wrote.
        threads: How many threads encode and count. By default, one for each processor.

    >>> import sifted
    >>> sifted.Embedder().fit(["No fever."]).save("notes.model")
    >>> sifted.load("notes.model").dimensions
    256
    """
    return embedder_of(storage.read_model(Path(folder).expanduser(), _checked_threads(threads)))


# The next three are how the rest of sifted reaches into an `Embedder`. They are not public.


def state_of(model: Embedder) -> ModelState:
    return model._state


def set_state(model: Embedder, state: ModelState) -> None:
    model._state = state


def embedder_of(state: ModelState) -> Embedder:
    model = Embedder.__new__(Embedder)
    set_state(model, state)
    return model


def _pairs(left: Batch, right: Batch, state: ModelState) -> WordPairs:
    """A model that has no rows for concepts is scored by its words alone."""
    if not tokenizer_phrases(state.table.tokenizer):
        return WordPairs(left, right, state.table.tokenizer)
    from sifted.embedding.concept_pairs import ConceptPairs

    return ConceptPairs(left, right, state.pooling)


def _checked_threads(threads: int | None) -> int:
    if threads is None:
        return available_threads()
    return min(checked_int("threads", threads), MAX_THREADS)


def _word_list_name(words: object) -> str:
    return Path(words).name if isinstance(words, str | os.PathLike) else "given in memory"


def _shaped_like_input(values: Any, left: str | Texts, right: str | Texts) -> Float32s:
    values = values.astype(np.float32)
    shaped: Float32s = values[0] if isinstance(left, str) and isinstance(right, str) else values
    return shaped
