"""Render a self-contained web page from a template and its script."""

import base64
import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from sifted.common.terminal import printable
from sifted.errors import SiftedError
from sifted.files.atomic import atomic_write, check_output
from sifted.files.streams import PathLike

_FOLDER = Path(__file__).parent
_MAX_DISPLAYED_CHARACTERS = 500


def check_page_output(path: Path, inputs: Iterable[PathLike | None]) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise SiftedError(f"The report is a web page. End {path} in .html.")
    check_output(path, inputs)


def write_page(path: Path, name: str, **values: Any) -> None:
    """Fill in NAME.html. Values are escaped, and the page's policy lets only NAME.js run."""
    import jinja2

    loader = jinja2.FileSystemLoader(_FOLDER)
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.filters["thousands"] = "{:,}".format
    environment.filters["text"] = _display_text
    script = (_FOLDER / f"{name}.js").read_text(encoding="utf-8")
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = environment.get_template(f"{name}.html").render(
        script=script, script_hash=script_hash, **values
    )
    with atomic_write(path) as draft:
        draft.write_bytes(page.encode())


def _display_text(value: object) -> str:
    text = str(value)
    shown = printable(text[:_MAX_DISPLAYED_CHARACTERS])
    return f"{shown} …" if len(text) > _MAX_DISPLAYED_CHARACTERS else shown
