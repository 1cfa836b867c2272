"""Propose a corpus's own words and phrases that are close to a finding.

A phrase is close if it occurs in sentences like those that mention the finding, and if its own
vector is near the finding's. The first finds "tobacco" for "smoker", which the second alone misses.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from sifted.cohorts.criteria import Criteria
from sifted.cohorts.findings import Findings, Synonyms, files_of, synonyms_of
from sifted.cohorts.scanning import scanner_for
from sifted.embedder import Embedder
from sifted.errors import SiftedError, checked_int
from sifted.io.corpus import ColumnNames, Corpus
from sifted.io.rows import RowList
from sifted.io.sources import Notes, input_paths
from sifted.kernel.arrays import Floats, unit_rows
from sifted.kernel.batches import Batch, as_text, batches, rereadable
from sifted.notes.lexicon import Lexicon, Rules, stop_words
from sifted.notes.patterns import fold
from sifted.notes.reader import reader_of
from sifted.notes.word_forms import WordForms

_RUN = re.compile(r"[^\W\d_][\w']*(?:[- ][^\W\d_][\w']*)*")  # words with no punctuation between
_MAX_WORDS = 3
# These two bound the memory: the rarest phrases beyond them are forgotten.
_MAX_COUNTED_PHRASES = 1_000_000
_MAX_CANDIDATES = 60_000
_BATCH_TEXTS = 500
_OWN_VECTOR_SHARE = 0.25
_PRIOR_COUNT = 1.5  # the contexts of a rare phrase are trusted less
_MAX_EXAMPLE_LENGTH = 200


@dataclass(frozen=True)
class Suggestion:
    finding: str
    synonym: str
    use: str  # "no" until the user accepts it
    count: int | None  # of the sentences that have it
    similarity: float | None
    example: str


def suggest_synonyms(
    texts: Notes,
    findings: Findings,
    *,
    column: ColumnNames = None,
    model: Embedder | None = None,
    top: int = 20,
    min_count: int = 2,
    rules: Rules | None = None,
) -> RowList[Suggestion]:
    """List the texts' words and phrases that are near each finding, and that `cohort` would miss.

    Nearness does not make a synonym: "pericardial effusion" is near "pleural effusion". Read the
    list, and pass what you accept to `cohort`.

    Args:
        texts, findings, column: As `cohort` takes them. The texts are read up to three times.
        model: Whose vectors to use. By default, one is fitted on the texts.
        top: The most suggestions for each finding.
        min_count: The fewest sentences that must have a phrase.
        rules: A TOML file or a dict that extends or replaces the word lists.

    Returns:
        A list of rows, the nearest first: `finding`, `synonym`, `use`, the `count` of sentences,
        its `similarity`, and an `example`.

    >>> import sifted
    >>> notes = ["She has a colon tumor.", "The colon tumor was removed."]
    >>> [(row.synonym, row.count) for row in sifted.suggest_synonyms(notes, "colon cancer", top=1)]
    [('colon tumor', 2)]
    """
    top = checked_int("top", top)
    min_count = checked_int("min_count", min_count)
    corpus = Corpus(texts, column, read_once=True)
    criteria = Criteria(synonyms_of(findings), {}, rules=corpus.rules if rules is None else rules)
    with rereadable(iter(corpus) if isinstance(texts, Iterator) else corpus) as read:
        contexts = _Contexts(criteria, model or Embedder().fit(chain.from_iterable(read())))
        contexts.choose_phrases(chain.from_iterable(read()), min_count)
        for batch in batches(chain.from_iterable(read())):
            for part in batches(batch, _BATCH_TEXTS):
                contexts.add(part)

    suggestions = RowList(Suggestion, inputs=input_paths(*corpus.paths, *files_of(findings), rules))
    for known, similarities in zip(criteria.phrases, contexts.similarities(), strict=True):
        # Rounded, so that the last bits of a cosine do not decide the order.
        rounded = similarities.astype(float).round(3)
        ranked = (contexts.phrases[row] for row in np.argsort(-rounded, kind="stable"))
        for phrase in _not_yet_found(ranked, known, criteria.lexicon, top):
            row = contexts.rows[phrase]
            count, example = contexts.counts[phrase], contexts.examples[phrase]
            suggestions.append(
                Suggestion(known[0], phrase, "no", count, float(rounded[row]), example)
            )
    return suggestions


class _Contexts:
    """The sum of the sentence vectors of each phrase, and of each finding."""

    def __init__(self, criteria: Criteria, model: Embedder) -> None:
        lexicon = criteria.lexicon
        self._names = criteria.names
        self._model = model
        self._reader = reader_of(lexicon)
        self._scanner = scanner_for(criteria.phrases, lexicon)
        self._breaks = lexicon.word_set("phrase_ends") | lexicon.word_set("phrase_breaks")
        self._breaks |= lexicon.word_set("negations").union(stop_words())
        self.counts: Counter[str] = Counter()
        self.examples: dict[str, str] = {}

    def choose_phrases(self, texts: Iterable[object], min_count: int) -> None:
        for text in map(as_text, texts):
            for sentence in self._reader.sentence_texts([text]):
                self.counts.update(self._phrases_in(sentence))
            if len(self.counts) > _MAX_COUNTED_PHRASES:
                self.counts = Counter(dict(self.counts.most_common(_MAX_COUNTED_PHRASES // 2)))
        common = self.counts.most_common(_MAX_CANDIDATES)
        self.phrases = [phrase for phrase, count in common if count >= min_count]
        if not self.phrases:
            raise SiftedError(f"No phrase is in {min_count} sentences or more. Give more texts.")
        self.rows = {phrase: row for row, phrase in enumerate(self.phrases)}
        # After the phrases come the findings, and last all the sentences together.
        size = len(self.phrases) + len(self._names) + 1
        self._sums = np.zeros((size, self._model.dimensions), np.float32)
        self._sentences = np.zeros(size)

    def add(self, texts: Batch) -> None:
        from scipy.sparse import coo_array

        sentences = self._reader.sentence_texts(map(as_text, texts))
        rows, columns = [], []
        for column, sentence in enumerate(sentences):
            phrases = [phrase for phrase in self._phrases_in(sentence) if phrase in self.rows]
            for phrase in phrases:
                if phrase not in self.examples:
                    self.examples[phrase] = _example(sentence, phrase)
            findings = {evidence.finding for evidence in self._scanner.evidence_in(sentence)}
            own = [*map(self.rows.__getitem__, phrases), *(len(self.phrases) + x for x in findings)]
            rows += [*own, len(self._sums) - 1]
            columns += [column] * (len(own) + 1)
        shape = (len(self._sums), len(sentences))
        incidence = coo_array((np.ones(len(rows), np.float32), (rows, columns)), shape).tocsr()
        self._sums += incidence @ self._model.encode(sentences)
        self._sentences += incidence.sum(axis=1)

    def similarities(self) -> Iterator[Floats]:
        """For each finding, every phrase's similarity. One without mentions has only its vector."""
        count = len(self.phrases)
        mean = self._sums[-1] / self._sentences[-1]
        contexts = unit_rows(self._sums - self._sentences[:, None].astype(np.float32) * mean)
        trust = self._sentences[:count] / (self._sentences[:count] + _PRIOR_COUNT)
        vectors = self._model.encode(self.phrases)
        for row, name in enumerate(self._names, count):
            by_vector = vectors @ self._model.encode(name)
            by_context = trust * (contexts[:count] @ contexts[row])
            share = _OWN_VECTOR_SHARE if self._sentences[row] else 1
            yield share * by_vector + (1 - share) * by_context

    def _phrases_in(self, sentence: str) -> list[str]:
        """The last one to three words of each run of content words: a whole noun phrase."""
        phrases: dict[str, None] = {}
        for run in _RUN.findall(fold(sentence)):
            words: list[str] = []
            for word in [*run.split(" "), ""]:
                if word and word not in self._breaks:
                    words = [*words[1 - _MAX_WORDS :], word]
                    continue
                if word != "of":  # "increasing shortness" goes on
                    phrases.update({" ".join(words[start:]): None for start in range(len(words))})
                words = []
        return list(phrases)


def _not_yet_found(
    phrases: Iterable[str], known: tuple[str, ...], lexicon: Lexicon, top: int
) -> list[str]:
    """The first phrases that add something to the finding, and to the suggestions before them."""
    forms = WordForms(lexicon)
    own_words = frozenset().union(*(forms.forms(word) for word in fold(known[0]).split()))
    scanner = scanner_for((known,), lexicon)
    chosen: list[str] = []
    for phrase in phrases:
        is_covered = any(phrase.endswith(f" {earlier}") for earlier in chosen)
        if not (is_covered or own_words.issuperset(phrase.split()) or scanner.evidence_in(phrase)):
            chosen.append(phrase)
            if len(chosen) == top:
                break
    return chosen


def _example(sentence: str, phrase: str) -> str:
    start = max(fold(sentence).find(phrase) - _MAX_EXAMPLE_LENGTH // 2, 0)
    return " ".join(sentence[start : start + _MAX_EXAMPLE_LENGTH].split())


def with_given(findings: Synonyms, suggestions: RowList[Suggestion]) -> Iterator[Suggestion]:
    """The suggestions after rows for what the user gave, so that a file of them stands alone."""
    for name, synonyms in findings.items():
        for phrase in (name, *synonyms):
            yield Suggestion(name, phrase, "yes", None, None, "")
        yield from (row for row in suggestions if row.finding == name)
