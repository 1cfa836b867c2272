"""The values of measurements and the doses of drugs, and findings that compare them."""

import pytest

import sifted
from sifted import SiftedError

# A text, and each value in it.
VALUES = """
EF 30-35%. | ejection fraction 30-35 %
A1c of 8.2 | hemoglobin A1c 8.2 %
Na/K 134/4.1 | sodium 134 mmol/L; potassium 4.1 mmol/L
BP 150/90 | blood pressure 150 mmHg; systolic blood pressure 150 mmHg; \
diastolic blood pressure 90 mmHg
Cr 1.1 -> 2.3 | creatinine 2.3 mg/dL
Potassium (ref 3.5-5.0) 5.9 | potassium 5.9 mmol/L
Potassium (3.5-5.0): 5.9 | potassium 5.9 mmol/L
Goal A1c < 7 |
A1c goal <7%, last was 9.1%. | hemoglobin A1c 9.1 %
Goal LDL under 70, currently 132. | LDL cholesterol 132 mg/dL
A1c (goal <7) 9.1 | hemoglobin A1c 9.1 %
A1c is above goal at 9.1%. | hemoglobin A1c 9.1 %
A1c is above her goal of 7%. |
A1c at goal <7%. |
A1c goal 7, last checked 3 months ago. |
The tourniquet was inflated to 250 mmHg pressure. |
EF 55% in 2019, now 30%. | ejection fraction 30 %
A1c 9.1, now on 20 units. | hemoglobin A1c 9.1 %
A1c 9.1, now 3 months later. | hemoglobin A1c 9.1 %
Lost about 40 pounds of weight. |
Weight up 3 kg since Monday. |
Weight is down 2 to 3 kg. |
Weight is down 2 kg to 78 kg. | weight 78 kg
Increase lisinopril by 10 mg to 30 mg daily. | lisinopril 30 mg
The optimal pressure was 11 cm H2O. |
A 4 mmHg systolic gradient. |
A1c on 3/4/2021 |
Troponin <0.01 ng/mL | troponin <0.01 ng/mL
Takes 500 mg of naproxen. | naproxen 500 mg
Lasix 40 mg and lisinopril 5 mg daily. | furosemide 40 mg; lisinopril 5 mg
Checked HR, BP 120/80 | blood pressure 120 mmHg; systolic blood pressure 120 mmHg; \
diastolic blood pressure 80 mmHg
20% bands, H&H 9.7 and 28.2 | band percentage 20 %; hemoglobin with hematocrit 9.7 g/dL; \
hemoglobin 9.7 g/dL; hematocrit 28.2 %
pCO2 5.2 | partial pressure of carbon dioxide 5.2 kPa
hs-troponin 34 | high-sensitivity troponin 34 ng/L
Baseline creatinine 1.0, today 2.4. | creatinine 2.4 mg/dL
K 5.9 hemolyzed, repeat 4.2. | potassium 4.2 mmol/L
BP never above 140/90. |
Transfuse for Hgb <7 |
Heart Rate: [72-96] 84 | heart rate 84 /min
SBP: (122-164)/(68-90) 142 | systolic blood pressure 142 mmHg
lactate 5.8 > 3.1 > 1.9 | lactate 1.9 mmol/L
plt 250K | platelet count 250000 /uL
HR 70s-80s | heart rate 70-89 /min
Eliquis 5 BID, Coreg 12.5 BID | apixaban 5; carvedilol 12.5
"""


@pytest.mark.parametrize("case", VALUES.strip().splitlines())
def test_values(case):
    text, expected = (part.strip() for part in case.split("|"))
    rows = [row for row in sifted.mentions([text]) if row.value is not None]
    highs = [f"-{row.value_high:g}" if row.value_high else "" for row in rows]
    pairs = zip(rows, highs, strict=True)
    values = [f"{x.name} {x.comparator}{x.value:g}{y} {x.unit}".strip() for x, y in pairs]
    assert "; ".join(values) == expected


@pytest.mark.parametrize(
    ("header", "row", "newest"),
    [
        ("01/02/24   03/04/24", "1.1   2.3", 2.3),
        ("03/14/24   01/02/24", "1.1   2.3", 1.1),
        ("30/01/2024  02/02/2024", "1.1 mg/dL  2.3 mg/dL", 2.3),
        ("| 12/30 | 12/31 | 1/1 | 1/2 | Ref", "| 1.1 | 1.9 H | 2.3 H | -- | 0.6-1.2", 2.3),
        ("\t2024-01-05 0600\t2024-01-06 0545", "\t1.1*\t2.3", 2.3),
        ("05-Jan-24  06-Jan-24  Upper limit", "1.1  2.3  1.2", 2.3),
        ("Result  Upper limit", "2.3  1.2", 2.3),
    ],
)
def test_a_table_with_a_column_for_each_date_gives_the_newest_value(header, row, newest):
    rows = sifted.mentions([f"Test  {header}\nSodium  pending\nCreatinine  {row}"])
    assert [x.value for x in rows] == [None, newest]


@pytest.mark.parametrize(
    ("finding", "passing", "failing"),
    [
        ("EF < 40%", ["LVEF 30-35%", "EF <40%"], ["EF 35-45%", "EF 40%", "EF > 20%", "EF is low"]),
        ("A1c >= 9", ["HbA1c 9.0%", "HbA1c 86 mmol/mol"], ["A1c 8.9", "HbA1c 48 mmol/mol"]),
        ("temperature > 38 C", ["Temp 101.2 F", "T 38.5"], ["Temp 100.4 F", "Temperature 98.6"]),
        ("weight over 100 kg", ["Weight 230 lb"], ["Weight 210 pounds"]),
        ("glucose > 11 mmol/L", ["Glucose 250 mg/dL"], ["Glucose 150 mg/dL"]),
        ("warfarin > 5 mg", ["Coumadin 7.5 mg daily"], ["Warfarin 5 mg", "On warfarin"]),
        ("A1c > 7", ["A1c 8"], ["Her mother's A1c was 8.", "Call if A1c is 8."]),
    ],
)
def test_a_comparison_passes_only_if_all_of_the_value_does(finding, passing, failing):
    texts = [*passing, *failing]
    assert [texts[row.id] for row in sifted.cohort(texts, finding)] == passing


@pytest.mark.parametrize(
    ("finding", "message"),
    [
        ("EF < low", "cannot be understood"),
        ("EF != 40", "cannot be understood"),
        ("EF < 40 kg", "no unit that ejection fraction can be converted to"),
        ("glimmer > 3", "no measurement or drug"),
        ("BP > 140/90", "more than one number"),
        ("warfarin > 5", "has no known unit"),
    ],
)
def test_a_comparison_that_cannot_be_tested_is_an_error(finding, message):
    with pytest.raises(SiftedError, match=message):
        sifted.cohort(["EF 30%"], finding)
