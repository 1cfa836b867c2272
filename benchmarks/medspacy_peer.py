"""medspaCy's side of notes.py. It runs in its own environment, as medspaCy needs an older NumPy.

It reads one job as JSON on each line of standard input, and answers on one line.
"""

import json
import sys
import time
from importlib.metadata import version

import medspacy
from loguru import logger
from medspacy.ner import TargetRule
from spacy.tokens import Span

FLAGS = ("is_negated", "is_uncertain", "is_historical", "is_hypothetical", "is_family")


def pipeline(findings):
    """The default rules for sentences, ConText and sections."""
    nlp = medspacy.load()
    nlp.add_pipe("medspacy_sectionizer")
    nlp.get_pipe("medspacy_target_matcher").add([TargetRule(name, name) for name in findings])
    return nlp


def flags_of(entity):
    return {flag: getattr(entity._, flag) for flag in FLAGS}


def find(texts, findings):
    nlp = pipeline(findings)
    start = time.perf_counter()
    documents = list(nlp.pipe(texts))
    seconds = time.perf_counter() - start
    mentions = [[(x.label_, flags_of(x)) for x in document.ents] for document in documents]
    return {"seconds": seconds, "mentions": mentions}


def judge(spans):
    """The flags of given spans. Each item is a text and its spans, which must not overlap."""
    nlp = pipeline([])
    judged = []
    for text, offsets in spans:
        document = nlp.get_pipe("medspacy_pyrush")(nlp.make_doc(text))
        ranges = [document.char_span(*pair, alignment_mode="expand") for pair in offsets]
        starts = {span.start: span.end for span in ranges}
        document.ents = [Span(document, start, end, "span") for start, end in starts.items()]
        document = nlp.get_pipe("medspacy_sectionizer")(nlp.get_pipe("medspacy_context")(document))
        by_start = {entity.start: flags_of(entity) for entity in document.ents}
        judged.append([by_start[span.start] for span in ranges])
    return judged


logger.remove()  # its sentence splitter logs every step, which would slow it down
for line in sys.stdin:
    name, arguments = json.loads(line)
    job = {"find": find, "judge": judge, "version": lambda: version("medspacy")}[name]
    print(json.dumps(job(*arguments)), flush=True)
