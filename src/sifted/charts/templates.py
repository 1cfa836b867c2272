"""Template text: sentences that many patients' notes share, and that state nothing about them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from sifted.charts.lines import Line, LineWords
from sifted.charts.outline import lines_of
from sifted.io.readers.columns import text_column
from sifted.io.readers.inputs import ReadOptions, open_table
from sifted.io.readers.names import first_named
from sifted.io.rows import RowList
from sifted.io.values import is_accepted

MIN_PATIENTS = 3


@dataclass(frozen=True)
class SharedText:
    """A sentence, the number of patients that have it, and whether to leave it out: yes or no."""

    text: str
    patients: int
    use: str


def shared_texts(charts: Iterable[Sequence[str]], line_words: LineWords) -> RowList[SharedText]:
    """The sentences of several patients. Those that are proposed as templates come first."""
    lexicon, comparer = line_words.reader.lexicon, line_words.comparer
    cues = lexicon.word_set("template_cues")
    allowed = cues | lexicon.word_set("template_words") | comparer.rules.stop_words
    patients: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    for texts in charts:
        bodies = {x.body: None for text in texts for x in lines_of(text, 0, line_words) if x.body}
        forms = {comparer.form(body): body for body in bodies}
        patients.update(forms.keys())
        for form, body in forms.items():
            if patients[form] == MIN_PATIENTS:
                spellings[form] = " ".join(body.split())
    shared = []
    for form, text in spellings.items():
        words = set(line_words.body(text).words)
        is_template = words <= allowed and not cues.isdisjoint(words)
        shared.append(SharedText(text, patients[form], "yes" if is_template else "no"))
    return RowList(SharedText, sorted(shared, key=lambda x: (x.use != "yes", -x.patients, x.text)))


def read_templates(path: Path) -> list[str]:
    """The texts of a file, or those whose `use` is yes if it has that column."""
    table = open_table(path, ReadOptions(), ["text", "use"])
    text = text_column(table, None)
    use = first_named(table.columns, ["use"])
    rows = (row for row in table.rows() if use is None or is_accepted(row[use], table.name))
    return [str(row[text]) for row in rows if row[text]]


class TemplateMatcher:
    def __init__(self, templates: Iterable[str], line_words: LineWords) -> None:
        self._comparer = line_words.comparer
        self._templates: dict[int, list[str]] = {}
        for text in templates:
            self._templates.setdefault(self._comparer.fingerprint(text), []).append(text)

    def is_template(self, line: Line) -> bool:
        candidates = self._templates.get(line.own.fingerprint, ()) if self._templates else ()
        return any(self._comparer.are_copies(text, line.body) for text in candidates)
