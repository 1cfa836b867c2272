"""Write Matplotlib figures. Matplotlib is imported only to draw, and needs no screen."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from sifted.errors import SiftedError
from sifted.io.files.atomic import atomic_write, check_output
from sifted.io.files.streams import PathLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Okabe and Ito's palette, whose colours colour-blind readers can tell apart.
COLOURS = ("#999999", "#E69F00", "#0072B2", "#009E73", "#CC79A7", "#56B4E9", "#D55E00")


def check_plot_output(path: Path, inputs: Iterable[PathLike | None]) -> None:
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise SiftedError(f"Cannot tell the format of {path}. End it in .png, .svg or .pdf.")
    check_output(path, inputs)


@contextmanager
def saved_figure(path: Path, width: float, height: float) -> Iterator[Figure]:
    """Yield an empty figure, with its size in inches, and then save it to `path`."""
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context({"axes.spines.top": False, "axes.spines.right": False}):
        figure = Figure((width, height), dpi=130, layout="constrained")
        yield figure
        _disable_math_text(figure)
        with atomic_write(path) as draft:
            figure.savefig(draft, format=path.suffix[1:].lower())


def _disable_math_text(figure: Figure) -> None:
    """Stop a "$" in a user's word or file name from being parsed as mathematics."""
    texts = [text for legend in figure.legends for text in legend.get_texts()]
    for axes in figure.axes:
        legend = axes.get_legend()
        if legend:
            texts += legend.get_texts()
        texts += [*axes.texts, axes.title, *axes.get_xticklabels()]
        if axes.get_yscale() == "linear":  # the labels of a log scale are mathematics
            texts += axes.get_yticklabels()
    for text in texts:
        text.set_parse_math(False)
