"""Tell the HTML in a string from text that only looks like it, such as "a<b" or "<NAME>"."""

import html
import re
from collections.abc import Iterator
from html.entities import html5, name2codepoint

from sifted.runtime.limits import check_markup

_ATTRIBUTE = r"""[\w:.-]++(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s"'<>]++))?+"""
_TAG = re.compile(
    r"<(?P<slash>/?)(?P<name>[A-Za-z][\w:-]*+)"
    rf"(?P<attributes>(?:\s*+{_ATTRIBUTE}){{0,50}}+)\s*+/?>"
    r"|<!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:\]\]>|\Z)|<(?:!(?i:doctype)|\?xml|!\[)[^<>]*+>",
    re.DOTALL,
)
_ENTITY = re.compile(r"&(?:#\d{1,7};|#[xX][0-9a-fA-F]{1,6};|(\w{2,31});|nbsp)?")
_PAGE = {"html", "head", "body"}
# Elements that start a line. HTML lets most of them go unclosed.
_BLOCKS = {
    *("p", "div", "ul", "ol", "li", "dl", "dt", "dd", "hr", "pre", "blockquote", "html"),
    *("table", "thead", "tbody", "tfoot", "tr", "td", "th", "h1", "h2", "h3", "h4", "h5", "h6"),
}
_INLINE = {"b", "i", "u", "s", "em", "strong", "strike", "del", "ins", "sub", "sup", "span", "font"}
_INLINE |= {"wbr", "option", "col", "colgroup"}
# Some of these are also placeholders, so they count only with an end tag or an attribute.
_OTHERS = {
    *("a", "abbr", "address", "article", "aside", "base", "bdi", "bdo", "big", "button", "caption"),
    *("center", "cite", "code", "details", "fieldset", "figcaption", "figure", "footer", "form"),
    *("header", "img", "input", "kbd", "label", "legend", "link", "main", "mark", "math", "meta"),
    *("nav", "nobr", "o:p", "q", "ruby", "samp", "script", "section", "select", "small", "style"),
    *("head", "body", "summary", "svg", "template", "textarea", "time", "tt", "var"),
}
ELEMENTS = {"br", *_BLOCKS, *_INLINE, *_OTHERS}
_FLAGS = {"hidden", "checked", "selected", "disabled", "multiple", "open", "reversed", "nowrap"}
_FLAGS |= {"border", "compact", "noshade"}
_VERBATIM = {"pre", "textarea", "style", "script"}
_FIRST_LINE_END = re.compile(r"\A[ \t]*+\r?\n")
_LINE_END = re.compile(r"\r?\n")
_LINE_END_BEFORE_ITEM = re.compile(r"\r?\n(?=[^\sa-z]|\r?\n)")


def fragment_text(text: str, name: str) -> str:
    """The text that a string shows, which is the string itself if it has no HTML."""
    tags = _real_tags(text) if "<" in text else []
    if not tags:
        return _ENTITY.sub(_unescaped, text) if "&" in text else text
    from sifted.io.readers.rich.html import html_text

    check_markup(len(text), name)
    names = {_name(tag) for tag in tags}
    is_page = bool(names & _PAGE) or tags[0][0].lower().startswith("<!doctype")
    has_layout = is_page or bool(names & _BLOCKS)
    markup = "".join(_pieces(text, tags, is_page=is_page, has_breaks="br" in names))
    return html_text(markup, preformatted=not has_layout)


def _name(tag: re.Match[str]) -> str:
    return (tag["name"] or "").lower()


def _real_tags(text: str) -> list[re.Match[str]]:
    tags = [tag for tag in _TAG.finditer(text) if tag[0].endswith(">")]
    closed = {_name(tag) for tag in tags if tag["slash"]}
    well_formed = [tag for tag in tags if _has_real_attributes(tag)]
    paired = closed & {_name(tag) for tag in well_formed if not tag["slash"]}
    # A lone "<P>" is a paragraph, but after "<S>", "<O>" and "<A>" it heads the plan.
    only_paragraphs = all(_name(tag) in ("p", "li", "ul", "tr", "td") for tag in tags)
    if not any(only_paragraphs or _proves_html(tag, paired) for tag in well_formed):
        return []
    if paired & _PAGE or any(tag[0].lower().startswith(("<html", "<!doctype")) for tag in tags):
        paired |= _PAGE
    else:
        paired -= {"title"}  # which only a page hides
    return [tag for tag in well_formed if _is_tag(tag, paired)]


def _has_real_attributes(tag: re.Match[str]) -> bool:
    """Unlike "a<b and c>d"."""
    attributes = (tag["attributes"] or "").lower()
    if "=" in attributes:
        return not attributes.lstrip().startswith(("and ", "or ", "but "))
    return _FLAGS.issuperset(attributes.split())


def _proves_html(tag: re.Match[str], paired: set[str]) -> bool:
    name = _name(tag)
    if name not in ELEMENTS:
        return tag[0].lower().startswith(("<!doctype html", "<!--", "<![cdata["))
    is_structure = name in ("br", "html") or (tag["name"] in _BLOCKS - {"table"})
    return is_structure or name in paired or "=" in tag["attributes"]


def _is_tag(tag: re.Match[str], paired: set[str]) -> bool:
    """Whether this is a tag, in a string that is known to be HTML."""
    name = _name(tag)
    if not name or name == "br" or name in paired or name in _BLOCKS or tag["name"] in _INLINE:
        return True
    is_empty_element = tag[0].endswith("/>") and (name in ELEMENTS or ":" in name)
    return is_empty_element or "=" in tag["attributes"] or bool(tag["slash"] and name in ELEMENTS)


def _pieces(
    text: str, tags: list[re.Match[str]], *, is_page: bool, has_breaks: bool
) -> Iterator[str]:
    """The tags, and the text between them with its stray signs escaped and its lines marked."""
    position = depth = 0
    before = ""
    is_verbatim = False
    for tag in [*tags, None]:
        after = _name(tag) if tag else ""
        piece = text[position : tag.start() if tag else None]
        piece = _ENTITY.sub(_escaped, piece).replace("<", "&lt;")
        if not is_page and not is_verbatim and not (depth and has_breaks):
            piece = _with_breaks(piece, before, after, is_in_block=depth > 0)
        yield piece
        if tag:
            yield tag[0]
            position, before = tag.end(), after
            if after in _VERBATIM:
                is_verbatim = not tag["slash"]
            if after in _BLOCKS and after != "hr":
                depth = max(depth + (-1 if tag["slash"] else 1), 0)


def _with_breaks(piece: str, before: str, after: str, *, is_in_block: bool) -> str:
    """Within a block, a line that goes on in lower case or is indented was only wrapped."""
    if before in _BLOCKS:
        piece = piece.lstrip()
    elif before == "br":
        piece = _FIRST_LINE_END.sub("", piece)
    if after in _BLOCKS or after == "br":
        piece = piece.rstrip()
    if not is_in_block:
        piece = _LINE_END.sub("<br>", piece)
        return f'<nobr style="white-space:pre">{piece}</nobr>' if "\t" in piece else piece
    if after in ("b", "strong") and piece.endswith("\n"):  # as before a label
        piece = piece.rstrip() + "<br>"
    return _LINE_END_BEFORE_ITEM.sub("<br>", piece)


def _unescaped(entity: re.Match[str]) -> str:
    """Without tags, only the common entities count: "I&ii;" is not one."""
    if entity[1] and entity[1] not in name2codepoint and entity[1] != "apos":
        return entity[0]
    return html.unescape(entity[0]).replace("\N{NO-BREAK SPACE}", " ")


def _escaped(entity: re.Match[str]) -> str:
    """A browser would read "alert&not confused" as "alert¬ confused"."""
    is_stray = entity[0] == "&" or (entity[1] and f"{entity[1]};" not in html5)
    return f"&amp;{entity[0][1:]}" if is_stray else entity[0]
