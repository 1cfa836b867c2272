"""Safe merging on model-labelled pairs, and merging by overlap beside datasketch's MinHash.

A language model wrote the pairs in pairs/ without sight of the rules. The development pairs were
then used in writing the rules, and the test pairs were not.
"""

import json
import random
import re
import time
from collections import Counter, defaultdict
from pathlib import Path

from common import machine, markdown, parser, read_rows
from datasketch import MinHash, MinHashLSH

import sifted

THRESHOLD = 0.8
SIGNATURE = "\nElectronically signed by the attending physician on {}/{}/2025. Dictated, not read."


def pairs_table():
    rows = []
    for split in ("development", "test"):
        rows.append([split])
        for name in ("changed-facts", "harmless-copies"):
            pairs = read_rows(Path(__file__).parent / f"pairs/{split}-{name}.tsv")
            texts = [x[side].replace("⏎", "\n") for x in pairs for side in ("left", "right")]
            result = sifted.dedupe(texts, within=[i // 2 for i in range(len(texts))])
            rows[-1].append(f"{(~result.keep).sum()} of {len(pairs)}")
            if name == "changed-facts":
                rows[-1].append(str((result.changed_from >= 0).sum()))
    return markdown(["pairs", "changed facts merged", "listed as changed", "copies merged"], rows)


def with_copies(notes, count):
    """The notes, then `count` signed copies, then `count` excerpts of a fifth to a half."""
    generator = random.Random(0)
    long_notes = [note for note in notes if len(note.split()) >= 100]
    texts = list(notes)
    for note in generator.sample(long_notes, count):
        texts.append(note + SIGNATURE.format(generator.randint(1, 12), generator.randint(1, 28)))
    for words in map(str.split, generator.sample(long_notes, count)):
        length = int(len(words) * generator.uniform(0.2, 0.5))
        start = generator.randrange(len(words) - length)
        texts.append(" ".join(words[start : start + length]))
    return texts


def shingles_of(text):
    words = re.findall(r"[^\W_]+", text.lower())
    return {" ".join(words[i : i + 5]) for i in range(max(len(words) - 4, 1))}


def exact_duplicates(texts):
    postings = defaultdict(list)
    found = set()
    for row, shingles in enumerate(map(shingles_of, texts)):
        shared = Counter(other for shingle in shingles for other in postings[shingle])
        if max(shared.values(), default=0) >= THRESHOLD * len(shingles):
            found.add(row)
        for shingle in shingles:
            postings[shingle].append(row)
    return found


def by_sifted(texts):
    return set((~sifted.dedupe(texts, merge="overlap").keep).nonzero()[0].tolist())


def by_minhash(texts):
    index = MinHashLSH(threshold=THRESHOLD, num_perm=128)
    shingles = ([x.encode() for x in shingles_of(text)] for text in texts)
    found = set()
    for row, sketch in enumerate(MinHash.generator(shingles, num_perm=128)):
        if index.query(sketch):
            found.add(row)
        index.insert(row, sketch)
    return found


def overlap_table(notes, count=300):
    texts = with_copies(notes, count)
    exact = exact_duplicates(texts)
    signed, excerpts = (set(range(len(notes) + x, len(notes) + x + count)) for x in (0, count))
    rows = []
    for name, find in (("sifted", by_sifted), ("MinHash LSH", by_minhash)):
        seconds = []
        for _ in range(3):
            start = time.perf_counter()
            found = find(texts)
            seconds.append(time.perf_counter() - start)
        shares = [len(found & x) / len(x) for x in (signed, excerpts, exact)]
        shares.append(len(found & exact) / len(found))
        rows.append([name, *(f"{x:.1%}" for x in shares), f"{sorted(seconds)[1]:.1f}"])
    names = ["signed copies", "excerpts", f"recall of {len(exact):,}", "precision", "seconds"]
    return markdown([f"{len(texts):,} notes", *names], rows)


def main():
    data = parser(__doc__).parse_args().data
    print(machine("sifted", "datasketch"), end="\n\n")
    print(pairs_table(), end="\n\n")
    lines = (data / "notes/mtsamples.jsonl").read_text(encoding="utf-8").splitlines()
    print(overlap_table([json.loads(line)["text"] for line in lines]))


if __name__ == "__main__":
    main()
