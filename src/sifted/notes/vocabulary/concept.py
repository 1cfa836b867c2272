"""`Concept`: an entry of a vocabulary, as its file states it."""

from dataclasses import dataclass, field

CONDITION, DRUG, PROCEDURE, MEASUREMENT = "condition", "drug", "procedure", "measurement"
OTHER = "other"  # nothing to report, but its names mask the names within them: "cancer center"
ABBREVIATION = "abbreviation"  # nothing to report, and only its short forms are looked for
REPORTED_KINDS = (CONDITION, DRUG, PROCEDURE, MEASUREMENT)
KINDS = (*REPORTED_KINDS, OTHER, ABBREVIATION)

AMBIGUOUS_MARK = "?"  # after a name that counts only where the context agrees


@dataclass(slots=True)
class Concept:
    """The attributes are also the columns of a vocabulary's table, which docs/vocabulary.md has."""

    code: str
    name: str
    kind: str = CONDITION
    synonyms: list[str] = field(default_factory=list)
    parents: list[str] = field(default_factory=list)  # codes or names
    context: str = ""
    unit: str = ""
    range: str = ""
    conversions: list[str] = field(default_factory=list)
    other_codes: list[str] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        """The preferred name and the synonyms, each with any `AMBIGUOUS_MARK`."""
        return [self.name, *self.synonyms]
