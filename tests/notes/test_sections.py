import pytest
from support import records

import sifted
from sifted import Note


def sections(text, **options):
    return [sentence.section for sentence in Note(text, **options).sentences]


@pytest.mark.parametrize(
    "heading",
    [
        "FAMILY HISTORY\n",
        "family history: ",
        "FHx - ",
        "## Family History\n",
        "**Fam Hx:** ",
        "FH:,  ",
    ],
)
def test_a_heading_in_any_style_has_its_canonical_name(heading):
    assert sections(f"She is well.\n{heading}Stroke at 60.")[0] == ""
    assert sections(f"She is well.\n{heading}Stroke at 60.")[-1] == "family history"


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("PLAN:\nRest.\nWOUND CARE:\nDress daily.", "wound care"),
        ("Plan: rest\nPatient wishes: to go home", "patient wishes"),
        ("PHYSICAL EXAM:\nHEENT: normal\nGI/GU: soft\nHips: stiff", "physical examination"),
        ("ROS:\nFever: no\nDenies:\n- rash", "review of systems"),
        ("Social history: lives alone\nSmoking: 10 a day", "social history"),
        ("PLAN\n\n1. Gout.\n- Medications: continue", "plan"),
        ("HPI: Cough.\n\nShe is tired too.", "history of present illness"),
    ],
)
def test_unknown_headings_and_labels_within_a_section(text, last):
    assert sections(text)[-1] == last


def test_rules_add_headings():
    rules = {"sections": {"family history": ["familienanamnese"]}}
    assert sections("Familienanamnese: Diabetes.", rules=rules) == ["family history"]


def test_an_entry_knows_what_introduces_it():
    note = Note(
        "MEDICATIONS:\nWarfarin 5 mg\nTake 1 tablet daily.\nAspirin 81 mg. Take 1 tablet daily."
        "\n\nPLAN\n1. Gout. Worse.\n- Start colchicine\n    - With food\n2. Anemia\nSigned"
    )
    assert [(x.text[:5], x.parent[:5]) for x in note.sentences] == [
        ("MEDIC", ""), ("Warfa", "MEDIC"), ("Take ", "Warfa"), ("Aspir", "MEDIC"),
        ("Take ", "Aspir"), ("PLAN", ""), ("Gout.", "PLAN"), ("Worse", "Gout."), ("Start", "Gout."),
        ("With ", "Start"), ("Anemi", "PLAN"), ("Signe", ""),
    ]  # fmt: skip
    assert note.sentences.to_arrow().column_names == ["start", "end", "text", "section", "parent"]


def test_sentence_outputs_have_the_section(cli, tmp_path):
    (tmp_path / "note.txt").write_text("Anamnese: Gout.\nPlan: Rest.")
    (tmp_path / "rules.toml").write_text('[sections]\n"past medical history" = ["anamnese"]')
    rows = records(cli("dedupe note.txt --sentences --rules rules.toml --json").out)
    assert [row["section"] for row in rows] == ["past medical history", "plan"]
    cli("index note.txt --sentences --rules rules.toml -o index")
    (hit,) = sifted.Index("index").search("gout", section="past medical history")
    assert hit.text == "Anamnese: Gout."


def test_a_users_own_section_column_keeps_its_name(model, tmp_path):
    options = {"metadata": [{"section": "B"}], "sentences": True, "model": model}
    with sifted.Index.create(tmp_path / "index", ["Plan: Rest."], **options) as index:
        (hit,) = index.search("rest", where={"section": "B"})
    assert hit.section == "plan"


def test_problems_marked_with_a_hash_stay_in_their_section():
    note = Note("Brief Hospital Course:\n# Sepsis: improved\n# Anemia\nTransfused.")
    assert {sentence.section for sentence in note.sentences} == {"hospital course"}


def test_an_unknown_heading_ends_another_that_is_set_like_it():
    note = sifted.Note("Right knee:\nEffusion present.\nLeft knee:\nNo effusion.")
    assert [x.section for x in note.sentences] == ["right knee"] * 2 + ["left knee"] * 2
