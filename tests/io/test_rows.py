"""Results that are tables convert to Arrow, pandas and Polars."""

import dataclasses
import json

import pyarrow
import pytest
from support import PAIRS, records

import sifted
from sifted import SiftedError

COPIES = ["Give 5 mg now.", "give 5 mg now", "Give 7 mg now.", "The wound is dry."]


@pytest.fixture(scope="module")
def results(default_table, shorthand):
    model = sifted.Embedder(default_table).fit(shorthand)
    atoms = sifted.Atoms.fit(model, shorthand, iterations=2)
    return {
        "terms": sifted.Embedder(default_table).learn_terms(shorthand),
        "no terms": sifted.Embedder(default_table).learn_terms(),
        "explain": model.explain("chest pain", ""),
        "senses": sifted.Senses("discharge", shorthand, model=model),
        "atoms": atoms.all(),
        "controls": sifted.ContextMap(model).evaluate(shorthand),
        "recovery": sifted.recover(shorthand, "mean", train_words=50, test_words=10),
    }


@pytest.mark.parametrize(
    "name", ["terms", "explain", "senses", "atoms", "controls", "recovery", "no terms"]
)
def test_a_table_holds_every_field_of_every_row(results, name):
    rows = results[name]
    table = rows.to_arrow()
    plain = [dataclasses.asdict(row) if dataclasses.is_dataclass(row) else row for row in rows]
    assert table.to_pylist() == json.loads(json.dumps(plain))
    assert bool(plain) == (name != "no terms")
    assert rows.to_pandas().shape == (len(rows), table.num_columns)
    assert table.num_columns >= 3


def test_duplicates_give_the_rows_of_the_command(cli, tmp_path):
    (tmp_path / "in.csv").write_text("id,text\n" + "".join(map("{},{}\n".format, "abcd", COPIES)))
    printed = records(cli("dedupe in.csv --json").out)
    table = sifted.dedupe(COPIES).to_arrow(COPIES, ids=list("abcd"))
    assert table.to_pylist() == printed
    assert table["conflict"].to_pylist() == ["", "", "number", ""]


def test_duplicates_point_to_positions_or_to_the_reference():
    duplicates = sifted.dedupe(COPIES[1:3], reference=["Other.", "Words.", COPIES[0]])
    assert pyarrow.table(duplicates)["duplicate_of"].to_pylist() == [2, None]
    frame = duplicates.to_pandas(ids=[7, 8], reference_ids=["x", "y", "z"])
    assert (frame["duplicate_of"][0], frame["changed_from"][1]) == ("z", "z")
    with pytest.raises(SiftedError, match="Give reference_ids"):
        duplicates.to_arrow(ids=[7, 8])
    with pytest.raises(SiftedError, match="an id for each"):
        duplicates.to_arrow(ids=[7])


def test_hits_get_a_column_for_each_metadata_field_of_any_type(model, tmp_path):
    metadata = [{"year": 2024, "code": 7, "text": "x"}, {"code": "K92"}]
    texts = ["fever today", "fever and cough today"]
    with sifted.Index.create(tmp_path / "i", texts, metadata=metadata, model=model) as index:
        hits = index.search("fever", mode="keyword")
        assert index.search("zzz", mode="keyword") == []
    assert hits.to_arrow().drop_columns("score").to_pydict() == {
        "id": ["1", "2"],
        "text": texts,
        "year": [2024, None],
        "code": ["7", "K92"],
        "text_": ["x", None],
        "status": ["present", "present"],
        "section": ["", ""],
        "passage": texts,
    }


def test_evaluate_gives_the_rows_of_the_command(cli, pairs):
    printed = records(cli("evaluate", PAIRS, "--method mean --method sif --a 0.01 --json").out)
    rows = sifted.evaluate(PAIRS, methods=["mean", "sif"], a=0.01)
    assert rows == printed
    assert rows.to_arrow()["baseline"].to_pylist() == [None, printed[1]["baseline"]]
    (in_memory,) = sifted.evaluate({"mine": pairs}, methods="mean")
    assert in_memory == printed[0] | {"file": "mine"}


@pytest.mark.parametrize(
    ("given", "message"),
    [([], "no pairs"), (["a", "b"], "does not exist"), ((["a"], ["b"], []), "a score for each")],
)
def test_evaluate_explains_bad_pairs(given, message):
    with pytest.raises(SiftedError, match=message):
        sifted.evaluate(given)
