"""The text of a Word document, with its tracked changes accepted."""

import email
import email.policy
import io
import posixpath
import re
import zipfile
from typing import Any

import mammoth
from lxml import etree

from sifted.errors import SiftedError, warn
from sifted.io.readers.rich import document_text, rich_format
from sifted.io.readers.rich.docx_markup import simplify, text_run
from sifted.io.readers.rich.docx_styles import WORD, Styles, is_on
from sifted.io.readers.rich.formatting import plain_text
from sifted.io.readers.rich.html import html_text
from sifted.io.readers.signatures import HEAD_BYTES
from sifted.runtime.limits import check_markup, check_unpacked

_RELATIONSHIP = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"
_DRAWING = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
_TEXT_PART = re.compile(r"word/(document|footnotes|endnotes)\d*\.xml")
_STRICT_NAMESPACE = re.compile(rb"(xmlns[:\w]*=.)http://purl.oclc.org/ooxml/(\w+)/")
_LINK_FROM_FOOTNOTE = re.compile(r' <a href="#(?:foot|end)note-ref-[^"]*">↑</a>')
_UNREAD_PART = re.compile(r"word/(?:embeddings|charts)/")
_STYLE_DETAILS = ("latentStyles", "rPr", "tblPr", "tcPr", "tblStylePr")
_MARGIN_PIECES = {
    WORD + tag: text
    for tag, text in {"t": "", "p": "\n", "br": "\n", "tab": " ", "noBreakHyphen": "-"}.items()
}
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def extract(data: bytes, name: str, encoding: str | None) -> str:
    return _Package(data, name, is_embedded=False).text()


class _Package:
    def __init__(self, data: bytes, name: str, *, is_embedded: bool) -> None:
        self._name = name
        self._is_embedded = is_embedded
        self._archive = zipfile.ZipFile(io.BytesIO(data))
        self._parts = self._archive.namelist()
        self._markup = [part for part in self._parts if part.endswith((".xml", ".rels"))]
        check_unpacked(name, self._size(self._parts), len(data))
        self._markup_bytes = self._size(self._markup)
        check_markup(self._markup_bytes, name)
        self._styles = Styles(self._root("word/styles.xml"), self._root("word/numbering.xml"))
        self._margins: dict[str, list[str]] = {"header": [], "footer": []}

    def text(self) -> str:
        package = io.BytesIO()
        with zipfile.ZipFile(package, "w") as rewritten:
            for part in self._markup:
                rewritten.writestr(part, self._for_mammoth(part))
        body = mammoth.convert_to_html(
            package,
            convert_image=lambda _: [],
            ignore_empty_paragraphs=False,
            include_embedded_style_map=False,
        )
        text = html_text(_LINK_FROM_FOOTNOTE.sub("", body.value), preformatted=True)
        if any(map(_UNREAD_PART.match, self._parts)):
            warn(f"{self._name} has a chart or an object, which was not read. Save it as PDF.")
        elif not text and any(part.startswith("word/media/") for part in self._parts):
            warn(f"{self._name} has images and no text. If it is a scan, run OCR on it first.")
        headers, footers = (self._margin_lines(parts) for parts in self._margins.values())
        return "\n".join([*headers, text, *footers])

    def _for_mammoth(self, part: str) -> bytes:
        if part == "word/styles.xml":  # it needs only their names, and is slow to parse the rest
            root = self._root(part)
            etree.strip_elements(root, *(WORD + tag for tag in _STYLE_DETAILS))
            return bytes(etree.tostring(root))
        return self._rewritten(part) if _TEXT_PART.fullmatch(part) else self._read(part)

    def _rewritten(self, part: str) -> bytes:
        root = self._root(part)
        folder, file = posixpath.split(part)
        targets = {
            link.get("Id"): posixpath.normpath(posixpath.join(folder, link.get("Target", "")))
            for link in self._root(f"{folder}/_rels/{file}.rels")
        }
        self._note_margins(root, targets)
        for diagram in root.findall(".//{*}relIds"):
            shapes = self._root(targets[diagram.get(f"{_RELATIONSHIP}dm")])
            lines = ("".join(x.itertext(f"{_DRAWING}t")) for x in shapes.iter(f"{_DRAWING}p"))
            diagram.tag, diagram[:] = f"{WORD}txbxContent", _paragraphs("\n".join(lines))
        simplify(root, self._styles)
        for chunk in list(root.iter(f"{WORD}altChunk")):
            text = self._chunk_text(targets[chunk.get(f"{_RELATIONSHIP}id")].lstrip("/"))
            chunk.tag, chunk[:] = f"{WORD}customXml", _paragraphs(text)
        return bytes(etree.tostring(root))

    def _chunk_text(self, part: str) -> str:
        """The text of a file that Word merges into the document when it opens it."""
        name = f"{self._name}, part {part}"
        self._markup_bytes += self._size([part])
        check_markup(self._markup_bytes, self._name)
        data = self._archive.read(part)
        if part.endswith((".mht", ".mhtml")):
            page: Any = email.message_from_bytes(data, policy=email.policy.default).get_body()
            data = page.get_payload(decode=True)
            return document_text(data, name, page.get_content_charset(), "html")
        if rich_format(data[:HEAD_BYTES], part) != "docx":
            return document_text(data, name)
        if self._is_embedded:
            raise SiftedError(f"{self._name} holds further documents. Open it in Word and save it.")
        return _Package(data, name, is_embedded=True).text()

    def _note_margins(self, root: Any, targets: dict[str, str]) -> None:
        """A file keeps the header of a first or even page also when that is switched off."""
        has_even = is_on(self._root("word/settings.xml").find(f"{WORD}evenAndOddHeaders"))
        has_first = any(map(is_on, root.iter(f"{WORD}titlePg")))
        for kind, parts in self._margins.items():
            for reference in root.iter(f"{WORD}{kind}Reference"):
                if {"even": has_even, "first": has_first}.get(reference.get(f"{WORD}type"), True):
                    parts.append(targets.get(reference.get(f"{_RELATIONSHIP}id"), ""))

    def _margin_lines(self, parts: list[str]) -> list[str]:
        """The distinct lines of the page headers or footers, which mammoth leaves out."""
        lines: list[str] = []
        for part in dict.fromkeys(parts):
            root = self._root(part)
            simplify(root, self._styles)
            pieces = (_MARGIN_PIECES[x.tag] or x.text or "" for x in root.iter(*_MARGIN_PIECES))
            lines += map(str.strip, plain_text("".join(pieces)).split("\n"))
        return list(dict.fromkeys(filter(None, lines)))

    def _root(self, part: str) -> Any:
        """The root element of a part, which is empty if there is no such part."""
        part = part.lstrip("/")
        markup = self._read(part) if part in self._markup else b"<missing/>"
        parser = etree.XMLParser(resolve_entities=False, huge_tree=True, remove_comments=True)
        return etree.fromstring(markup, parser)

    def _read(self, part: str) -> bytes:
        transitional = rb"\1http://schemas.openxmlformats.org/\2/2006/"
        return _STRICT_NAMESPACE.sub(transitional, self._archive.read(part))

    def _size(self, parts: list[str]) -> int:
        return sum(self._archive.getinfo(part).file_size for part in parts)


def _paragraphs(text: str) -> list[Any]:
    paragraphs = []
    for line in text.strip().splitlines():
        paragraphs.append(etree.Element(f"{WORD}p"))
        paragraphs[-1].append(text_run(_NOT_IN_XML.sub("", line)))
    return paragraphs
