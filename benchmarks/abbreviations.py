"""How well abbreviations are expanded: Ab3P's definitions, and the first expansions on MTSamples.

The rules for definitions were developed on Ab3P's even rows. With --fit, this prints the weights of
adaptation/long_forms.py, which are fitted on NFCorpus and MedQuAD.
"""

import time
from collections import defaultdict

import numpy as np
from adaptation import documents_of
from common import machine, markdown, parser, read_json_lines
from scipy.optimize import minimize

import sifted
from sifted.embedder import state_of
from sifted.embedding.adaptation.concordance import Concordance, words_of
from sifted.embedding.adaptation.long_forms import Features, LongFormFinder
from sifted.notes.comparison.rules import MergeRules
from sifted.notes.names.definitions import definitions_in

WITHOUT_LIST = {"replace": ["clinical_abbreviations", "other_abbreviations"]}


def definitions_table(abstracts):
    rows = []
    for name, part in {"all": abstracts, "odd rows": abstracts[1::2]}.items():
        gold, found = set(), set()
        for x in part:
            gold |= {(x["id"], short, long.lower()) for short, long in x["pairs"]}
            pairs = [*definitions_in(x["title"]), *definitions_in(x["text"])]
            found |= {(x["id"], short, long.lower()) for short, long in pairs}
        right = len(gold & found)
        measures = (right / len(found), right / len(gold), 2 * right / (len(gold) + len(found)))
        rows.append([name, *(f"{x:.3f}" for x in measures)])
    return markdown(["Ab3P", "precision", "recall", "F1"], rows)


def first_expansions(notes, rules):
    """The list is printed for a reader to judge."""
    sentences = [x.text for note in notes for x in sifted.Note(note).sentences]
    start = time.perf_counter()
    terms = [x for x in sifted.Embedder().learn_terms(sentences, rules=rules) if x.learned]
    seconds = time.perf_counter() - start
    contradict = MergeRules().contradict
    opposites = sum(contradict(x.term, x.expansion or x.nearest[0]) for x in terms)
    expanded = [f"{x.term}: {x.expansion}" for x in terms if x.expansion]
    return (
        f"{len(terms)} terms, {len(expanded)} with an expansion and {opposites} with an opposite, "
        f"in {seconds:.0f} s\n{'; '.join(expanded[:50])}"
    )


def trials(texts):
    """Each defined abbreviation's candidates, and which are right, with the definitions hidden."""
    long_forms = defaultdict(set)
    hidden = []
    for row, text in enumerate(texts):
        for short, long in definitions_in(text):
            long_forms[short.lower()].add(" ".join(words_of(long)).rstrip("s"))
            text = text.replace(f"{long} ({short})", long if row % 2 else short)
        hidden.append(text)
    corpus = Concordance(hidden, state_of(sifted.Embedder().fit(hidden)).word_vectors())
    capitals = np.bincount(corpus.ids, corpus.is_capitals)
    is_acronym = (corpus.counts >= 5) & (capitals >= 0.8 * corpus.counts)
    acronyms = [corpus.words[id] for id in np.flatnonzero(is_acronym)]
    acronyms = [x for x in acronyms if x.isalpha() and x.isascii() and len(x) <= 6]
    finder = LongFormFinder(corpus, acronyms)
    for short in filter(long_forms.__contains__, acronyms):
        candidates = list(finder.candidates(short))
        features = np.array([x.features for x in candidates]).reshape(-1, len(Features._fields))
        is_right = np.array([x.phrase.rstrip("s") in long_forms[short] for x in candidates], bool)
        yield features, is_right
        if is_right.any():  # in notes, the long form is often missing
            yield features[~is_right], is_right[~is_right]


def fitted_weights(data):
    sets = (documents_of(data, name).values() for name in ("nfcorpus", "medquad"))
    examples = [trial for texts in sets for trial in trials(texts)]

    def loss(weights):
        total = 0.05 * weights @ weights
        for features, is_right in examples:
            odds = np.exp(features @ weights)
            total += np.log(1 + odds.sum()) - np.log(odds[is_right].sum() or 1)
        return total

    weights = minimize(loss, np.zeros(len(Features._fields)), method="L-BFGS-B").x
    return Features(*weights.round(1).tolist())


def main():
    options = parser(__doc__)
    options.add_argument("--fit", action="store_true", help="fit the weights of the long forms")
    arguments = options.parse_args()
    if arguments.fit:
        print(fitted_weights(arguments.data))
        return
    print(machine("sifted"), end="\n\n")
    print(definitions_table(read_json_lines(arguments.data / "abbreviations/ab3p.jsonl")))
    notes = [x["text"] for x in read_json_lines(arguments.data / "notes/mtsamples.jsonl")]
    print(f"\nWith the built-in list: {first_expansions(notes, None)}")
    print(f"\nWithout: {first_expansions(notes, WITHOUT_LIST)}")


if __name__ == "__main__":
    main()
