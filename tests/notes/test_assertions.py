"""The status of a span, on invented sentences. Their labels are model-labelled."""

import pickle
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sifted import Note, SiftedError

# Each line is a note in which «…» marks a span, and ⏎ a line break.
EXPECTED = {
    "absent": """
[ ] «Fever»⏎[x] Cough
☐ «Diabetes» ☒ Hypertension
«Diabetes» ☐ Hypertension ☒
«Fever» [ ] Yes [x] No
«Fever»: Yes ☐ No ☒
«Fever»: ☐ Yes ☒ No⏎«Cough»: ☒ No ☐ Yes
☒ No ☐ Yes «Fever»
«Fever»\tNo⏎Cough\tYes
| «Fever» | No |⏎| Cough | Yes |
Margins uninvolved by «invasive carcinoma».
0/12 lymph nodes positive for «metastatic carcinoma».
None of the biopsies showed «dysplasia».
«PERINEURAL INVASION» ....... ABSENT
Pertinent negatives include fever and «rash».
Doppler excluded «DVT».
«HIV» nonreactive.
«Nausea» and vomiting have now settled.
°«clubbing» °«cyanosis»
No periph. «oedema».
No abd. «pain» or E. coli «infection».
NO ABD. «PAIN» OR TENDERNESS.
«HER2» negative breast cancer.
Unable to sleep, but walks without «pain».
Not coughing, «wheezing» or «vomiting».
Chest pain - «MI» ruled out.
No «fever».
She denies chest pain, «dyspnea» or «palpitations».
Denies fever, chills, and «cough».
The «effusion» is not seen.
«Effusion» and «pneumothorax» are no longer visible.
The «rash» has resolved.
«Pain» in the left knee has now completely resolved.
He had «pneumonia», which has since resolved.
«Cellulitis», resolved.
Nil «dysuria».
«HIV» -ve
-ve for «nitrites»
«Fever» (-)
«cough» (-) wheeze (+)
ROS: (+) cough (-) «wheeze», «fever» (+) rash
«Fever»: no⏎Cough: yes
«Fever» - none
«Fever»? No.
«Fever»:⏎No
«Fever»: -⏎Cough: +
«FEVER»:,  None.
«Fever»: no Cough: yes
ROS:⏎+ cough⏎- «fever»
ROS: - «fever», - «chills»
+cough, -«fever»
She is a non-«smoker».
Non«smoker».
He is «pain»-free.
Denies:⏎- «fever»⏎- «chills»⏎Reports:⏎- cough
Denies⏎«fever»⏎«chills»
She denies the following:⏎⏎1. «Fever»⏎2. «Chills»
Negative for: «fever», «rash»
Pertinent negatives: «fever», «rash»
She doesn't have «asthma».
He does not «smoke» or «drink».
I do not think she has «pneumonia».
There is no evidence that there is a «fracture».
No opacity is seen to suggest «pneumonia».
No bleeding from the ulcer, «fever» or «pain».
No pneumothorax, large «effusion» or «consolidation» is seen.
No chest pain/«SOB»/«palpitations»
The «strep test» was negative.
The test for «HIV» was negative.
«PE» was ruled out.
CT was negative for «bleed».
There has been interval resolution of the «infiltrate».
Mother denies «fever».
Not associated with «nausea».
No history of «diabetes».
Social history:⏎«Smoking»: denies any tobacco use
No fever and «chills» were noted.
She has not noted any «fever».
He is not ill or had any «fevers».
No change in her habits or any «bleeding».
Neither «fever» nor «cough».
The patient denies any shortness of⏎«breath» or «chest pain».
""",
    "present": """
Patient with no PMH presents with «chest pain».
55M with no cardiac history p/w «chest pain».
Pt with no significant past medical history presents with «fever».
HER2 negative «breast cancer».
«Chest pain» - MI ruled out.
Unable to walk without «pain».
Not eating, «vomiting» since Monday.
Never had «pain» this severe before.
Afebrile, no distress, «tachycardic» to 120.
FH: nil⏎O/E «wheeze» bilaterally
Daughter concerned about his «confusion».
Brought in by daughter with «confusion».
«Chest pain» ?cause
2/52 hx of «cough».
PMH: HTN⏎Today c/o «chest pain».
no n/v. «diarrhea» x3.
☐ Diabetes ☒ «Hypertension»
Diabetes ☐ «Hypertension» ☒
«Fever»: ☒ Yes ☐ No
«Fever»: Yes [x] No [ ]
[ ] Start antibiotics for «pneumonia»
Fever\tNo⏎«Cough»\tYes
| Fever | No |⏎| «Cough» | Yes |
No fever but a «cough».
No fever; «cough» for days.
No fever, mild «cough».
No fever, «cough» for 3 days
No pneumothorax, small «effusion».
No fever and the «cough» is dry.
No fever, she has a «cough».
No vomiting, feels «nauseous».
Denies fever and reports «cough».
Denies fever, positive for «cough».
No, she has a «cough».
No fever. «cough» is better.
No chest pain. «cough» is better.
No change in the «effusion».
No significant interval increase in «nodule» size.
The «effusion» has not resolved.
The «effusion» has partially resolved.
Follow up to ensure resolution of the «pneumonia».
Not only «fever» but also cough.
Gram negative «sepsis».
Triple negative «breast cancer».
«Breast cancer», ER negative.
He has «chest pain» and troponin was negative.
She has a «cough», and cultures were negative.
Patient with «cough» whose fever has resolved.
No bleeding from the «ulcer».
Tylenol did not help the «headache».
She is not on warfarin for «atrial fibrillation».
No nausea after «chemotherapy».
CT without contrast showed «pneumonia».
He cannot walk without a stick because of «gout».
Non-productive «cough».
«Non-small cell lung cancer».
Fever: no⏎«Cough»: yes
Fever: no «Cough»: yes
fever: no, «cough»: yes
fever no⏎«cough» yes
«Lungs»: no wheeze.
«Hypertension»: denies headaches.
ROS:⏎+ «cough»⏎- fever
Symptoms:⏎- «cough»⏎- «fever»
Imp:- «pneumonia»
cough (-) «wheeze» (+)
ROS: (+) «cough» (-) wheeze (+) «rash»
Denies:⏎- fever⏎Reports:⏎- «cough»
Denies:⏎- fever⏎⏎«Cough» is worse.
Denies:⏎fever⏎She has a «cough».
A 3-day history of «cough».
Hx of «fever» for a week with «night sweats» and «nausea».
H/o «loose stools» x 3 days.
A child with history of «swelling» of both ankles for about 4 days.
Hx of «earache» for the past 2/52.
History of present illness: «cough».
History of asthma, presents with «cough».
«Cough» started 2 months ago.
«Fever» 2 days ago.
Prior to surgery the «wound» was cleaned.
Mother reports «fever».
Per his wife, he has «confusion».
Brought in by mother for «vomiting».
Lives with her husband and «smokes».
Father had a stroke and she has «diabetes».
Patient and mother have «diabetes».
He is a father of two with «chest pain».
FH: nil⏎⏎She has «pneumonia».
Family history: stroke.⏎Assessment: «pneumonia».
FAMILY HISTORY:,  Stroke.,WOUND CARE:,  The «ulcer» is dressed.
Family history: The patient is a «smoker».
Risk factors include «smoking».
Screening for colon cancer showed a «polyp».
At risk of falls due to «neuropathy».
Tylenol as needed for pain and lisinopril for «hypertension».
«Opacity» may represent pneumonia.
Findings are consistent with «pneumonia».
Her «headaches» less severe.
She is visiting her son and has «diabetes».
They told the mother about the «infection».
Possible allergies, «asthma» and gout.
He fell in May with «syncope».
""",
    "possible": """
«Abscess» has not been ruled out.
«Sepsis» has not yet been excluded.
Equivocal for «DVT».
c/f «sepsis»
«Pneumonia» cannot be excluded.
«Pneumonia» is not entirely ruled out.
Cannot rule out «pneumonia».
Suspected «appendicitis».
«Appendicitis» is suspected.
Rule out «MI».
r/o «MI»
Imp: ?«appendicitis»
Imp: ? «UTI».
«Atelectasis» versus «pneumonia».
«Atelectasis» vs. «pneumonia».
Opacity may represent «atelectasis» or «pneumonia».
Likely due to «gout».
This raises concern for «malignancy».
Differential diagnosis:⏎1. «Gout»⏎2. «Sepsis»
No effusion, possible «pneumonia».
""",
    "past": """
Used to «smoke».
She was seen on the ward this morning by⏎the team and a plan was agreed. Previous⏎«DVT».
History of «asthma» and «gout».
History of «diabetes» for 10 years.
History of «asthma» and «gout», and a cough for 3 days.
History of «intubation» for 3 days in 2009.
Past medical history of «pneumonia» for 2 weeks.
S/p «antibiotics» for 7 days.
PMH:⏎Hx of «delirium» for a week.
h/o «DVT»
Status post «appendectomy».
He had an «MI» in 2009.
In 2009 he had an «MI».
«Hysterectomy» 1965.
«Stroke» five years ago.
Former «smoker».
Ex-«smoker»
«Smoking»: former
He quit «smoking».
PMH: «asthma», «gout»
PAST MEDICAL HISTORY⏎⏎«COPD»⏎«DIABETES»
She had «measles» as a child.
""",
    "hypothetical": """
Call 911 for «chest pain».
Should «bleeding» occur, attend A&E.
Safety netted re «fever», rash, «drowsiness».
Side effects may include «nausea».
If no better or «fever», come back.
Return if «fever» or «chills» develop.
Call if she has any «bleeding».
Return if you develop:⏎- «fever»⏎- «rash»
Should he develop «fever», call.
Risk of «bleeding» and «infection».
The risks, including «bleeding», were discussed.
Screening for «colon cancer».
«Colon cancer» screening.
Heparin to prevent «DVT».
«DVT» prophylaxis.
Tylenol as needed for «pain» or «fever».
Watch for «redness».
Risks include but are not limited to «bleeding».
""",
    "someone else": """
He lives with both parents and both of them «smoke».
Her father had «colon cancer».
Husband «smokes».
Family history of «diabetes».
No family history of «diabetes».
Family history:⏎«Colon cancer».
FAMILY HISTORY⏎«DIABETES»⏎«COLON CANCER»⏎⏎MEDICATIONS⏎None
FH: «diabetes» - mother, «stroke» - father
Family history:⏎Mother: «diabetes»⏎Father: «stroke»
Family History:⏎«Diabetes»: mother⏎«Stroke»: father
«Colon cancer» in her maternal aunt.
«Diabetes» (mother).
«Asthma» runs in the family.
Father died when he was 60 of «colon cancer».
Mother had no diabetes but had «breast cancer».
She lives with a son who has «autism».
He has two older brothers with «gout».
The patient's mother has «diabetes».
Exposure to secondhand «smoke».
""",
}


def marked(line):
    """The note, and the offsets of its marked spans."""
    line = line.replace("⏎", "\n")
    marks = enumerate(re.finditer("«(.*?)»", line))
    spans = [(match.start() - 2 * i, match.end() - 2 * i - 2) for i, match in marks]
    return re.sub("[«»]", "", line), spans


CASES = [(x, status) for status, lines in EXPECTED.items() for x in lines.strip().splitlines()]


@pytest.mark.parametrize(("line", "status"), CASES)
def test_status(line, status):
    text, spans = marked(line)
    assert {Note(text).assertion(*span).status for span in spans} == {status}


@pytest.mark.parametrize(
    ("line", "cue"),
    [
        ("She DENIES any «pain».", "DENIES any"),
        ("İyi. The «rash» is not seen.", "not seen"),
        ("«Fever»: no", "no"),
        ("Intro.⏎Family History:⏎«Stroke».", "Family History"),
        ("Denies:⏎- «fever»", "Denies"),
        ("She doesn’t «smoke».", "doesn’t"),
    ],
)
def test_the_cue_and_its_offsets(line, cue):
    text, (span,) = marked(line)
    found = Note(text).assertion(*span)
    assert found.cue == text[found.cue_start : found.cue_end] == cue


def test_several_flags_hold_at_once():
    found = Note("Her father had no history of possible stroke.").assertion(38, 44)
    flags = (found.other_person, found.negated, found.historical, found.uncertain)
    assert (found.status, flags, found.hypothetical) == ("someone else", (True,) * 4, False)


def test_rules_extend_and_replace_the_cues(tmp_path):
    text = "Keine Pneumonie. No fever."
    (tmp_path / "de.toml").write_text('replace = ["cues"]\n[cues]\nabsent = ["kein[e|en]"]\n')
    for rules, fever in [
        ({"cues": {"absent": ["keine"]}}, "absent"),
        (tmp_path / "de.toml", "present"),
    ]:
        note = pickle.loads(pickle.dumps(Note(text, rules=rules)))
        assert (note.assertion(6, 15).status, note.assertion(20, 25).status) == ("absent", fever)
    assert Note(text).assertion(6, 15).status == "present"


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"cues": {"absnt": ["nix"]}}, "Did you mean 'absent'"),
        ({"cues": {"absent": ["{nix"]}}, "unclosed bracket"),
        ({"cues": {"absent": ["<nothing>"]}}, "no word set"),
        ({"word_sets": {"no": ["<no>"]}}, "in a circle"),
        ({"cue": []}, "Did you mean 'cues'"),
    ],
)
def test_bad_rules_are_explained(rules, message):
    with pytest.raises(SiftedError, match=message):
        Note("x", rules=rules)


@pytest.mark.parametrize("span", [(-1, 2), (2, 2), (0, 99), (0.0, 2), (None, 2)])
def test_a_span_outside_the_note_is_refused(span):
    with pytest.raises(SiftedError, match="not within the note"):
        Note("No fever.").assertion(*span)


PIECES = [
    "no",
    "FH",
    "Denies",
    "if",
    "a",
    "1.",
    "2)",
    "İ",
    "is",
    "not seen",
    "(-)",
    *":-+?.,;\n\n   •",
]


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=25).map("".join), st.data())
def test_any_span_of_any_text_has_a_status_whose_cue_is_in_the_text(text, data):
    start = data.draw(st.integers(0, len(text) - 1))
    found = Note(text).assertion(start, data.draw(st.integers(start + 1, len(text))))
    assert (found.status == "present") == (found.cue_start is None)
    assert found.cue_start is None or 0 <= found.cue_start < found.cue_end <= len(text)
