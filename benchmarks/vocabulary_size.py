"""What a large vocabulary costs in time and memory."""

import os
import random
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from common import machine, markdown, measure_process, parser, read_json_lines, write_lines

import sifted
from sifted.notes.vocabulary import loading

ATHENA_CONCEPTS = 800_000
ATHENA_SYNONYMS = 1_200_000


def write_athena(folder, words):
    """Names of two to six of these words, each concept below an earlier one."""
    chance = random.Random(0)

    def name():
        return " ".join(chance.choices(words, k=chance.randint(2, 6)))

    ids, dates = range(1, ATHENA_CONCEPTS + 1), "19700101\t20991231\t"
    validity = "valid_start_date valid_end_date invalid_reason"
    tables = {
        "CONCEPT": (
            "concept_id concept_name domain_id vocabulary_id concept_class_id standard_concept "
            f"concept_code {validity}",
            (f"{id}\t{name()}\tCondition\tSNOMED\tDisorder\tS\t{id}\t{dates}" for id in ids),
        ),
        "CONCEPT_SYNONYM": (
            "concept_id concept_synonym_name language_concept_id",
            (f"{chance.choice(ids)}\t{name()}\t4180186" for _ in range(ATHENA_SYNONYMS)),
        ),
        "CONCEPT_RELATIONSHIP": (
            f"concept_id_1 concept_id_2 relationship_id {validity}",
            (f"{id}\t{chance.randint(1, id - 1)}\tIs a\t{dates}" for id in ids[1:]),
        ),
    }
    folder.mkdir()
    for table, (header, rows) in tables.items():
        write_lines(folder / f"{table}.csv", [header.replace(" ", "\t"), *rows])
    return folder


def loading_row(title, path, notes):
    """In new processes. The first one compiles the vocabulary."""
    code = "import sifted, sys; sifted.mentions(['Has asthma.'], sys.argv[1])"
    cells = [title]
    for _ in range(2):
        seconds, megabytes = measure_process("-c", code, str(path))
        cells += [f"{seconds:.1f}", f"{megabytes:,.0f}"]
    start = time.perf_counter()
    loading.load_vocabulary(path).index  # noqa: B018
    cells.append(f"{time.perf_counter() - start:.2f}")
    sifted.mentions(notes[::2], path, workers=1)
    start = time.perf_counter()
    sifted.mentions(notes[1::2], path, workers=1)  # others, as a repeated sentence is read once
    return [*cells, f"{2000 * (time.perf_counter() - start) / len(notes):.1f}"]


def main():
    data = parser(__doc__).parse_args().data
    notes = [row["text"] for row in read_json_lines(data / "notes/mtsamples.jsonl")]
    with TemporaryDirectory() as folder:
        os.environ["XDG_CACHE_HOME"] = folder
        mondo = data / "vocabularies/mondo.tsv.gz"
        rows = [loading_row("built-in", "default", notes[::8])]
        rows.append(loading_row("Mondo", mondo, notes[::8]))
        words = [x for x in loading.load_vocabulary(mondo).index.words if x.isalpha()]
        athena = write_athena(Path(folder, "athena"), words)
        rows.append(loading_row("2 million generated names", athena, notes[::8]))
        first, later = ("first run, s", "peak MB"), ("later run, s", "peak MB")
        print(markdown(["vocabulary", *first, *later, "loading, s", "ms a note"], rows), end="\n\n")
    print(machine("sifted"))


if __name__ == "__main__":
    main()
