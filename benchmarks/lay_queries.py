"""List the first ten hits of lay queries in MTSamples' sentences, to be judged by reading."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from common import MINILM, parser, read_json_lines
from sentence_transformers import SentenceTransformer

import sifted

QUERIES = (Path(__file__).with_name("labels") / "lay-queries.txt").read_text().splitlines()
NOTE_STEP = 4  # the transformer would take many minutes on all of them


def main():
    notes = read_json_lines(parser(__doc__).parse_args().data / "notes/mtsamples.jsonl")
    with TemporaryDirectory() as folder:
        texts = [note["text"] for note in notes[::NOTE_STEP]]
        with sifted.Index.create(Path(folder, "index"), texts, sentences=True) as index:
            own = [[hit.text for hit in index.search(query)] for query in QUERIES]
            sentences = list(index)
    encode = SentenceTransformer(MINILM, device="cpu").encode
    nearest = np.argsort(-encode(QUERIES) @ encode(sentences).T, kind="stable")[:, :10]
    for query, hits, rows in zip(QUERIES, own, nearest, strict=True):
        for system, found in (("sifted", hits), ("MiniLM", [sentences[row] for row in rows])):
            print(f"## {query}: {system}", *(" ".join(text.split()) for text in found), sep="\n")


if __name__ == "__main__":
    main()
