"""What counts as a mention of a finding, on invented sentences. Their labels are model-labelled."""

import pytest

import sifted

# A finding, the text, and the mention with its status, or nothing.
CASES = """
pleural effusion | Bilateral pleural effusions. | pleural effusions: present
pleural effusion | The effusion is pleural. | effusion is pleural: present
pleural effusion | Pleural and pericardial effusions. | Pleural and pericardial effusions: present
pleural effusion | No pleural or pericardial effusion. | pleural or pericardial effusion: absent
pleural effusion | Pleural thickening or effusion. | Pleural thickening or effusion: present
pleural effusion | Pleura: no effusion. | Pleura: no effusion: absent
pleural effusion | Small pericardial effusion. |
pleural effusion | Pleural thickening and pericardial effusion. |
pleural effusion | Pleural spaces are clear. Knee effusion. |
pleural effusion | Pericardial effusion and pleural thickening. |
pleural effusion | Pericardial effusion, pleural thickening. |
pleural effusion | The pleura is normal with a joint effusion. |
pleural effusion | A pleural⏎effusion is seen in the left base. | pleural⏎effusion: present
chest pain | Chest wall pain. | Chest wall pain: present
chest pain | Pain in the left side of the chest. | Pain in the left side of the chest: present
chest pain | No pain in her neck or chest. | pain in her neck or chest: absent
chest pain | Chest pressure or pain. | Chest pressure or pain: present
chest pain | Chest tightness and abdominal pain. |
chest pain | Pain in the neck and chest tightness. |
chest pain | Chest X-ray for back pain. |
chest pain | Chest: clear, knee pain. |
chest pain | Non-cardiac chest pain. | chest pain: present
chest pain | Chest pain: denies any chest pain. | chest pain: absent
chest pain | c/o CP | CP: present
abdominal pain | Pain in the abdomen. | Pain in the abdomen: present
abdominal pain | No abdo pain | abdo pain: absent
colon cancer | Cancer of the sigmoid colon. | Cancer of the sigmoid colon: present
colon cancer | Colon, breast and lung cancer. | Colon, breast and lung cancer: present
colon cancer | Colonic polyps and breast cancer. |
cancer | Ca 9.1 |
smoker | She smokes. | smokes: present
smoker | Nonsmoker. | Nonsmoker: absent
smoker | He quit smoking. | smoking: past
smoking | An ex-smoker. | smoker: past
opacity | Patchy opacities. | opacities: present
atelectasis | Atelectatic changes. | Atelectatic: present
edema | Ankle oedema. | oedema: present
haematuria | No hematuria. | hematuria: absent
pneumonia | Bronchopneumonia. | Bronchopneumonia: present
pneumonia | Pneumonitis. |
aneurysm | Pseudoaneurysm. |
tension | Hypertension. |
pain | A painless lump. | pain: absent
pain | He went to Spain to paint. |
liver | She lives alone. |
airspace disease | Air space disease. | Air space disease: present
air space disease | Airspace disease. | Airspace disease: present
heart failure | Known CHF. | CHF: present
CHF | Congestive heart failure. | Congestive heart failure: present
hypertension | PMH: HTN | HTN: past
pulmonary embolism | PE: well. |
cerebrovascular accident | No CVA tenderness. |
cerebrovascular accident | He had a CVA. | CVA: present
rheumatoid arthritis | Sats 97% on RA. |
rheumatoid arthritis | Her RA is flaring in both wrists. | RA: present
multiple sclerosis | MS Contin 30 mg. |
multiple sclerosis | Ms. Hale is well. |
multiple sclerosis | Relapsing MS. | MS: present
blood | BP 120/80. |
blood pressure | BP 120/80. | BP: present
drug allergies | NKDA. |
small cell lung cancer | Known NSCLC. |
pulmonary embolism | No PE. | PE: absent
shortness of breath | She is short of breath. | short of breath: present
shortness of breath | Denies SOB. | SOB: absent
shortness of breath | She began to sob. |
weight loss | Loss of weight. | Loss of weight: present
AS | As before, severe AS. | AS: present
type 2 diabetes | Diabetes mellitus, type II. | Diabetes mellitus, type II: present
type 2 diabetes | Type 1 diabetes for 2 years. |
type 2 diabetes | Type 2 diabetic. | Type 2 diabetic: present
hepatitis C | Hepatitis B and C. | Hepatitis B and C: present
hepatitis B | Hepatitis C genotype b. |
hepatitis A | Hepatitis in a child. |
vitamin D deficiency | Vitamin B12 deficiency. |
Crohn's disease | Crohn disease. | Crohn disease: present
COVID-19 | Has COVID 19. | COVID 19: present
nausea and vomiting | No nausea or vomiting. | nausea or vomiting: absent
small cell lung cancer | Non-small cell lung cancer. | small cell lung cancer: absent
"""


# Where the vocabulary knows better, the status that it gives, or nothing.
WITH_VOCABULARY = {"Non-small cell lung cancer.": ""}


@pytest.mark.parametrize("case", CASES.strip().splitlines())
def test_mentions(case):
    finding, text, expected = (part.strip().replace("⏎", "\n") for part in case.split("|"))
    rows = sifted.cohort([text], [finding], status="all", exact=True)
    assert "".join(f"{row.mention}: {row.status}" for row in rows) == expected
    assert all(row.mentions == 1 for row in rows)
    statuses = "".join(row.status for row in sifted.cohort([text], [finding], status="all"))
    assert statuses == WITH_VOCABULARY.get(text, expected.rpartition(": ")[2])


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Resume all medications after chemotherapy for her relapse.", set()),
        ("Relapsed ALL, on chemotherapy.", {"acute lymphoblastic leukemia"}),
        ("The marrow biopsy core is a few mm long.", set()),
    ],
)
def test_a_function_word_or_a_unit_is_an_abbreviation_only_in_capitals(text, names):
    assert {row.concept for row in sifted.cohort([text], ["cancer"])} == names
    assert {x.name for x in sifted.mentions([text]) if x.code.startswith("C9")} == names


def test_a_repeated_sentence_has_its_own_offsets_section_and_definitions():
    notes = [
        "Has MS.",
        "Well. Has MS.",
        "Family history:\nHas MS.",
        "Mitral stenosis (MS) is seen. Has MS.",
    ]
    rows = [x for x in sifted.mentions(notes) if x.evidence == "Has MS."]
    assert [notes[x.id][x.start : x.end] for x in rows] == ["MS"] * 4
    assert [x.status for x in rows] == ["present", "present", "someone else", "present"]
    assert [x.name == "mitral stenosis" for x in rows] == [False, False, False, True]


def test_the_screen_of_typed_words_lets_all_their_forms_through(monkeypatch):
    findings = [
        "edema",
        "kidney stone",
        "smoker",
        "COPD",
        "Meniere",
        "pain",
        "B12",
        "pneumonia",
        "beta blocker",
    ]
    texts = [
        "OEDEMA of the legs.",
        "Renal stones.",
        "A nonsmoker.",
        "Has C.O.P.D.",
        "Ménière's.",
        "It is painless.",
        "B-12 low.",
        "Bronchopneumonia.",
        "On a β-blocker.",
        "Well.",
    ]
    screened = sifted.cohort(texts, findings, exact=True, status="all")
    monkeypatch.setattr("sifted.notes.names.words._MAX_SCREENED_WORDS", 0)
    assert screened == sifted.cohort(texts, [*findings, "zzz"], exact=True, status="all")
    assert len(screened) == len(findings)
