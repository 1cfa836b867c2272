"""What sifted needs for a terminal: progress bars, tables, and text that is safe to show."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress


@contextmanager
def progress(description: str | None, total: int | None) -> Iterator[Callable[[int], None]]:
    """A bar on standard error, if that is a terminal. Call the result with the amount done."""
    if not (description and sys.stderr and sys.stderr.isatty()):
        yield lambda done: None
        return

    from rich.markup import escape

    bars = _bars()
    task = bars.add_task(escape(printable(description)), total=total)
    bars.start()
    try:
        yield lambda done: bars.update(task, completed=done)
    finally:
        bars.remove_task(task)
        if not bars.tasks:
            bars.stop()


@cache
def _bars() -> "Progress":
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True, soft_wrap=True)
    # Results that go to the same screen are printed above the bar; piped ones are left alone.
    return Progress(console=console, transient=True, redirect_stdout=sys.stdout.isatty())


def printable(text: str) -> str:
    """The text on one line, its control codes written out so that no terminal acts on them."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else " " if c.isspace() else ascii(c)[1:-1] for c in text)


def print_table(names: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns on standard output. Floats get three decimals; no cell is cut."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    def shown(cell: object) -> Text:
        text = f"{cell:.3f}" if isinstance(cell, float) else "" if cell is None else str(cell)
        return Text(printable(text))

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name in names:
        table.add_column(shown(name), overflow="fold")
    for row in rows:
        table.add_row(*map(shown, row))
    Console(width=None if sys.stdout.isatty() else 10_000).print(table)


def short_names(paths: Iterable[str]) -> dict[str, str]:
    """Each path's last part, if those tell the paths apart."""
    short = {path: Path(path).name for path in paths}
    return short if len(set(short.values())) == len(short) else {path: path for path in short}
