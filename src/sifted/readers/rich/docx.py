"""The text of a Word document, with its tracked changes accepted."""

import io
import re
import zipfile

import mammoth
from lxml import etree

from sifted.common.limits import check_markup, check_unpacked
from sifted.errors import warn
from sifted.readers.rich.html import html_text

_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
# Elements with text that mammoth does not read, as it names them in its messages.
_UNREAD_TEXT = re.compile(r"ignored: .*(?:altChunk|oMath|moveTo$)")


def extract(data: bytes, name: str, encoding: str | None) -> str:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
        check_unpacked(name, sum(member.file_size for member in members), len(data))
        markup = [member for member in members if not member.filename.startswith("word/media/")]
        check_markup(sum(x.file_size for x in markup if "embeddings/" not in x.filename), name)
        headers, footers = (_margin_lines(archive, kind) for kind in ("header", "footer"))
    body = mammoth.convert_to_html(
        io.BytesIO(data),
        convert_image=lambda _: [],
        ignore_empty_paragraphs=False,
        include_embedded_style_map=False,
    )
    if any(_UNREAD_TEXT.search(message.message) for message in body.messages):
        warn(
            f"{name} has an embedded file, an equation or moved text, which was not read. "
            "Accept its changes, and save it again with Word."
        )
    body_text = html_text(body.value, preformatted=True)
    if not body_text and len(markup) < len(members):
        warn(f"{name} has images and no text. If it is a scan, run OCR on it first.")
    return "\n".join([*headers, body_text, *footers])


def _margin_lines(archive: zipfile.ZipFile, kind: str) -> list[str]:
    """The distinct lines of the page headers or footers, which mammoth leaves out."""
    parser = etree.XMLParser(resolve_entities=False)
    lines = []
    for part in sorted(archive.namelist()):
        if re.fullmatch(rf"word/{kind}\d*\.xml", part):
            for paragraph in etree.fromstring(archive.read(part), parser).iter(f"{_WORD}p"):
                pieces = paragraph.iter(f"{_WORD}t", f"{_WORD}tab", f"{_WORD}br")
                lines.append("".join(piece.text or " " for piece in pieces).strip())
    return list(dict.fromkeys(filter(None, lines)))
