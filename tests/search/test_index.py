import numpy as np
import pandas
import pytest

import sifted
from sifted import Index, SiftedError
from sifted.io.index.filters import parse_filters
from sifted.search import candidates, vector_store

TEXTS = {
    "a": "Chest X-ray shows pneumonia.",
    "b": "The incision is clean and dry.",
    "c": "She was given zolbetuximab.",
    "d": "He has a lung infection.",
}
METADATA = [
    {"ward": "A", "year": 9},
    {"ward": "B", "year": "2024"},
    {"tags": ["x", "y"], "year": "2030-05-01"},
    {"ward": "B", "year": 2025},
]


@pytest.fixture
def index(model, tmp_path):
    with Index.create(
        tmp_path / "index", TEXTS.values(), ids=TEXTS, metadata=METADATA, model=model
    ) as created:
        yield created


def ids(hits):
    """The hits' ids as one string, such as "bd"."""
    return "".join(str(hit.id) for hit in hits)


def test_search_by_meaning_by_keyword_and_by_both(index, model):
    first, second = index.search("pneumonia on X-ray", 2, mode="meaning")
    assert (first.id, first.text, first.metadata) == ("a", TEXTS["a"], METADATA[0])
    assert second.score == pytest.approx(model.compare("pneumonia on X-ray", second.text), abs=1e-6)
    assert ids(index.search("the INFECTIONS", mode="keyword")) == "da"  # pneumonia is one
    assert ids(index.search("zolbetuximab", 1)) == "c"
    assert len(index.search("fever")) == 4
    assert index.search("") == []


@pytest.mark.parametrize(
    "query", ['"', "a AND", "NEAR(x", "text:*", "'; DROP TABLE texts; --", "\0\ud800", "_"]
)
def test_queries_and_filters_are_not_run_as_sql_or_fts_syntax(index, query):
    index.add([f"odd {query}"], ids=["e"], metadata=[{query: query}])
    assert "e" in ids(index.search(f"{query} odd", mode="keyword"))
    assert len(index.search(query, where={"ward": "' OR 1=1 --"})) == 0
    assert len(index) == 5


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ({"ward": "B"}, "bd"),
        ({"ward": ["A", "B"], "year": 2024}, "b"),
        ({"year": {">=": 10, "<": "2025"}}, "b"),
        ({"ward": {">": "A"}}, "bd"),
        ({"ward": {"!=": "B"}}, "ac"),
        ({"tags": "y"}, "c"),
        ({"year": {">=": 2025}}, "cd"),
    ],
)
@pytest.mark.parametrize("mode", ["meaning", "keyword", "both"])
def test_filters(index, where, expected, mode):
    assert sorted(ids(index.search("chest incision given lung", mode=mode, where=where))) == list(
        expected
    )


def test_add_replace_and_delete_leave_the_other_vectors_alone(index, tmp_path):
    before = index.search("lung", mode="meaning")
    with Index(tmp_path / "index") as other:
        assert other.add(["A broken wrist.", "Fever."], ids=["a", 7]) == 2
        assert other.delete(["b", "absent"]) == 1
        other.add(["Numbered on."])
    after = index.search("lung", mode="meaning")
    assert sorted(ids(after)) == list("78acd")
    kept = [
        [(hit.id, round(hit.score, 6)) for hit in hits if hit.id in ("c", "d")]
        for hits in (before, after)
    ]
    assert kept[0] == kept[1]
    assert index.search("pneumonia incision", mode="keyword") == []
    assert ids(index.search("wrist", where={"ward": ["A", "B"]})) == "d"


def test_a_document_id_refers_to_all_of_its_sentences(index):
    note = "Seen by Dr. Hale. No fever.\n\n- Rest"
    assert index.add([note], ids=["n"], metadata=[{"end": "C"}], sentences=True) == 3
    (hit,) = index.search("fever", 1)
    assert (hit.id, hit.metadata) == (
        "n#2",
        {"input_end": "C", "document": "n", "start": 18, "end": 27},
    )
    index.add(["Gone home."], ids=["n"], sentences=True)
    assert (len(index), index.delete("n"), len(index)) == (5, 1, 4)


def test_rebuild_fits_on_the_present_texts_and_erases_the_rest(index, default_table, tmp_path):
    index.delete("c")
    index.rebuild()
    remaining = [TEXTS[name] for name in "abd"]
    expected = sifted.Embedder(default_table).fit(remaining).compare("lung", remaining)
    scores = {hit.id: hit.score for hit in index.search("lung", mode="meaning")}
    assert [scores[name] for name in "abd"] == pytest.approx(expected, abs=1e-6)
    assert ids(index.search("incision", mode="keyword", where={"ward": "B"})) == "b"
    index.close()
    folder = tmp_path / "index"
    assert sorted(path.name for path in folder.iterdir()) == [
        "index.sqlite",
        "keywords-3",
        "model-1",
        "vectors-1.f32",
    ]
    assert not any(b"olbetuxim" in x.read_bytes() for x in folder.rglob("*") if x.is_file())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda index: index.add(["p", "q"], ids=["a", "a"]), "'a' is given twice"),
        (lambda index: index.add(["p"] * 9000, ids=[*range(8999), 0]), "'0' is given twice"),
        (lambda index: index.add(["p", "q"], ids=["a"]), "more texts than ids"),
        (lambda index: index.add(["p"], metadata=[{}, {}]), "more metadata than texts"),
        (lambda index: index.add(["p"], ids=[None]), "empty id"),
        (lambda index: index.search("p", where={"word": 1}), "Did you mean 'ward'"),
        (lambda index: index.search("p", where={"ward": {"~": 1}}), "unknown operator"),
        (lambda index: index.search("p", mode="fast"), "both, meaning, keyword"),
        (lambda index: index.search("p", 0), "whole number"),
    ],
)
def test_bad_input_leaves_the_index_unchanged(index, change, message):
    before = index.search("lung")
    with pytest.raises(SiftedError, match=message):
        change(index)
    assert index.search("lung") == before


def test_texts_can_be_added_to_an_empty_index(tmp_path):
    with Index.create(tmp_path / "index", []) as index:
        assert (len(index), index.search("fever")) == (0, [])
        index.add(["Fever."])
        assert ids(index.search("fever")) == "1"
    with pytest.raises(SiftedError, match="exists already"):
        Index.create(tmp_path / "index", [])


def test_a_large_index_finds_the_nearest_through_every_change(tmp_path, monkeypatch):
    monkeypatch.setattr(vector_store, "MIN_ROWS_FOR_FAISS", 1000)
    random = np.random.default_rng(0)
    words = [f"w{i}" for i in range(300)]
    model = sifted.Embedder((words, random.normal(size=(300, 9))), "mean")
    texts = [" ".join(random.choice(words, 5)) for _ in range(6000)]
    vectors = model.encode(texts)
    live = np.zeros(len(texts), bool)

    def check():
        recalled = 0
        for query in words[:30]:
            exact = np.argsort(-np.where(live, vectors @ model.encode(query), -2))[:10] + 1
            hits = {int(hit.id) for hit in index.search(query, mode="meaning")}
            assert live[np.array(list(hits)) - 1].all()
            recalled += len(hits & set(exact))
        assert recalled >= 0.95 * 300
        assert len(list((tmp_path / "index").glob("*.faiss"))) == 1

    with Index.create(tmp_path / "index", texts[:2000], model=model) as index:
        for start, end in ((2000, 2000), (2000, 2030), (2030, 2500), (2500, 6000)):
            index.add(texts[start:end])
            live[:end] = True
            check()
        index.delete(range(101, 6001))
        live[100:] = False
        check()


def test_a_decimal_comma_in_a_filter_gives_a_warning(tmp_path, model):
    index = Index.create(tmp_path / "index", ["fever"], metadata=[{"at": 1}], model=model)
    with index, pytest.warns(sifted.SiftedWarning, match="compared as text"):
        index.search("fever", where={"at": {">": "150,5"}})


def test_filters_of_the_command_line(tmp_path, model):
    def found(*filters):
        return sorted(hit.text for hit in index.search("x", where=parse_filters(filters)))

    values = ["9", "20", "70", ">60"]
    with Index.create(
        tmp_path / "i", values, metadata=[{"age": x} for x in values], model=model
    ) as index:
        assert found("age>=50", "age>=5") == found("age>=5", "age>=50") == ["70"]
        assert found("age<>9") == found("age!=9") == ["20", "70", ">60"]
        assert found("age==9") == ["9"]
        assert found("age= >60") == [">60"]
        for unknown in ("age=>50", "age=<50", "age!==9", "age><9", "age===9"):
            with pytest.raises(SiftedError, match="unknown operator"):
                found(unknown)


@pytest.mark.parametrize(
    "missing", [pandas.NaT, pandas.NA, np.datetime64("NaT"), np.float32("nan")]
)
def test_a_missing_value_passes_no_comparison_and_is_no_id(tmp_path, model, missing):
    dates = [missing, pandas.Timestamp("2025-03-01"), np.datetime64("2025-04-01", "ns")]
    metadata = [{"date": date} for date in dates]
    with Index.create(tmp_path / "i", ["fever"] * 3, metadata=metadata, model=model) as index:
        assert ids(index.search("fever", where={"date": {">=": "2025-01-01"}})) == "23"
        assert index.search("fever")[0].metadata == {"date": None}
        with pytest.raises(SiftedError, match="empty id"):
            index.add(["cough"], ids=[missing])


def test_a_whole_number_is_one_id_whatever_its_type(index):
    index.add(["p", "q", "r"], ids=pandas.Series([7, 8, None, 9.5]).dropna())
    assert index.to_arrow()["id"].to_pylist()[4:] == ["7", "8", "9.5"]
    assert (index.delete([7]), index.delete(np.float32(8))) == (1, 1)
    index.add(["as format 1 stored it"] * 2, ids=["5.0", "6.0"])
    index.add(["replaced"], ids=[5.0])
    assert (index.delete([6.0]), list(index)[4:]) == (1, ["r", "replaced"])


@pytest.mark.parametrize("step", [2, 10, 500])
def test_filters_in_a_large_index_find_what_an_index_of_those_texts_does(
    tmp_path, monkeypatch, step
):
    monkeypatch.setattr(vector_store, "MIN_ROWS_FOR_FAISS", 1000)
    monkeypatch.setattr(candidates, "_MAX_LISTED_SLOTS", 50)
    monkeypatch.setattr(candidates, "_SPARE_MATCHES", 20)
    random = np.random.default_rng(0)
    words = [f"w{i}" for i in range(100)]
    model = sifted.Embedder((words, random.normal(size=(100, 8))), "mean")
    texts = [" ".join(random.choice(words, 4)) for _ in range(3000)]
    metadata = [{"bed": row % step} for row in range(len(texts))]
    with Index.create(tmp_path / "index", texts, metadata=metadata, model=model) as index:
        for word in words[:10]:
            expected = {str(x + 1) for x in range(0, 3000, step) if word in texts[x].split()}
            hits = index.search(word, max(len(expected), 3), where={"bed": 0})
            assert {hit.metadata["bed"] for hit in hits} == {0}
            assert {hit.id for hit in hits[: len(expected)]} == expected
