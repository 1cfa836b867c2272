"""Search quality beside BM25 and all-MiniLM-L6-v2: on prose, and on findings in reports.

Settings were chosen on NFCorpus's development and training queries, and on the even queries or
reports of the other sets. So each figure is given for the whole set, and for its odd half.
"""

import json
import tempfile
from functools import cache
from pathlib import Path

import bm25s
import numpy as np
import Stemmer
from common import MINILM, machine, markdown, parser, read_rows
from sentence_transformers import SentenceTransformer

import sifted
from sifted.io.readers.judgements import read_judgements
from sifted.research.evaluation.retrieval import measures_of

SETS = {"Cranfield": "cranfield", "NFCorpus": "nfcorpus", "MEDLINE": "medline"}
SETS |= {"CISI": "cisi", "MedQuAD": "medquad"}
MODES = ("meaning", "keyword", "both")
SYSTEMS = [*MODES, "BM25", "MiniLM"]
NDCG, PRECISION, R_PRECISION = range(3)


@cache
def minilm():
    return SentenceTransformer(MINILM, device="cpu")


def bm25_scores(texts, queries):
    options = {"stopwords": "en", "stemmer": Stemmer.Stemmer("english"), "show_progress": False}
    engine = bm25s.BM25()
    engine.index(bm25s.tokenize(texts, **options), show_progress=False)
    tokens = bm25s.tokenize(queries, return_ids=False, **options)
    return [engine.get_scores(words or [""]) for words in tokens]


def minilm_scores(texts, queries):
    encoded = [minilm().encode(x, normalize_embeddings=True) for x in (queries, texts)]
    return encoded[0] @ encoded[1].T


def rankings(ids, texts, queries, depth, sentences=False):
    """For each system, each query's documents. Of sentences, a document's best one counts."""
    found = {}
    with (
        tempfile.TemporaryDirectory() as scratch,
        sifted.Index.create(Path(scratch, "index"), texts, ids=ids, sentences=sentences) as index,
    ):
        for mode in MODES:
            hits = (index.search(query, depth, mode=mode, by="document") for query in queries)
            found[mode] = [[hit.metadata.get("document", hit.id) for hit in x] for x in hits]
        entries = index.to_arrow().to_pydict()
    documents = np.array(entries["document" if sentences else "id"])
    for name, score in (("BM25", bm25_scores), ("MiniLM", minilm_scores)):
        if name not in SYSTEMS:
            continue
        orders = (np.argsort(-scores, kind="stable") for scores in score(entries["text"], queries))
        found[name] = [list(dict.fromkeys(documents[x].tolist()))[:depth] for x in orders]
    return found


def measured(found, grades):
    """For each system, an array (queries, measures)."""
    return [np.array(list(map(measures_of, found[system], grades))) for system in SYSTEMS]


def prose_table(data):
    rows, means = [], []
    for title, name in SETS.items():
        documents, queries = (read_rows(data / f"{name}-{x}.tsv") for x in ("corpus", "queries"))
        judgements = read_judgements(data / f"{name}-qrels.tsv")
        relevant = {q: {id: x for id, x in own.items() if x > 0} for q, own in judgements.items()}
        queries = [query for query in queries if relevant.get(query["id"])]
        texts = [
            x["text"] if x["text"].startswith(x["title"]) else f"{x['title']} {x['text']}"
            for x in documents
        ]
        found = rankings([x["id"] for x in documents], texts, [x["text"] for x in queries], 10)
        scores = [100 * x[:, NDCG] for x in measured(found, [relevant[x["id"]] for x in queries])]
        means.append([(x.mean(), x[1::2].mean()) for x in scores])
        rows.append([title, *(f"{whole:.1f} ({odd:.1f})" for whole, odd in means[-1])])
    rows.append(["mean", *(f"{whole:.1f} ({odd:.1f})" for whole, odd in np.mean(means, axis=0))])
    return markdown(["nDCG@10", *SYSTEMS], rows)


def findings_table(path):
    reports = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    findings = sorted({finding for report in reports for finding in report["findings"]})
    rows = []
    for unit in ("reports", "sentences"):
        halves = []
        for part in (reports, reports[1::2]):
            ids, texts = ([report[name] for report in part] for name in ("id", "text"))
            grades = [{x["id"]: 1 for x in part if name in x["findings"]} for name in findings]
            found = rankings(ids, texts, findings, max(map(len, grades)), unit == "sentences")
            halves.append([scores.mean(axis=0) for scores in measured(found, grades)])
        for name, column in (("P@10", PRECISION), ("R-precision", R_PRECISION)):
            cells = (f"{x[column]:.2f} ({odd[column]:.2f})" for x, odd in zip(*halves, strict=True))
            rows.append([f"{name}, an index of {unit}", *cells])
    return markdown([f"Open-i, {len(findings)} findings", *SYSTEMS], rows)


def main():
    options = parser(__doc__)
    options.add_argument("--no-transformer", action="store_true", help="it takes most of the time")
    arguments = options.parse_args()
    data = arguments.data
    if arguments.no_transformer:
        SYSTEMS.remove("MiniLM")
    print(machine("sifted", "tantivy", "bm25s", "sentence-transformers"), end="\n\n")
    print(findings_table(data / "assertion/open-i.jsonl"), end="\n\n", flush=True)
    print(prose_table(data / "retrieval"))


if __name__ == "__main__":
    main()
