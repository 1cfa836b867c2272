"""The `auto` method: a recipe chosen from the table and the corpus, without labels.

The constants were chosen on development splits; docs/methods.md says which.
"""

from dataclasses import replace

import numpy as np

from sifted.common.arrays import Floats
from sifted.linear.recipe import Recipe
from sifted.linear.statistics import Background, Statistics, row_blocks, sample_lengths

PRIOR_TOKENS = 1000
FOR_POOLING_TABLES = Recipe(
    correction="conceptor",
    relative_aperture=32.0,
    centre=True,
    length_power=0.85,
)
FOR_RAW_TABLES = replace(FOR_POOLING_TABLES, weighting="prior", relative_aperture=5.0)
# Common tokens' rows measure 0.4 of the typical row in the default table, and 0.7 to 1.1 in
# GloVe-style vectors and in the input tables of BERT, MiniLM, GPT-2 and T5.
SHORT_ROWS = 0.55
# A corpus that leans on fewer tokens than about this is a few sentences repeated. Its mean is their
# meaning, and taking that away would make near copies look unrelated.
FEW_TOKENS = 40
# In a long text the common directions add up while the rest average out, so they need firmer
# damping. Between these lengths in tokens, the aperture goes from the table's own to this one.
SENTENCE, DOCUMENT, DOCUMENT_APERTURE = 50, 100, 4.0


def choose(
    vectors: Floats, statistics: Statistics, background: Background
) -> tuple[Recipe, tuple[str, ...]]:
    """A recipe, and the reasons for it in words."""
    ratio = _common_row_length(vectors, statistics, background)
    measured = f"Common tokens' rows are {ratio:.2f} times as long as the typical row"
    if ratio < SHORT_ROWS:
        recipe = FOR_POOLING_TABLES
        table = (
            f"{measured}, so the table was trained for pooling and has its own weights: "
            "no frequency weights, centring, and a gentle conceptor."
        )
    else:
        recipe = FOR_RAW_TABLES
        table = (
            f"{measured}, so the table has no weights of its own: "
            "weights that damp stop words, centring, and a firm conceptor."
        )
    variety = _variety(vectors, statistics, background)
    prior = PRIOR_TOKENS + round(statistics.tokens * (FEW_TOKENS / variety) ** 4)
    corpus = (
        f"The corpus's {statistics.tokens:,} tokens are as varied as {variety:,.0f} equally common "
        f"ones, and make {statistics.tokens / (statistics.tokens + prior):.0%} of the correction. "
        "The rest is a prior, which keeps a small or repetitive corpus safe."
    )
    recipe = replace(recipe, prior_tokens=prior)
    length = statistics.tokens / max(statistics.texts, 1)
    if length <= SENTENCE:
        return recipe, (table, corpus)
    apertures = np.log([recipe.relative_aperture or DOCUMENT_APERTURE, DOCUMENT_APERTURE])
    aperture = round(float(np.exp(np.interp(length, [SENTENCE, DOCUMENT], apertures))), 1)
    long = f"Its texts are long, {length:,.0f} tokens on average, so the conceptor is firmer."
    return replace(recipe, relative_aperture=aperture), (table, corpus, long)


def _variety(vectors: Floats, statistics: Statistics, background: Background) -> float:
    """The inverse Simpson index of the tokens that are no stop words, by count and row length."""
    seen = np.flatnonzero((statistics.counts > 0) & (background.stops == 0))
    mass = statistics.counts[seen].astype(np.float64)
    for block in row_blocks(len(seen)):
        rows = vectors[seen[block]].astype(np.float32)
        mass[block] *= np.sqrt(np.einsum("ij,ij->i", rows, rows))
    return float(mass.sum() ** 2 / (mass @ mass)) if mass.any() else 1.0


def _common_row_length(vectors: Floats, statistics: Statistics, background: Background) -> float:
    """The median length of the stop words' rows, over that of all rows."""
    common = np.flatnonzero(background.stops)
    if len(common) < 20 and statistics.tokens:  # a table of another language
        by_count = np.argsort(-statistics.counts, kind="stable")
        common = by_count[: min(50, np.count_nonzero(statistics.counts))]
    typical = np.median(sample_lengths(vectors))
    if not (len(common) and typical):
        return 1.0
    return float(np.median(sample_lengths(vectors[common])) / typical)
