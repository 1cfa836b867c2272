"""Propose the notes' phrases that are close to a finding, and that the vocabulary lacks.

A phrase is close if it occurs in sentences like those that mention the finding, and if its own
vector is near that of one of the finding's names.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from sifted.cohorts.criteria import Criteria
from sifted.cohorts.findings import ALREADY_KNOWN, Findings, Synonyms, files_of, synonyms_of
from sifted.cohorts.scanning import scanner_for
from sifted.embedder import Embedder
from sifted.errors import SiftedError, checked_int
from sifted.io.corpus import ColumnNames, Corpus
from sifted.io.rows import RowList
from sifted.io.sources import Notes, input_paths
from sifted.kernel.arrays import Floats, unit_rows
from sifted.kernel.batches import Batch, as_text, batches, rereadable
from sifted.notes.lexicon import Lexicon, Rules, stop_words
from sifted.notes.reader import reader_of
from sifted.notes.tokens import fold, tokenize
from sifted.notes.vocabulary.loading import Vocabularies, load_vocabulary

_MAX_WORDS = 3
# These two bound the memory: the rarest phrases beyond them are forgotten.
_MAX_COUNTED_PHRASES = 1_000_000
_MAX_CANDIDATES = 60_000
_MAX_OWN_NAMES = 20
_BATCH_TEXTS = 500
_OWN_VECTOR_SHARE = 0.4
_PRIOR_COUNT = 1.5  # the contexts of a rare phrase are trusted less
_MAX_EXAMPLE_LENGTH = 200


@dataclass(frozen=True)
class Suggestion:
    finding: str
    synonym: str
    use: str  # "no" until the user accepts it, or "known" for a name that counts already
    count: int | None  # of the sentences that have it
    similarity: float | None
    example: str


class Suggestions(RowList[Suggestion]):
    known: RowList[Suggestion]


def suggest_synonyms(
    texts: Notes,
    findings: Findings,
    *,
    column: ColumnNames = None,
    model: Embedder | None = None,
    top: int = 20,
    min_count: int = 2,
    vocabulary: Vocabularies = None,
    rules: Rules | None = None,
) -> Suggestions:
    """List the texts' phrases that are near each finding, and that the vocabulary lacks.

    Nearness does not make a synonym. Read the list, and pass what you accept to `cohort`.

    Args:
        texts, findings, column, vocabulary: As `cohort` takes them. The texts are read up to three
            times.
        model: Whose vectors to use. By default, one is fitted on the texts.
        top: The most suggestions for each finding.
        min_count: The fewest sentences that must have a phrase.
        rules: A TOML file or a dict that extends or replaces the word lists.

    Returns:
        A list of rows, the nearest first: `finding`, `synonym`, `use`, the `count` of sentences,
        its `similarity`, and an `example`. Its `known` has such rows for the texts' own names for
        each finding, which count already.

    >>> import sifted
    >>> notes = ["Takes a clot stopper for AF.", "On a clot stopper for AF.", "On warfarin for AF."]
    >>> [(row.synonym, row.count) for row in sifted.suggest_synonyms(notes, "anticoagulant", top=1)]
    [('clot stopper', 2)]
    """
    top = checked_int("top", top)
    min_count = checked_int("min_count", min_count)
    corpus = Corpus(texts, column, read_once=True)
    lexicon = Lexicon(corpus.rules if rules is None else rules)
    known = load_vocabulary(corpus.vocabulary if vocabulary is None else vocabulary)
    criteria = Criteria(synonyms_of(findings), {}, lexicon, known)
    with rereadable(iter(corpus) if isinstance(texts, Iterator) else corpus) as read:
        contexts = _Contexts(criteria, model or Embedder().fit(chain.from_iterable(read())))
        contexts.choose_phrases(chain.from_iterable(read()), min_count)
        for batch in batches(chain.from_iterable(read())):
            for part in batches(batch, _BATCH_TEXTS):
                contexts.add(part)

    inputs = input_paths(*corpus.paths, *files_of(findings), *known.sources, rules)
    suggestions = Suggestions(Suggestion, inputs=inputs)
    suggestions.known = RowList(Suggestion, inputs=inputs)
    for finding, (name, similarities) in enumerate(
        zip(criteria.names, contexts.similarities(), strict=True)
    ):
        # Rounded, so that the last bits of a cosine do not decide the order.
        rounded = similarities.astype(float).round(3)
        ranked = (contexts.phrases[row] for row in np.argsort(-rounded, kind="stable"))
        for phrase in islice(contexts.unknown(ranked, finding), top):
            count, example = contexts.counts[phrase], contexts.examples[phrase]
            suggestions.append(
                Suggestion(
                    name, phrase, "no", count, float(rounded[contexts.rows[phrase]]), example
                )
            )
        for phrase, count in contexts.own_names[finding].most_common(top):
            suggestions.known.append(
                Suggestion(name, phrase, ALREADY_KNOWN, count, None, contexts.examples[phrase])
            )
    return suggestions


class _Contexts:
    """The sum of the sentence vectors of each phrase, and of each finding."""

    def __init__(self, criteria: Criteria, model: Embedder) -> None:
        lexicon = criteria.plan.lexicon
        self._names = criteria.names
        self._model = model
        self._reader = reader_of(lexicon)
        self._scanner = scanner_for(criteria.plan)
        self._breaks = lexicon.word_set("phrase_ends") | lexicon.word_set("phrase_breaks")
        self._breaks |= lexicon.word_set("negations").union(stop_words())
        self.counts: Counter[str] = Counter()
        self.examples: dict[str, str] = {}
        self.own_names: list[Counter[str]] = [Counter() for _ in criteria.names]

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
            findings = self._findings_in(sentence)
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
            names = [name, *(x for x, _ in self.own_names[row - count].most_common(_MAX_OWN_NAMES))]
            by_vector = (vectors @ self._model.encode(names).T).max(axis=1)
            by_context = trust * (contexts[:count] @ contexts[row])
            share = _OWN_VECTOR_SHARE if self._sentences[row] else 1
            yield share * by_vector + (1 - share) * by_context

    def unknown(self, phrases: Iterable[str], finding: int) -> Iterator[str]:
        """Those that name no concept, are not found already, and add to the ones before them."""
        own_words = set(fold(self._names[finding]).split())
        endings: list[str] = []
        for phrase in phrases:
            if phrase.endswith(tuple(endings)) or own_words.issuperset(phrase.split()):
                continue
            is_found = any(x.finding == finding for x in self._scanner.scan(phrase))
            is_known = self._scanner.concepts.read(phrase) or self._is_abbreviation(phrase)
            if not (is_found or is_known):
                endings.append(f" {phrase}")
                yield phrase

    def _is_abbreviation(self, phrase: str) -> bool:
        return " " not in phrase and bool(self._scanner.concepts.read(phrase.upper()))

    def _findings_in(self, sentence: str) -> set[int]:
        mentions = self._scanner.scan(sentence)
        named = {
            (x.finding, fold(sentence[x.evidence.mention_start : x.evidence.mention_end]))
            for x in mentions
        }
        for finding, name in sorted(named):
            self.own_names[finding][name] += 1
            self.examples.setdefault(name, _example(sentence, name))
        return {mention.finding for mention in mentions}

    def _phrases_in(self, sentence: str) -> list[str]:
        """The last one to three words of each run of content words: a whole noun phrase."""
        folded = fold(sentence)
        phrases: dict[str, None] = {}
        starts: list[int] = []
        last_end, is_joined = 0, False
        for token, start, end in zip(*tokenize(f"{folded} ."), strict=True):
            if start == last_end and starts and (token == "-" or is_joined):
                is_joined = token == "-"
            elif token[0].isalpha() and token not in self._breaks:
                starts = [*starts[1 - _MAX_WORDS :], start]
            else:
                if token != "of":  # "increasing shortness" goes on
                    phrases.update(
                        {" ".join(folded[x:last_end].split()).rstrip("-"): None for x in starts}
                    )
                starts = []
            last_end = end
        return list(phrases)


def _example(sentence: str, phrase: str) -> str:
    start = max(fold(sentence).find(phrase) - _MAX_EXAMPLE_LENGTH // 2, 0)
    return " ".join(sentence[start : start + _MAX_EXAMPLE_LENGTH].split())


def with_given(findings: Synonyms, suggestions: Suggestions) -> Iterator[Suggestion]:
    """The suggestions after rows for what the user gave, so that a file of them stands alone."""
    for name, synonyms in findings.items():
        for phrase in (name, *synonyms):
            yield Suggestion(name, phrase, "yes", None, None, "")
        yield from (row for row in (*suggestions.known, *suggestions) if row.finding == name)
