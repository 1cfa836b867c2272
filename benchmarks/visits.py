"""Make a patient's visits from one real note by seeded edits, and record what was edited."""

import re
import textwrap
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

import sifted

DRUGS = [
    "aspirin",
    "metformin",
    "lisinopril",
    "atenolol",
    "warfarin",
    "coumadin",
    "prednisone",
    "ibuprofen",
    "tylenol",
    "lasix",
    "insulin",
    "albuterol",
    "lipitor",
    "heparin",
    "morphine",
    "lidocaine",
    "marcaine",
    "amoxicillin",
    "paracetamol",
    "omeprazole",
    "metoprolol",
    "norvasc",
    "plavix",
    "synthroid",
    "vicodin",
    "percocet",
    "keflex",
    "ancef",
    "fentanyl",
    "versed",
    "meloxicam",
]
DRUG = re.compile(rf"\b(?:{'|'.join(DRUGS)})\b", re.IGNORECASE)
DOSE = re.compile(r"(?<![\d.,/-])\d+(?= ?(?:mg|mcg|ml|cc|units|cm|mm|days|weeks)\b)", re.IGNORECASE)
NEGATED = re.compile(r"(?<=\w )(?:no|not) (?=\w)|^No (?=\w+ \w)")
AFFIRMED = re.compile(r"\b(?:is|was|has|does) (?=\w)")
EDITS = ("dose", "drug", "negation", "removal", "addition", "reversal")


@dataclass(frozen=True)
class Piece:
    """A sentence, with the text before it. A removed one stays in its place, and is not written."""

    gap: str
    text: str
    section: str
    is_heading: bool
    is_removed: bool = False


class Edit(NamedTuple):
    name: str
    change: str  # that it should be reported as
    start: int
    end: int
    before: str


class Visit(NamedTuple):
    text: str
    edits: list[Edit]
    layout: str  # "", "moved" or "wrapped"


def pieces_of(text):
    pieces, end, section = [], 0, ""
    for sentence in sifted.Note(text).sentences:
        is_heading = sentence.section != section or sentence.text.endswith(":")
        pieces.append(
            Piece(text[end : sentence.start], sentence.text, sentence.section, is_heading)
        )
        end, section = sentence.end, sentence.section
    return pieces


def edited_text(name, text, random):
    """The sentence after the edit, or None if it has nothing to edit."""
    pattern = {"dose": DOSE, "drug": DRUG, "negation": NEGATED}[name]
    match = pattern.search(text)
    if name == "negation" and not match:
        match = AFFIRMED.search(text)
        return match and f"{text[: match.end()]}not {text[match.end() :]}"
    if not match:
        return None
    rest = text[match.end() :]
    if name == "negation":
        return text[: match.start()] + (rest if match.start() else rest[0].upper() + rest[1:])
    if name == "dose":
        return f"{text[: match.start()]}{int(match[0]) + random.randint(1, 50)}{rest}"
    drug = random.choice([x for x in DRUGS if x != match[0].lower()])
    return text[: match.start()] + (drug.title() if match[0][0].isupper() else drug) + rest


def is_plain(pieces, i):
    """Whether a sentence can go, or get a neighbour, and leave a note that reads as before."""
    trio = pieces[i - 1 : i + 2] if i else []
    if len(trio) < 3 or any(x.is_removed for x in trio) or pieces[i].is_heading:
        return False
    is_list = "\n" in pieces[i].gap and pieces[i].gap == pieces[i + 1].gap
    is_prose = all(x.text.endswith(".") for x in trio[:2]) and pieces[i + 1].text[0].isupper()
    return (is_list or is_prose) and sum(x.section == pieces[i].section for x in pieces) > 3


def make_edits(pieces, history, others, random):
    """Edit the pieces in place. Return each edit's name, and the piece that was there."""
    made = {}
    for name in random.sample(EDITS, 4):
        free = [i for i, x in enumerate(pieces) if not made.keys() & {i - 1, i, i + 1}]
        random.shuffle(free)
        for i in free:
            piece, new = pieces[i], None
            is_untouched = i not in history and not piece.is_removed
            if name == "reversal":
                new = history.pop(i, None)
            elif name == "addition":
                if piece.is_removed and i not in history and not pieces[i - 1].is_removed:
                    new = replace(piece, text=random.choice(others), is_removed=False)
            elif name == "removal":
                if is_untouched and is_plain(pieces, i):
                    new = replace(piece, is_removed=True)
            elif is_untouched and (text := edited_text(name, piece.text, random)):
                new = replace(piece, text=text)
            if new:
                made[i], pieces[i] = (name, piece), new
                if name not in ("reversal", "addition"):
                    history[i] = piece
                break
    return made


def wrapped(text, width):
    """Break long lines at spaces. No offset changes."""

    def wrap(line):
        options = {"break_long_words": False, "break_on_hyphens": False, "expand_tabs": False}
        parts = textwrap.wrap(
            line, width, drop_whitespace=False, replace_whitespace=False, **options
        )
        return re.sub("\0 | \0", "\n", "\0".join(parts)).replace("\0", "")

    return "\n".join(map(wrap, text.split("\n")))


def written(pieces, order, made, seen, layout, random):
    text, edits = "", []
    for i in order:
        piece = pieces[i]
        if not piece.is_removed:
            # The note's first section needs a gap before it when it moves.
            text += (piece.gap or "\n\n" * bool(text) * (i == 0)) + piece.text
        if i in made:
            name, old = made[i]
            change = {"removal": "removed", "addition": "new"}.get(name, "changed")
            if not piece.is_removed and (i, piece.text) in seen:
                change = "restored"
            start = len(text) - len(piece.text) * (not piece.is_removed)
            before = "" if old.is_removed else old.text
            edits.append(Edit(name, change, start, len(text), before))
    seen.update((i, x.text) for i, x in enumerate(pieces) if not x.is_removed)
    return Visit(
        wrapped(text, random.randint(60, 100)) if layout == "wrapped" else text, edits, layout
    )


def visits_of(note, others, random, count):
    """`others` are sentences to add. One visit in four moves a section, and one is re-wrapped."""
    pieces = pieces_of(note)
    for i in reversed(range(len(pieces))):  # places where a sentence may be added
        if is_plain(pieces, i) and random.random() < 0.15:
            pieces.insert(i, replace(pieces[i], is_removed=True))
    sections = [list(x) for _, x in groupby(range(len(pieces)), lambda i: pieces[i].section)]
    history, seen = {}, set()
    yield written(pieces, range(len(pieces)), {}, seen, "", random)
    for _ in range(count - 1):
        layout = random.choice(["", "", "moved", "wrapped"])
        # A section that follows a missing final stop would not be a section to a reader either.
        movable = [
            k
            for k, own in enumerate(sections)
            if pieces[own[0]].section
            and own[0]
            and (
                "\n" in pieces[own[0]].gap
                or all(pieces[i].text[-1] == "." for i in (own[0] - 1, own[-1]))
            )
        ]
        if layout == "moved" and len(movable) > 1:
            a, b = random.sample(movable, 2)
            sections[a], sections[b] = sections[b], sections[a]
        made = make_edits(pieces, history, others, random)
        yield written(pieces, [i for own in sections for i in own], made, seen, layout, random)
