"""`Criteria`: which mentions put a document in a cohort."""

from collections.abc import Iterable

from sifted.cohorts.findings import Synonyms
from sifted.cohorts.scanning import Evidence, Phrases, scanner_for
from sifted.errors import SiftedError
from sifted.io.values import as_list
from sifted.notes.headings import is_part_of
from sifted.notes.lexicon import Lexicon, Rules
from sifted.notes.reader import reader_of
from sifted.notes.statuses import (
    ASSERTED,
    checked_statuses,
)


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
        return not self.is_wanted(evidence) and evidence.status in ASSERTED
