"""Decide what a note has removed. That is a claim about the patient, so it needs evidence."""

from collections import Counter
from collections.abc import Iterable, Sequence

from sifted.charts.lines import CHANGED, COPIED, NEW, Line
from sifted.notes.comparison.numbers import is_number
from sifted.notes.mentions import Evidence
from sifted.notes.statuses import ALLERGY, ASSERTED, ENDED, PRESENT, UNASSERTED
from sifted.notes.vocabulary.concept import CONDITION, DRUG, MEASUREMENT

# A section is a new version of an earlier one if it keeps more than this share of its lines, or if
# more than this share of its own are copied from there.
_MIN_KEPT_SHARE = 0.5
# Two notes are unrelated if their copies are less than this share of the shorter one's words, and
# that one has enough words to tell. Reports of one hospital share their header, and little else.
_MIN_COPIED_SHARE, _MIN_WORDS_TO_TELL = 0.25, 60
_MIN_COPIES_FROM_UNRELATED = 3  # in a section that is copied forward into another kind of note
_MIN_RESTATED_SHARE = 0.8  # of a sentence's words, within one sentence of the new note
_MAX_EDITED_WORDS = 1


class Content:
    """A note's sentences, by which it is seen to be made from another."""

    def __init__(self, lines: Iterable[Line]) -> None:
        self.lengths: Counter[tuple[str, ...]] = Counter()
        for line in lines:  # a copy may have other values
            self.lengths[tuple(line.own.names)] += len(line.own.words)
        self.words = self.lengths.total()

    def is_unrelated_to(self, other: "Content") -> bool:
        shorter = min(self.words, other.words)
        copied = (self.lengths & other.lengths).total()
        return shorter >= _MIN_WORDS_TO_TELL and copied < _MIN_COPIED_SHARE * shorter


def replaced_notes(
    section: str,
    old: list[Line],
    new: list[Line],
    successors: dict[Line, Line],
    unrelated: set[int],
) -> set[int]:
    """The notes that this section was copied from, whose lines it removes if it lacks them.

    A biopsy's "Diagnosis:" does not undo the last one, and a phone call does not stop every drug.
    """
    sizes = Counter(line.note for line in old)
    is_partial = len(successors) <= _MIN_KEPT_SHARE * len(old) and _is_update(section, new)
    if section and is_partial:
        return set()
    if old and section in old[0].line_words.state_lists:
        return set(sizes)
    kept = Counter(line.note for line in successors)
    copied = Counter(line.note for line in successors if successors[line].change == COPIED)

    def is_source(note: int) -> bool:
        keeps_most = kept[note] > _MIN_KEPT_SHARE * sizes[note] and 2 * copied[note] >= kept[note]
        if note in unrelated:
            return bool(section) and keeps_most and copied[note] >= _MIN_COPIES_FROM_UNRELATED
        is_mostly_copied = copied[note] > max(_MIN_KEPT_SHARE * len(new), 1)
        is_extract = bool(section) and copied[note] == len(new) > 0
        return kept[note] == sizes[note] or keeps_most or is_mostly_copied or is_extract

    return set(filter(is_source, sizes))


def _is_update(section: str, lines: list[Line]) -> bool:
    """Whether a section gives only what differs: "Unchanged except…", or "Increase warfarin"."""
    if not lines:
        return False
    line_words = lines[0].line_words
    is_drug_list = section.endswith("medications")
    cues = line_words.drug_update_cues if is_drug_list else line_words.update_cues
    return any(line.change != COPIED and not cues.isdisjoint(line.own.words) for line in lines)


def is_still_stated(gone: Line, note: Sequence[Line]) -> bool:
    """Whether the new note has the fact of a line that is gone, anywhere and in any words."""
    if not gone.own.names:
        return False  # a bare value, which belongs to the line before it
    facts = gone.wording.mentions
    if not facts:
        is_alone = not gone.parent
        return is_alone and any(_has_words_of(gone, x) for x in note if _is_new_text(x))
    own = {name for x in facts for name in _words_between(gone, x.mention_start, x.mention_end)}
    has_loose_number = any(map(is_number, set(gone.own.words) - own)) and not any(
        x.quantity for x in facts
    )
    if gone.line_words.reporting.issuperset(set(gone.own.names) - own) and not has_loose_number:
        return all(any(_states(line, gone, x) for line in note if line.body) for x in facts)
    # With more to say than its concepts, it lives on only in what was written anew.
    lines = list(filter(_is_new_text, note))
    lost = [fact for fact in facts if not any(_states(line, gone, fact) for line in lines)]
    if not lost:
        return True
    # A story is retold with other details. It is still told if its section has a condition of it.
    concept = gone.line_words.vocabulary.concept
    kinds = {x: concept(x.concept).kind for x in facts if x.concept is not None}
    told = [x for x in kinds if kinds[x] == CONDITION and _stance(x, gone) == PRESENT]
    lines = [line for line in lines if line.section == gone.section]
    is_retold = any(_states(line, gone, x, is_loose=True) for x in told for line in lines)
    return is_retold and DRUG not in map(kinds.get, lost)


def _is_new_text(line: Line) -> bool:
    """Whether it is new, or was given new words, and is not just an earlier line with an edit."""
    if line.change == CHANGED and line.before:
        return len(set(line.own.names).difference(line.before.own.names)) > _MAX_EDITED_WORDS
    return line.change == NEW and bool(line.body)


def _words_between(line: Line, start: int, end: int) -> Iterable[str]:
    return line.line_words.body(line.body[start:end]).words


def _has_words_of(gone: Line, line: Line) -> bool:
    words, negations = set(gone.own.words), gone.line_words.comparer.rules.negations
    if negations.isdisjoint(words) != negations.isdisjoint(line.own.words):
        return False
    shared = words.intersection(line.own.words)
    return line.inherited == gone.inherited and len(shared) >= _MIN_RESTATED_SHARE * len(words)


def _states(line: Line, gone: Line, fact: Evidence, *, is_loose: bool = False) -> bool:
    """A subtype states its parent, and loosely a parent its subtype. A dose may be left out."""
    vocabulary, sides = line.line_words.vocabulary, line.line_words.comparer.rules.sides
    if not is_loose and any(x in sides and x not in line.own.words for x in gone.own.words):
        return False
    above = vocabulary.above
    if not (is_loose or any(fact.concept in above(x) for x in line.wording.concepts)):
        return False
    for other in line.wording.mentions:
        if other.concept is None or _stance(other, line) != _stance(fact, gone):
            continue
        is_asserted = _stance(fact, gone) == PRESENT
        if is_loose and fact.concept is not None and other.concept in above(fact.concept):
            return True
        if fact.concept in (above(other.concept) if is_asserted else (other.concept,)):
            values = {x.quantity.value for x in (fact, other) if x.quantity}
            is_measured = vocabulary.concept(other.concept).kind == MEASUREMENT and fact.quantity
            if len(values) < 2 and (other.quantity or not is_measured):
                return True
    return False


def _stance(mention: Evidence, line: Line) -> str:
    """Its status, with those that assert it as one."""
    status = min(line.inherited & UNASSERTED, default=mention.status)
    if status in ASSERTED and line.section == "allergies":
        return ALLERGY
    return ENDED if mention.has_ended else PRESENT if status in ASSERTED else status
