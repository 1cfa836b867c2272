"""Clinical similarity, with and without the vocabulary, beside all-MiniLM-L6-v2.

Figures are Spearman x 100. Each model is fitted, without labels, on each set's own texts. The
clinical pairs are model-labelled, and the first sentence of each is read from the note that has it.
"""

from pathlib import Path

import numpy as np
from common import MINILM, STS7, markdown, parser, read_json_lines, read_rows
from scipy.optimize import minimize
from scipy.stats import spearmanr

import sifted
from sifted.embedder import state_of
from sifted.embedding.concept_pairs import PENALTIES, ConceptPairs
from sifted.embedding.model.scoring import ALIGNMENT_SHARE, blend

LABELS = Path(__file__).with_name("labels")


def clinical_pairs(data, split):
    rows = [x for path in sorted(LABELS.glob(f"similarity-{split}*.tsv")) for x in read_rows(path)]
    notes = {
        (source, note["id"]): note["text"]
        for source in {row["source"] for row in rows}
        for note in read_json_lines(data / f"notes/{source}.jsonl")
    }
    left = [notes[x["source"], x["note"]][int(x["start"]) : int(x["end"])] for x in rows]
    return left, [row["second"] for row in rows], [float(row["score"]) for row in rows]


def public_pairs(path):
    left, right, gold = zip(*(list(row.values())[:3] for row in read_rows(path)), strict=True)
    return list(left), list(right), list(map(float, gold))


def fit_penalties(left, right, gold):
    """The penalties that correlate best, on the pairs that are clinical statements."""
    pooling = state_of(sifted.Embedder().fit(left + right)).pooling
    pairs = ConceptPairs(left, right, pooling)
    base = blend(*pairs.before_penalties(pooling), ALIGNMENT_SHARE)
    by_kind = [{x.kind: x.extent for x in own} for own in pairs.disagreements.values()]
    extents = np.array([[own.get(kind, 0) for kind in PENALTIES] for own in by_kind])
    truth = np.array(gold)[list(pairs.disagreements)]

    def loss(penalties):
        return -np.corrcoef(base * np.prod(1 - penalties * extents, axis=1), truth)[0, 1]

    best = minimize(loss, list(PENALTIES.values()), bounds=[(0, 1)] * len(PENALTIES)).x
    return dict(zip(PENALTIES, best.round(2).tolist(), strict=True))


def row(title, sets, predict):
    means = (
        np.mean([spearmanr(predict(left, right), gold)[0] for left, right, gold in own])
        for own in sets.values()
    )
    return [title, *(f"{100 * mean:.1f}" for mean in means)]


def fitted(model, measure):
    return lambda left, right: getattr(model.fit(left + right), measure)(left, right)


def main():
    options = parser(__doc__)
    options.add_argument("--fit", action="store_true", help="use only the development sets")
    arguments = options.parse_args()
    data = arguments.data
    if arguments.fit:
        sets = {"clinical pairs": [clinical_pairs(data, "development")]}
        sets["STS"] = [public_pairs(data / "sts/dev.tsv")]
        print(fit_penalties(*sets["clinical pairs"][0]), end="\n\n")
    else:
        sets = {"clinical pairs": [clinical_pairs(data, "test")]}
        names = {
            "STS-7": [f"sts/{x}" for x in STS7],
            "BIOSSES": ["sts/biosses"],
            "MQP": ["sts/mqp"],
        }
        names |= {"EHR-Rel": ["words/ehr-rel"], "UMNSRS": ["words/umnsrs-sim"]}
        sets |= {x: [public_pairs(data / f"{y}.tsv") for y in own] for x, own in names.items()}
    rows = [row("`compare`, unfitted", sets, sifted.Embedder().compare)] + [
        row(f"`{measure}`{title}", sets, fitted(sifted.Embedder(vocabulary=vocabulary), measure))
        for title, vocabulary in (("", None), (", `vocabulary=False`", False))
        for measure in ("score", "compare")
    ]
    if not arguments.fit:
        from sentence_transformers import SentenceTransformer

        encode = SentenceTransformer(MINILM, device="cpu").encode
        own = {x: sets[x] for x in ("clinical pairs", "EHR-Rel", "UMNSRS")}
        _, first, *last = row("", own, lambda a, b: np.einsum("ij,ij->i", encode(a), encode(b)))
        rows.append(["all-MiniLM-L6-v2", first, "", "", "", *last])
    print(markdown(["", *sets], rows))


if __name__ == "__main__":
    main()
