"""The page of copies and changed texts. Totals cover every row; lists are truncated."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from sifted.duplicates.matches import MatchArrays
from sifted.duplicates.options import MergeOptions
from sifted.io.files.streams import PathLike
from sifted.io.records import Records
from sifted.io.writers.pages import write_page
from sifted.kernel.arrays import Int64s, Mask
from sifted.notes.comparison.order import common_affix_lengths
from sifted.notes.lexicon import Lexicon
from sifted.notes.reader import reader_of

_MAX_GROUPS = 500
_MAX_CHANGES = 2000
_MAX_DOCUMENTS = 1000
_MAX_IDS_PER_GROUP = 8
_MAX_SEARCHED_IDS = 1000  # of a group
_MAX_HEADING_LENGTH = 60
_MAX_VARIANTS_PER_GROUP = 3
_MAX_EXCERPT_WORDS = 80
_CONTEXT_WORDS = 20  # shown before the first difference

_BINS = 100  # one for each hundredth of cosine
_BINS_PER_LABEL = 5
_ROUNDING_MARGIN = 1e-4  # in bins, so that float32's 0.9 falls in bin 90


# A text as runs of words, each with whether it differs from the other text.
_Runs: TypeAlias = list[tuple[bool, str]]


def write_copies_page(
    path: Path,
    inputs: Sequence[PathLike],
    records: Records,
    reference: Records,
    result: MatchArrays,
    options: MergeOptions,
) -> None:
    """Write the page. Without a reference, pass `records` as `reference` too."""
    if options.merge == "overlap":  # the page then shows overlaps in place of cosines
        result = result._replace(similarity=result.overlap)
    is_heading = _bare_headings(records)
    result = _without(result, is_heading)
    duplicates_per_group = np.bincount(result.group[~result.keep], minlength=1)
    kind_counts = Counter(filter(None, result.conflict))
    quotas = _quotas(kind_counts)
    document_label, documents = _copied_shares(records, result, is_heading)
    write_page(
        path,
        inputs,
        Path(__file__).parent,
        total=int((~is_heading).sum()),
        headings=int(is_heading.sum()),
        searched_ids=_MAX_SEARCHED_IDS,
        duplicates=int(duplicates_per_group.sum()),
        changed=kind_counts.total(),
        has_reference=reference is not records,
        options=options,
        measure="overlap" if options.merge == "overlap" else "cosine",
        bins=list(_histogram(result, options.threshold)),
        bins_per_label=_BINS_PER_LABEL,
        group_count=int(np.count_nonzero(duplicates_per_group)),
        groups=list(_largest_groups(records, reference, result, duplicates_per_group)),
        kinds=[(kind, quotas[kind], count) for kind, count in kind_counts.most_common()],
        changes=list(_closest_changes(records, reference, result, dict(quotas))),
        document_label=document_label,
        document_count=len(documents),
        documents=documents[:_MAX_DOCUMENTS],
    )


def _bare_headings(records: Records) -> Mask:
    """Which sentences are only a heading. Every note has those, so they say nothing of copying."""
    if "start" not in records.places:
        return np.zeros(len(records.texts), bool)
    name_of = cache(reader_of(Lexicon(None)).headings.name_of)
    *_, sections = records.places.values()
    pairs = zip(records.texts, sections, strict=True)
    short = (
        (text.rstrip(", "), own) if len(text) <= _MAX_HEADING_LENGTH else ("", "")
        for text, own in pairs
    )
    return np.array(
        [text.endswith(":") or (bool(own) and name_of(text) == own) for text, own in short], bool
    )


def _without(result: MatchArrays, rows: Mask) -> MatchArrays:
    """The result as if those rows had no match."""
    return result._replace(
        duplicate_of=np.where(rows, -1, result.duplicate_of),
        changed_from=np.where(rows, -1, result.changed_from),
        similarity=np.where(rows, np.nan, result.similarity),
        conflict=["" if is_out else x for x, is_out in zip(result.conflict, rows, strict=True)],
    )


def _histogram(result: MatchArrays, threshold: float) -> Iterator[dict[str, Any]]:
    """Count the merged and the changed texts by their cosine with their representative."""
    matched = ~np.isnan(result.similarity)
    bins = (result.similarity[matched] * _BINS + _ROUNDING_MARGIN).astype(int)
    bins = bins.clip(0, _BINS - 1)
    merged = np.bincount(bins[~result.keep[matched]], minlength=_BINS)
    changed = np.bincount(bins[result.keep[matched]], minlength=_BINS)
    totals = merged + changed
    tallest = max(totals.max(), 1)
    lowest = min(int(threshold * _BINS) - 1, bins.min(initial=_BINS - 1))
    for step in range(lowest - lowest % _BINS_PER_LABEL, _BINS):
        yield {
            "step": step,
            "merged": int(merged[step]),
            "changed": int(changed[step]),
            # On a square-root scale, or the exact copies would flatten all the rest.
            "height": round(100 * float(np.sqrt(totals[step] / tallest)), 1),
        }


def _largest_groups(
    records: Records, reference: Records, result: MatchArrays, duplicates_per_group: Int64s
) -> Iterator[dict[str, Any]]:
    by_size = np.argsort(-duplicates_per_group, kind="stable")[:_MAX_GROUPS].tolist()
    largest = [group for group in by_size if duplicates_per_group[group]]
    duplicate_rows: dict[int, list[int]] = defaultdict(list)
    for row in np.flatnonzero(np.isin(result.group, largest) & ~result.keep).tolist():
        duplicate_rows[int(result.group[row])].append(row)
    for group in largest:
        rows = duplicate_rows[group]
        representative = int(result.duplicate_of[rows[0]])
        text = reference.texts[representative]
        distinct = dict.fromkeys([text, *(records.texts[row] for row in rows)])
        # Texts that differ only in white space look alike. The first is the representative.
        variants = list(dict.fromkeys(" ".join(variant.split()) for variant in distinct))[1:]
        yield {
            "size": len(rows) + 1,
            "id": reference.ids[representative],
            "text": " ".join(text.split()),
            "ids": [records.ids[row] for row in rows[:_MAX_IDS_PER_GROUP]],
            "other_ids": [records.ids[row] for row in rows[_MAX_IDS_PER_GROUP:_MAX_SEARCHED_IDS]],
            "variants": variants[:_MAX_VARIANTS_PER_GROUP],
        }


def _closest_changes(
    records: Records, reference: Records, result: MatchArrays, quotas: dict[str, int]
) -> Iterator[dict[str, Any]]:
    rows = np.flatnonzero(result.changed_from >= 0)
    for row in rows[np.argsort(-result.similarity[rows], kind="stable")].tolist():
        kind = result.conflict[row]
        if not quotas[kind]:
            continue
        quotas[kind] -= 1
        representative = int(result.changed_from[row])
        old, new = _highlight(reference.texts[representative].split(), records.texts[row].split())
        yield {
            "kind": kind,
            "similarity": float(result.similarity[row]),
            "old_id": reference.ids[representative],
            "new_id": records.ids[row],
            "old": old,
            "new": new,
        }


def _quotas(kind_counts: Counter[str]) -> dict[str, int]:
    """How many changes of each kind to list, so that a common kind does not push out a rare one."""
    quotas: dict[str, int] = {}
    remaining = _MAX_CHANGES
    for kind, count in reversed(kind_counts.most_common()):
        kinds_left = len(kind_counts) - len(quotas)
        quotas[kind] = min(count, remaining // kinds_left)
        remaining -= quotas[kind]
    return quotas


def _highlight(old: list[str], new: list[str]) -> tuple[_Runs, _Runs]:
    """An excerpt of each text, from just before the first difference, with differences marked."""
    prefix, _ = common_affix_lengths(old, new)
    start = max(prefix - _CONTEXT_WORDS, 0)
    stop = start + _MAX_EXCERPT_WORDS
    old_plain = [word.lower().rstrip(".,;") for word in old[start:stop]]
    new_plain = [word.lower().rstrip(".,;") for word in new[start:stop]]
    if old_plain == new_plain:  # they differ only in case or in a mark
        old_plain, new_plain = old[start:stop], new[start:stop]
    blocks = SequenceMatcher(None, old_plain, new_plain, autojunk=False).get_matching_blocks()
    old_unchanged = {block.a + i for block in blocks for i in range(block.size)}
    new_unchanged = {block.b + i for block in blocks for i in range(block.size)}
    return _excerpt(old, start, stop, old_unchanged), _excerpt(new, start, stop, new_unchanged)


def _excerpt(words: list[str], start: int, stop: int, unchanged: set[int]) -> _Runs:
    """`unchanged` has positions that count from `start`."""
    flagged = [(i not in unchanged, word) for i, word in enumerate(words[start:stop])]
    if start > 0:
        flagged.insert(0, (False, "…"))
    if len(words) > stop:
        flagged.append((False, "…"))
    runs = groupby(flagged, lambda pair: pair[0])
    return [(differs, " ".join(word for _, word in run)) for differs, run in runs]


def _copied_shares(
    records: Records, result: MatchArrays, is_heading: Mask
) -> tuple[str, list[dict[str, Any]]]:
    """The share of each document's characters that is copied or changed, most copied first.

    Without sentences, the values of `within` or the patients take the place of documents. The name
    of the column that was used is returned too.
    """
    columns = records.places or {x: y for x, y in records.others.items() if x != "date"}
    if not columns:
        return "", []
    label = next(iter(columns))
    index_of: dict[str, int] = {}
    documents = np.array(
        [index_of.setdefault(str(name), len(index_of)) for name in columns[label]], np.int64
    )
    if not index_of:
        return label, []
    lengths = np.array([len(text) for text in records.texts]) * ~is_heading
    text_counts = np.bincount(documents, ~is_heading).astype(int).tolist()
    characters = np.maximum(np.bincount(documents, lengths), 1)
    copied = (np.bincount(documents, lengths * ~result.keep) / characters).tolist()
    changed = (np.bincount(documents, lengths * (result.changed_from >= 0)) / characters).tolist()
    rows = [
        {"name": name, "texts": text_counts[i], "copied": copied[i], "changed": changed[i]}
        for name, i in index_of.items()
    ]
    return label, sorted(rows, key=lambda row: (-row["copied"], -row["changed"]))
