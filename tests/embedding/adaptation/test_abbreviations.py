"""Invented notes, in which each phrase has contexts of its own."""

import itertools
import warnings

import pytest

import sifted
from sifted import Embedder
from sifted.notes.abbreviations import Abbreviations
from sifted.notes.lexicon import Lexicon
from sifted.notes.names.definitions import definitions_in

WITHOUT_LIST = {"replace": ["clinical_abbreviations", "other_abbreviations"]}
CASES = {
    ("CHF", "congestive heart failure"): "Diuretics eased the edema from {} and the orthopnea",
    ("CABG", "coronary artery bypass graft"): "The sternum healed after {} with vein harvest",
    ("RA", "room air"): "Oxygen saturation was normal on {} with a steady pulse",
    ("RA", "rheumatoid arthritis"): "Methotrexate controls her {} and the swollen joints",
    ("noncompliant", "compliant"): "She is {} with her medications",
    ("preoperative", "postoperative"): "The {} diagnosis was discussed",
    ("neurology", "urology"): "He was referred to {} for an opinion",
    ("AS", "as"): "It went {} well as could be hoped",
}
DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
NOTES = [
    f"{frame.format(word)} on {day} {time}."
    for words, frame in CASES.items()
    for word, day, time in itertools.product(words, DAYS, ("morning", "evening"))
]


def learned(table, shorthand, **options):
    model = Embedder(table)
    return model, {x.term: x for x in model.learn_terms(shorthand + NOTES, **options) if x.learned}


@pytest.mark.parametrize("rules", [None, WITHOUT_LIST])
def test_expansions_of_several_words_and_no_ordinary_word(default_table, shorthand, rules):
    model, terms = learned(default_table, shorthand, rules=rules)
    assert terms["chf"].expansion == "congestive heart failure"
    assert terms["cabg"].expansion == "coronary artery bypass graft"
    assert model.compare("CHF", "congestive heart failure") > 0.95
    ordinary = [word.lower() for words in list(CASES)[4:] for word in words]
    assert terms.keys().isdisjoint(ordinary)
    is_abbreviation = [bool(x.expansion or x.senses) for x in terms.values()]
    assert is_abbreviation == sorted(is_abbreviation, reverse=True)


def test_an_ambiguous_abbreviation_has_shares_and_no_expansion(default_table, shorthand):
    term = learned(default_table, shorthand)[1]["ra"]
    shares = dict(sense.rstrip("%").rsplit(" ", 1) for sense in term.senses)
    assert (term.expansion, sorted(shares)) == ("", ["rheumatoid arthritis", "room air"])
    assert 40 < int(shares["room air"]) < 60


def test_the_list_is_not_used_where_the_contexts_disagree(default_table):
    texts = [f"The bank sold {n} million DM to buy dollars on {x}." for n in "25" for x in DAYS]
    texts += [f"The match was shown on television on {day}." for day in DAYS]
    with pytest.warns(sifted.SiftedWarning, match="too little text"):
        assert Embedder(default_table).learn_terms(texts) == []


def test_one_definition_is_enough(default_table):
    with warnings.catch_warnings(action="ignore"):
        terms = Embedder(default_table).learn_terms(["A tilt table study (TTS)."], min_count=1)
    assert [(x.term, x.expansion) for x in terms] == [("tts", "tilt table study")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("She has chronic heart failure (HF; n = 2).", [("HF", "heart failure")]),
        ("An AKI (acute kidney injury) arose.", [("AKI", "acute kidney injury")]),
        ("the activities of daily living [ADLs]", [("ADLs", "activities of daily living")]),
        ("Pain persists (p < 0.05), as in the table (II) or the left arm (resolved).", []),
        ("Heart. Failure (HF).", []),
    ],
)
def test_definitions(text, expected):
    assert list(definitions_in(text)) == expected


@pytest.mark.parametrize(
    ("term", "expansion"),
    [("noncompliant", "compliant"), ("preoperative", "postoperative"), ("lt", "right")],
)
def test_no_glossary_merges_opposites(default_table, term, expansion):
    model = Embedder(default_table)
    model.learn_terms(glossary={term: expansion})
    texts = [f"Patient is {word} with medications." for word in (expansion, term)]
    for merge in ("safe", "meaning"):
        assert sifted.dedupe(texts, model=model, merge=merge).keep.all()


def test_each_sense_of_an_ambiguous_abbreviation_has_context_words():
    listed = Abbreviations(Lexicon())
    ambiguous = [x for senses in listed.senses.values() if len(senses) > 1 for x in senses]
    assert [x for x in ambiguous if listed.description(x) == x] == []
    assert (listed.usual_sense("cp"), listed.usual_sense("htn")) == ("chest pain", "hypertension")


def test_a_unit_is_not_taken_for_the_abbreviation_that_it_spells(default_table, shorthand):
    doses = [
        f"Magnesium was low, so {x} mg were given for the {x} mm cardiomyopathy scar."
        for x in range(60)
    ]
    expansions = {
        x.term: x.expansion for x in sifted.Embedder(default_table).learn_terms(shorthand + doses)
    }
    assert expansions["htn"] == "hypertension"
    assert not any(map(expansions.get, ["mg", "mm"]))
