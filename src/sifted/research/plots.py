"""The charts of `evaluate`, `info` and `senses`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from sifted.io.writers.figures import COLOURS, saved_figure
from sifted.research.discourse.senses import Senses, project_uses
from sifted.research.evaluation.similarity import Correlations, mean_of
from sifted.research.evaluation.spectrum import Spectrum
from sifted.runtime.terminal import printable, short_names

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BAR_GROUP_WIDTH = 0.8  # the groups are 1 apart
_MIN_PLOTTED_VARIANCE = 1e-9  # a logarithmic axis cannot show zero
_MARKERS = "o^s"  # the next one is used when the colours run out
_MAX_LEGEND_WORDS = 5
_MAX_LEGEND_CHARACTERS = 90
_MAX_CELL_CHARACTERS = 60
_COLUMN_POSITIONS = (0, 0.09, 0.16, 0.58)  # as shares of the panel's width
_LINES_PER_PANEL = 7


def plot_methods(grid: list[list[Correlations]], path: Path) -> None:
    """Plot Spearman's correlation, averaged over the files, with a bar for each method.

    The bars are grouped by token table.
    """
    means = [mean_of(results) for results in grid]
    tables = short_names(result.vectors for result in means)
    methods = list(dict.fromkeys(result.method for result in means))
    bar_spacing = _BAR_GROUP_WIDTH / len(methods)
    with saved_figure(path, max(6.0, 2 + 0.45 * len(means)), 4.2) as figure:
        axes = figure.subplots()
        for result in means:
            method_index = methods.index(result.method)
            table_index = list(tables).index(result.vectors)
            x = table_index - _BAR_GROUP_WIDTH / 2 + (method_index + 0.5) * bar_spacing
            height = 100 * result.spearman.value
            label = result.method if table_index == 0 else None
            axes.bar(x, height, 0.92 * bar_spacing, color=COLOURS[method_index], label=label)
            low, high = 100 * np.array(result.spearman.interval or [height / 100] * 2)
            axes.vlines(x, low, high, color="black", linewidth=1)
            axes.text(x, high + 1, f"{height:.1f}", ha="center", fontsize=8)
        axes.set_xticks(range(len(tables)), list(map(printable, tables.values())))
        axes.set_ylabel("Spearman × 100, with 95% interval")
        axes.margins(y=0.08)
        files = [Path(result.file).name for result in grid[0]]
        axes.set_title(printable(files[0]) if len(files) == 1 else f"Mean of {len(files)} files")
        figure.legend(loc="outside lower center", ncols=len(methods), frameon=False)


def plot_spectrum(spectrum: Spectrum, path: Path) -> None:
    """Plot the variance of each direction, and what hard removal and the conceptor keep of it."""
    ranks = np.arange(1, len(spectrum.variance) + 1)
    hard_removal = (ranks > spectrum.removed_directions).astype(float)
    conceptor_label = "conceptor" if spectrum.uses_conceptor else "conceptor (not in this model)"
    curves = [
        (np.ones(len(ranks)), COLOURS[0], "corpus"),
        (hard_removal, COLOURS[1], f"hard removal of the top {spectrum.removed_directions}"),
        (spectrum.conceptor_gains, COLOURS[2], conceptor_label),
    ]
    with saved_figure(path, 10, 6.2) as figure:
        panels = figure.subplot_mosaic("ab;cc", height_ratios=[3, 2])
        variance_axes = panels["a"]
        kept_axes = panels["b"]
        for kept_shares, colour, label in curves:
            variance = spectrum.variance * kept_shares**2
            variance = np.where(variance > _MIN_PLOTTED_VARIANCE, variance, np.nan)
            style = {"color": colour, "marker": ".", "markersize": 4, "label": label}
            style["linewidth"] = 5 if label == "corpus" else 1.2  # the others are drawn over it
            variance_axes.loglog(ranks, variance, **style)
            if label != "corpus":
                kept_axes.semilogx(ranks, kept_shares, **style)
        variance_axes.set(title="Variance left", xlabel="direction", ylabel="share of the total")
        kept_axes.set(
            title="How much of each direction is kept", xlabel="direction", ylim=(-0.05, 1.05)
        )
        for axes in (variance_axes, kept_axes):
            axes.xaxis.set_major_formatter("{x:g}")
            axes.legend(frameon=False)
        _draw_word_table(panels["c"], spectrum)


def plot_senses(senses: Senses, path: Path) -> None:
    """Draw a scatter plot of a word's uses, coloured by sense."""
    points, sense_numbers = project_uses(senses)
    colours = COLOURS[::-1]
    with saved_figure(path, 7.5, 5.5 + 0.2 * len(senses)) as figure:
        axes = figure.subplots()
        for i, sense in enumerate(senses):
            words = ", ".join(sense.words[:_MAX_LEGEND_WORDS])
            label = printable(f"{sense.number}. {sense.share:.0%}: {words}")
            label = label[:_MAX_LEGEND_CHARACTERS]
            colour = colours[i % len(colours)]
            marker = _MARKERS[i // len(colours) % len(_MARKERS)]
            x, y = points[sense_numbers == sense.number].T
            axes.scatter(x, y, s=18, c=colour, marker=marker, alpha=0.7, label=label)
        title = f"Uses of “{senses.word}”, in the plane that best parts its senses"
        axes.set(title=printable(title), xticks=[], yticks=[])
        figure.legend(loc="outside lower left", frameon=False, markerscale=1.5)


def _draw_word_table(axes: Axes, spectrum: Spectrum) -> None:
    axes.set_axis_off()
    axes.set_title("The corpus's words nearest to the most damped directions", loc="left")
    rows = [("direction", "kept", "one end", "other end")]
    for i, (one_end, other_end) in enumerate(spectrum.words):
        kept = f"{spectrum.conceptor_gains[i]:.0%}"
        rows.append((str(i + 1), kept, "  ".join(one_end), "  ".join(other_end)))
    for line, row in enumerate(rows):
        y = 0.9 - line / _LINES_PER_PANEL
        weight = "bold" if line == 0 else "normal"
        for x, cell in zip(_COLUMN_POSITIONS, row, strict=True):
            axes.text(x, y, printable(cell)[:_MAX_CELL_CHARACTERS], fontsize=9, weight=weight)
