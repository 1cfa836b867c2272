"""The page for reviewing charts. A browser reads one patient's data at a time."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from sifted.charts.charts import Chart
from sifted.charts.comparing import ComparedLine, ComparedNote
from sifted.charts.facts import Event, value_text
from sifted.charts.lines import CHANGES, COPIED, REMOVED
from sifted.io.files.streams import PathLike
from sifted.io.values import cell_text, distinct_names
from sifted.io.writers.pages import script_json, write_page
from sifted.notes.mentions import MentionReader
from sifted.notes.vocabulary.concept import DRUG

# A number keeps its sign and its point, so that -4 is replaced whole.
_WORD_OR_SPACE = re.compile(r"\s+|(?:(?<![\w.])[-+−<>≤≥]*\.?(?=\d))?\w+(?:[.,/]\d+)*|.")
_MAX_COMPARED_PIECES = 600  # a longer sentence is shown as replaced whole


class ComparedChart(NamedTuple):
    chart: Chart
    notes: list[ComparedNote]
    events: list[list[Event]]


def write_chart_page(
    path: Path, inputs: Sequence[PathLike], charts: list[ComparedChart], reader: MentionReader
) -> None:
    vocabulary = reader.vocabulary

    @cache
    def drugs_in(text: str) -> str:
        """The names and classes of its drugs, for a search."""
        named = (x.concept for x in reader.read(text) if x.concept is not None)
        drugs = [x for x in named if vocabulary.concept(x).kind == DRUG]
        names = {vocabulary.concept(x).name for drug in drugs for x in vocabulary.above(drug)}
        return "|".join(sorted(names.union(*(vocabulary.concept(x).synonyms for x in drugs))))

    later = Counter(x.change for own in charts for note in own.notes[1:] for x in note.lines)
    write_page(
        path,
        inputs,
        Path(__file__).parent,
        patients=script_json(distinct_names(_name_of(own.chart) for own in charts)),
        charts=[script_json(list(_notes(own, reader, drugs_in))) for own in charts],
        notes=sum(len(own.notes) for own in charts),
        counts={kind: later[kind] for kind in CHANGES},
    )


def _name_of(chart: Chart) -> str:
    group = chart.notes[0].group
    return ", ".join(group) if isinstance(group, tuple) else str(group or "all notes")


def _notes(
    own: ComparedChart, reader: MentionReader, drugs_in: Callable[[str], str]
) -> Iterator[dict[str, Any]]:
    standing = [[i for i, x in enumerate(note.lines) if x.change != REMOVED] for note in own.notes]

    def locate(position: int, offset: int) -> tuple[int, int]:
        """The note, and the number of its sentence at that offset."""
        numbers, lines = standing[position], own.notes[position].lines
        found = bisect_right(numbers, offset, key=lambda number: lines[number].end)
        return position, numbers[min(found, len(numbers) - 1)]

    keys = distinct_names(cell_text(record.id) or "?" for record in own.chart.notes)
    for position, (record, note) in enumerate(zip(own.chart.notes, own.notes, strict=True)):
        facts = [
            {
                "name": (concept := reader.vocabulary.concept(event.concept)).name,
                "kind": concept.kind,
                "event": event.name,
                "value": f"{value_text(event.evidence.quantity)} {event.frequency}".strip(),
                "sentence": locate(position, event.evidence.mention_start)[1],
            }
            for event in own.events[position]
        ]
        yield {
            "key": keys[position],
            "id": cell_text(record.id),
            "date": cell_text(record.date),
            "facts": facts,
            "sentences": list(
                _sentences(record.text, note, locate, drugs_in if position else None)
            ),
        }


def _sentences(
    text: str,
    note: ComparedNote,
    locate: Callable[[int, int], tuple[int, int]],
    drugs_in: Callable[[str], str] | None,
) -> Iterator[list[Any]]:
    """page.js names the parts of each."""
    end = 0
    for line in note.lines:
        gap = text[end : line.start].replace("\r\n", "\n")
        shown = line.text or " ".join(line.before.split())
        sentence: list[Any] = [
            gap,
            line.change,
            shown,
            line.origin and locate(*line.origin),
            int(line.end in note.context),
        ]
        if drugs_in and line.change != COPIED:
            sentence += [line.section, f"{drugs_in(line.text)}|{drugs_in(line.before)}"]
            if line.text and line.before:
                sentence += [line.difference, _edits(line)]
        yield sentence
        end = line.end
    if text[end:].strip():
        yield [text[end:], "", "", None]


def _edits(change: ComparedLine) -> list[tuple[str, str]]:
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
