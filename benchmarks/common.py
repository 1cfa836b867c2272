"""What the benchmarks share."""

import argparse
import gzip
import os
import platform
from importlib.metadata import version
from pathlib import Path

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def parser(description):
    made = argparse.ArgumentParser(description=description)
    made.add_argument("data", type=Path, help="the folder that holds corpus/, sts/ and vectors/")
    return made


def read_corpus(data):
    with gzip.open(data / "corpus/sentences.txt.gz", "rt", encoding="utf-8", newline="\n") as file:
        return [line.removesuffix("\n") for line in file]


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


def load_wordllama():
    """From the files in its wheel; by default it would look for its tokenizer on the hub."""
    import logging

    import wordllama

    logging.getLogger().setLevel(logging.WARNING)  # importing it turns on everyone's logs
    folder = Path(wordllama.__file__).parent
    return wordllama.WordLlama.load(cache_dir=folder, disable_download=True)
