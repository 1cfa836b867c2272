"""What the benchmarks share."""

import argparse
import csv
import gc
import gzip
import json
import os
import platform
import random
import subprocess
import sys
import time
from importlib.metadata import version
from pathlib import Path

STS7 = [f"{name}-test" for name in ("sts12", "sts13", "sts14", "sts15", "sts16", "stsb", "sick")]
MINILM = "sentence-transformers/all-MiniLM-L6-v2"

# A child's peak memory counts what it inherits, so a small process starts the measured one.
_PEAK_OF = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def parser(description):
    made = argparse.ArgumentParser(description=description)
    made.add_argument("data", type=Path, help="the folder that holds corpus/, sts/ and vectors/")
    return made


def read_corpus(data):
    with gzip.open(data / "corpus/sentences.txt.gz", "rt", encoding="utf-8", newline="\n") as file:
        return [line.removesuffix("\n") for line in file]


def read_rows(path):
    """The rows of a TSV file without quoting, as dicts."""
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def read_json_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def write_lines(path, texts):
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{text}\n" for text in texts)
    return path


def machine(*packages):
    processor = platform.processor() or platform.machine()
    if Path("/proc/cpuinfo").exists():
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        processor = next((x.split(": ")[1] for x in lines if x.startswith("model name")), processor)
    versions = ", ".join(f"{package} {version(package)}" for package in packages)
    return f"{processor}, {os.cpu_count()} cores; Python {platform.python_version()}, {versions}"


def markdown(names, rows):
    lines = [names, ["---"] * len(names), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def race(jobs, rounds):
    """Each job's seconds in each round. A job gets ready, and gives the call to time."""
    seconds = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, prepare in jobs.items():
            call = prepare()
            gc.collect()
            time.sleep(0.2)  # the last contender's threads may still spin
            start = time.perf_counter()
            result = call()
            seconds[name].append(time.perf_counter() - start)
            del result, call
    return seconds


def measure_process(*arguments):
    """Seconds and peak resident megabytes of a new Python process."""
    start = time.perf_counter()
    peak = int(
        subprocess.check_output([sys.executable, "-c", _PEAK_OF, sys.executable, *arguments])
    )
    return time.perf_counter() - start, peak * (1 if sys.platform == "darwin" else 1024) / 1e6


def write_model2vec(source, folder):
    """The first 256 columns of a table, as a model2vec model that cuts no text short."""
    from model2vec import StaticModel
    from tokenizers import Tokenizer

    from sifted.embedding.vectors import load_table

    table = load_table(source, lowercase=False)
    tokenizer = Tokenizer.from_str(table.tokenizer.to_json())
    tokenizer.no_padding()
    rows = table.vectors[:, :256].astype("float32", order="C")
    StaticModel(rows, tokenizer, normalize=True, max_length=None).save_pretrained(folder)


def load_wordllama():
    """From the files in its wheel; by default it would look for its tokenizer on the hub."""
    import logging

    import wordllama

    logging.getLogger().setLevel(logging.WARNING)  # importing it turns on everyone's logs
    folder = Path(wordllama.__file__).parent
    return wordllama.WordLlama.load(cache_dir=folder, disable_download=True)


def with_variants(texts, times):
    """The texts, and `times - 1` variants of each: one word is replaced by another text's word."""
    chance, found = random.Random(0), dict.fromkeys(texts)
    words = [word for text in texts[:20_000] for word in text.split()]
    for text in texts:
        parts, goal = text.split(), len(found) + times - 1
        while len(found) < goal:
            at = chance.randrange(len(parts))
            found[" ".join([*parts[:at], chance.choice(words), *parts[at + 1 :]])] = None
    shuffled = list(found)
    chance.shuffle(shuffled)
    return shuffled


def crowded_texts(count):
    """Texts that differ only in a number, so that each is close to all the others."""
    return [f"The patient was given {dose} mg of warfarin this morning." for dose in range(count)]
