"""The `auto` method: a recipe chosen from the table and the corpus, without labels.

The constants were chosen on development splits; docs/methods.md says which.
"""

from dataclasses import replace

import numpy as np

from sifted.arrays import Floats
from sifted.linear.recipe import Recipe
from sifted.linear.statistics import Background, Statistics, sample_lengths

PRIOR_TOKENS = 1000
FOR_POOLING_TABLES = Recipe(
    correction="conceptor",
    relative_aperture=32.0,
    prior_tokens=PRIOR_TOKENS,
    centre=True,
    length_power=0.85,
)
FOR_RAW_TABLES = replace(FOR_POOLING_TABLES, weighting="prior", relative_aperture=5.0)
# Common tokens' rows measure 0.4 of the typical row in the default table, and 0.7 to 1.1 in
# GloVe-style vectors and in the input tables of BERT, MiniLM, GPT-2 and T5.
SHORT_ROWS = 0.55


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
    share = statistics.tokens / (statistics.tokens + PRIOR_TOKENS)
    corpus = (
        f"The corpus's {statistics.tokens:,} tokens make {share:.0%} of the conceptor; the rest is "
        "a prior of stop words and even spread, which keeps a small corpus safe."
    )
    return recipe, (table, corpus)


def _common_row_length(vectors: Floats, statistics: Statistics, background: Background) -> float:
    """The median length of the stop words' rows, over that of all rows."""
    common = np.flatnonzero(background.stops)
    if len(common) < 20 and statistics.tokens:  # a table of another language
        common = np.argsort(statistics.counts)[::-1][: min(50, np.count_nonzero(statistics.counts))]
    typical = np.median(sample_lengths(vectors))
    if not (len(common) and typical):
        return 1.0
    return float(np.median(sample_lengths(vectors[common])) / typical)
