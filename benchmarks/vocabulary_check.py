"""Check the built-in vocabulary against ICD-10-CM, the FDA's drug directory, MeSH and Mondo.

A reference can only confirm what it has too, so each rate is of the statements that it can judge.
"""

import csv
import gzip
import re
from collections import defaultdict
from xml.etree import ElementTree

from common import markdown, parser

from sifted.notes.lexicon import Lexicon
from sifted.notes.names.concepts import ConceptFinder
from sifted.notes.names.spellings import is_abbreviation
from sifted.notes.vocabulary.loading import load_vocabulary

STEM_LETTERS = 5
VAGUE = {
    "disea",
    "disor",
    "other",
    "unspe",
    "with",
    "witho",
    "chron",
    "acute",
    "syndr",
    "of",
    "and",
}


def stems(text):
    return {word[:STEM_LETTERS] for word in re.findall(r"[a-z]{3,}", text.lower())} - VAGUE


def plain_names(concept):
    return [name.rstrip("?") for name in concept.names]


def icd_titles(path):
    """Each code with its title, its inclusion terms and those of the codes above it."""
    titles = {}

    def visit(node, inherited):
        terms = [
            x.text or ""
            for tag in ("inclusionTerm", "includes")
            for x in node.findall(f"{tag}/note")
        ]
        own = [node.findtext("desc"), *terms, *inherited]
        titles[node.findtext("name")] = own
        for child in node.findall("diag"):
            visit(child, own)

    with gzip.open(path) as file:
        for node in ElementTree.parse(file).findall(".//section/diag"):
            visit(node, [])
    return titles


def check_codes(vocabulary, path):
    titles = icd_titles(path)
    coded = [x for x in vocabulary.concepts() if not x.code.startswith("SIFTED:")]
    yield "ICD-10-CM codes that exist", [(x.code in titles, f"{x.name}: {x.code}") for x in coded]
    yield (
        "Of those, codes whose title or inclusion terms share a word with a name",
        [
            (
                bool(stems(" ".join(plain_names(x))) & stems(" ".join(titles[x.code]))),
                f"{x.name}: {x.code} {titles[x.code][0]}",
            )
            for x in coded
            if x.code in titles
        ],
    )


def check_drugs(vocabulary, finder, path):
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        products = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    ingredients, classes = defaultdict(set), defaultdict(set)
    for product in products:
        ingredients[product["brand"]] |= stems(f"{product['generic']} {product['substances']}")
        if product["substances"] and ";" not in product["substances"]:
            first_word = product["substances"].split()[0]
            for number in finder.named(product["substances"]) or finder.named(first_word):
                labels = re.findall(r"([^,\[]+) \[EPC\]", product["classes"])
                classes[number].update(
                    x for label in labels for x in finder.named(label, kinds=["drug"])
                )
    brands = [
        (
            bool(
                ingredients[name.lower()]
                & stems(" ".join(x for x in plain_names(concept) if x != name))
            ),
            f"{name}: {concept.name}; FDA has {' '.join(sorted(ingredients[name.lower()]))}",
        )
        for concept in vocabulary.concepts()
        if concept.kind == "drug"
        for name in plain_names(concept)[1:]
        if name[0].isupper() and not is_abbreviation(name) and name.lower() in ingredients
    ]
    yield "Brands whose ingredient the FDA lists too", brands
    name_of = vocabulary.concept
    yield (
        "The FDA's classes of a drug that it is below here",
        [
            (x in vocabulary.above(drug), f"{name_of(drug).name} is not below {name_of(x).name}")
            for drug, own in sorted(classes.items())
            for x in sorted(own)
        ],
    )


def check_parents(vocabulary, paths):
    """A link is judged if one reference has both concepts, by any of their longer names."""
    verdicts = defaultdict(list)
    for path in paths:
        reference = load_vocabulary(path)
        by_name = defaultdict(set)
        for number, concept in enumerate(reference.concepts()):
            for name in concept.names:
                by_name[name.lower()].add(number)
        same = [
            by_name.get(x.name.lower())
            or {
                n
                for name in plain_names(x)
                if not is_abbreviation(name)
                for n in by_name.get(name.lower(), ())
            }
            for x in vocabulary.concepts()
        ]
        for child, own in enumerate(same):
            for parent in vocabulary.parents(child):
                if own and same[parent]:
                    verdicts[child, parent].append(
                        any(same[parent] & reference.above(x) for x in own)
                    )
    name_of = vocabulary.concept
    for kind in ("condition", "drug", "procedure"):
        yield (
            f"Parents of {kind}s that MeSH or Mondo has above them too",
            [
                (any(own), f"{name_of(child).name} < {name_of(parent).name}")
                for (child, parent), own in verdicts.items()
                if name_of(child).kind == kind
            ],
        )


def main():
    options = parser(__doc__)
    options.add_argument("--list", action="store_true", help="also print each disagreement")
    arguments = options.parse_args()
    folder, vocabulary = arguments.data / "vocabularies", load_vocabulary()
    finder = ConceptFinder(vocabulary, Lexicon(), score_senses=None)
    checks = [
        *check_codes(vocabulary, next(folder.glob("icd10cm*"))),
        *check_drugs(vocabulary, finder, folder / "fda-drugs.tsv.gz"),
        *check_parents(vocabulary, [folder / "mesh.tsv.gz", folder / "mondo.tsv.gz"]),
    ]
    rows = []
    for name, verdicts in checks:
        agreeing = sum(agrees for agrees, _ in verdicts)
        rows.append([name, f"{agreeing:,} of {len(verdicts):,}", f"{agreeing / len(verdicts):.1%}"])
        if arguments.list:
            print(f"## {name}", *(text for agrees, text in verdicts if not agrees), sep="\n")
    print(markdown(["check", "agree", "rate"], rows))


if __name__ == "__main__":
    main()
