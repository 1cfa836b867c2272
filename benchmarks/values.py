"""How many of MedCalc-Bench's values are read from their notes.

The rules were developed on these notes, so the figure is no estimate for others.
"""

import math
import re

from common import markdown, parser, read_json_lines

import sifted

# MedCalc's name for each measurement, and a name of it in the vocabulary.
NAMES = {
    "Heart Rate or Pulse": "heart rate",
    "Blood Urea Nitrogen (BUN)": "BUN",
    "Partial pressure of oxygen (PaO₂) for Apache II": "PaO2",
    "FiO₂": "FiO2",
    "Pre-operative creatinine": "creatinine",
    "Body Mass Index (BMI)": "BMI",
    "O₂ saturation percentage": "oxygen saturation",
    "PaCO₂": "PaCO2",
    "Insulin": "insulin level",
}
# These are no measurements, or are doses that the set gives as 0 when a note has none.
LEFT_OUT = {
    "age",
    "Number of Alcoholic Drinks Per Week",
    "norEPINEPHrine",
    "DOPamine",
    "DOBUTamine",
    "EPINEPHrine",
}


def stated_values(rows):
    """Each note's text, with those of its values whose number stands in it."""
    notes = {}
    for row in rows:
        written = {
            float(x.replace(",", "")) for x in re.findall(r"\d+(?:,\d{3})*(?:\.\d+)?", row["text"])
        }
        for name, value in row["values"].items():
            number = value[0] if isinstance(value, list) else value
            if type(number) in (int, float) and number in written and name not in LEFT_OUT:
                notes.setdefault(row["text"], set()).add((NAMES.get(name, name), number))
    return notes


def main():
    options = parser(__doc__)
    options.add_argument("--errors", action="store_true", help="list them")
    arguments = options.parse_args()
    rows = read_json_lines(arguments.data / "concepts/medcalc-values.jsonl")
    notes = stated_values(rows)
    kinds = {
        name: {x.name for x in sifted.concepts(name) if x.kind == "measurement"}
        for own in notes.values()
        for name, _ in own
    }
    found = []
    for text, values in notes.items():
        read = [row for row in sifted.mentions([text]) if row.value is not None]
        for name, number in sorted(values):
            own = (
                x for row in read if row.name in kinds[name] for x in (row.value, row.value_high)
            )
            found.append(any(x is not None and math.isclose(x, number) for x in own))
            if arguments.errors and not found[-1]:
                near = re.findall(
                    rf".{{0,60}}(?<![\d.]){number:g}(?:\.0+)?(?!\.?\d).{{0,20}}",
                    text.replace("\n", "⏎"),
                )
                print(f"{name} {number}: {near[:2]}")
    print(
        markdown(
            ["notes", "values", "found"],
            [[len(notes), len(found), f"{sum(found) / len(found):.1%}"]],
        )
    )


if __name__ == "__main__":
    main()
