"""The text of a Word document, with its tracked changes accepted."""

import io
import re
import zipfile

import mammoth
from lxml import etree

from sifted.errors import warn
from sifted.io.readers.rich.docx_markup import WORD, simplified
from sifted.io.readers.rich.html import html_text
from sifted.runtime.limits import check_markup, check_unpacked

_TEXT_PART = re.compile(r"word/(document|footnotes|endnotes)\d*\.xml")
# Elements with text that mammoth does not read, as it names them in its messages.
_UNREAD_TEXT = re.compile(r"ignored: .*(?:altChunk|oMath)")


def extract(data: bytes, name: str, encoding: str | None) -> str:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
        check_unpacked(name, sum(member.file_size for member in members), len(data))
        markup = [x for x in archive.namelist() if x.endswith((".xml", ".rels"))]
        check_markup(sum(archive.getinfo(part).file_size for part in markup), name)
        headers, footers = (_margin_lines(archive, kind) for kind in ("header", "footer"))
        package = io.BytesIO()
        with zipfile.ZipFile(package, "w") as rewritten:
            for part in markup:
                content = archive.read(part)
                if _TEXT_PART.fullmatch(part):
                    content = etree.tostring(simplified(content))
                rewritten.writestr(part, content)
    body = mammoth.convert_to_html(
        package,
        convert_image=lambda _: [],
        ignore_empty_paragraphs=False,
        include_embedded_style_map=False,
    )
    if any(_UNREAD_TEXT.search(message.message) for message in body.messages):
        warn(f"{name} has an embedded file or an equation, which was not read. Save it as PDF.")
    body_text = html_text(body.value, preformatted=True)
    if not body_text and len(markup) < len(members):
        warn(f"{name} has images and no text. If it is a scan, run OCR on it first.")
    return "\n".join([*headers, body_text, *footers])


def _margin_lines(archive: zipfile.ZipFile, kind: str) -> list[str]:
    """The distinct lines of the page headers or footers, which mammoth leaves out."""
    lines = []
    for part in sorted(archive.namelist()):
        if re.fullmatch(rf"word/{kind}\d*\.xml", part):
            for paragraph in simplified(archive.read(part)).iter(f"{WORD}p"):
                pieces = paragraph.iter(f"{WORD}t", f"{WORD}tab", f"{WORD}br")
                lines.append("".join(piece.text or " " for piece in pieces).strip())
    return list(dict.fromkeys(filter(None, lines)))
