"""The page for reviewing charts. A browser reads one patient's data at a time."""

import json
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any, TypeAlias

from typing import Any as Change, Any as Charts, Any as ComparedNote, Any as Origin
from sifted.charts.lines import CHANGES, COPIED, REMOVED
from sifted.io.files.streams import PathLike
from sifted.io.records import Record
from sifted.io.values import cell_text
from sifted.io.writers.pages import write_page

# Gives the position of a note in its chart, and of a sentence in that note.
_Locator: TypeAlias = Callable[[Origin], tuple[int, int]]

_WORD_OR_SPACE = re.compile(r"\s+|\w+(?:[.,/]\d+)*|.")
_MAX_COMPARED_PIECES = 600  # a longer sentence is shown as replaced whole


def write_chart_page(
    path: Path, inputs: Sequence[PathLike], charts: Charts, compared: list[list[ComparedNote]]
) -> None:
    patients = [_patient(charts.notes, chart) for chart in compared]
    values = {"patients": patients, "notes": len(charts.notes), "counts": charts.counts}
    write_page(path, inputs, Path(__file__).parent, **values)


def _patient(records: list[Record], chart: list[ComparedNote]) -> dict[str, Any]:
    places = {
        note.row: (position, [x.end for x in note.changes if x.change != REMOVED])
        for position, note in enumerate(chart)
    }

    def locate(origin: Origin) -> tuple[int, int]:
        position, ends = places[origin.row]
        return position, min(bisect_right(ends, origin.start), len(ends) - 1)

    notes = [_note(records[note.row], note, locate) for note in chart]
    data = json.dumps(notes, ensure_ascii=False, separators=(",", ":"))
    # With "<" escaped, no text can end the element that holds the data.
    data = data.replace("<", "\\u003c").encode(errors="backslashreplace").decode()
    group = records[chart[0].row].group
    name = ", ".join(group) if isinstance(group, tuple) else group or "all notes"
    return {"name": name, "notes": len(chart), "data": data}


def _note(record: Record, note: ComparedNote, locate: _Locator) -> dict[str, Any]:
    counts = Counter(change.change for change in note.changes)
    return {
        "id": str(record.id),
        "date": cell_text(record.date),
        "counts": {kind: counts[kind] for kind in CHANGES if counts[kind]},
        "sentences": list(_sentences(record.text, note, locate)),
    }


def _sentences(text: str, note: ComparedNote, locate: _Locator) -> Iterator[list[Any]]:
    """For each: the text before it, its change, its text, its source, whether it is context that
    must not be folded, and how it differs from what it replaces.
    """
    end = 0
    for change, origin in zip(note.changes, note.origins, strict=True):
        source = origin and locate(origin)
        gap = text[end : change.start].replace("\r\n", "\n")
        shown = change.text or " ".join(change.before.split())
        sentence: list[Any] = [gap, change.change, shown, source, change.end in note.context]
        if change.text and change.before and change.change != COPIED:
            sentence += [change.difference, _edits(change)]
        yield sentence
        end = change.end
    if text[end:].strip():
        yield [text[end:], "", "", None]


def _edits(change: Change) -> list[tuple[str, str]]:
    """The sentence in pieces, each "same", "old" or "new"."""
    old, new = (_WORD_OR_SPACE.findall(text) for text in (change.before, change.text))
    if len(old) + len(new) > _MAX_COMPARED_PIECES:
        return [("old", change.before), ("new", change.text)]
    old_keys, new_keys = ([" " if x.isspace() else x for x in pieces] for pieces in (old, new))
    matcher = SequenceMatcher(None, old_keys, new_keys, autojunk=False)
    edits: list[tuple[str, str]] = []
    removed = added = ""
    for tag, old_start, old_end, start, end in matcher.get_opcodes():
        piece = "".join(new[start:end])
        # A space between two replaced words belongs to one replacement.
        if tag == "equal" and not (piece.isspace() and (removed or added)):
            edits += [("old", removed), ("new", added), ("same", piece)]
            removed = added = ""
        else:
            removed += "".join(old[old_start:old_end])
            added += piece
    return [edit for edit in (*edits, ("old", removed), ("new", added)) if edit[1]]
