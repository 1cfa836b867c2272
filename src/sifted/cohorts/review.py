"""What a reviewer is shown: the documents or patients of each group, with their notes."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator
from dataclasses import dataclass, field

from sifted.cohorts.criteria import Criteria
from sifted.cohorts.scanning import FindingMention, Scanned
from sifted.errors import SiftedError
from sifted.io.input_rows import INPUT_CHANGED
from sifted.io.records import Record
from sifted.io.values import cell_text, patient_of

# For each finding, every document or patient is in one of these groups.
FOUND, LEFT_OUT, NO_MENTION = GROUPS = ("found", "left out", "no mention")

# The notes that are kept for the page. Those with a mention that counts have their own share, so
# that no other pushes them out.
_MAX_CHARACTERS = {True: 24_000_000, False: 8_000_000}
_CHARACTERS_OF_MENTION = 100


@dataclass(slots=True)
class Case:
    """A document or, if they are grouped, a patient.

    Attributes:
        name: Its id, as labels give it.
        mentioned, found: The wanted findings that it mentions, and those that the rules say it has.
        kept_out: The other criterion that keeps it out of the cohort, or "".
        notes: Those of its documents that are kept, with their mentions.
        lacking: How many others have a mention.
    """

    name: str
    mentioned: frozenset[int] = frozenset()
    found: frozenset[int] = frozenset()
    kept_out: str = ""
    notes: list[Scanned] = field(default_factory=list)
    lacking: int = 0

    def group(self, finding: int) -> str:
        if finding in self.found:
            return FOUND
        return LEFT_OUT if finding in self.mentioned else NO_MENTION


def key_of(number: int, document: Record) -> Hashable:
    """Equal for the documents of one case. `number` is the document's place in the input."""
    return number if document.group is None else document.group


def name_of(document: Record) -> str:
    if isinstance(document.group, tuple):
        return ", ".join(document.group)
    return str(document.group or cell_text(patient_of(document.id)))


class Review:
    """Follows the cases as the documents stream past.

    Args:
        criteria: Those of the cohort.
        has_every_case: Keep every case, and no note. A sample and its labels need that. Otherwise
            the cases are kept that have a mention, with their notes, until there is no more room.

    Attributes:
        cases: Those that are kept, by their keys.
        sizes: For each finding and group, the number of all its cases, but none for `NO_MENTION`.
    """

    def __init__(self, criteria: Criteria, *, has_every_case: bool) -> None:
        self.criteria = criteria
        self.has_every_case = has_every_case
        self.cases: dict[Hashable, Case] = {}
        self.sizes: Counter[tuple[int, str]] = Counter()
        self._room = dict(_MAX_CHARACTERS)
        self._hash_total = 0  # of the texts, which shows if they have changed

    def add(self, key: Hashable, document: Record, mentions: list[FindingMention]) -> None:
        case = self.cases.get(key) or self.cases.setdefault(key, Case(name_of(document)))
        case.mentioned |= {x.finding for x in mentions if self.criteria.is_wanted(x)}
        if self.has_every_case:
            self._hash_total += hash(document.text)
            return
        counts = any(map(self.criteria.counts, mentions))
        size = len(document.text) + _CHARACTERS_OF_MENTION * len(mentions)
        if size <= self._room[counts]:
            self._room[counts] -= size
            case.notes.append((document, mentions))
        else:
            case.lacking += 1

    def decide(self, key: Hashable, found: Iterable[int], kept_out: str) -> None:
        case = self.cases[key]
        case.found, case.kept_out = (
            frozenset(x for x in found if x < self.criteria.wanted),
            kept_out,
        )
        self.sizes.update((finding, case.group(finding)) for finding in case.mentioned | case.found)
        if not (self.has_every_case or (case.notes and case.mentioned)):
            del self.cases[key]

    def sample(self, size: int, seed: int) -> Iterator[tuple[Hashable, int]]:
        """For each finding, the keys of `size` cases, as evenly from its groups as they allow.

        The draw depends on the ids, and not on their order. Findings share cases where they can.
        """

        def rank(key: Hashable) -> bytes:
            name = f"{seed} {self.cases[key].name}".encode(errors="backslashreplace")
            return hashlib.sha256(name).digest()

        shuffled = sorted(self.cases, key=rank)
        for finding in range(self.criteria.wanted):
            groups = defaultdict(list)
            for key in shuffled:
                groups[self.cases[key].group(finding)].append(key)
            left, drawn = size, set()
            for done, keys in enumerate(sorted(groups.values(), key=len)):
                share = keys[: left // (len(groups) - done)]
                left -= len(share)
                drawn.update(share)
            yield from ((key, finding) for key in shuffled if key in drawn)

    def documents_of(
        self, keys: Collection[Hashable], documents: Iterable[Record]
    ) -> Iterator[tuple[Hashable, Record]]:
        """From a second pass over the input, the documents of these cases."""
        hash_total = 0
        for number, document in enumerate(documents):
            hash_total += hash(document.text)
            if (key := key_of(number, document)) in keys:
                yield key, document
        if hash_total != self._hash_total:
            raise SiftedError(INPUT_CHANGED)
