"""Render a self-contained web page from a template and its script."""

import base64
import hashlib
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from sifted.errors import SiftedError
from sifted.io.files.atomic import atomic_write, check_output
from sifted.io.files.privacy import private_as
from sifted.io.files.streams import PathLike
from sifted.runtime.terminal import printable

_SHARED = Path(__file__).with_name("page")
_MAX_DISPLAYED_CHARACTERS = 500


def check_page_output(path: Path | None, inputs: Iterable[PathLike | None]) -> None:
    if path is None:
        return
    if path.suffix.lower() not in (".html", ".htm"):
        raise SiftedError(f"The report is a web page. End {path} in .html.")
    check_output(path, inputs)


def write_page(path: Path, inputs: Sequence[PathLike], folder: Path, **values: Any) -> None:
    """Fill in the folder's page.html. Values are escaped, and only its scripts may run.

    The layout, the style and the script that all pages share are in `page/`, beside this file.
    """
    import jinja2

    check_page_output(path, inputs)
    loader = jinja2.FileSystemLoader([folder, _SHARED])
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.filters["thousands"] = "{:,}".format
    environment.filters["text"] = _display_text
    scripts = [_SHARED / "common.js", *sorted(folder.glob("*.js"))]  # page.js comes last
    script = "\n".join(own.read_text(encoding="utf-8") for own in scripts)
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = environment.get_template("page.html").render(
        script=script, script_hash=script_hash, **values
    )
    with private_as(inputs), atomic_write(path) as draft:
        draft.write_bytes(page.encode())


def script_json(value: object) -> str:
    """JSON for a script element. With "<" escaped, no text can end that element."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return text.replace("<", "\\u003c").encode(errors="backslashreplace").decode()


def _display_text(value: object) -> str:
    text = str(value)
    shown = printable(text[:_MAX_DISPLAYED_CHARACTERS])
    return f"{shown} …" if len(text) > _MAX_DISPLAYED_CHARACTERS else shown
