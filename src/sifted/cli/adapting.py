"""The option --adapt, which `fit` and `index` share."""

from collections.abc import Iterable
from typing import Annotated

import typer

from sifted.cli.messages import tell
from sifted.embedder import Embedder, state_of
from sifted.errors import pluralise

Adapt = Annotated[
    bool, typer.Option("--adapt", help="Train the table on the texts, which takes some seconds.")
]


def adapt_and_tell(
    model: Embedder, texts: Iterable[str], pairs: list[tuple[str, str]] | None = None
) -> None:
    earlier = state_of(model).setup.adaptation
    report = state_of(model.adapt(texts, pairs=pairs)).setup.adaptation
    if report is None or report is earlier:  # `adapt` has said why
        return
    counts = [pluralise(report[f"{x}s"], x) for x in ("text", "pair") if report[f"{x}s"]]
    tell(f"Trained the table on {' and '.join(counts)}")
    if report["held_out"]:
        tell(
            f"The mean reciprocal rank of {report['held_out']:,} held-out ones went from "
            f"{report['mrr_before']:.2f} to {report['mrr_after']:.2f}"
        )
    tell(f"The model holds {pluralise(report['words'], 'word')} of them, in plain text")
