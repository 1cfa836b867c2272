"""The statuses that a note can give to a finding."""

from collections.abc import Iterable

from sifted.errors import SiftedError, suggest_choices
from sifted.io.values import as_list

SOMEONE_ELSE = "someone else"
ABSENT = "absent"
HYPOTHETICAL = "hypothetical"
POSSIBLE = "possible"
PAST = "past"
ALLERGY = "allergy"  # of a drug
PRESENT = "present"
# When several statuses hold, the first of them is reported.
STATUSES = (SOMEONE_ELSE, ABSENT, HYPOTHETICAL, ALLERGY, POSSIBLE, PAST, PRESENT)
# No status, but a key of the cue lists: it gives `past`, and says that the thing is over.
ENDED = "ended"
# With one of these, the note says that the patient has, had or may have the finding.
ASSERTED = (PRESENT, PAST, POSSIBLE)
UNASSERTED = frozenset(STATUSES) - set(ASSERTED)
# Of a document's several mentions, the one with the first of these statuses is its evidence.
STRONGEST_FIRST = (*ASSERTED, ALLERGY, SOMEONE_ELSE, ABSENT, HYPOTHETICAL)


def check_status(status: object, *others: str) -> None:
    if status not in (*STATUSES, *others):
        raise SiftedError(f"There is no status {status!r}. {suggest_choices(status, STATUSES)}")


def checked_statuses(statuses: str | Iterable[str] | None) -> tuple[str, ...]:
    """The statuses that a user chose, strongest first. By default, the asserted ones."""
    given = [part for item in as_list(statuses) for part in item.split(",")]
    given = [" ".join(x.lower().replace("-", " ").replace("_", " ").split()) for x in given]
    if "all" in given:
        return STRONGEST_FIRST
    for status in given:
        check_status(status)
    return tuple(x for x in STRONGEST_FIRST if x in given) or ASSERTED
