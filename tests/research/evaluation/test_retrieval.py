import json
from math import log2
from pathlib import Path

import pytest
from support import records

import sifted
from sifted.research.evaluation.retrieval import measures_of

CORPUS = {
    "d1": ("Gout", "A swollen toe."),
    "d2": ("", "No gout."),
    "d3": ("", "A rash. It itches."),
}
QUERIES = {"q1": "gout", "q2": "rash", "q3": "unjudged"}


@pytest.fixture
def beir(cli):
    Path("set/qrels").mkdir(parents=True)
    rows = ({"_id": id, "title": title, "text": text} for id, (title, text) in CORPUS.items())
    Path("set/corpus.jsonl").write_text("\n".join(map(json.dumps, rows)))
    rows = ({"_id": id, "text": text, "metadata": {}} for id, text in QUERIES.items())
    Path("set/queries.jsonl").write_text("\n".join(map(json.dumps, rows)))
    Path("set/qrels/test.tsv").write_text(
        "query-id\tcorpus-id\tscore\nq1\td1\t2\nq1\td2\t0\nq2\td3\t1\n"
    )


def test_the_measures():
    ndcg = (1 / log2(2) + 2 / log2(4)) / (2 / log2(2) + 1 / log2(3) + 1 / log2(4))
    found = measures_of(["a", "x", "b"], {"a": 1, "b": 2, "c": 1})
    assert found == pytest.approx([ndcg, 0.2, 2 / 3, 2 / 3])
    assert measures_of([], {"a": 1}).tolist() == [0, 0, 0, 0]


@pytest.mark.usefixtures("beir")
def test_a_beir_folder(cli):
    rows = records(cli("evaluate set --json").out)
    assert [(x["mode"], x["queries"]) for x in rows] == [
        ("both", 2),
        ("meaning", 2),
        ("keyword", 2),
    ]
    assert (rows[0]["ndcg_at_10"], rows[2]["r_precision"]) == (1, 0.5)
    assert rows[2]["difference"] == pytest.approx((1 / log2(3) - 1) / 2)
    assert "nDCG@10" in cli("evaluate set --mode keyword").out


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("trec.txt", "q1 0 d1 2\nq1 0 d2 0\n\nq2 0 d3 1\n"),
        ("plain.tsv", "q1\td1\t2\nq2\td3\t1\n"),
        ("named.csv", "Relevance;Doc ID;Query ID\n2;d1;q1\n1;d3;q2\n"),
        ("pairs.csv", "query,document\nq1,d1\nq2,d3\n"),
    ],
)
@pytest.mark.usefixtures("beir")
def test_other_forms_of_judgements(cli, name, content):
    Path(name).write_text(content)
    given = cli("evaluate set/corpus.jsonl --queries set/queries.jsonl --json --qrels", name)
    assert given == cli("evaluate set --json")


@pytest.mark.parametrize("relevant", ["d3", "d3#1"])
def test_an_index_of_sentences_is_judged_by_document_or_by_sentence(tmp_path, model, relevant):
    texts = [text for _, text in CORPUS.values()]
    with sifted.Index.create(
        tmp_path / "i", texts, ids=CORPUS, sentences=True, model=model
    ) as index:
        (row,) = sifted.evaluate_search(index, QUERIES, {"q2": [relevant]}, modes="both")
    assert (row["ndcg_at_10"], row["precision_at_10"]) == (1, 0.1)


@pytest.mark.parametrize(
    ("options", "judgements", "message"),
    [
        ("set --split dev", "", "Choose from: test"),
        ("set/corpus.jsonl --qrels own.csv", "", "both --queries and --qrels"),
        ("set --mode fast", "", "mode cannot be"),
        ("set --qrels own.csv", "qid,docid,rel\nq1,d1,yes", "Give a number"),
        ("set --qrels own.csv", "qid,docid,rel\n1,d1,1", "use the queries' ids"),
        ("set --qrels own.csv", "qid,docid,rel\nq1,1,1", "none of the relevant"),
        ("set --qrels own.csv", "qid,paper,rel\nq1,d1,1", "Name them"),
    ],
)
@pytest.mark.usefixtures("beir")
def test_bad_input(cli, options, judgements, message):
    Path("own.csv").write_text(judgements)
    assert message in cli("evaluate", options, status=1).err


@pytest.mark.parametrize("header", ["query_id,query\n", "Topic,Text\n", ""])
@pytest.mark.usefixtures("beir")
def test_other_forms_of_queries(cli, header):
    rows = (f'{id},"{text}"\n' for id, text in reversed(QUERIES.items()))
    Path("own.csv").write_text(header + "".join(rows))
    given = cli("evaluate set --queries own.csv --json --resamples 0")
    assert given == cli("evaluate set --json --resamples 0")
