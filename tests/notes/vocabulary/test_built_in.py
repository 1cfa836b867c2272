"""The built-in vocabulary's files are consistent, and names are found by general rules."""

import re
from collections import Counter, defaultdict

import pytest

import sifted
from sifted.notes.names.index import unpacked_lines
from sifted.notes.names.spellings import is_abbreviation
from sifted.notes.vocabulary.concept import AMBIGUOUS_MARK, REPORTED_KINDS
from sifted.notes.vocabulary.loading import load_vocabulary


@pytest.fixture(scope="module")
def concepts():
    return list(load_vocabulary().concepts())


def test_each_parent_exists_and_makes_no_cycle(concepts):
    vocabulary = load_vocabulary()
    assert unpacked_lines(vocabulary.arrays["unknown_parents"]) == []
    links = [(x, parent) for x in range(len(concepts)) for parent in vocabulary.parents(x)]
    assert [concepts[x].name for x, y in links if x in vocabulary.above(y)] == []


def test_each_name_is_stated_once_unless_it_is_ambiguous(concepts):
    owners = defaultdict(set)
    for concept in concepts:
        for name in concept.names if concept.kind in REPORTED_KINDS else ():
            if AMBIGUOUS_MARK not in name and name + AMBIGUOUS_MARK not in concept.synonyms:
                owners[name if is_abbreviation(name) else name.lower()].add(concept.name)
    assert {name: own for name, own in owners.items() if len(own) > 1} == {}


def test_codes_are_well_formed_and_every_kind_is_covered(concepts):
    code = re.compile(r"[A-Z]\d[\dA-Z](\.[\dA-Z]{1,4})?|SIFTED:[\w-]+")
    assert [x.code for x in concepts if not code.fullmatch(x.code)] == []
    kinds = Counter(concept.kind for concept in concepts)
    assert kinds["condition"] > 3000
    assert kinds["drug"] > 1000


# A finding, a text, and the concept that matches, or nothing.
CASES = """
myocardial infarction | He had a heart attack. | myocardial infarction
I21 | Admitted with an NSTEMI. | non-ST elevation myocardial infarction
cancer | Treated for lymphoma. | lymphoma
lymphoma | Treated for cancer. |
cancer | No melanoma. |
cancer | Seen at the cancer center. |
warfarin | Takes Coumadin. | warfarin
blood thinner | Takes Eliquis. | apixaban
water pill | On Lasix. | furosemide
fever | Has hay fever. |
hypertension | Has pulmonary hypertension. |
stroke | The stroke volume is low. |
colon cancer | Carcinoma of the colon. | colon carcinoma
kidney disease | Known CKD3. | chronic kidney disease stage 3
diabetes | Has pre-diabetes. |
Sjogren syndrome | Has Sjögren's syndrome. | Sjogren syndrome
thalassaemia | Has β-thalassemia. | beta thalassemia
gynaecomastia | Tender gynecomastia. | gynecomastia
pneumonia | Has pnuemonia. | pneumonia
hydroxyzine | Takes hydralazine. |
transient ischemic attack | A letter to Tia, her carer. |
pulmonary embolism | Premature ejaculation (PE) was discussed. The PE is better. |
cystic fibrosis | Known CF. | cystic fibrosis
cystic fibrosis | Vision is CF at two feet. |
common cold | Her hands are cold. |
"""


@pytest.mark.parametrize("case", CASES.strip().splitlines())
def test_a_finding_stands_for_its_synonyms_and_subtypes(case):
    finding, text, expected = (part.strip() for part in case.split("|"))
    rows = sifted.cohort([text], [finding], status="all")
    assert [row.concept for row in rows] == [x.name for x in sifted.concepts(expected or finding)][
        : bool(expected)
    ]


def test_concepts_lists_what_is_below_a_finding():
    rows = {row.name: row for row in sifted.concepts("blood thinner")}
    assert (rows["anticoagulant"].level, rows["warfarin"].kind) == (0, "drug")
    assert "Coumadin" in rows["warfarin"].synonyms.split("|")
    assert "metformin" not in rows


def test_an_unknown_finding_gets_the_nearest_names(cli):
    with pytest.warns(sifted.SiftedWarning, match="nearest names are: .*asthma"):
        assert sifted.concepts("asma") == []
    (hint,) = sifted.cohort(["Well."], "gout").hints()
    assert hint.startswith("No text mentions 'gout'. It stands for gout.")
    assert "stands for warfarin, and 0 concepts below" in cli("concepts Coumadin").err
