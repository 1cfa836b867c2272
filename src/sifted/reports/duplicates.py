"""The page that `sifted dedupe --report` writes. Totals cover every row; lists are cut short."""

import base64
import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from sifted.common.terminal import printable
from sifted.duplicates.order import common_ends
from sifted.duplicates.result import Duplicates
from sifted.files.atomic import atomic_write
from sifted.readers.corpus import Records

MOST_GROUPS, MOST_CHANGES, MOST_DOCUMENTS = 500, 2000, 1000
_MEMBERS, _WORDS, _CONTEXT, _CHARACTERS = 8, 80, 20, 500
_HERE = Path(__file__).parent


def write_report(
    path: Path, own: Records, known: Records, found: Duplicates, *, threshold: float, merge: str
) -> None:
    """`known` is what the findings point to: the reference, or else `own` itself."""
    import jinja2

    script = (_HERE / "duplicates.js").read_text(encoding="utf-8")
    sizes = np.bincount(found.group[~found.keep], minlength=1)
    kinds = Counter(filter(None, found.conflict))
    label, documents = _documents(own, found)
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters["n"] = "{:,}".format
    environment.filters["text"] = _cut
    page = environment.from_string((_HERE / "duplicates.html").read_text(encoding="utf-8")).render(
        total=len(own.texts),
        duplicates=int(sizes.sum()),
        changed=kinds.total(),
        referenced=known is not own,
        threshold=threshold,
        merge=merge,
        bins=list(_histogram(found, threshold)),
        group_count=int(np.count_nonzero(sizes)),
        groups=list(_groups(own, known, found, sizes)),
        kinds=kinds.most_common(),
        changes=list(_changes(own, known, found, kinds)),
        document_label=label,
        document_count=len(documents),
        documents=documents[:MOST_DOCUMENTS],
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    with atomic_write(path) as draft:
        draft.write_bytes(page.encode())


def _cut(value: object) -> str:
    text = str(value)
    return printable(text[:_CHARACTERS]) + " …" * (len(text) > _CHARACTERS)


def _histogram(found: Duplicates, threshold: float) -> Iterator[dict[str, Any]]:
    """For each hundredth of cosine, the texts that are that close to their representative."""
    tied = ~np.isnan(found.similarity)
    steps = np.minimum((found.similarity[tied] * 100 + 1e-4).astype(int), 99)
    merged = np.bincount(steps[~found.keep[tied]], minlength=100)
    changed = np.bincount(steps[found.keep[tied]], minlength=100)
    tallest = max((merged + changed).max(), 1)
    for step in range(min(int(threshold * 100) - 1, steps.min(initial=99)) // 5 * 5, 100):
        both = merged[step] + changed[step]
        yield {
            "step": step,
            "merged": int(merged[step]),
            "changed": int(changed[step]),
            # By the square root, or the exact copies would flatten all the rest.
            "height": round(100 * float(np.sqrt(both / tallest)), 1),
        }


def _groups(
    own: Records, known: Records, found: Duplicates, sizes: Any
) -> Iterator[dict[str, Any]]:
    largest = [x for x in np.argsort(-sizes, kind="stable")[:MOST_GROUPS].tolist() if sizes[x]]
    members: dict[int, list[int]] = defaultdict(list)
    for row in np.flatnonzero(np.isin(found.group, largest) & ~found.keep).tolist():
        members[int(found.group[row])].append(row)
    for group in largest:
        rows = members[group]
        first = int(found.duplicate_of[rows[0]])
        texts = dict.fromkeys([known.texts[first], *(own.texts[row] for row in rows)])
        forms = list(dict.fromkeys(" ".join(text.split()) for text in texts))
        yield {
            "size": len(rows) + 1,
            "id": known.ids[first],
            "text": known.texts[first],
            "ids": [own.ids[row] for row in rows[:_MEMBERS]],
            "forms": forms[1:4],
        }


def _changes(
    own: Records, known: Records, found: Duplicates, kinds: Counter[str]
) -> Iterator[dict[str, Any]]:
    """The closest of each kind, so that a common kind does not push out a rare one."""
    room, left = {}, MOST_CHANGES
    for done, (kind, count) in enumerate(reversed(kinds.most_common())):
        room[kind] = min(count, left // (len(kinds) - done))
        left -= room[kind]
    rows = np.flatnonzero(found.changed_from >= 0)
    for row in rows[np.argsort(-found.similarity[rows], kind="stable")].tolist():
        if room[kind := found.conflict[row]]:
            room[kind] -= 1
            other = int(found.changed_from[row])
            old, new = _marked(known.texts[other].split(), own.texts[row].split())
            yield {
                "kind": kind,
                "similarity": float(found.similarity[row]),
                "old_id": known.ids[other],
                "new_id": own.ids[row],
                "old": old,
                "new": new,
            }


def _marked(old: list[str], new: list[str]) -> list[list[tuple[bool, str]]]:
    """For each text, from just before the first difference: runs of words, and if they differ."""
    start = max(common_ends(old, new)[0] - _CONTEXT, 0)
    shown = [words[start : start + _WORDS] for words in (old, new)]
    folded = [[word.lower().strip(".,;") for word in words] for words in shown]
    same = SequenceMatcher(None, folded[0], folded[1], autojunk=False).get_matching_blocks()
    marked = []
    for side, (words, whole) in enumerate(zip(shown, (old, new), strict=True)):
        kept = {block[side] + at for block in same for at in range(block.size)}
        flagged = [(at not in kept, word) for at, word in enumerate(words)]
        flagged = (
            [(False, "…")] * (start > 0) + flagged + [(False, "…")] * (len(whole) > start + _WORDS)
        )
        runs = groupby(flagged, lambda pair: pair[0])
        marked.append([(differs, " ".join(word for _, word in run)) for differs, run in runs])
    return marked


def _documents(own: Records, found: Duplicates) -> tuple[str, list[dict[str, Any]]]:
    """Shares by characters, most copied first: for documents, or else the values of --within."""
    label, names = next(iter((own.places or own.others).items()), ("", []))
    numbers: dict[str, int] = {}
    of_row = np.array([numbers.setdefault(str(name), len(numbers)) for name in names], np.int64)
    if not numbers:
        return label, []
    lengths = np.array([len(text) for text in own.texts])
    whole, copied, changed = (
        np.bincount(of_row, lengths * rows) for rows in (1, ~found.keep, found.changed_from >= 0)
    )
    whole = np.maximum(whole, 1)
    columns = (
        numbers,
        np.bincount(of_row).tolist(),
        (copied / whole).tolist(),
        (changed / whole).tolist(),
    )
    keys = ("name", "texts", "copied", "changed")
    rows = [dict(zip(keys, row, strict=True)) for row in zip(*columns, strict=True)]
    return label, sorted(rows, key=lambda row: (-row["copied"], -row["changed"]))
