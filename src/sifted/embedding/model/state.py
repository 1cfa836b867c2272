"""`ModelState`: the interface between a model and the tasks that use it."""

from collections.abc import Callable

import numpy as np

from sifted.embedding.linear.statistics import Statistics
from sifted.embedding.model.data import Fit, Setup
from sifted.embedding.model.fitting import fit_from_statistics, fit_texts
from sifted.embedding.model.pooling import Pooling
from sifted.embedding.model.word_vectors import WordVectors
from sifted.embedding.vectors import Table
from sifted.errors import SiftedError
from sifted.kernel import Kernel, kernel_for
from sifted.kernel.arrays import Array
from sifted.kernel.batches import Texts
from sifted.kernel.tokenizers import tokenizer_terms
from sifted.runtime.locks import lock_of

# These methods can encode before they have seen any text.
_METHODS_USABLE_UNFITTED = ("auto", "mean", "abtt")


class ModelState:
    """A snapshot of a model. Every change makes a new snapshot, so threads can share one.

    Attributes:
        setup: The token table and the settings.
        existing_fit: None until the model is fitted or first used. Most callers want `fit`.
        threads: How many threads encode and count.
        kernel: The encoding loop for the table's tokenizer.
        encode_one: The kernel's fast path for a single text, once `pooling` has been used.
    """

    def __init__(
        self, setup: Setup, fit: Fit | None, threads: int, kernel: Kernel | None = None
    ) -> None:
        self.setup = setup
        self.existing_fit = fit
        self.threads = threads
        self.kernel = kernel or kernel_for(setup.table.tokenizer)
        self.encode_one: Callable[[str], Array] | None = None
        self._pooling: Pooling | None = None

    @property
    def table(self) -> Table:
        """The original token vectors, before weights and correction."""
        return self.setup.table

    @property
    def fit(self) -> Fit:
        """What was learned from the corpus. An unfitted model gets the fit of an empty corpus."""
        if self.existing_fit is None:
            if self.setup.method not in _METHODS_USABLE_UNFITTED:
                raise SiftedError(
                    f"The method {self.setup.method} learns from a corpus. Call fit(texts) first."
                )
            no_text = Statistics(0, np.zeros_like(self.setup.background.stops))
            with lock_of(self):  # threads that all encode at once solve it only once
                self.existing_fit = self.existing_fit or fit_from_statistics(self.setup, no_text)
        return self.existing_fit

    @property
    def pooling(self) -> Pooling:
        """Encodes texts by summing their corrected token vectors."""
        if self._pooling is None:
            fit = self.fit
            pooling = Pooling(self.kernel, self.table, fit.correction, fit.folded, self.threads)
            self.encode_one = pooling.single_text_encoder()
            self._pooling = pooling
        return self._pooling

    def word_vectors(self) -> WordVectors:
        """Vectors of whole words, also for a table of subwords."""
        return WordVectors(self.pooling, self.setup.background.stops)

    def glossary(self) -> dict[str, str]:
        """The terms that have an expansion, each with that expansion."""
        terms = tokenizer_terms(self.table.tokenizer)
        return {term: meaning.expansion for term, meaning in terms.items() if meaning.expansion}

    def fitted_on(self, texts: Texts, earlier: Fit | None = None) -> "ModelState":
        """A copy that is fitted on the texts, in addition to what `earlier` learned."""
        return self.with_fit(fit_texts(self.setup, self.kernel, texts, earlier, self.threads))

    def with_fit(self, fit: Fit) -> "ModelState":
        """A copy with another fit of the same table."""
        return ModelState(self.setup, fit, self.threads, self.kernel)

    def with_setup(self, setup: Setup, fit: Fit | None = None) -> "ModelState":
        """A copy with another table or method. `fit` must have a row for each of its tokens."""
        same_tokenizer = setup.table.tokenizer is self.table.tokenizer
        return ModelState(setup, fit, self.threads, self.kernel if same_tokenizer else None)

    def with_threads(self, threads: int) -> "ModelState":
        return ModelState(self.setup, self.existing_fit, threads, self.kernel)
