"""Statuses that depend on what a name means, or on the units of a sentence. Model-labelled."""

import pytest
from support import ROOT

import sifted

# A finding, a text, and its status, or nothing.
CASES = """
warfarin | Continue warfarin. | present
warfarin | She has not missed any doses of warfarin. | present
warfarin | Do not stop warfarin. | present
warfarin | History of AF on warfarin. | present
warfarin | Warfarin was discontinued. | past
clopidogrel | Stop aspirin and clopidogrel. | past
metformin | Stopped aspirin, takes metformin. | present
warfarin | On warfarin, stopped smoking. | present
prednisolone | Weaned off prednisolone last month. | past
amoxicillin | Completed a course of amoxicillin. | past
statin | She declined a statin. | absent
warfarin | Not a candidate for warfarin. | absent
penicillin | Allergic to penicillin. | allergy
penicillin | Allergies: penicillin, codeine. | allergy
penicillin allergy | Allergies: amoxicillin. | present
penicillin allergy | Takes penicillin. |
cocaine | Tox screen negative on arrival for cocaine. | absent
gout | Problems: asthma (no admissions), gout. | present
gout | PMH: cirrhosis without ascites, gout. | past
gout | PMH: stroke with no residual weakness and gout. | past
chills | She presents with no fever and chills. | absent
diabetes | Cardiac risks include diabetes. | present
mitral regurgitation | MR signal in the marrow is normal. |
warfarin | No bleeding, stop warfarin. | past
amoxicillin | No fever, consider amoxicillin. | hypothetical
vomiting | Denies pain but the patient vomited. | present
vomiting | He was nauseated but denied vomiting. | absent
rash | No fever, with a rash on the arm. | present
rosuvastatin | PMH: gout and takes Crestor. | present
warfarin | The bruises are likely due to her Coumadin. | present
pneumonia | The fever is likely due to pneumonia. | possible
dialysis | Start dialysis as soon as possible. | present
edema | I am concerned about her edema. | present
edema | I am concerned about the development of edema. | possible
chest pain | Atypical chest pain with myocardial infarction ruled out. | present
myocardial infarction | Atypical chest pain with myocardial infarction ruled out. | absent
lupus | As to his gout and lupus, his fevers have resolved. | present
wound | The wound was checked for bleeding and there was none. | present
nausea | No relief from the vomiting and nausea. | present
heparin | For chest pain, which I did not witness, a trial of heparin was begun. | present
asthma | Migraine without aura, asthma, gout. | present
chemotherapy | It will heal once chemotherapy is finished. | present
appendectomy | No further details, status post appendectomy. | past
biopsy | A biopsy was unable to be performed. | absent
CABG | She is not a good candidate for CABG. | absent
smoker | Social history: former smoker. | past
smoker | He drinks wine and quit smoking. | past
alcohol use | He drinks wine and quit smoking. | present
smoker | Tobacco 10 pack-years; quit smoking. | past
smoker | Advice: quit smoking. | present
pneumonia | There is possible pneumonia. | possible
pneumonia | It is possible that she has pneumonia. | possible
pneumonia | It was possible to treat the pneumonia. | present
stroke | Impression: previous stroke. | past
myocardial infarction | He was ruled out for myocardial infarction. | absent
pneumonia | A mass cannot be excluded beneath pneumonia. | present
tamoxifen | She had radiation but declined tamoxifen. | absent
tacrolimus | He is off tacrolimus. | past
heparin | Once he is off the heparin, he can go. | present
NSAID | She is to rest and to avoid NSAIDs. | absent
smoker | HPI: ex-smoker, 30 pack-years. | past
shingles | HPI: In 2003, he had shingles. | past
diabetes | Doing well (son has diabetes). | someone else
goiter | Per her daughter, her nan had a goitre. | someone else
fever | No syncope, but fever, rigors and vomiting were all denied. | absent
asthma | No syncope; there is wheeze, which might indicate asthma. | possible
edema | Edema absent bilaterally. | absent
pain | TYLENOL 650 MG P.O. P.R.N. FOR PAIN. | hypothetical
smokeless tobacco | Smokeless tobacco: Never Used | absent
recreational drug use | Drug use: Not Currently | absent
GI bleed | Afib: not on AC given h/o GIB. | past
anticoagulant | Afib: not on AC given h/o GIB. | absent
fall | Not on warfarin 2/2 falls. | present
physical therapy | Pt was discharged home. |
warfarin | Was on warfarin until 2019. | past
warfarin | Continue warfarin until March. | present
influenza | Flu, COVID and RSV negative. | absent
cough | He has a cough and strep throat negative. | present
hyponatremia | Resolved: hyponatremia, AKI. | past
alcohol use | Sober from alcohol x 10 years. | past
apixaban | Continue to hold Eliquis. | past
influenza | The swab was negative on two occasions for influenza. | absent
appendicitis | It is not possible to exclude appendicitis. | possible
myeloma | We can neither confirm nor exclude myeloma. | possible
pneumonia | Pneumonia was suspected but is ruled out. | absent
angina | He is still not free of angina. | present
rash | Steroids did not clear the rash. | present
murmur | Family history: diabetes⏎Heart: systolic murmur. | present
bradycardia | Family Hx: unremarkable⏎Vitals notable for bradycardia. | present
confusion | Past medical history:⏎Gout⏎Nursing concerns:⏎Confusion since noon | present
colon cancer | Her father died. He had colon cancer. | someone else
fibroids | Mother of three with fibroids. | present
giant cell arteritis | Possible giant cell arteritis (GCA). Biopsy confirms GCA. | present
colonoscopy | Colonoscopy was negative. | present
colonoscopy | She declined a colonoscopy. | absent
MRI | An MRI was not done. | absent
polyp | Colonoscopy was negative for polyps. | absent
fever | She is afebrile. | absent
smoker | Tobacco 10 pack-years; quit nearly 10 years ago. | past
smoker | He smoked a pack a day for 20 years. | past
smoker | He has smoked a pack a day for 20 years. | present
smoker | He smokes, and quit his job. | present
smoker | He was a heavy smoker. | past
abdominal tenderness | Abdomen: non-tender. | absent
tenderness | Soft and nontender. | absent
chest pain | Denies chest pain or dyspnea on exertion. | absent
areflexia | Reflexes are absent. | present
hearing loss | Has hearing losses. | present
fever | No MR. Fever today. | present
appendicitis | CAT scan showed appendicitis. | present
metastases | PET/CT revealed metastases. | present
diabetes | Her dog has diabetes. | someone else
rash | Mom did note a rash. | present
fever | His parents do not report a fever. | absent
fever | Presents with his mother with fever. | present
dementia | Lives with his mother with dementia. | someone else
dementia | Lives with daughter, who has dementia. | someone else
confusion | Came with her daughter, who has noticed confusion. | present
diabetes | Mom was noted to have diabetes. | someone else
breast cancer | Mother was told she has breast cancer. | someone else
smoker | Father gave up smoking. | someone else
depression | A widow with no children now presenting with depression. | present
nodule | There is a nodule, not seen on the prior study. | present
nodule | The nodule is not seen on this study. | absent
bleeding | Risks of surgery include anesthesia; infection; bleeding. | hypothetical
cancer | Risk and benefits were discussed and she agrees to treatment of her cancer. | present
neuropathy | He has complications including neuropathy. | present
vomiting | One episode of non-bloody emesis. | present
hematemesis | One episode of non-bloody emesis. | absent
nausea | She eats without difficulty and the nausea is mild. | present
sulfasalazine | Colitis, not responsive to sulfasalazine. | present
sprain | The ligament is thick without a tear, compatible with a sprain. | present
smoker | She quit smoking in 2010 but started again. | present
smoker | She was advised regarding smoking cessation. | present
smoker | He quit smoking and resumed his exercise. | past
aspirin | Plavix 75 mg - discontinued, aspirin 81 mg. | present
headache | 3/7 hx headache. | present
nodule | The previously seen nodule is stable. | present
pain | The skin was painted with iodine. |
myxoma | Myxomatous mitral valve. |
insulin | Insulin level was 20. |
digoxin | Digoxin level was 0.9. | present
mild cognitive impairment | She received 15.5mCi of iodine. |
RSV | RSV screen is positive. | present
Lyme disease | Lyme titer was sent. | possible
aspirin | Aspirin was stopped last year but restarted in March. | present
metformin | Hold metformin for 48 hours, then resume. | present
aspirin | Aspirin was stopped and Plavix was restarted. | past
metformin | Metformin was held and diet was resumed. | past
warfarin | Warfarin was stopped and has not been restarted. | past
warfarin | He cannot be taken off Coumadin. | present
statin | Unable to tolerate statins. | absent
donepezil | Began Aricept but could not tolerate it. | past
bupivacaine | After negative aspiration Marcaine was injected. | present
metformin | metFORMIN (GLUCOPHAGE) 500 mg tablet | present
hydrochlorothiazide | hydroCHLOROthiazide 25 mg daily | present
omeprazole | [DISCONTINUED] omeprazole 20 mg capsule | past
losartan | [Held by provider] losartan 50 mg tablet | past
sertraline | Allergies⏎Codeine⏎Prior to Admission medications⏎sertraline 50 mg | present
diltiazem | Discontinued Medications⏎diltiazem 120 mg daily | past
gabapentin | gabapentin (NEURONTIN) 300 mg (Patient not taking: Reported on 3/4/24) | absent
insulin | Type 2 diabetes without long-term current use of insulin | absent
smoking | Tobacco Use⏎• Smoking status: Never | absent
weight change | Negative for fever and unexpected weight change. | absent
furosemide | Lasix was changed to 40 mg. | present
furosemide | Took Lasix but was changed to torsemide. | past
sevelamer | Add sevelamer if phos rises. | hypothetical
CKD | Avoid NSAIDs given CKD. | present
AKI | Contrast not given due to AKI. | present
pneumonia | COPD ?early pneumonia | possible
COPD | COPD ?early pneumonia | present
antidepressant | She has not been on any antidepressants. | absent
Flonase | She has not been taking her Flonase. | absent
warfarin | She is on warfarin for a DVT in 2019. | present
warfarin | She took warfarin for a DVT in 2019. | past
lisinopril | Hold lisinopril and Lasix if SBP <100. | present
pneumonia | Please exclude pneumonia. | possible
hepatic encephalopathy | Cirrhosis c/b HE and ascites | present
hepatic encephalopathy | HE HAS CIRRHOSIS AND IS WELL. |
preeclampsia | DDx: PE, ACS, PNA |
cystic fibrosis | She is a CF carrier. |
sexually transmitted infection | ECG: STD in V4-V6 |
Zosyn | Zosyn narrowed to ceftriaxone | past
anemia | WBC 6.1 with a normal differential, anemia. | present
CAD | 71 yo M w/ CAD s/p DES, mod MR, and PAD. | present
cough | No fever - cough persists. | present
weight loss | No red flags - weight loss, night sweats. | absent
fever | Denies - fever, chills. | absent
chickenpox | Contact with chickenpox. | hypothetical
tuberculosis | Exposure to TB. | hypothetical
heparin | Prior exposure to heparin. | present
aspirin | Aspirin 81 mg was not continued at discharge. | past
metformin | Metformin caused diarrhea, so it was stopped. | past
hepatitis C | Hep C antibody positive. | present
hepatitis C | Hep C antibody was sent. |
domestic violence | She was exposed to domestic violence. | present
pertussis | Pertussis exposure last week. | hypothetical
lymph node metastasis | 0/12 lymph nodes positive. | absent
lymph node metastasis | 0 of 12 lymph nodes positive for metastatic carcinoma. | absent
lymph node metastasis | Positive lymph nodes: 0/12. | absent
lymph node metastasis | 2 of 12 lymph nodes positive. | present
carcinoma | Zero of three lymph nodes positive for carcinoma. | absent
pain | Pain 0/10 at rest, 8/10 on walking. | present
smoking | Doesn't drink, smokes. | present
alcohol use | He never smokes, drinks or uses drugs. | absent
fever | No fever until last night. | present
liver transplant | Awaiting liver transplant. | hypothetical
liver transplant | He is a liver transplant candidate. | hypothetical
CABG | CABG is planned. | hypothetical
CABG | Not a candidate for CABG. | absent
pneumonia | Edema is favored over pneumonia. | possible
edema | Edema is favored over pneumonia. | possible
anorexia | She has no appetite. | present
anorexia | No change in appetite. |
anorexia | No appetite change. |
pneumothorax | No effusion, large pneumothorax. | present
pneumothorax | No effusion, large pneumothorax, consolidation. | absent
pneumothorax | No effusion, large pneumothorax or consolidation. | absent
headache | Denies fever, severe headache. | absent
murmur | No S3, 2/6 holosystolic murmur at the apex. | present
ureteral stone | No hydronephrosis, 4 mm left ureteral stone. | present
cannabis use | Denies tobacco, uses marijuana daily. | present
smoking | No EtOH, 30 pack-year smoker. | present
vomiting | No nausea, vomited twice. | present
chest pain | Chest pain resolved, then recurred. | present
chest pain | Troponin negative chest pain. | present
HIV | HIV negative. | absent
lymph node metastasis | Number of positive lymph nodes:  0; Total number:  1. | absent
ibuprofen | She was told to stop ibuprofen but is still taking it. | present
Lasix | Stopped Lasix, still taking other meds. | past
Enbrel | Previously on Humira, currently Enbrel. | present
back pain | All negative other than back pain. | present
gout | FH: diabetes in mother. Personal history of gout. | past
aspirin | To prevent another stroke, continue aspirin. | present
cancer | She is worried she has cancer. | possible
infection | Education given on signs of infection. | hypothetical
asthma | Misdiagnosed with asthma. | absent
urinary catheter | Seen by Dr. Foley. |
urinary catheter | Seen by Dr. Smith. Foley was placed. | present
edema | Interval resolution of the effusion and new edema. | present
edema | Negative for cough and new edema. | absent
MI | She r/o'd for MI. | absent
MI | MI r/o | possible
AF | Sinus rhythm has replaced atrial fibrillation. | past
infiltrate | The skin was infiltrated with lidocaine. |
infiltrate | There is an infiltrate. | present
warfarin | Continue all meds except warfarin. | past
Lasix | Home medications were resumed except for lisinopril and Lasix. | past
aspirin | Continue aspirin and the rest except warfarin. | present
Lasix | Continue all meds except Lasix, which was increased. | present
Lasix | Continue all meds except increase Lasix. | present
levothyroxine | Continue to hold home meds except levothyroxine. | present
COVID | She had contact with a patient with COVID. | someone else
mumps | Exposure to a student who has mumps. | someone else
vaping | Quit vaping last year. | past
pregnancy | The nausea might have been due to the pregnancy. | present
diabetes | He has not been following a diabetic diet. | present
"""


def status_of(finding, text):
    return "".join(row.status for row in sifted.cohort([text], [finding], status="all"))


@pytest.mark.parametrize("case", CASES.strip().splitlines())
def test_statuses(case):
    finding, text, expected = (part.strip().replace("⏎", "\n") for part in case.split("|"))
    assert status_of(finding, text) == expected


def test_the_development_sentences_stay_right():
    path = ROOT / "benchmarks" / "labels" / "statuses-development.tsv"
    cases = [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()[1:]]
    wrong = [x for x in cases if (status_of(x[2], x[1].replace("\\n", "\n")) or "none") != x[3]]
    assert len(wrong) <= 0.03 * len(cases), wrong


def test_an_allergy_is_not_in_a_cohort_by_default():
    assert sifted.cohort(["Allergic to penicillin."], "penicillin") == []
    assert sifted.Note("Stopped warfarin.").assertion(8, 16).status == "past"


def test_a_users_cue_class_has_its_own_reach_and_kind():
    rules = {
        "cue_classes": {"drug_suffix_cues": ["backward", "word", "drug"]},
        "drug_suffix_cues": {"ended": ["abgesetzt"]},
    }
    rows = sifted.mentions(["Warfarin abgesetzt.", "Asthma abgesetzt."], rules=rules)
    assert [row.status for row in rows] == ["past", "present"]
