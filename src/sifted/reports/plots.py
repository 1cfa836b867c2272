"""The charts of `evaluate`, `info` and `senses`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from sifted.common.terminal import printable, short_names
from sifted.discourse.senses import Senses, project_uses
from sifted.evaluation.similarity import Result, mean_of
from sifted.evaluation.spectrum import Spectrum
from sifted.writers.figures import COLOURS, figure_at

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_methods(grid: list[list[Result]], path: Path) -> None:
    """Spearman's correlation, averaged over the files: a group for each table, a bar a method."""
    means = [mean_of(results) for results in grid]
    tables = short_names(result.vectors for result in means)
    methods = list(dict.fromkeys(result.method for result in means))
    width = 0.8 / len(methods)
    with figure_at(path, max(6.0, 2 + 0.45 * len(means)), 4.2) as figure:
        axes = figure.subplots()
        for result in means:
            place = methods.index(result.method)
            group = list(tables).index(result.vectors)
            x, value = group - 0.4 + (place + 0.5) * width, 100 * result.spearman.value
            label = None if group else result.method
            axes.bar(x, value, 0.92 * width, color=COLOURS[place], label=label)
            low, high = 100 * np.array(result.spearman.interval or [value / 100] * 2)
            axes.vlines(x, low, high, color="black", linewidth=1)
            axes.text(x, high + 1, f"{value:.1f}", ha="center", fontsize=8)
        axes.set_xticks(range(len(tables)), list(map(printable, tables.values())))
        axes.set_ylabel("Spearman × 100, with 95% interval")
        axes.margins(y=0.08)
        files = [Path(result.file).name for result in grid[0]]
        axes.set_title(printable(files[0]) if len(files) == 1 else f"Mean of {len(files)} files")
        figure.legend(loc="outside lower center", ncols=len(methods), frameon=False)


def plot_spectrum(spectrum: Spectrum, path: Path) -> None:
    ranks = np.arange(1, len(spectrum.variance) + 1)
    hard = (ranks > spectrum.removed).astype(float)
    soft_name = "conceptor" if spectrum.applied else "conceptor (not in this model)"
    with figure_at(path, 10, 6.2) as figure:
        panels = figure.subplot_mosaic("ab;cc", height_ratios=[3, 2])
        variance, kept = panels["a"], panels["b"]
        for shares, colour, name in (
            (np.ones(len(ranks)), COLOURS[0], "corpus"),
            (hard, COLOURS[1], f"hard removal of the top {spectrum.removed}"),
            (spectrum.soft, COLOURS[2], soft_name),
        ):
            left = spectrum.variance * shares**2
            style = {"color": colour, "marker": ".", "markersize": 4, "label": name}
            style["linewidth"] = 5 if name == "corpus" else 1.2  # the others are drawn over it
            variance.loglog(ranks, np.where(left > 1e-9, left, np.nan), **style)
            if name != "corpus":
                kept.semilogx(ranks, shares, **style)
        variance.set(title="Variance left", xlabel="direction", ylabel="share of the total")
        kept.set(title="How much of each direction is kept", xlabel="direction", ylim=(-0.05, 1.05))
        for axes in (variance, kept):
            axes.xaxis.set_major_formatter("{x:g}")
            axes.legend(frameon=False)
        _list_words(panels["c"], spectrum)


def plot_senses(senses: Senses, path: Path) -> None:
    points, labels = project_uses(senses)
    with figure_at(path, 7.5, 5.5 + 0.2 * len(senses)) as figure:
        axes = figure.subplots()
        for at, sense in enumerate(senses):
            name = f"{sense.number}. {sense.share:.0%}: {', '.join(sense.words[:5])}"
            colour, marker = COLOURS[::-1][at % 7], "o^s"[at // 7 % 3]
            x, y = points[labels == sense.number].T
            axes.scatter(x, y, 18, colour, marker=marker, alpha=0.7, label=printable(name)[:90])
        title = f"Uses of “{senses.word}”, in the plane that best parts its senses"
        axes.set(title=printable(title), xticks=[], yticks=[])
        figure.legend(loc="outside lower left", frameon=False, markerscale=1.5)


def _list_words(axes: Axes, spectrum: Spectrum) -> None:
    axes.set_axis_off()
    axes.set_title("The corpus's words nearest to the most damped directions", loc="left")
    rows = [("direction", "kept", "one end", "other end")] + [
        (str(rank), f"{spectrum.soft[rank - 1]:.0%}", "  ".join(near), "  ".join(far))
        for rank, (near, far) in enumerate(spectrum.words, 1)
    ]
    for line, row in enumerate(rows):
        for x, cell in zip((0, 0.09, 0.16, 0.58), row, strict=True):
            weight = "normal" if line else "bold"
            axes.text(x, 0.9 - line / 7, printable(cell)[:60], fontsize=9, weight=weight)
