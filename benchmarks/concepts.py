"""How well findings and concepts are found: BC5CDR, three sets with HPO codes, and labelled notes.

Settings were chosen on the training splits, and the others are reported.
"""

import json
import re
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean

from common import markdown, parser, read_json_lines

import sifted
from sifted.notes.vocabulary.loading import load_vocabulary

FINDINGS_OF_A_KIND = 40
PHENOTYPES = "HP:0000118"
LABELLED_NOTES = Path(__file__).with_name("labels") / "mentions.json"


def f1(found, gold):
    return 2 * len(found & gold) / (len(found) + len(gold))


def commonest_findings(abstracts, mesh):
    """Each one's code, by the words that the abstracts use most for it."""
    counts = Counter(
        pair
        for abstract in abstracts
        for pair in {(x["type"], id): None for x in abstract["mentions"] for id in x["ids"]}
        if mesh.with_code(pair[1])
    )
    chosen = [
        code
        for kind in ("Disease", "Chemical")
        for code in [code for (own, code), _ in counts.most_common() if own == kind][
            :FINDINGS_OF_A_KIND
        ]
    ]
    findings = {}
    for code in chosen:
        written = (x["text"] for own in abstracts for x in own["mentions"] if x["ids"] == [code])
        findings[Counter(x.lower() for x in written if not x.isupper()).most_common(1)[0][0]] = code
    return findings


def bc5cdr_rows(data, split, verbose):
    """An abstract has a finding if it mentions it or anything below it in MeSH, with any status."""
    path = data / "vocabularies/mesh.tsv.gz"
    mesh = load_vocabulary(path)
    abstracts = [x for x in read_json_lines(data / "concepts/bc5cdr.jsonl") if x["split"] == split]
    codes = commonest_findings(abstracts, mesh)
    texts = [abstract["text"] for abstract in abstracts]
    named = [
        {
            y
            for x in own["mentions"]
            for id in x["ids"]
            for z in mesh.with_code(id)
            for y in mesh.above(z)
        }
        for own in abstracts
    ]
    findings = {name: mesh.with_code(code)[0] for name, code in codes.items()}
    by_code = {name: [code] for name, code in codes.items()}
    runs = {
        "`--exact`": (list(codes), {"exact": True}),
        "built-in": (list(codes), {}),
        "MeSH": (by_code, {"vocabulary": path}),
        "both": (by_code, {"vocabulary": ["default", path]}),
    }
    gold = {
        x: {i for i, own in enumerate(named) if number in own} for x, number in findings.items()
    }
    for title, (asked, options) in runs.items():
        found = defaultdict(dict)
        for row in sifted.cohort(texts, asked, status="all", **options):
            found[row.finding][row.id] = row.mention
        scores = {name: f1(set(found[name]), gold[name]) for name in findings}
        for name in sorted(scores, key=scores.get)[: 32 * (title in verbose)]:
            missed = Counter(
                x["text"].lower()
                for i in gold[name] - set(found[name])
                for x in abstracts[i]["mentions"]
                if any(
                    findings[name] in mesh.above(z) for id in x["ids"] for z in mesh.with_code(id)
                )
            )
            extra = Counter(text.lower() for i, text in found[name].items() if i not in gold[name])
            print(f"{name} {scores[name]:.2f} missed {list(missed)[:12]} extra {list(extra)[:9]}")
        halves = (
            list(scores.values())[:FINDINGS_OF_A_KIND],
            list(scores.values())[FINDINGS_OF_A_KIND:],
        )
        yield [title, *(f"{mean(own):.3f}" for own in (*halves, scores.values()))]


def look_up(hpo, phenotypes):
    """A function from a text to its concepts, by their names in any case, the longest first."""
    names = {
        " ".join(re.findall(r"\w+", name.lower())): number
        for number in phenotypes
        for name in hpo.concept(number).names
    }

    def concepts_in(text):
        words, found, start = re.findall(r"\w+", text.lower()), set(), 0
        while start < len(words):
            ends = range(min(start + 10, len(words)), start, -1)
            end = next((end for end in ends if " ".join(words[start:end]) in names), None)
            found |= {names[" ".join(words[start:end])]} if end else set()
            start = end or start + 1
        return found

    return concepts_in


def hpo_rows(data, split, verbose):
    """Each pair of a document and a phenotypic abnormality counts once, with any status."""
    path = data / "vocabularies/hp.obo.gz"
    hpo = load_vocabulary(path)
    phenotypes = set(hpo.below(hpo.with_code(PHENOTYPES)).nonzero()[0].tolist())
    concepts_in = look_up(hpo, sorted(phenotypes))
    for title, name in (
        ("GSC+", "gsc-plus-dev"),
        ("GeneReviews", "genereviews"),
        ("BioCreative VIII", "biocreative8-exam"),
    ):
        documents = [
            x
            for x in read_json_lines(data / f"concepts/{name}.jsonl")
            if (x["split"] == "train") == (split == "train")
        ]
        if not documents:
            continue
        texts = [document["text"] for document in documents]
        gold = {
            (i, z)
            for i, own in enumerate(documents)
            for x in own["mentions"]
            for id in x["ids"]
            for z in hpo.with_code(id)
            if z in phenotypes
        }
        found = {
            (row.id, z)
            for row in sifted.mentions(texts, path)
            for z in hpo.with_code(row.code)
            if z in phenotypes
        }
        plain = {(i, concept) for i, text in enumerate(texts) for concept in concepts_in(text)}
        for i in range(0, len(texts), 9) if "HPO" in verbose else ():
            if wrong := [
                ("+" if pair in found else "-") + hpo.concept(pair[1]).name
                for pair in found ^ gold
                if pair[0] == i
            ]:
                print(texts[i], wrong)
        right = len(found & gold)
        yield [
            title,
            len(texts),
            *(
                f"{x:.3f}"
                for x in (f1(plain, gold), f1(found, gold), right / len(found), right / len(gold))
            ),
        ]


def labelled_row(data):
    """A label and a mention agree if they overlap."""
    labels = json.loads(LABELLED_NOTES.read_text())
    texts = {
        f"{path.stem}/{row['id']}": row["text"]
        for path in (data / "notes").glob("*.jsonl")
        for row in read_json_lines(path)
    }
    rows = sifted.mentions([texts[id] for id in labels], ids=list(labels))
    found = [
        any(x.id == id and x.start < end and start < x.end for x in rows)
        for id, spans in labels.items()
        for start, end in spans
    ]
    own = [row for row in rows if row.kind in ("condition", "drug")]
    right = [any(x.start < end and start < x.end for start, end in labels[x.id]) for x in own]
    return [len(labels), *(f"{sum(x):,} of {len(x):,} ({mean(x):.1%})" for x in (found, right))]


def main():
    options = parser(__doc__)
    options.add_argument("--split", choices=["train", "dev"], default="dev")
    options.add_argument(
        "--errors", action="append", default=[], help="list those of HPO, or of a row"
    )
    arguments = options.parse_args()
    settings = arguments.data, arguments.split, arguments.errors
    print(
        markdown(["BC5CDR, mean F1", "conditions", "drugs", "all 80"], bc5cdr_rows(*settings)),
        end="\n\n",
    )
    print(
        markdown(
            ["HPO", "documents", "look-up F1", "F1", "precision", "recall"], hpo_rows(*settings)
        ),
        end="\n\n",
    )
    if arguments.split == "dev":
        print(
            markdown(
                ["notes", "labels found", "mentions with a label"], [labelled_row(arguments.data)]
            )
        )


if __name__ == "__main__":
    main()
