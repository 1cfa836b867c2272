"""How well `learn_terms` recovers made-up jargon, and what it costs on text with no jargon."""

import random
import re
from collections import Counter

import numpy as np
from common import STS7, machine, markdown, parser, read_rows
from scipy.stats import spearmanr

import sifted
from sifted.embedding.vectors import load_table
from sifted.io.files.wordlists import read_stop_words

WORD = re.compile("[a-z]+")


def jargon_rewriter(texts, stop_words, seed):
    """A function that rewrites every second of the 100 commonest content words as 4 consonants."""
    words = (word for text in texts for word in WORD.findall(text.lower()))
    counts = Counter(word for word in words if len(word) > 2 and word not in stop_words)
    generator = random.Random(seed)
    codes = {
        word: "".join(generator.choices("bcdfghjklmnpqrstvwxz", k=4))
        for word, _ in counts.most_common(100)[::2]
    }
    return lambda text: WORD.sub(lambda match: codes.get(match[0], match[0]), text.lower())


def accuracies(table, train, test, rewrite):
    """Nearest-neighbour accuracy before and after `learn_terms`.

    The test rows and the odd training rows are in jargon. The even rows are the neighbours.
    """
    texts = [rewrite(row["text"]) if i % 2 else row["text"] for i, row in enumerate(train)]
    labels = np.array([row["label"] for row in train[::2]])
    model = sifted.Embedder(table).fit(texts)

    def accuracy():
        cosines = model.encode([rewrite(row["text"]) for row in test]) @ model.encode(texts[::2]).T
        return 100 * np.mean(labels[cosines.argmax(axis=1)] == [row["label"] for row in test])

    before = accuracy()
    model.learn_terms(texts)
    return before, accuracy()


def correlations(table, rows):
    """Spearman's correlation with the gold scores, before and after `learn_terms`."""
    left = [row["sentence1"] for row in rows]
    right = [row["sentence2"] for row in rows]
    gold = np.array([row["score"] for row in rows], float)
    model = sifted.Embedder(table).fit(left + right)
    before = model.compare(left, right)
    model.learn_terms(left + right)
    after = model.compare(left, right)
    return 100 * spearmanr(before, gold)[0], 100 * spearmanr(after, gold)[0]


def main():
    data = parser(__doc__).parse_args().data
    train = read_rows(data / "classification/banking77-train.tsv")
    test = read_rows(data / "classification/banking77-test.tsv")
    stop_words = set(read_stop_words(data / "freq/stopwords-stone.txt"))
    train_texts = [row["text"] for row in train]
    rewriters = [jargon_rewriter(train_texts, stop_words, seed) for seed in (1, 2, 3)]
    rows = []
    for name, source in (("default", "default"), ("words-50k", data / "vectors/words-50k.txt.gz")):
        table = load_table(source, lowercase=True)
        tasks = {
            "BANKING77 with codes": [
                accuracies(table, train, test, rewrite) for rewrite in rewriters
            ],
            "BANKING77 without": [accuracies(table, train, test, str)],
            "STS-7": [
                correlations(table, read_rows(data / f"sts/{dataset}.tsv")) for dataset in STS7
            ],
        }
        for task, results in tasks.items():
            rows.append((name, task, *(f"{value:.2f}" for value in np.mean(results, axis=0))))
    print(
        markdown(["vectors", "task", "before", "after `learn_terms`"], rows),
        machine("sifted"),
        sep="\n\n",
    )


if __name__ == "__main__":
    main()
