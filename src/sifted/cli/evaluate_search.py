"""The part of `sifted evaluate` that measures search."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from sifted.cli.options import ModelOptions, TextInputOptions, option_in
from sifted.errors import SiftedError
from sifted.io.index.state import is_index
from sifted.io.readers.judgements import beir_files, is_beir_folder, read_judgements, read_queries
from sifted.io.readers.urls import Input
from sifted.io.writers.rows import json_line
from sifted.research.evaluation.retrieval import (
    SearchEvaluationRow,
    evaluate_search,
    temporary_index,
    titled_texts,
)
from sifted.runtime.terminal import print_table
from sifted.search.index import Index
from sifted.search.options import MODES, SearchOptions

_search_option = option_in("Search")


@dataclass(frozen=True)
class JudgementOptions:
    queries: Annotated[Path | None, _search_option("A file of queries, with their ids.")] = None
    qrels: Annotated[
        Path | None, _search_option("Relevance judgements: query_id, doc_id and relevance.")
    ] = None
    split: Annotated[
        str | None, _search_option("Which qrels of a BEIR folder. By default, test.")
    ] = None
    mode: Annotated[
        list[str] | None,
        _search_option(f"One of {', '.join(MODES)}. May be repeated. By default, all."),
    ] = None
    id_column: Annotated[str | None, _search_option("The corpus's id column.")] = None

    def apply_to(self, inputs: list[Input]) -> bool:
        return any(vars(self).values()) or any(map(is_beir_folder, inputs))


def print_search_evaluation(
    corpus: list[Input],
    options: JudgementOptions,
    input_options: TextInputOptions,
    model_options: ModelOptions,
    resamples: int,
    as_json: bool,
) -> None:
    queries, qrels = options.queries, options.qrels
    if any(map(is_beir_folder, corpus)):
        if len(corpus) > 1:
            raise SiftedError("Each BEIR folder has its own queries. Give one at a time.")
        files = beir_files(Path(corpus[0]), options.split or "test", qrels)
        corpus, queries, qrels = [files.corpus], queries or files.queries, files.judgements
    elif options.split:
        raise SiftedError("--split is for a folder in BEIR's layout. Give --qrels in its place.")
    if not (queries and qrels):
        raise SiftedError("To evaluate search, give a corpus with both --queries and --qrels.")
    for mode in options.mode or ():
        SearchOptions(mode=mode)  # refuses an unknown mode before the files are read
    judgements = read_judgements(qrels, input_options.encoding)
    texts = read_queries(queries, input_options.encoding)
    with _index_of(corpus, input_options, model_options) as index:
        rows = evaluate_search(index, texts, judgements, modes=options.mode, resamples=resamples)
    if as_json:
        print(*map(json_line, rows), sep="\n")
    else:
        names = ["mode", "queries", "nDCG@10", "P@10", "R-precision", "recall@100", "against first"]
        print_table(names, map(_cells, rows))


def _index_of(
    corpus: list[Input], input_options: TextInputOptions, model_options: ModelOptions
) -> AbstractContextManager[Index]:
    if not any(is_index(Path(path)) for path in corpus):
        ids, texts = titled_texts(input_options.open(corpus))
        return temporary_index(ids, texts, model_options.load_or_fit(texts))
    if len(corpus) > 1 or model_options.any_given:
        raise SiftedError("An index has its own model. Give one, without the model's options.")
    return Index(corpus[0], threads=model_options.threads)


def _cells(row: SearchEvaluationRow) -> list[str]:
    """Percentages, with nDCG's 95% interval and its gain over the first mode."""
    ndcg = f"{row['ndcg_at_10'] * 100:.1f}"
    gain = f"{row['difference'] * 100:+.1f}" if "difference" in row else ""
    if row["ndcg_interval"]:
        ndcg += " [{:.1f}, {:.1f}]".format(*(100 * x for x in row["ndcg_interval"]))
        gain += f" (p={row['p_value']:.3f})" if gain else ""
    shares = (row["precision_at_10"], row["r_precision"], row["recall_at_100"])
    return [row["mode"], f"{row['queries']:,}", ndcg, *(f"{x * 100:.1f}" for x in shares), gain]
