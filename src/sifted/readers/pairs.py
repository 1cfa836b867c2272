"""Pairs of texts with the scores that people gave them."""

import glob
import math
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sifted.common.arrays import Floats
from sifted.errors import SiftedError, pluralise, warn
from sifted.files.streams import PathLike, Source
from sifted.readers.columns import gold_column, pair_columns
from sifted.readers.corpus import cells_as_texts
from sifted.readers.inputs import ReadOptions, open_table
from sifted.readers.table import InputTable
from sifted.text.inputs import Texts, as_sequence, as_text, check_aligned

_UNSCORED = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-")


@dataclass(frozen=True)
class ScoredPairs:
    name: str
    left: list[str]
    right: list[str]
    gold: Floats  # (pairs,)


def read_scored_pairs(
    path: PathLike,
    options: ReadOptions,
    columns: Sequence[str] = (),
    gold: str | None = None,
    gold_file: PathLike | None = None,
) -> ScoredPairs:
    """Scores come from `gold_file`, a column, or a score file named after the pairs' file.

    Pairs without a score are left out, with a warning.
    """
    table = open_table(path, options, [*columns, gold], has_columns=True)
    texts = pair_columns(table, columns)
    scored_in = None if gold_file else gold_column(table, gold, texts)
    wanted = texts if scored_in is None else [*texts, scored_in]
    read: list[list[object]] = [[] for _ in wanted]
    for batch in table.batches(wanted, "Reading"):
        for cells, more in zip(read, batch, strict=True):
            cells += more
    left, right = (cells_as_texts(table, at, cells) for at, cells in zip(texts, read, strict=False))
    if scored_in is None:
        scores = _scores_beside(table, gold_file or score_file_of(path), len(left))
    else:
        scores = [_score(cell, table.name, row) for row, cell in enumerate(read[2], 1)]
    return _without_unscored(table.name, left, right, scores)


def scored_pairs_of(name: str, left: Texts, right: Texts, gold: Iterable[object]) -> ScoredPairs:
    """From columns in memory. A score of None or NaN leaves its pair out, with a warning."""
    left_texts = [as_text(text) for text in as_sequence(left)]
    right_texts = [as_text(text) for text in as_sequence(right)]
    check_aligned(left_texts, right_texts)
    scores = [_score(cell, name, row) for row, cell in enumerate(gold, 1)]
    if len(scores) != len(left_texts):
        raise SiftedError(f"There are {len(left_texts):,} pairs. Give a score for each.")
    return _without_unscored(name, left_texts, right_texts, scores)


def _without_unscored(
    name: str, left: Sequence[str], right: Sequence[str], scores: list[float]
) -> ScoredPairs:
    kept = [at for at, score in enumerate(scores) if not math.isnan(score)]
    if len({scores[at] for at in kept}) < 2 or len(kept) < 3:
        raise SiftedError(
            f"{name} has {pluralise(len(kept), 'scored pair')}. A correlation needs at least "
            "3, and scores that differ."
        )
    if len(kept) < len(scores):
        warn(f"{name}: left out {pluralise(len(scores) - len(kept), 'pair')} with no score.")
    return ScoredPairs(
        name, [left[i] for i in kept], [right[i] for i in kept], np.array(scores)[kept]
    )


def score_file_of(path: PathLike) -> Path | None:
    """SemEval's STS.gs.x.txt for STS.input.x.txt, or ClinicalSTS's x.gs.sim.txt for x.txt."""
    pairs = Path(path)
    found = list(pairs.parent.glob(f"{glob.escape(pairs.stem)}.gs.*"))
    if ".input." in pairs.name:
        found.append(pairs.with_name(pairs.name.replace(".input.", ".gs.")))
    return found[0] if len(found) == 1 and found[0].is_file() else None


def _scores_beside(table: InputTable, path: PathLike | None, pairs: int) -> list[float]:
    if path is None:
        raise SiftedError(
            f"{table.name}: cannot tell which of {', '.join(table.columns[:20])} holds the scores. "
            "Give --gold-column, or --gold with a file of one score a line."
        )
    source = Source(path)
    scores = [_score(line, source.name, row) for row, line in enumerate(source.lines(), 1)]
    while len(scores) > pairs and math.isnan(scores[-1]):
        scores.pop()
    if len(scores) != pairs:
        raise SiftedError(
            f"{source.name} has {pluralise(len(scores), 'line')}, but {table.name} has "
            f"{pluralise(pairs, 'pair')}. Give a line for each pair; an empty one means no score."
        )
    return scores


def _score(cell: object, name: str, row: int) -> float:
    """A number, with a decimal point or comma. NaN means that there is none."""
    text = str(int(cell) if isinstance(cell, bool) else cell)
    text = unicodedata.normalize("NFKC", text).strip().replace("\u2212", "-")
    if text.lower() in _UNSCORED:
        return math.nan
    try:
        if math.isfinite(score := float(text.replace(",", "."))):
            return score
    except ValueError:
        pass
    raise SiftedError(
        f"{name}, row {row}: the score {text[:40]!r} is not a number. Mend it, leave it empty, or "
        "choose another column with --gold-column."
    )
