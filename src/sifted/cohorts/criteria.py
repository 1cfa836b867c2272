"""`Criteria`: which mentions put a document in a cohort."""

from collections.abc import Iterable
from dataclasses import dataclass

from sifted.cohorts.findings import Synonyms
from sifted.cohorts.scanning import FindingMention, ScanPlan, scanner_for
from sifted.errors import SiftedError
from sifted.io.values import as_list
from sifted.notes.headings import is_part_of
from sifted.notes.lexicon import Lexicon
from sifted.notes.reader import reader_of
from sifted.notes.statuses import ASSERTED, checked_statuses
from sifted.notes.vocabulary.graph import Vocabulary


@dataclass(frozen=True)
class Logic:
    """How findings and documents combine.

    Attributes:
        needs_all: A member has every wanted finding.
        by_latest: A patient's last word on each finding decides.
    """

    needs_all: bool = False
    by_latest: bool = False


class Criteria:
    """Checks the options when it is made, so that a mistake shows before any text is read.

    Attributes:
        names: The wanted findings, and then those that exclude. A mention's `finding` indexes it.
        wanted: How many of `names` are wanted.
        sections: The canonical names of the sections to look in; empty for all.
    """

    def __init__(
        self,
        findings: Synonyms,
        without: Synonyms,
        lexicon: Lexicon,
        vocabulary: Vocabulary,
        statuses: str | Iterable[str] | None = None,
        sections: str | Iterable[str] | None = None,
        logic: Logic = Logic(),
        *,
        exact: bool = False,
    ) -> None:
        if not findings:
            raise SiftedError("There is no finding to look for. Give one, such as 'pneumonia'.")
        entries = [*findings.items(), *without.items()]
        self.names = [name for name, _ in entries]
        self.wanted = len(findings)
        phrases = tuple((name, *synonyms) for name, synonyms in entries)
        self.plan = ScanPlan(phrases, lexicon, vocabulary, exact)
        self.logic = logic
        self._has_own_statuses = bool(as_list(statuses))
        self.statuses = checked_statuses(statuses)
        headings = reader_of(lexicon).headings
        self.sections = [headings.name_of(section) for section in as_list(sections)]
        self.queries = scanner_for(self.plan).queries

    def is_wanted(self, mention: FindingMention) -> bool:
        return mention.finding < self.wanted

    def is_in_sections(self, mention: FindingMention) -> bool:
        section = mention.evidence.section
        return not self.sections or any(is_part_of(x, section) for x in self.sections)

    def counts(self, mention: FindingMention) -> bool:
        """Whether the mention puts its document in the cohort or, in any section, keeps it out."""
        if not self.is_wanted(mention):
            return mention.passes and mention.evidence.status in ASSERTED
        return (
            mention.passes
            and mention.evidence.status in self.statuses
            and self.is_in_sections(mention)
        )

    def holds_at_last(self, mention: FindingMention) -> bool:
        """Whether it counts as a last word. What has ended does only if `past` was asked for."""
        may_have_ended = self._has_own_statuses and self.is_wanted(mention)
        return self.counts(mention) and (may_have_ended or not mention.evidence.has_ended)
