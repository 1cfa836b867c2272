"""The `auto` method: choose a recipe from the table and the corpus, without labels.

The constants were chosen on development splits; docs/methods.md says which.
"""

from dataclasses import replace

import numpy as np

from sifted.common.arrays import Floats
from sifted.linear.recipe import Recipe
from sifted.linear.statistics import Background, Statistics, row_blocks, sample_lengths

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


def choose_recipe(
    vectors: Floats, statistics: Statistics, background: Background
) -> tuple[Recipe, tuple[str, ...]]:
    """Return a recipe, and sentences that explain the choice to the user."""
    recipe, table_reason = _choose_for_table(vectors, statistics, background)
    prior_tokens, prior_reason = _choose_prior_tokens(vectors, statistics, background)
    recipe = replace(recipe, prior_tokens=prior_tokens)
    mean_length = statistics.tokens / max(statistics.texts, 1)
    if mean_length <= MAX_SENTENCE_TOKENS:
        return recipe, (table_reason, prior_reason)
    recipe = replace(recipe, relative_aperture=_aperture_for_long_texts(recipe, mean_length))
    length_reason = (
        f"Its texts are long, {mean_length:,.0f} tokens on average, so the conceptor is firmer."
    )
    return recipe, (table_reason, prior_reason, length_reason)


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


def _choose_prior_tokens(
    vectors: Floats, statistics: Statistics, background: Background
) -> tuple[int, str]:
    tokens = statistics.tokens
    vocabulary = _effective_vocabulary(vectors, statistics, background)
    prior_tokens = MIN_PRIOR_TOKENS + round(tokens * (MIN_EFFECTIVE_VOCABULARY / vocabulary) ** 4)
    reason = (
        f"The corpus's {tokens:,} tokens are as varied as {vocabulary:,.0f} equally common "
        f"ones, and make {tokens / (tokens + prior_tokens):.0%} of the correction. "
        "The rest is a prior, which keeps a small or repetitive corpus safe."
    )
    return prior_tokens, reason


def _aperture_for_long_texts(recipe: Recipe, mean_length: float) -> float:
    """Interpolate on a log scale between the recipe's aperture and DOCUMENT_APERTURE."""
    assert recipe.relative_aperture is not None
    log_apertures = np.log([recipe.relative_aperture, DOCUMENT_APERTURE])
    log_aperture = np.interp(mean_length, [MAX_SENTENCE_TOKENS, MIN_DOCUMENT_TOKENS], log_apertures)
    return round(float(np.exp(log_aperture)), 1)


def _effective_vocabulary(vectors: Floats, statistics: Statistics, background: Background) -> float:
    """The inverse Simpson index of the corpus's tokens, not counting stop words.

    Each token is weighted by its count times the length of its row.
    """
    token_ids = np.flatnonzero((statistics.counts > 0) & (background.stops == 0))
    weights = statistics.counts[token_ids].astype(np.float64)
    for block in row_blocks(len(token_ids)):
        rows = vectors[token_ids[block]].astype(np.float32)
        weights[block] *= np.sqrt(np.einsum("ij,ij->i", rows, rows))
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
