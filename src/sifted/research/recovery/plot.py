"""The chart of the word recovery test."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from sifted.io.writers.figures import COLOURS, saved_figure
from sifted.research.recovery.experiment import BASELINE, Recovery
from sifted.runtime.terminal import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Each condition's legend label, colour and marker.
_CONDITION_STYLES = {
    "included": ("word included", "black", "o"),
    "random": ("word put into random sentences", "#999999", "s"),
    "left out": ("word left out", "#7B3294", "^"),
}
_CONDITION_SPACING = 0.22  # as a share of an encoder's row
_MAX_LABEL_CHARACTERS = 45

# In inches.
_FIGURE_WIDTH = 10
_MARGINS_HEIGHT = 1.6
_ROW_HEIGHT = 0.42
_CURVES_HEIGHT = 3.8


def plot_recovery(rows: list[Recovery], path: Path) -> None:
    """Draw each encoder's cosine and MRR, with the training curves below if there are any."""
    encoders = list(dict.fromkeys(row.encoder for row in rows))
    baseline = next(row for row in rows if row.condition == BASELINE)
    rows_with_curves = [row for row in rows if row.curve]

    layout: list[Any] = [["cosine", "mrr"]]
    heights = [_MARGINS_HEIGHT + _ROW_HEIGHT * len(encoders)]
    if rows_with_curves:
        layout.append(["curves", "curves"])
        heights.append(_CURVES_HEIGHT)

    with saved_figure(path, _FIGURE_WIDTH, sum(heights)) as figure:
        panels = figure.subplot_mosaic(layout, height_ratios=heights)
        for measure, title in (("cosine", "Cosine"), ("mrr", "MRR")):
            axes = panels[measure]
            _draw_scores(axes, rows, len(encoders), measure)
            baseline_score = getattr(baseline, measure)
            axes.axvline(baseline_score, color="black", ls=":", label="mean word vector")
            axes.set_title(f"{title}, {baseline.test_words} test words (95%)")
        panels["cosine"].set_yticks(range(len(encoders)), list(map(_short_label, encoders)))
        panels["mrr"].set_yticks([])
        handles, labels = panels["cosine"].get_legend_handles_labels()
        figure.legend(handles, labels, loc="outside upper center", ncols=4, frameon=False)
        if rows_with_curves:
            _draw_curves(panels["curves"], rows_with_curves, baseline.cosine)


def _draw_scores(axes: Axes, rows: list[Recovery], encoder_count: int, measure: str) -> None:
    """Draw a row for each encoder, with a point and its interval for each condition."""
    for offset, (condition, style) in enumerate(_CONDITION_STYLES.items(), start=-1):
        label, colour, marker = style
        condition_rows = [row for row in rows if row.condition == condition]
        scores = [getattr(row, measure) for row in condition_rows]
        low, high = np.array([getattr(row, f"{measure}_interval") for row in condition_rows]).T
        y = np.arange(len(condition_rows)) + _CONDITION_SPACING * offset
        axes.hlines(y, low, high, color=colour)
        axes.plot(scores, y, marker, color=colour, label=label)
    dividers = np.arange(1, encoder_count) - 0.5
    axes.hlines(dividers, 0, 1, "#dddddd", transform=axes.get_yaxis_transform())
    axes.set_ylim(encoder_count - 0.5, -0.5)


def _draw_curves(axes: Axes, rows: list[Recovery], baseline: float) -> None:
    for i, row in enumerate(rows):
        epochs = np.arange(1, len(row.curve) + 1)
        line_style = "-" if i < len(COLOURS) else "--"  # dashed once the colours repeat
        colour = COLOURS[i % len(COLOURS)]
        axes.plot(epochs, row.curve, line_style, color=colour, label=_short_label(row.encoder))
    axes.axhline(baseline, color="black", ls=":")
    axes.set(title="The original protocol, word included", xlabel="epoch", ylabel="test cosine")
    axes.legend(frameon=False, fontsize=8, loc="center left", bbox_to_anchor=(1, 0.5))


def _short_label(encoder: str) -> str:
    return printable(encoder)[-_MAX_LABEL_CHARACTERS:]
