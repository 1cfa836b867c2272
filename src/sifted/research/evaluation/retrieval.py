"""`evaluate_search`: how well each mode of search ranks the documents that were judged relevant."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NotRequired, TypedDict

import numpy as np

from sifted.embedder import Embedder
from sifted.embedding.linear.correlation import mean_of
from sifted.errors import SiftedError, checked_int, pluralise, warn
from sifted.io.corpus import Corpus
from sifted.io.readers.judgements import Judgements
from sifted.io.rows import RowList
from sifted.io.values import as_list
from sifted.kernel.arrays import Floats
from sifted.runtime.terminal import progress
from sifted.search.entries import spellings_of_id
from sifted.search.index import Index, read_index
from sifted.search.options import BY_DOCUMENT, MODES, SearchOptions
from sifted.search.ranking import Search
from sifted.search.snapshot import Snapshot

_FIRST_PAGE = 10
_RECALL_DEPTH = 100
_DISCOUNTS = 1 / np.log2(np.arange(2, _FIRST_PAGE + 2))


class SearchEvaluationRow(TypedDict):
    mode: str
    queries: int
    ndcg_at_10: float
    precision_at_10: float
    r_precision: float
    recall_at_100: float
    ndcg_interval: list[float] | None
    difference: NotRequired[float]
    p_value: NotRequired[float]


def evaluate_search(
    index: Index,
    queries: Mapping[Any, str],
    judgements: Mapping[Any, Mapping[Any, float] | Iterable[Any]],
    *,
    modes: str | Iterable[str] | None = None,
    resamples: int = 1000,
) -> RowList[SearchEvaluationRow]:
    """Compare the modes of search on queries whose relevant documents are known.

    Args:
        index: The index to search. If it holds sentences, each document counts once, at its best
            sentence, unless the judgements name sentences.
        queries: Each query's text, by its id.
        judgements: For each query's id, the ids of its relevant documents, or a dict from ids to
            grades. A grade above 0 is relevant. A query without any relevant one is left out.
        modes: One or more of `Index.search`'s modes. By default, all.
        resamples: Bootstrap samples for the 95% interval and the paired test.

    Returns:
        A dict for each mode, with its number of `queries` and the means of `ndcg_at_10`,
        `precision_at_10`, `r_precision` and `recall_at_100`. After the first mode, `difference`
        and `p_value` compare nDCG with the first's.

    >>> import sifted
    >>> with sifted.Index.create("judged.index", ["No fever.", "A fever since Monday."]) as index:
    ...     rows = sifted.evaluate_search(index, {"q": "fever"}, {"q": [2]})
    >>> [(row["mode"], row["r_precision"]) for row in rows]
    [('both', 1.0), ('meaning', 0.0), ('keyword', 0.0)]
    """
    checked_int("resamples", resamples, 0)
    all_modes = [SearchOptions(mode=mode).mode for mode in dict.fromkeys(as_list(modes) or MODES)]
    texts = {spellings_of_id(id)[0]: text for id, text in queries.items()}
    relevant = _relevant_by_query(judgements, texts)
    names_sentences = read_index(index, partial(_check_documents, relevant))

    rows = RowList(SearchEvaluationRow)
    first_ndcg = None
    for mode in all_modes:
        measures = []
        with progress(f"Searching by {mode}", len(relevant)) as report:
            for query, grades in relevant.items():
                depth = max(_RECALL_DEPTH, len(grades))
                options = SearchOptions(depth, mode, by=None if names_sentences else BY_DOCUMENT)
                ranked = read_index(index, partial(_ranked_ids, texts[query], options))
                measures.append(measures_of(ranked, grades))
                report(len(measures))
        ndcg = mean_of(np.array(measures)[:, 0], resamples)
        _, precision, r_precision, recall = np.mean(measures, axis=0).tolist()
        row = SearchEvaluationRow(
            mode=mode,
            queries=len(measures),
            ndcg_at_10=ndcg.value,
            precision_at_10=precision,
            r_precision=r_precision,
            recall_at_100=recall,
            ndcg_interval=ndcg.interval,
        )
        if first_ndcg:
            gain = ndcg - first_ndcg
            row["difference"], row["p_value"] = gain.value, gain.p_value
        first_ndcg = first_ndcg or ndcg
        rows.append(row)
    return rows


def measures_of(ranked: Sequence[str], grades: Mapping[str, float]) -> Floats:
    """nDCG@10 with the grades as gains, P@10, R-precision and recall@100, as in trec_eval."""
    gains = np.array([grades.get(id, 0) for id in ranked], float)
    ideal = np.array(sorted(grades.values(), reverse=True), float)
    found, best = (x[:_FIRST_PAGE] @ _DISCOUNTS[: len(x)] for x in (gains, ideal))
    return np.array(
        [
            found / best,
            np.count_nonzero(gains[:_FIRST_PAGE]) / _FIRST_PAGE,
            np.count_nonzero(gains[: len(grades)]) / len(grades),
            np.count_nonzero(gains[:_RECALL_DEPTH]) / len(grades),
        ]
    )


def titled_texts(source: Corpus) -> tuple[list[Any], list[str]]:
    """The corpus's ids and texts. As in BEIR, a `title` column goes before the text."""
    ids: list[Any] = []
    texts: list[str] = []
    for batch in source.documents("Reading", others=None):
        ids += batch.ids
        titles = [str(x or "") for x in batch.others.get("title", [""] * len(batch.texts))]
        for title, text in zip(titles, batch.texts, strict=True):
            texts.append(text if text.startswith(title) else f"{title} {text}")
    return ids, texts


@contextmanager
def temporary_index(ids: list[Any], texts: list[str], model: Embedder) -> Iterator[Index]:
    with (
        TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        Index.create(Path(folder, "index"), texts, ids=ids, model=model) as index,
    ):
        yield index


def _relevant_by_query(judgements: Mapping[Any, Any], texts: Mapping[str, str]) -> Judgements:
    relevant = {}
    for query, judged in judgements.items():
        if not isinstance(judged, Mapping):
            judged = dict.fromkeys([judged] if isinstance(judged, str) else judged, 1)
        grades = {spellings_of_id(id)[0]: float(x) for id, x in judged.items() if x > 0}
        if grades:
            relevant[spellings_of_id(query)[0]] = grades
    unknown = [query for query in relevant if query not in texts]
    if len(unknown) == len(relevant):
        raise SiftedError(
            "No query has a relevant document. Check that the judgements use the queries' ids."
        )
    if unknown:
        warn(
            f"Left out {pluralise(len(unknown), 'judged query', 'judged queries')} without a text, "
            f"such as {unknown[0]!r}. Check the queries' ids."
        )
    return {query: grades for query, grades in relevant.items() if query in texts}


def _check_documents(relevant: Judgements, snapshot: Snapshot) -> bool:
    """Report judged ids that the index lacks. Return whether any is a sentence's."""
    judged = {id for grades in relevant.values() for id in grades}
    stored = snapshot.database.ids_and_documents(judged)
    missing = sorted(judged.difference(*stored))
    if len(missing) == len(judged):
        raise SiftedError(
            f"The corpus has none of the relevant documents, such as {missing[0]!r}. "
            "Check that the judgements use its ids, and give --id-column if need be."
        )
    if missing:
        warn(
            f"The corpus lacks {pluralise(len(missing), 'relevant document')}, such as "
            f"{missing[0]!r}. They count as not found."
        )
    return any(document and id in judged for id, document in stored)


def _ranked_ids(query: str, options: SearchOptions, snapshot: Snapshot) -> list[str]:
    search = Search(snapshot, query, options)
    entries = [search.entry(slot) for slot, _ in search.ranking()]
    return [(entry.document if options.by else None) or entry.id for entry in entries]
