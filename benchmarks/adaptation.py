"""What `adapt` gains on retrieval and classification, what it costs on similarity, and its time.

Settings were chosen on CISI, on NFCorpus's development queries, and on the even queries of the
other sets. So each retrieval figure is given for the whole set, and for its odd half.
"""

import copy
import json
import statistics
import time
from collections import Counter

import numpy as np
from common import MINILM, STS7, machine, markdown, parser, race, read_corpus, read_rows
from scipy.stats import spearmanr
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score

import sifted
from sifted.io.readers.judgements import read_judgements
from sifted.research.evaluation.retrieval import measures_of

SETS = ("Cranfield", "NFCorpus", "MEDLINE", "MedQuAD")
SEEDS = (0, 1, 2)


def documents_of(data, name):
    rows = read_rows(data / f"retrieval/{name}-corpus.tsv")
    return {
        x["id"]: x["text"] if x["text"].startswith(x["title"]) else f"{x['title']} {x['text']}"
        for x in rows
    }


def queries_of(data, name, split=""):
    """Each query's text, with the grades of its relevant documents."""
    judgements = read_judgements(data / f"retrieval/{name}-qrels{split}.tsv")
    relevant = {q: {id: x for id, x in own.items() if x > 0} for q, own in judgements.items()}
    rows = read_rows(data / f"retrieval/{name}-queries{split}.tsv")
    return [(x["text"], relevant[x["id"]]) for x in rows if relevant.get(x["id"])]


def ndcg(model, documents, queries):
    cosines = model.encode([text for text, _ in queries]) @ model.encode(documents.values()).T
    rankings = np.array(list(documents))[np.argsort(-cosines, kind="stable")[:, :10]].tolist()
    scores = [measures_of(x, grades)[0] for x, (_, grades) in zip(rankings, queries, strict=True)]
    return 100 * np.mean(scores), 100 * np.mean(scores[1::2])


def retrieval_table(data):
    scores = {}
    for name in SETS:
        documents, queries = documents_of(data, name.lower()), queries_of(data, name.lower())
        fitted = sifted.Embedder().fit(documents.values())
        adapted = [copy.copy(fitted).adapt(documents.values(), seed=seed) for seed in SEEDS]
        by_seed = [ndcg(model, documents, queries) for model in adapted]
        scores[name] = [ndcg(fitted, documents, queries), by_seed[0], np.mean(by_seed, axis=0)]
    scores["mean"] = np.mean(list(scores.values()), axis=0)
    rows = [[name, *(f"{a:.1f} ({b:.1f})" for a, b in own)] for name, own in scores.items()]
    return markdown(["nDCG@10", "`auto`", "adapted", "mean of 3 seeds"], rows)


def pairs_line(data):
    documents = documents_of(data, "nfcorpus")
    training = queries_of(data, "nfcorpus", "-train")
    pairs = [(text, documents[id]) for text, grades in training for id in list(grades)[:5]]
    model = sifted.Embedder().adapt(documents.values(), pairs=pairs)
    score, _ = ndcg(model, documents, queries_of(data, "nfcorpus"))
    return f"NFCorpus with {len(pairs):,} pairs from its training queries: {score:.1f}"


def similarity_table(data):
    texts = list(documents_of(data, "nfcorpus").values())
    models = [sifted.Embedder(), sifted.Embedder().fit(texts), sifted.Embedder().adapt(texts)]

    def spearman(model, name):
        rows = read_rows(data / f"sts/{name}.tsv")
        cosines = model.compare(*([x[side] for x in rows] for side in ("sentence1", "sentence2")))
        return 100 * spearmanr(cosines, [float(x["score"]) for x in rows])[0]

    rows = [
        [title, *(f"{np.mean([spearman(model, x) for x in names]):.1f}" for model in models)]
        for title, names in {"development": ["dev"], "STS-7": STS7, "BIOSSES": ["biosses"]}.items()
    ]
    return markdown(["Spearman", "unfitted", "`auto` on NFCorpus", "adapted to it"], rows)


def labelled_notes(data):
    def read(name):
        return map(json.loads, (data / f"notes/{name}.jsonl").read_text("utf-8").splitlines())

    notes = [(x["text"], x["specialties"]) for x in read("mtsamples")]
    # MTSamples also files notes under their type, which is no specialty.
    types = (
        "Surgery",
        "Consult",
        "SOAP",
        "Discharge",
        "Office",
        "Letters",
        "Emergency",
        "Radiology",
    )
    notes = [(text, [x for x in labels if not x.startswith(types)]) for text, labels in notes]
    sections = [(x["text"], x["section"]) for x in read("mts-dialog-sections")]
    specialties = [(text, labels[0]) for text, labels in notes if len(labels) == 1]
    for name, rows in {
        "MTSamples specialties": specialties,
        "MTS-Dialog sections": sections,
    }.items():
        counts = Counter(label for _, label in rows)
        yield name, *zip(*((text, x) for text, x in rows if counts[x] >= 10), strict=True)


def classification_table(data):
    def accuracy(features, labels):
        classifier = GridSearchCV(LogisticRegression(max_iter=2000), {"C": [3, 30, 300]}, cv=3)
        folds = StratifiedKFold(5, shuffle=True, random_state=0)
        return 100 * cross_val_score(classifier, features, labels, cv=folds, n_jobs=-1).mean()

    rows = []
    for name, texts, labels in labelled_notes(data):
        models = [sifted.Embedder(), sifted.Embedder().fit(texts), sifted.Embedder().adapt(texts)]
        features = [model.encode(texts) for model in models]
        features.append(TfidfVectorizer(sublinear_tf=True, min_df=2).fit_transform(texts))
        title = f"{name}: {len(texts):,} texts, {len(set(labels))} classes"
        rows.append([title, *(f"{accuracy(x, labels):.1f}" for x in features)])
    return markdown(["accuracy", "unfitted", "`auto`", "adapted", "TF-IDF"], rows)


def speed_lines(data):
    from sentence_transformers import SentenceTransformer

    texts = [*documents_of(data, "nfcorpus").values(), *documents_of(data, "cranfield").values()]
    texts = texts[:5000]
    seconds = race({"adapt": lambda: lambda: sifted.Embedder().adapt(texts)}, 3)["adapt"]
    transformer = SentenceTransformer(MINILM, device="cpu")
    start = time.perf_counter()
    transformer.encode(texts)
    yield (
        f"5,000 abstracts: adapt {statistics.median(seconds):.1f} s; "
        f"MiniLM encodes them in {time.perf_counter() - start:.0f} s"
    )
    models = {"auto": sifted.Embedder().fit(texts), "adapted": sifted.Embedder().adapt(texts)}
    for name, inputs in {
        "those abstracts": texts * 10,
        "other sentences": read_corpus(data),
    }.items():
        jobs = {key: lambda m=model, x=inputs: lambda: m.encode(x) for key, model in models.items()}
        medians = {key: statistics.median(x) for key, x in race(jobs, 7).items()}
        yield f"Encoding {name}, adapted: {medians['auto'] / medians['adapted']:.2f} x the speed"


def main():
    parts = {
        "retrieval": retrieval_table,
        "pairs": pairs_line,
        "similarity": similarity_table,
        "classification": classification_table,
        "speed": lambda data: "\n".join(speed_lines(data)),
    }
    options = parser(__doc__)
    options.add_argument("--only", choices=parts, nargs="+", default=parts)
    arguments = options.parse_args()
    print(machine("sifted"))
    for name in arguments.only:
        print(f"\n{parts[name](arguments.data)}", flush=True)


if __name__ == "__main__":
    main()
