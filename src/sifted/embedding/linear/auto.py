"""The `auto` method: choose a recipe from the table and the corpus, without labels.

The constants were chosen on development splits; docs/methods.md says which.
"""

from dataclasses import replace

import numpy as np

from sifted.embedding.linear.recipe import Recipe
from sifted.embedding.linear.statistics import Background, Statistics, sample_lengths
from sifted.kernel.arrays import Floats, row_blocks, row_norms

# For a table that was trained for pooling, whose row lengths already act as token weights.
POOLING_TABLE_RECIPE = Recipe(
    correction="conceptor",
    relative_aperture=32.0,
    centre=True,
    length_power=0.85,
)
RAW_TABLE_RECIPE = replace(POOLING_TABLE_RECIPE, weighting="prior", relative_aperture=5.0)

# The length of common tokens' rows, relative to the typical row. It is 0.4 in the default table,
# and 0.7 to 1.1 in GloVe-style vectors and in the input tables of BERT, MiniLM, GPT-2 and T5.
MAX_POOLING_LENGTH_RATIO = 0.55
# A table that has fewer of the stop words is of another language. The corpus's most frequent
# tokens then serve as the common tokens.
MIN_STOP_TOKENS = 20
MAX_FREQUENT_TOKENS = 50

MIN_PRIOR_TOKENS = 1000
# A corpus with a smaller effective vocabulary is a few sentences repeated. Its mean vector carries
# their meaning, and subtracting it would make near duplicates look unrelated, so the prior grows.
MIN_EFFECTIVE_VOCABULARY = 40

# In a long text the common directions add up while the rest average out, so they need stronger
# damping. Between these two mean text lengths, the aperture moves to DOCUMENT_APERTURE.
MAX_SENTENCE_TOKENS = 50
MIN_DOCUMENT_TOKENS = 100
DOCUMENT_APERTURE = 4.0

# A table cuts the words that it was not trained for into short pieces, which most words share.
# Between these two mean token lengths, in letters, the aperture moves to FRAGMENT_APERTURE.
MIN_WORD_LIKE_LENGTH = 2.8
MAX_FRAGMENT_LENGTH = 1.7
FRAGMENT_APERTURE = 1.0
# Even varied text has few common pieces. So its variety is the number of pieces that cover this
# share of it, divided by about as many as make a word.
FRAGMENT_COVERAGE = 0.98
FRAGMENTS_PER_WORD = 3

# The table has not learned to weigh another language's function words. Even terse English is a
# sixth stop words. Between these two shares of them, the aperture moves to FOREIGN_APERTURE.
MIN_NATIVE_STOP_SHARE = 0.12
MAX_FOREIGN_STOP_SHARE = 0.06
FOREIGN_APERTURE = 2.0
MIN_PROSE_TOKENS = 10  # on average. A list of terms has no stop words in any language.


def choose_recipe(
    vectors: Floats, statistics: Statistics, background: Background, token_length: float | None
) -> tuple[Recipe, tuple[str, ...]]:
    """Return a recipe, and sentences that explain the choice to the user.

    `token_length` is the mean number of letters in the corpus's tokens, if they are subwords.
    """
    recipe, table_reason = _choose_for_table(vectors, statistics, background)
    is_fragmented = token_length is not None and token_length < MIN_WORD_LIKE_LENGTH
    vocabulary = _effective_vocabulary(vectors, statistics, background)
    if is_fragmented:
        vocabulary = max(vocabulary, _covering_tokens(statistics) / FRAGMENTS_PER_WORD)
    prior_tokens, prior_reason = _choose_prior_tokens(statistics.tokens, vocabulary)
    reasons = [table_reason, prior_reason]

    assert recipe.relative_aperture is not None
    aperture = recipe.relative_aperture
    text_length = statistics.tokens / max(statistics.texts, 1)
    if text_length > MAX_SENTENCE_TOKENS:
        ends: dict[float, float] = {
            MAX_SENTENCE_TOKENS: aperture,
            MIN_DOCUMENT_TOKENS: DOCUMENT_APERTURE,
        }
        aperture = _interpolated_aperture(text_length, ends)
        reasons.append(
            f"Its texts are long, {text_length:,.0f} tokens on average, so the conceptor is firmer."
        )
    stop_share = statistics.counts[background.stops > 0].sum() / max(statistics.tokens, 1)
    is_prose = text_length >= MIN_PROSE_TOKENS and recipe == POOLING_TABLE_RECIPE
    if is_prose and stop_share < MIN_NATIVE_STOP_SHARE and background.stops.any():
        ends = {MAX_FOREIGN_STOP_SHARE: FOREIGN_APERTURE, MIN_NATIVE_STOP_SHARE: aperture}
        aperture = _interpolated_aperture(stop_share, ends)
        reasons.append(
            f"Only {stop_share:.0%} of its tokens are stop words, as in another language than the "
            "table's, so the conceptor is firmer."
        )
    if token_length is not None and is_fragmented:
        ends = {MAX_FRAGMENT_LENGTH: FRAGMENT_APERTURE, MIN_WORD_LIKE_LENGTH: aperture}
        aperture = _interpolated_aperture(token_length, ends)
        reasons.append(
            f"Its words are cut into pieces of {token_length:.1f} letters on average, as in text "
            "that the table was not trained for, so the conceptor is firmer."
        )
    return replace(recipe, prior_tokens=prior_tokens, relative_aperture=aperture), tuple(reasons)


def _choose_for_table(
    vectors: Floats, statistics: Statistics, background: Background
) -> tuple[Recipe, str]:
    ratio = _common_length_ratio(vectors, statistics, background)
    measurement = f"Common tokens' rows are {ratio:.2f} times as long as the typical row"
    if ratio < MAX_POOLING_LENGTH_RATIO:
        return POOLING_TABLE_RECIPE, (
            f"{measurement}, so the table was trained for pooling and has its own weights: "
            "no frequency weights, centring, and a gentle conceptor."
        )
    return RAW_TABLE_RECIPE, (
        f"{measurement}, so the table has no weights of its own: "
        "weights that damp stop words, centring, and a firm conceptor."
    )


def _choose_prior_tokens(tokens: int, vocabulary: float) -> tuple[int, str]:
    prior_tokens = MIN_PRIOR_TOKENS + round(tokens * (MIN_EFFECTIVE_VOCABULARY / vocabulary) ** 4)
    reason = (
        f"The corpus's {tokens:,} tokens are as varied as {vocabulary:,.0f} equally common "
        f"ones, and make {tokens / (tokens + prior_tokens):.0%} of the correction. "
        "The rest is a prior, which keeps a small or repetitive corpus safe."
    )
    return prior_tokens, reason


def _interpolated_aperture(value: float, apertures: dict[float, float]) -> float:
    """Interpolate on a log scale between the apertures at two values."""
    log_aperture = np.interp(value, list(apertures), np.log(list(apertures.values())))
    return round(float(np.exp(log_aperture)), 1)


def _covering_tokens(statistics: Statistics) -> int:
    """How many of the most frequent tokens it takes to cover `FRAGMENT_COVERAGE` of the corpus."""
    totals = np.cumsum(np.sort(statistics.counts[statistics.counts > 0])[::-1])
    return int(np.searchsorted(totals, FRAGMENT_COVERAGE * statistics.tokens)) + 1


def _effective_vocabulary(vectors: Floats, statistics: Statistics, background: Background) -> float:
    """The inverse Simpson index of the corpus's tokens, not counting stop words.

    Each token is weighted by its count times the length of its row.
    """
    token_ids = np.flatnonzero((statistics.counts > 0) & (background.stops == 0))
    weights = statistics.counts[token_ids].astype(np.float64)
    for block in row_blocks(len(token_ids)):
        weights[block] *= row_norms(vectors[token_ids[block]].astype(np.float32))
    return float(weights.sum() ** 2 / (weights @ weights)) if weights.any() else 1.0


def _common_length_ratio(vectors: Floats, statistics: Statistics, background: Background) -> float:
    """The median length of the common tokens' rows, divided by the median length of all rows."""
    common_ids = np.flatnonzero(background.stops)
    if len(common_ids) < MIN_STOP_TOKENS and statistics.tokens:
        by_count = np.argsort(-statistics.counts, kind="stable")
        common_ids = by_count[: min(MAX_FREQUENT_TOKENS, np.count_nonzero(statistics.counts))]
    typical_length = np.median(sample_lengths(vectors))
    if len(common_ids) == 0 or typical_length == 0:
        return 1.0
    return float(np.median(sample_lengths(vectors[common_ids])) / typical_length)
