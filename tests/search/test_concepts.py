"""A query's concepts are searched with their synonyms and subtypes."""

import pytest

import sifted

TEXTS = [
    "Follow up in a month.",
    "She has had emesis since Monday.",
    "No vomiting.",
    "Blood pressure is fine.",
    "Continues Eliquis.",
    "Declined warfarin.",
    "Dyspnea on exertion.",
    "The needles and pins were removed.",
    "Tingling in both feet.",
    "He has hay fever.",
    "Insomnia.",
]


@pytest.fixture(scope="module", params=["with rows", "without, as an older index"])
def index(request, tmp_path_factory, default_table):
    model = sifted.Embedder(default_table, vocabulary=request.param == "with rows")
    with sifted.Index.create(tmp_path_factory.mktemp("ix") / "ix", TEXTS, model=model) as index:
        yield index


def found(index, query, **options):
    return [(hit.text, hit.status) for hit in index.search(query, **options)]


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("throwing up", 1),
        ("blood thinner", 4),
        ("trouble breathing", 6),
        ("pins and needles", 8),
        ("can't sleep", 10),
    ],
)
def test_a_lay_query_finds_the_clinical_name(index, query, first):
    assert found(index, query)[0] == found(index, query, status="present")[0]
    assert found(index, query)[0] == (TEXTS[first], "present")


def test_a_part_of_a_name_is_no_keyword(index):
    assert {text for text, _ in found(index, "throwing up", mode="keyword")} == {*TEXTS[1:3]}
    assert found(index, "throwing up")[1] == ("No vomiting.", "absent")


def test_a_drug_has_its_own_cues_and_a_longer_name_is_no_mention(index):
    assert found(index, "blood thinner", status="absent") == [("Declined warfarin.", "absent")]
    assert found(index, "fever", status="all") == []


def test_matched_is_false_without_a_relevant_text(index):
    assert index.search("throwing up").matched
    assert not index.search("blood clot").matched
