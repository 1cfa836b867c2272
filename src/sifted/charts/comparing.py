"""Compare one patient's notes. This runs in worker processes."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from sifted.charts.condensing import condensed, kept_lines
from sifted.charts.labelling import labelled_notes
from sifted.charts.lines import CHANGED, COPIED, NEW, REMOVED, Line, LineWords
from sifted.charts.templates import TemplateMatcher
from sifted.embedder import Embedder, state_of
from sifted.embedding.adaptation.senses import default_vectors, mention_reader
from sifted.kernel.arrays import Floats, unit_rows
from sifted.notes.comparison.difference import Comparer
from sifted.notes.comparison.rules import MergeRules
from sifted.notes.comparison.wording import WordingReader
from sifted.notes.lexicon import Lexicon
from sifted.notes.reader import reader_of
from sifted.notes.vocabulary.graph import Vocabulary


class ChartPlan(NamedTuple):
    """All that a worker needs to make a `ChartComparer`."""

    lexicon: Lexicon
    vocabulary: Vocabulary
    model: Embedder | None = None
    templates: tuple[str, ...] = ()


class ComparedLine(NamedTuple):
    """The first fields of a `Change`."""

    section: str
    change: str
    text: str
    before: str
    difference: str
    start: int
    end: int
    origin: tuple[int, int] | None  # the position in the chart of its source, and the offset there


class ComparedNote(NamedTuple):
    lines: list[ComparedLine]
    context: set[int]  # the ends of its headings, and of the copied sentences that others need
    condensed: str


class ChartComparer:
    def __init__(self, plan: ChartPlan) -> None:
        self._plan = plan
        rules = MergeRules(
            plan.lexicon.rules, state_of(plan.model).glossary() if plan.model else {}
        )
        wordings = WordingReader(mention_reader(plan.vocabulary, plan.lexicon), plan.lexicon, rules)
        self.line_words = LineWords(Comparer(rules), reader_of(plan.lexicon), wordings)
        self._is_template = TemplateMatcher(plan.templates, self.line_words).is_template

    def _encode(self, texts: list[str]) -> Floats:
        """Unfitted vectors make each chart's result independent of the other patients."""
        model = self._plan.model
        return model.encode(texts) if model else unit_rows(default_vectors().weighted(texts))

    def compare(self, texts: Sequence[str]) -> list[ComparedNote]:
        chart = []
        labelled = labelled_notes(texts, self.line_words, self._encode)
        for text, (lines, sentences) in zip(texts, labelled, strict=True):
            kept = kept_lines(lines, self._is_template)
            context = {x.end for x in lines if x in kept or len(x.body) < len(x.text)}
            compared = [x for line in sentences for x in _with_removed(line)]
            chart.append(
                ComparedNote(compared, context, condensed(text, lines, kept, self._is_template))
            )
        return chart


def _with_removed(line: Line) -> Iterator[ComparedLine]:
    """The line, and those that were removed after it."""
    replaced, end = line.before if line.change != COPIED else None, line.end
    source = replaced.source if replaced and line.change == CHANGED else line.source
    before, origin = replaced.text if replaced else "", None if line.change == NEW else source
    yield ComparedLine(
        line.section, line.change, line.text, before, line.difference, line.start, end, origin
    )
    for gone in line.removed_after:
        yield ComparedLine(line.section, REMOVED, "", gone.text, "", end, end, gone.source)


_comparer_for = lru_cache(maxsize=2)(ChartComparer)


def compare_charts(charts: list[list[str]], plan: ChartPlan) -> list[list[ComparedNote]]:
    """For a plan without a model, which may be fitted again and is too large to send."""
    return list(map(_comparer_for(plan).compare, charts))
