"""Theorem 2: a word with two senses is the sum of their vectors, weighted by frequency.

Pairs of words are merged into pseudowords, and word2vec is trained from nothing. A sentence with
such a word is in the corpus twice, as it was and merged, so all three vectors share one space.
"""

import random
import re
from collections import Counter

import numpy as np
from common import machine, markdown, parser, read_corpus
from gensim.models import Word2Vec

from sifted.common.arrays import row_cosines

RATIOS = [(1, 2), (2, 5), (5, 10), (10, 30)]
PAIRS = 25


def choose_pairs(counts):
    words = [word for word, count in counts.most_common()[300:] if count >= 50 and len(word) > 3]
    random.Random(0).shuffle(words)
    for low, high in RATIOS[::-1]:
        for _ in range(PAIRS):
            pair = next((a, b) for a in words for b in words if low < counts[a] / counts[b] <= high)
            words = [word for word in words if word not in pair]
            yield pair


def main():
    data = parser(__doc__).parse_args().data
    sentences = [re.findall("[a-z]+", text.lower()) for text in read_corpus(data)]
    counts = Counter(word for sentence in sentences for word in sentence)
    pairs = list(choose_pairs(counts))
    merged = {word: "_".join(pair) for pair in pairs for word in pair}
    sentences += [
        [merged.get(x, x) for x in s] for s in sentences if not merged.keys().isdisjoint(s)
    ]
    random.Random(0).shuffle(sentences)
    vectors = Word2Vec(sentences, vector_size=300, sg=1, epochs=3, workers=2, seed=0).wv
    centre = vectors.vectors.mean(axis=0)  # word2vec's common direction would flatter every cosine

    senses = np.array([vectors[list(pair)] for pair in pairs]) - centre
    whole = vectors[["_".join(pair) for pair in pairs]] - centre
    ratios = np.array([counts[a] / counts[b] for a, b in pairs])
    shares = ratios / (1 + ratios)
    mixed = shares[:, None] * senses[:, 0] + (1 - shares[:, None]) * senses[:, 1]
    weights = np.array(
        [np.linalg.lstsq(two.T, one)[0] for two, one in zip(senses, whole, strict=True)]
    )
    columns = {
        "cosine with the weighted sum": row_cosines(whole, mixed),
        "with the commoner word": row_cosines(whole, senses[:, 0]),
        "with another pair's sum": row_cosines(whole, np.roll(mixed, 1, axis=0)),
        "commoner word's share of uses": shares,
        "its recovered weight": weights[:, 0] / weights.sum(axis=1),
    }
    rows = [
        (
            f"{low} to {high}",
            *(f"{x[(low < ratios) & (ratios <= high)].mean():.2f}" for x in columns.values()),
        )
        for low, high in [*RATIOS, (1, 30)]
    ]
    print(markdown(["frequency ratio", *columns], rows))
    correlation = np.corrcoef(shares, columns["its recovered weight"])[0, 1]
    print(f"\nPearson's r of share and weight: {correlation:.2f}\n\n{machine('gensim')}")


if __name__ == "__main__":
    main()
