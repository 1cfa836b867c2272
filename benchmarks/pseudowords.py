"""Theorem 2: a word with two senses is the sum of their vectors, weighted by frequency.

Pairs of words are merged into pseudowords, and word2vec is trained from scratch. A sentence with
such a word is in the corpus twice, as it was and merged, so all three vectors share one space.
"""

import random
import re
from collections import Counter

import numpy as np
from common import machine, markdown, parser, read_corpus
from gensim.models import Word2Vec

from sifted.kernel.arrays import row_cosines

RATIOS = [(1, 2), (2, 5), (5, 10), (10, 30)]
PAIRS_PER_RATIO = 25
SKIPPED_COMMON_WORDS = 300
MIN_COUNT = 50


def choose_pairs(counts):
    """Yield pairs of words for each range of frequency ratios. No word is used twice."""
    candidates = counts.most_common()[SKIPPED_COMMON_WORDS:]
    words = [word for word, count in candidates if count >= MIN_COUNT and len(word) > 3]
    random.Random(0).shuffle(words)
    for low, high in RATIOS[::-1]:
        for _ in range(PAIRS_PER_RATIO):
            pair = next((a, b) for a in words for b in words if low < counts[a] / counts[b] <= high)
            words = [word for word in words if word not in pair]
            yield pair


def main():
    data = parser(__doc__).parse_args().data
    sentences = [re.findall("[a-z]+", text.lower()) for text in read_corpus(data)]
    counts = Counter(word for sentence in sentences for word in sentence)
    pairs = list(choose_pairs(counts))
    pseudoword_of = {word: "_".join(pair) for pair in pairs for word in pair}
    sentences += [
        [pseudoword_of.get(word, word) for word in sentence]
        for sentence in sentences
        if not pseudoword_of.keys().isdisjoint(sentence)
    ]
    random.Random(0).shuffle(sentences)
    vectors = Word2Vec(sentences, vector_size=300, sg=1, epochs=3, workers=2, seed=0).wv
    centre = vectors.vectors.mean(axis=0)  # word2vec's common direction would inflate every cosine

    senses = np.array([vectors[list(pair)] for pair in pairs]) - centre
    pseudowords = vectors[["_".join(pair) for pair in pairs]] - centre
    ratios = np.array([counts[a] / counts[b] for a, b in pairs])
    shares = ratios / (1 + ratios)
    weighted_sums = shares[:, None] * senses[:, 0] + (1 - shares[:, None]) * senses[:, 1]
    weights = np.array(
        [
            np.linalg.lstsq(parts.T, target)[0]
            for parts, target in zip(senses, pseudowords, strict=True)
        ]
    )
    columns = {
        "cosine with the weighted sum": row_cosines(pseudowords, weighted_sums),
        "with the commoner word": row_cosines(pseudowords, senses[:, 0]),
        "with another pair's sum": row_cosines(pseudowords, np.roll(weighted_sums, 1, axis=0)),
        "commoner word's share of uses": shares,
        "its recovered weight": weights[:, 0] / weights.sum(axis=1),
    }
    rows = []
    for low, high in [*RATIOS, (1, 30)]:
        in_range = (low < ratios) & (ratios <= high)
        means = [f"{values[in_range].mean():.2f}" for values in columns.values()]
        rows.append((f"{low} to {high}", *means))
    print(markdown(["frequency ratio", *columns], rows))
    correlation = np.corrcoef(shares, columns["its recovered weight"])[0, 1]
    print(f"\nPearson's r of share and weight: {correlation:.2f}\n\n{machine('gensim')}")


if __name__ == "__main__":
    main()
