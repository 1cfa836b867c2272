"""Terminal output: progress bars, tables, and text that is safe to print."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import cycle, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from rich.progress import Progress

# Wide enough that a table is not wrapped when it goes to a file or a pipe.
_PIPED_TABLE_WIDTH = 10_000


@contextmanager
def progress(description: str | None, total: int | None) -> Iterator[Callable[[int], None]]:
    """Show a progress bar on standard error, if that is a terminal.

    Yields a function to call with the amount done so far.
    """
    if not (description and sys.stderr and sys.stderr.isatty()):
        yield lambda done: None
        return

    from rich.markup import escape

    display = _progress_display()
    task = display.add_task(escape(printable(description)), total=total)
    display.start()
    try:
        yield lambda done: display.update(task, completed=done)
    finally:
        display.remove_task(task)
        if not display.tasks:
            display.stop()


@cache
def _progress_display() -> "Progress":
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True, soft_wrap=True)
    # Output to the same terminal is printed above the bar. Piped output is not redirected.
    return Progress(console=console, transient=True, redirect_stdout=sys.stdout.isatty())


def printable(text: str) -> str:
    """The text on one line, with control codes escaped so that a terminal does not act on them."""
    if text.isprintable():
        return text
    return "".join(map(_printable_character, text))


def _printable_character(character: str) -> str:
    if character.isprintable():
        return character
    if character.isspace():
        return " "
    return ascii(character)[1:-1]  # the escape sequence, without its quotes


class Highlighted(NamedTuple):
    """A cell of a table, with the start and end of each part that is to stand out."""

    text: str
    spans: Sequence[tuple[int, int]]


def print_table(names: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print aligned columns. Floats get three decimals, and long cells are wrapped, not cut."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    def formatted(cell: object) -> Text:
        if cell is None:
            return Text("")
        if isinstance(cell, Highlighted):
            bounds = [0, *(bound for span in cell.spans for bound in span), len(cell.text)]
            styles = cycle(["", "bold reverse"])
            parts = (printable(cell.text[start:end]) for start, end in pairwise(bounds))
            return Text.assemble(*zip(parts, styles, strict=False))
        text = f"{cell:.3f}" if isinstance(cell, float) else str(cell)
        return Text(printable(text))

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name in names:
        table.add_column(formatted(name), overflow="fold")
    for row in rows:
        table.add_row(*map(formatted, row))
    Console(width=None if sys.stdout.isatty() else _PIPED_TABLE_WIDTH).print(table)


def short_names(paths: Iterable[str]) -> dict[str, str]:
    """Map each path to its file name or, if two file names are the same, to the whole path."""
    file_names = {path: Path(path).name for path in paths}
    if len(set(file_names.values())) == len(file_names):
        return file_names
    return {path: path for path in file_names}
