"""Speed beside model2vec, case by case, with the same table and tokenizer on both sides.

Each timed call takes str and gives unit float32 rows. A first pass is on a freshly loaded model
that has encoded only the empty string (model2vec builds its backend at the first call). The
contenders take turns, and medians are reported.
"""

import os

THREADS = 2
# Before any library starts its threads.
for variable in ("RAYON_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
    os.environ[variable] = str(THREADS)

import json
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median
from string import ascii_lowercase

import numpy as np
from common import MINILM, machine, markdown, parser, race, read_corpus, read_rows, write_model2vec
from model2vec import StaticModel

import sifted
from sifted.embedder import state_of

ACCENTED = str.maketrans("eaouc", "éàôüç")
CYRILLIC = str.maketrans("abcdefghijklmnopqrstuvwxyz", "абцдефгхийклмнопщрстувшжыз")
# Vowels become combining marks, and some consonants get a virama, a nukta or a tone mark.
HINDI = "ा ब च द े फ़ ग ह ि ज क ल म न ो प क़ र स् त ु व व क्ष य ज़"
THAI = "ั บ จ ด ี ฟ ก ห ิ ช ค ล ม น้ อ ป ข ร ส่ ต ุ ว พ ซ ย ศ"
NEW_PROCESS = {
    "sifted": "import sys, sifted; sifted.load(sys.argv[1]).encode('No chest pain today.')",
    "model2vec": "import sys, model2vec; "
    "model2vec.StaticModel.from_pretrained(sys.argv[1]).encode('No chest pain today.')",
}


def transliterated(texts, letters):
    table = str.maketrans(dict(zip(ascii_lowercase, letters.split(), strict=True)))
    return [text.lower().translate(table) for text in texts]


def write_both(source, folder, precision="float32"):
    write_model2vec(source, folder / "model2vec")
    # The case is kept, so that both sides get the same tokens. That is more work for sifted.
    own = sifted.Embedder(folder / "model2vec", "mean", lowercase=False, precision=precision)
    own.save(folder / "sifted")
    if precision != "float32":
        small = StaticModel.from_pretrained(folder / "model2vec", quantize_to=precision)
        small.save_pretrained(folder / "model2vec")
    return folder


def loaded(name, folder, threads=THREADS):
    if name == "sifted":
        return sifted.load(folder / name, threads=threads).encode
    return StaticModel.from_pretrained(folder / name).encode


def one_call(load, texts, seen=False):
    encode = load()
    encode(texts if seen else [""])
    return partial(encode, texts)


def call_each(load, texts):
    encode = load()
    encode("")

    def run():
        for text in texts:
            encode(text)

    return run


def check_agreement(folder, texts, least):
    """The two must do the same work. sifted alone evens out spaces and quotes."""
    texts = [" ".join(text.split()) for text in texts if not set(text) & set("‘’“”")]
    ours, theirs = (loaded(name, folder)(texts) for name in NEW_PROCESS)
    same = np.mean((np.einsum("ij,ij->i", ours, theirs) > least) | ~theirs.any(axis=1))
    if theirs.dtype != np.float32 or same < 0.999:
        sys.exit(f"model2vec agrees with sifted on only {same:.2%} of the texts")


def against_peer(folder, texts, job=one_call, least=0.9999):
    check_agreement(folder, texts[:3000], least)
    return len(texts), {x: partial(job, partial(loaded, x, folder), texts) for x in NEW_PROCESS}


def new_process(folder):
    def job(name):
        command = [sys.executable, "-c", NEW_PROCESS[name], folder / name]
        return partial(subprocess.run, command, check=True)

    return 1, {name: partial(job, name) for name in NEW_PROCESS}


def fill_output(count):
    out = np.empty((count, 256), np.float32)
    with ThreadPoolExecutor(THREADS) as threads:
        list(threads.map(lambda part: part.fill(1), np.array_split(out, THREADS)))
    return out


def against_itself(folder, texts, name, other):
    own = partial(one_call, partial(loaded, "sifted", folder), texts)
    return len(texts), {"sifted": own, name: other}


def paused(count, jobs):
    """A virtual machine may give idle memory back to its host, and is then slow to get it again."""

    def after_pause(prepare):
        time.sleep(3)
        return prepare()

    return count, {name: partial(after_pause, prepare) for name, prepare in jobs.items()}


def cases(data, scratch):
    texts, seen = read_corpus(data), partial(one_call, seen=True)
    piece, default = (
        write_both(MINILM, scratch / "piece"),
        write_both("default", scratch / "default"),
    )
    small = write_both(MINILM, scratch / "small", "int8")
    with (data / "notes/mtsamples.jsonl").open(encoding="utf-8") as file:
        notes = [json.loads(line)["text"] for line in file]
    hindi, thai = (transliterated(texts[:50_000], letters) for letters in (HINDI, THAI))
    chinese = [x[f"sentence{n}"] for x in read_rows(data / "sts/stsb-zh-test.tsv") for n in "12"]
    # There are few Chinese sentences, so each text is a random two of them.
    chinese = ["".join(two) for two in np.random.default_rng(0).choice(chinese, (50_000, 2))]
    accented, cyrillic = ([x.translate(to) for x in texts[:50_000]] for to in (ACCENTED, CYRILLIC))
    alone = partial(one_call, partial(loaded, "sifted", piece, 1), texts)

    def filling():
        return partial(fill_output, len(texts))

    def fitting():
        return partial(sifted.Embedder(threads=THREADS).fit, texts)

    def scoring():
        pairs = [
            row
            for name in ("stsb-test", "sick-test")
            for row in read_rows(data / f"sts/{name}.tsv")
        ]
        left, right = ([row[f"sentence{n}"] for row in pairs] for n in "12")
        model = sifted.Embedder(threads=THREADS).fit(left + right)
        calls = {"sifted": model.score, "`compare`": model.compare}
        return len(pairs), {x: partial(partial, call, left, right) for x, call in calls.items()}

    def by_stage(folder, texts):
        """A warm pass into an output that is in memory, beside only tokenizing and counting."""
        pooling = state_of(sifted.load(folder / "sifted", threads=THREADS)).pooling
        out = pooling.unit_vectors(texts)
        counts = np.zeros(len(pooling.folded.cells), np.int64)
        calls = {
            "sifted": partial(pooling.unit_vectors, texts, out),
            "tokenizing": partial(pooling.kernel.count, texts, counts, THREADS),
        }
        return len(texts), {name: partial(partial, call) for name, call in calls.items()}

    return {
        "`score`, pairs of STS-B and SICK": scoring,
        "WordPiece, first pass": lambda: against_peer(piece, texts),
        "WordPiece, words seen": lambda: against_peer(piece, texts, seen),
        "WordPiece, int8, first pass": lambda: against_peer(small, texts, least=0.99),
        "Default table, first pass": lambda: against_peer(default, texts),
        "Whole notes": lambda: against_peer(piece, notes),
        "Accented": lambda: against_peer(piece, accented),
        "Cyrillic": lambda: against_peer(piece, cyrillic),
        "Hindi": lambda: against_peer(piece, hindi),
        "Thai": lambda: against_peer(piece, thai),
        "Chinese": lambda: against_peer(piece, chinese),
        "One sentence a call": lambda: against_peer(piece, texts[:50_000], call_each),
        "New process, WordPiece": lambda: new_process(piece),
        "New process, default table": lambda: new_process(default),
        "Two threads": lambda: against_itself(piece, texts, "one thread", alone),
        "Stages, sentences": lambda: by_stage(piece, texts),
        "Stages, sentences, int8": lambda: by_stage(small, texts),
        "Stages, whole notes": lambda: by_stage(piece, notes),
        "The limit": lambda: against_itself(piece, texts, "filling the output", filling),
        "The limit, after a pause": lambda: paused(
            *against_itself(piece, texts, "filling the output", filling)
        ),
        "Default table, beside a fit": lambda: against_itself(
            default, texts, "fitting `auto`", fitting
        ),
    }


def main():
    options = parser(__doc__)
    options.add_argument("--rounds", type=int, default=7)
    options.add_argument("--only", default="", help="the cases whose names match this pattern")
    arguments, rows = options.parse_args(), []
    with tempfile.TemporaryDirectory() as scratch:
        for case, prepare in cases(arguments.data, Path(scratch)).items():
            if re.search(arguments.only, case):
                count, jobs = prepare()
                (_, own), (name, other) = race(jobs, arguments.rounds).items()
                spans = [
                    f"{1e3 * median(x):,.0f} ({1e3 * min(x):,.0f}–{1e3 * max(x):,.0f})"
                    for x in (own, other)
                ]
                rate, ratio = f"{round(count / median(own), -3):,.0f}", median(other) / median(own)
                rows.append((case, spans[0], rate * (count > 1), name, spans[1], f"{ratio:.2f}"))
    print(markdown(["case", "sifted, ms", "texts a second", "beside", "its ms", "ratio"], rows))
    print(f"\n{machine('sifted', 'model2vec', 'numpy')}; {arguments.rounds} rounds")


if __name__ == "__main__":
    main()
