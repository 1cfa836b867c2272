"""`Criteria`: which mentions put a document in a cohort."""

from collections.abc import Iterable
from functools import lru_cache

from sifted.errors import SiftedError
from sifted.notes.cues import PAST, POSSIBLE, PRESENT, STATUSES, check_status
from sifted.notes.lexicon import Lexicon, Rules
from sifted.notes.reader import reader_of
from sifted.search.cohorts.findings import Synonyms
from sifted.search.cohorts.scanning import Evidence, Phrases, scanner_for

DEFAULT_STATUSES = (PRESENT, PAST, POSSIBLE)
# Of a document's several mentions, the one with the first of these statuses is its evidence.
STRONGEST_FIRST = (*DEFAULT_STATUSES, *(x for x in STATUSES if x not in DEFAULT_STATUSES))
ALL_STATUSES = "all"


class Criteria:
    """Checks the options when it is made, so that a mistake shows before any text is read.

    Attributes:
        names: The wanted findings, and then those that exclude. `Evidence.finding` indexes it.
        wanted: How many of `names` are wanted.
        sections: The canonical names of the sections to look in; empty for all.
    """

    def __init__(
        self,
        findings: Synonyms,
        without: Synonyms,
        statuses: str | Iterable[str] | None = None,
        sections: str | Iterable[str] | None = None,
        rules: Rules | None = None,
    ) -> None:
        if not findings:
            raise SiftedError("There is no finding to look for. Give one, such as 'pneumonia'.")
        entries = [*findings.items(), *without.items()]
        self.names = [name for name, _ in entries]
        self.wanted = len(findings)
        self.phrases: Phrases = tuple((name, *synonyms) for name, synonyms in entries)
        self.statuses = checked_statuses(statuses)
        self.lexicon = Lexicon(rules)
        headings = reader_of(self.lexicon).headings
        self.sections = [headings.name_of(section) for section in as_list(sections)]
        scanner_for(self.phrases, self.lexicon)

    def is_wanted(self, evidence: Evidence) -> bool:
        return evidence.finding < self.wanted

    def is_in_sections(self, evidence: Evidence) -> bool:
        return not self.sections or any(is_part_of(x, evidence.section) for x in self.sections)

    def admits(self, evidence: Evidence) -> bool:
        """Whether the mention puts its document in the cohort."""
        has_status = evidence.status in self.statuses
        return self.is_wanted(evidence) and has_status and self.is_in_sections(evidence)

    def excludes(self, evidence: Evidence) -> bool:
        """Whether the mention keeps its document out. It does so in any section."""
        return not self.is_wanted(evidence) and evidence.status in DEFAULT_STATUSES


@lru_cache(maxsize=4096)
def is_part_of(wanted: str, section: str) -> bool:
    """Whether the section has all the wanted words, as "assessment and plan" has "plan"."""
    return bool(section) and set(wanted.split()) <= set(section.split())


def checked_statuses(statuses: str | Iterable[str] | None) -> tuple[str, ...]:
    given = [part for item in as_list(statuses) for part in item.split(",")]
    given = [" ".join(x.lower().replace("-", " ").replace("_", " ").split()) for x in given]
    if ALL_STATUSES in given:
        return STRONGEST_FIRST
    for status in given:
        check_status(status)
    return tuple(x for x in STRONGEST_FIRST if x in given) or DEFAULT_STATUSES


def as_list(values: str | Iterable[str] | None) -> list[str]:
    return [values] if isinstance(values, str) else [str(value) for value in values or ()]
