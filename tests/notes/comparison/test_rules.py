"""The merging rules, on invented pairs, which are model-labelled."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sifted
from sifted import SiftedError
from sifted.duplicates.word_hashes import WordHashes
from sifted.notes.comparison.difference import Comparer
from sifted.notes.comparison.rules import MergeRules

COMPARER = Comparer(MergeRules())

HARMLESS = """
Wound is healing well. | WOUND IS HEALING WELL
The patient is a former smoker. | Patient is former smoker.
There are no signs of bleeding. | No signs of bleeding.
Follow-up with Dr. Hale. | Follow up with Dr Hale
Give 20mg b.i.d. | Give 20 mg BID
Give 5 milligrams | Give 5 mg
Dose is .5 ml | Dose is 0.500 mL
Platelets 150,000 today | Platelets 150000 today
He walked twenty-five metres | He walked 25 metres
A fee of two hundred and fifty dollars | A fee of $250
About 3 million cells | About 3,000,000 cells
Use it twice a day | Use it 2 times a day
Her third visit | Her 3rd visit
Saturation is 95% | Saturation is 95 percent
Seen at 08:30 | Seen at 8:30
He can't stand and won't eat | He cannot stand and will not eat
I haven’t got it and I'm upset | I have not got it and I am upset
The order has not shipped yet | The order has not yet shipped
Sent a follow-up e-mail | Sent a follow-up email
A sum of $2.5 million | A sum of 2,500,000 dollars
Take 1-2 tablets per day | Take 1 to 2 tablets a day
Give 2.50 mg | Give 2.5 mg
Type II diabetes | type 2 diabetes
It's tender | It is tender
Abdomen non-tender | Abdomen nontender
Denies nausea, vomiting, or chest pain. | Denies chest pain, nausea or vomiting.
No fever, no cough. | No cough, no fever.
History of asthma and heart failure. | History of heart failure and asthma.
Risks and benefits were discussed. | Benefits and risks were discussed.
Scans of the chest and abdomen were clear. | Scans of the abdomen and chest were clear.
Aspirin 81 mg and atenolol 25 mg. | Atenolol 25 mg and aspirin 81 mg.
Today the patient feels rested. | The patient feels rested today.
In the evening, take the tablet. | Take the tablet in the evening.
He is currently taking iron. | He is taking iron currently.
My card has not come yet. | My card has not yet come.
Moved from the ward to the clinic. | Moved to the clinic from the ward.
Give insulin at bedtime with food. | Give insulin with food at bedtime.
500 mg p.o. t.i.d. | 500 mg PO TID
Pressure 128/76 | Pressure 128 / 76
Aged forty-two | Aged 42
A twenty-four hour sample | 24-hour sample
Take ½ tablet | Take 1/2 tablet
Saline at 75 mL/hr | Saline at 75 mL per hour
Grew E. coli | Grew E coli
Give 5 mg. Recheck at noon. | GIVE 5 MG. RECHECK AT NOON.
Give 5 mg. Recheck at noon. | give 5 mg. recheck at noon.
HISTORY OF PRESENT ILLNESS: well | History of present illness: well
He has had no⏎further falls | He has had no further falls
Positive for COVID-19 | Positive for COVID 19
His second fall | His 2nd fall
No murmurs, rubs, or gallops | No murmurs, rubs or gallops
"""

CONFLICTS = """
number | Digoxin 0.25 mg daily | Digoxin 0.025 mg daily
number | Take 1/2 tablet | Take 1-2 tablet
number | Take 1.5 tablets | Take 15 tablets
number | Return in two weeks | Return in three weeks
number | Take a tablet | Take half a tablet
number | Code E11.10 applies | Code E11.1 applies
number | Account 007 is closed | Account 7 is closed
number | Count of 10² cells | Count of 102 cells
number | Count of 10^2 cells | Count of 10 2 cells
number | Rooms twenty one and two | Rooms twenty three
number | The rate fell to 5% | The rate fell 5%
number | Raised by 2 percent | Raised to 2 percent
number | Needs version 3.10 | Needs version 3.1
number | Stage II cancer | Stage III cancer
sign | Net $320.50 | Net ($320.50)
unit | Speed of 10 Mbps | Speed of 10 Kbps
negation scope | Pain: no. Fever at home. | Pain. No fever at home.
roles | The vendor was paid 900 euros | The vendor paid 900 euros
roles | The bank has been charged | The bank has charged
roles | Had gout and asthma, father had acne | Had gout, father had acne and asthma
polarity | Continue iron, hold zinc and salt | Hold zinc, continue iron and salt
content word | The line is to be removed | The line is removed
content word | Hepatitis A and B shots | Hepatitis B shots
number | Lesion at L4 | Lesion at L5
number order | Pressure 120/80 | Pressure 80/120
number order | Doses of 5 mg and 10 mg | Doses of 10 mg and 5 mg
number order | Raised from 5 to 10 mg | Raised from 10 to 5 mg
sign | Base excess 3 | Base excess -3
sign | Base excess 3 | Base excess − 3
sign | Balance $40 | Balance -$40
sign | Blood type O+ | Blood type O-
sign | She is Rh | She is Rh-
sign | Glucose < 70 | Glucose > 70
unit | Review in 2 days | Review in 2 weeks
unit | Weight 70 kg | Weight 70 lbs
unit | Give at 8 am | Give at 8 pm
unit | One tablet b.i.d. | One tablet t.i.d.
unit | It costs $5 | It costs €5
unit | Fever of 39 °C | Fever of 39 °F
negation | She is pregnant | She isn't pregnant
negation | Drainage w/ pus | Drainage w/o pus
negation | He is a smoker | He is a non-smoker
negation | He can walk | He can never walk
negation | Pulses are present | Pulses are absent
negation scope | Has fever, no cough | Has cough, no fever
negation scope | No fever, cough | Cough, no fever
negation scope | Denies pain but reports nausea | Denies nausea but reports pain
side | Swelling of the upper lip | Swelling of the lower lip
side | Left arm and right leg | Right arm and left leg
side | Bilateral effusions | Left effusions
polarity | Symptoms have improved | Symptoms have worsened
polarity | Start the heparin | Stop the heparin
polarity | Take before meals | Take after meals
polarity | The rhythm is regular | The rhythm is irregular
polarity | Known hyperkalemia | Known hypokalemia
polarity | A painless lump | A painful lump
roles | The nurse called the doctor | The doctor called the nurse
roles | Sent from oncology to surgery | Sent from surgery to oncology
roles | Left arm and right leg | Left leg and right arm
roles | Stop aspirin and start heparin | Stop heparin and start aspirin
roles | Aspirin 81 mg and atenolol 25 mg | Atenolol 81 mg and aspirin 25 mg
roles | Mother has gout and father has asthma | Mother has asthma and father has gout
roles | He takes aspirin and warfarin was stopped | He takes warfarin and aspirin was stopped
roles | Iron and zinc, respectively | Zinc and iron, respectively
roles | Pain today, fever yesterday | Pain yesterday, fever today
roles | Nausea after eating | Eating after nausea
roles | Rash on the arm caused by the cream | Cream on the arm caused by the rash
function word | She has epilepsy | She had epilepsy
function word | His mother has cancer | Her mother has cancer
function word | Give aspirin and heparin | Give aspirin or heparin
roles | He told her | She told him
content word | Started on metformin | Started on metoprolol
content word | Sent to the ward | Sent from the ward
content word | He will be seen | He was seen
content word | Vitamin A deficiency | Vitamin D deficiency
sign | Pt seen; plan discussed (see below). | Pt seen, plan discussed - see below
function word | Take your tablets with food. | Take the tablets with food.
function word | She was told to rest. | She has been told to rest.
content word | Ticket #4821 | Ticket 4821
function word | Patient was advised to rest | Patient advised to rest
function word | He does smoke. | He did smoke.
function word | He has had seizures | He has seizures
content word | Severe AS and MR | Severe MR
content word | ALL treatment ended | All treatment ended
sign | ROS: - fever, - chills | ROS: fever, chills
sign | Fever: -⏎Cough: + | Fever:⏎Cough: +
sign | ER-PR+ | ER PR+
sign | Fetal station-1 | Fetal station 1
sign | Will re-sign the form | Will resign the form
negation scope | Smoking: no⏎Alcohol | Smoking:⏎No alcohol
negation scope | No fever. Chills and sweats. | No fever, chills and sweats.
function word | Paracetamol or ibuprofen | Paracetamol, ibuprofen
function word | He was hit at work | He hit at work
function word | Patient's mother has diabetes. | Patient and mother have diabetes.
punctuation | Aspirin; warfarin stopped | Aspirin, warfarin stopped
number | morphine.5 mg | morphine 5 mg
number | Gave twenty five-mg tablets | Gave twenty-five mg tablets
number | Code 250.00 | Code 250
function word | Fused C3-C7 | Fused C3 C7
number | Iron every day | Iron every other day
unit | A 5 mM solution | A 5 mm solution
side | Opacity in the RLL | Opacity in the LLL
question | Pneumonia? | Pneumonia.
content word | She has a few symptoms | She has few symptoms
content word | Blood is A positive | Blood is positive
content word | Twin A is breech | Twin is breech
content word | Pain for months | Pain for the month
roles | Small-bowel obstruction | Small bowel-obstruction
roles | By preference: home, rehab | By preference: rehab, home
function word | She is the carer | She is a carer
content word | PT reviewed | Pt reviewed
content word | It is E antigen negative | It is e antigen negative
roles | Severe pain and nausea | Severe nausea and pain
roles | Severe pain and nausea | Nausea and severe pain
roles | Back up and delete | Delete and back up
roles | Possible stroke, gout | Gout, possible stroke
roles | Told today to stop | Told to stop today
roles | Sodium and chloride were 130 and 98 | Chloride and sodium were 130 and 98
content word | बुखार है | बखार है
"""


def rows(table):
    return [line.replace("⏎", "\n").split(" | ") for line in table.strip().split("\n")]


def conflict(old, new, comparer=COMPARER):
    return None if comparer.are_copies(old, new) else comparer.conflict(old, new)


@pytest.mark.parametrize(("old", "new"), rows(HARMLESS))
def test_harmless_differences(old, new):
    assert conflict(old, new) is conflict(new, old) is None
    assert COMPARER.fingerprint(old) == COMPARER.fingerprint(new)
    assert len(set(WordHashes([old, new], COMPARER).rough_fingerprints())) == 1


@pytest.mark.parametrize(("kind", "old", "new"), rows(CONFLICTS))
def test_conflicts(kind, old, new):
    assert conflict(old, new) == conflict(new, old) == kind
    assert COMPARER.difference(old, new).kind == kind


def test_a_long_text_is_described_by_its_passages():
    filler = " ".join(f"Sentence {x} is the same." for x in "abcdefghijklmnop")
    old = f"{filler} Continue warfarin 5 mg at night. Aspirin was started in May. {filler}"
    new = f"{filler}\nContinue warfarin 2 mg at night. {filler} Signed by the duty doctor."
    new = new.replace("night.", "night. Aspirin was started in May.")
    assert str(COMPARER.difference(old, new)) == (
        "number: “Continue warfarin 5 mg at” -> “Continue warfarin 2 mg at”; "
        "added “Signed by the duty doctor”"
    )


@pytest.mark.parametrize(
    ("kind", "old", "new"),
    [
        ("content word", "The dose was increased today", "The dose was raised this morning"),
        ("negation scope", "Has a cough but no fever", "Notes a fever but no cough"),
        ("roles", "Switched from iron to zinc", "Changed from zinc to iron"),
        ("roles", "Pain in left arm and right leg", "Ache in left leg and right arm"),
    ],
)
def test_conflicts_are_found_inside_paraphrases(kind, old, new):
    assert conflict(old, new) == kind


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        ("Give 1.5 mg now.", "Give 5.1 mg now.", "1.5 -> 5.1"),
        ("He has pain", "he has no pain.", "(nothing) -> no"),
        ("The left knee, 5 days", "Right knee 6 days", "left 5 -> Right 6"),
        ("Dry, warm skin", "Dry warm skin", "Dry, -> Dry"),
        ("from iron to zinc", "from zinc to iron", "iron to zinc -> zinc to iron"),
    ],
)
def test_differing_words(old, new, shown):
    assert COMPARER.difference(old, new).words == shown


PIECES = """no left and , ; but in from to 1 -2 .5 1.10 one hundred million zero am - today a is A
mg $ x y type paid AS p.o. five-mg twenty II second / days it's there $5.00 ½ re-sign"""
TEXTS = st.lists(st.sampled_from(PIECES.split()) | st.text(max_size=3), max_size=9).map(" ".join)


@given(TEXTS, st.randoms())
def test_any_text_can_be_compared_with_its_shuffle_and_copies_have_one_fingerprint(text, random):
    words = text.split()
    other = " ".join(random.sample(words, len(words)))
    difference = COMPARER.difference(text, other).words
    quoted = {word.rstrip(".,;") for word in difference.split()} - {"->", "(nothing)"}
    assert quoted <= {word.rstrip(".,;") for word in words}
    for variant in (other, text.lower()):
        if COMPARER.are_copies(text, variant):
            assert COMPARER.fingerprint(text) == COMPARER.fingerprint(variant)
            assert len(set(WordHashes([text, variant], COMPARER).rough_fingerprints())) == 1


def test_lists_can_be_extended_or_replaced(tmp_path):
    path = tmp_path / "rules.toml"
    path.write_text('negations = ["Sans"]\nsides = ["port"]\n[spellings]\npatient = ["pt"]\n')
    extended = Comparer(MergeRules(path))
    assert conflict("Pt is well", "The patient is well", extended) is None
    assert conflict("tea sans milk", "tea milk", extended) == "negation"
    assert conflict("tea no milk", "tea milk", extended) == "negation"
    assert conflict("port engine", "engine", extended) == "side"
    replaced = Comparer(MergeRules({"replace": ["ignored"], "ignored": ["le", "not"]}))
    assert conflict("le chat", "chat", replaced) is None
    assert conflict("the cat", "cat", replaced) == "content word"
    assert conflict("not ill", "ill", replaced) == "negation"


@pytest.mark.parametrize(
    ("rules", "message"),
    [({"negation": []}, "Did you mean 'negations'"), ({"negations": "no"}, "list of words")],
)
def test_bad_rules_are_explained(rules, message):
    with pytest.raises(SiftedError, match=message):
        MergeRules(rules)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Fever\tX\t\tsince Monday", "Fever\t\tX\tsince Monday"),
        ("Fever     X", "Fever          X"),
        (
            "Allergies: latex, rash, sulfa, anaphylaxis",
            "Allergies: latex, anaphylaxis, sulfa, rash",
        ),
        ("mother, asthma, father, diabetes", "father, asthma, mother, diabetes"),
        ("Pain with exertion and dyspnea", "Pain with dyspnea and exertion"),
        ("Net-500 mL", "Net 500 mL"),
        ("OD-2", "OD 2"),
        ("3 mIU", "3 MIU"),
        ("Take 2-500 mg tablets", "Take 2 to 500 mg tablets"),
        ("Vitamin D 1.000 IU", "Vitamin D 1 IU"),
        ("A fib noted", "Fib noted"),
    ],
)
def test_spellings_that_may_be_another_fact_are_not_merged(old, new):
    assert sifted.dedupe([old, new]).keep.all()
