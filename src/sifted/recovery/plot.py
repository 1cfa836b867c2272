"""The chart of the word recovery test."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from sifted.common.terminal import printable
from sifted.recovery.experiment import BASELINE, Recovery
from sifted.writers.figures import COLOURS, figure_at

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CONDITIONS = {
    "included": ("word included", "black", "o"),
    "random": ("word put into random sentences", "#999999", "s"),
    "left out": ("word left out", "#7B3294", "^"),
}


def plot_recovery(rows: list[Recovery], path: Path) -> None:
    names = list(dict.fromkeys(row.encoder for row in rows))
    baseline = next(row for row in rows if row.condition == BASELINE)
    curves = [row for row in rows if row.curve]
    height = 1.6 + 0.42 * len(names)
    with figure_at(path, 10, height + 3.8 * bool(curves)) as figure:
        layout, heights = ("ab;cc", [height, 3.8]) if curves else ("ab", [1])
        panels = figure.subplot_mosaic(layout, height_ratios=heights)
        for axes, measure, title in (
            (panels["a"], "cosine", "Cosine"),
            (panels["b"], "mrr", "MRR"),
        ):
            _scores(axes, rows, names, measure)
            axes.axvline(
                getattr(baseline, measure), color="black", ls=":", label="mean word vector"
            )
            axes.set_title(f"{title}, {baseline.test_words} test words (95%)")
        panels["a"].set_yticks(range(len(names)), [printable(name)[-45:] for name in names])
        panels["b"].set_yticks([])
        entries = panels["a"].get_legend_handles_labels()
        figure.legend(*entries, loc="outside upper center", ncols=4, frameon=False)
        if curves:
            _curves(panels["c"], curves, baseline.cosine)


def _scores(axes: Axes, rows: list[Recovery], names: list[str], measure: str) -> None:
    for shift, (condition, (label, colour, marker)) in enumerate(_CONDITIONS.items()):
        own = [row for row in rows if row.condition == condition]
        y = np.arange(len(own)) + 0.22 * (shift - 1)
        low, high = np.array([getattr(row, f"{measure}_interval") for row in own]).T
        axes.hlines(y, low, high, color=colour)
        axes.plot([getattr(row, measure) for row in own], y, marker, color=colour, label=label)
    axes.hlines(
        np.arange(1, len(names)) - 0.5, 0, 1, "#dddddd", transform=axes.get_yaxis_transform()
    )
    axes.set_ylim(len(names) - 0.5, -0.5)


def _curves(axes: Axes, rows: list[Recovery], baseline: float) -> None:
    for at, row in enumerate(rows):
        epochs, label = np.arange(1, len(row.curve) + 1), printable(row.encoder)[-45:]
        axes.plot(epochs, row.curve, "-" if at < 7 else "--", color=COLOURS[at % 7], label=label)
    axes.axhline(baseline, color="black", ls=":")
    axes.set(title="The original protocol, word included", xlabel="epoch", ylabel="test cosine")
    axes.legend(frameon=False, fontsize=8, loc="center left", bbox_to_anchor=(1, 0.5))
