"""Mean V-measure of the senses found in CoarseWSD-20's ten words."""

import numpy as np
from common import machine, markdown, parser, read_rows
from sklearn.metrics import v_measure_score

import sifted


def word_of(path):
    return path.stem.split("-")[1]


def score_word(model, path, *, true_count, atoms=None):
    """One clustering's V-measure on all uses and on the test split, and its number of senses."""
    rows = read_rows(path)
    texts = [row["sentence"] for row in rows]
    gold = np.array([row["sense"] for row in rows])
    test = [row["split"] == "test" for row in rows]
    count = len(set(gold)) if true_count else None
    senses = sifted.Senses(word_of(path), texts, senses=count, model=model, atoms=atoms)
    labels = senses.labels
    return v_measure_score(gold, labels), v_measure_score(gold[test], labels[test]), len(senses)


def main():
    data = parser(__doc__).parse_args().data
    paths = sorted((data / "senses").glob("*.tsv"))
    rows = []
    for name, source in (("default", "default"), ("words-50k", data / "vectors/words-50k.txt.gz")):
        model = sifted.Embedder(source)
        routes = {
            "contexts, true number": {"true_count": True},
            "contexts, number chosen": {"true_count": False},
            "atoms, true number": {"true_count": True, "atoms": sifted.Atoms.fit(model)},
        }
        for route, options in routes.items():
            scores = np.array([score_word(model, path, **options) for path in paths])
            all_uses, test_split, count = scores.mean(axis=0)
            by_word = " ".join(f"{value:.2f}" for value in scores[:, 0])
            rows.append(
                (name, route, f"{all_uses:.3f}", f"{test_split:.3f}", f"{count:.1f}", by_word)
            )
    words = " ".join(word_of(path) for path in paths)
    print(markdown(["vectors", "route", "all uses", "test split", "senses", words], rows))
    print(f"\n{machine('sifted')}")


if __name__ == "__main__":
    main()
