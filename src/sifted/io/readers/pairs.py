"""Read pairs of texts with their gold similarity scores."""

import glob
import math
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sifted.errors import SiftedError, pluralise, warn
from sifted.io.files.streams import PathLike, Source
from sifted.io.readers import names
from sifted.io.readers.columns import gold_column, pair_columns
from sifted.io.readers.inputs import ReadOptions, open_table
from sifted.io.readers.table import InputTable
from sifted.io.readers.texts import cells_as_texts
from sifted.kernel.arrays import Floats
from sifted.kernel.batches import Texts, as_sequence, as_text, check_aligned

_MISSING_SCORES = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-")
_MIN_PAIRS = 3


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
    """Read a file of pairs. Pairs without a score are left out, with a warning.

    The scores come from `gold_file`, else from a column (which `gold` may name), else from the
    file that `find_score_file` finds.
    """
    table = open_table(path, options, columns, other_columns=[gold], has_columns=True)
    text_columns = pair_columns(table, columns)
    score_column = None if gold_file else gold_column(table, gold, text_columns)
    needed = text_columns if score_column is None else [*text_columns, score_column]
    cells = _read_columns(table, needed)
    left = cells_as_texts(table, text_columns[0], cells[0])
    right = cells_as_texts(table, text_columns[1], cells[1])
    if score_column is None:
        scores = _read_score_file(table, gold_file or find_score_file(path), len(left))
    else:
        scores = _parse_scores(cells[2], table.name)
    return _without_unscored(table.name, left, right, scores)


def read_pairs(path: PathLike, options: ReadOptions) -> list[tuple[str, str]]:
    """Read a file of pairs that belong together. It must not have scores."""
    table = open_table(path, options, names.PAIR_SIDES, has_columns=True)
    columns = pair_columns(table, ())
    if any(names.normalise_name(name) in names.GOLD for name in table.columns):
        raise SiftedError(
            f"{table.name} has scores, but these pairs must all belong together. Keep the alike "
            "ones and remove that column, or give the file to --tune."
        )
    cells = _read_columns(table, columns)
    left, right = (cells_as_texts(table, *side) for side in zip(columns, cells, strict=True))
    return list(zip(left, right, strict=True))


def scored_pairs_from_columns(
    name: str, left: Texts, right: Texts, gold: Iterable[object]
) -> ScoredPairs:
    """Pairs from columns in memory. A pair scored None or NaN is left out, with a warning."""
    left_texts = [as_text(text) for text in as_sequence(left)]
    right_texts = [as_text(text) for text in as_sequence(right)]
    check_aligned(left_texts, right_texts)
    scores = _parse_scores(gold, name)
    if len(scores) != len(left_texts):
        raise SiftedError(f"There are {len(left_texts):,} pairs. Give a score for each.")
    return _without_unscored(name, left_texts, right_texts, scores)


def find_score_file(path: PathLike) -> Path | None:
    """The file of scores that is published beside a file of pairs, if there is exactly one.

    That is SemEval's STS.gs.x.txt for STS.input.x.txt, or ClinicalSTS's x.gs.sim.txt for x.txt.
    """
    path = Path(path)
    candidates = list(path.parent.glob(f"{glob.escape(path.stem)}.gs.*"))
    if ".input." in path.name:
        candidates.append(path.with_name(path.name.replace(".input.", ".gs.")))
    return candidates[0] if len(candidates) == 1 and candidates[0].is_file() else None


def _read_columns(table: InputTable, columns: Sequence[int]) -> list[list[object]]:
    whole_columns: list[list[object]] = [[] for _ in columns]
    for batch in table.batches(columns, "Reading"):
        for whole_column, cells in zip(whole_columns, batch, strict=True):
            whole_column += cells
    return whole_columns


def _without_unscored(
    name: str, left: Sequence[str], right: Sequence[str], scores: list[float]
) -> ScoredPairs:
    kept = [i for i, score in enumerate(scores) if not math.isnan(score)]
    if len({scores[i] for i in kept}) < 2 or len(kept) < _MIN_PAIRS:
        raise SiftedError(
            f"{name} has {pluralise(len(kept), 'scored pair')}. A correlation needs at least "
            f"{_MIN_PAIRS}, and scores that differ."
        )
    if len(kept) < len(scores):
        warn(f"{name}: left out {pluralise(len(scores) - len(kept), 'pair')} with no score.")
    return ScoredPairs(
        name, [left[i] for i in kept], [right[i] for i in kept], np.array(scores)[kept]
    )


def _read_score_file(table: InputTable, path: PathLike | None, pair_count: int) -> list[float]:
    if path is None:
        raise SiftedError(
            f"{table.name}: cannot tell which of {names.listed_names(table.columns)} holds the "
            "scores. Give --gold-column, or --gold with a file of one score a line."
        )
    source = Source(path)
    scores = _parse_scores(source.lines(), source.name)
    while len(scores) > pair_count and math.isnan(scores[-1]):
        scores.pop()
    if len(scores) != pair_count:
        raise SiftedError(
            f"{source.name} has {pluralise(len(scores), 'line')}, but {table.name} has "
            f"{pluralise(pair_count, 'pair')}. Give a line for each pair; an empty one means no "
            "score."
        )
    return scores


def _parse_scores(cells: Iterable[object], name: str) -> list[float]:
    return [_parse_score(cell, name, row) for row, cell in enumerate(cells, 1)]


def _parse_score(cell: object, name: str, row: int) -> float:
    """Parse a number with a decimal point or comma. A missing score is NaN."""
    text = str(int(cell) if isinstance(cell, bool) else cell)
    text = unicodedata.normalize("NFKC", text).strip().replace("\N{MINUS SIGN}", "-")
    if text.lower() in _MISSING_SCORES:
        return math.nan
    try:
        score = float(text.replace(",", "."))
    except ValueError:
        score = math.nan
    if not math.isfinite(score):
        raise SiftedError(
            f"{name}, row {row}: the score is not a number. Mend it, leave it empty, or choose "
            "another column with --gold-column."
        )
    return score
