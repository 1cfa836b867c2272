"""The word recovery test for eight encoders. The three small ones are trained first, once."""

import json
import time
from pathlib import Path

from common import MINILM, machine, markdown, parser, read_corpus, read_rows

import sifted
from sifted.embedding.vectors import load_table
from sifted.research.recovery.plot import plot_recovery


def trained(work, objective, examples, table):
    path, record = work / f"{objective}.safetensors", work / f"{objective}.json"
    if not record.exists():
        began = time.perf_counter()
        scores = sifted.train_encoder(objective, examples, path, vectors=table)
        record.write_text(json.dumps(scores | {"minutes": (time.perf_counter() - began) / 60}))
    scores = json.loads(record.read_text())
    pairs = (f"{scores[x]:.3f} ({scores[f'baseline_{x}']:.3f})" for x in ("accuracy", "loss"))
    return f"lstm:{path}", (
        objective,
        f"{scores['examples']:,}",
        f"{scores['minutes']:.1f}",
        *pairs,
    )


def cell(row, measure):
    low, high = getattr(row, f"{measure}_interval")
    return f"{getattr(row, measure):.2f} ± {(high - low) / 2:.2f}"


def table_of(rows, narrow):
    lines = []
    for at in range(0, len(rows), 4):
        included, left_out, random, _ = rows[at : at + 4]
        scores = [cell(row, x) for x in ("cosine", "mrr") for row in (included, random, left_out)]
        others = f"{narrow[at].cosine:.2f}", f"{included.curve[-1]:.2f}"
        lines.append((included.encoder, included.dimensions, *scores, *others))
    mean = rows[3]
    lines.append(
        ("mean word vector", "", cell(mean, "cosine"), "", "", cell(mean, "mrr"), *[""] * 4)
    )
    names = [f"{x}{y}" for x in ("cosine", "MRR") for y in ("", ", random", ", left out")]
    return markdown(["encoder", "width", *names, "cosine at 256", "by epochs"], lines)


def main():
    options = parser(__doc__)
    options.add_argument("work", type=Path, help="a folder for the encoders, cache and plot")
    options.add_argument("--contexts", type=int, default=10)
    arguments = options.parse_args()
    data, work = arguments.data, arguments.work
    work.mkdir(exist_ok=True)
    table, corpus = load_table(data / "vectors/words-50k.txt.gz", lowercase=True), read_corpus(data)
    sick = [
        (row["sentence_A"], row["sentence_B"], row["entailment_judgment"])
        for row in read_rows(data / "entailment/SICK_train.txt")
    ]
    encoders = {
        "SIF": "sif",
        "conceptor": "conceptor",
        "BERT [CLS]": "cls:google-bert/bert-base-uncased",
        "all-MiniLM-L6-v2": MINILM,
    }
    training = []
    for objective, examples in {
        "entailment": sick,
        "markers": corpus,
        "autoencoder": corpus,
    }.items():
        encoders[f"BiLSTM, {objective}"], row = trained(work, objective, examples, table)
        training.append(row)
    encoders["BiLSTM, untrained"] = "lstm"
    print(markdown(["objective", "examples", "minutes", "accuracy", "loss"], training), flush=True)

    began = time.perf_counter()
    shared = {"vectors": table, "contexts": arguments.contexts, "cache": work / "cache"}
    rows = sifted.recover(corpus, encoders, epochs=50, **shared)
    narrow = sifted.recover(corpus, encoders, width=256, **shared)
    plot_recovery(rows, work / "recovery.png")
    took = f"{(time.perf_counter() - began) / 60:.0f} minutes, {arguments.contexts} contexts a word"
    print("", table_of(rows, narrow), took, machine("sifted", "torch", "transformers"), sep="\n\n")


if __name__ == "__main__":
    main()
