"""The CSS properties of each element that decide what text it shows."""

from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from typing import Any
from xml.etree.ElementTree import Element

import cssselect2
import tinycss2

Properties = dict[str, str]
_Declaration = tuple[bool, str, str]  # whether it is !important, its name and its value

_PROPERTIES = {
    *("display", "visibility", "opacity", "font-size", "mso-hide", "content-visibility"),
    *("text-decoration", "white-space", "font-family", "vertical-align", "content"),
    *("float", "position", "margin-left", "margin-right", "padding-left", "padding-right"),
    *("height", "max-height", "overflow"),
}
_ALIASES = {"text-decoration-line": "text-decoration", "overflow-y": "overflow"}
_SKIP = {"skip_comments": True, "skip_whitespace": True}
_MAX_REACH = 128  # ancestors, or earlier siblings


class _Wrapper(cssselect2.ElementWrapper):  # type: ignore[misc]
    """A selector looks only at the nearest relatives, or its time would be quadratic."""

    @cached_property
    def ancestors(self) -> list[Any]:
        return self._nearest("parent")

    @cached_property
    def previous_siblings(self) -> list[Any]:
        return self._nearest("previous")

    def _nearest(self, link: str) -> list[Any]:
        relatives = [self]
        while len(relatives) <= _MAX_REACH and (relative := getattr(relatives[-1], link)):
            relatives.append(relative)
        return relatives[1:]


def cascade(root: Element) -> dict[Element, Properties]:
    """Apply the page's own style sheets and attributes. Generated text is under "::before"."""
    sheets = [x.text or "" for x in root.iter("style") if _is_for_screen(x.get("media", ""))]
    distinct = reversed(dict.fromkeys(reversed(sheets)))  # the last copy of each has the last word
    rules = [rule for sheet in distinct for rule in _sheet_rules(sheet)]
    if not rules:
        styled = (element for element in root.iter() if element.get("style"))
        return {element: _winners(_inline(element.get("style", ""))) for element in styled}
    matcher = cssselect2.Matcher()
    for selector, declarations in rules:
        matcher.add_selector(selector, declarations)
    wrappers = _Wrapper.from_html_root(root).iter_subtree()
    return {x.etree_element: _properties(x.etree_element, matcher.match(x)) for x in wrappers}


def _properties(element: Element, matches: list[Any]) -> Properties:
    by_part: dict[str | None, list[_Declaration]] = {None: []}
    for _specificity, _order, pseudo_element, declarations in matches:
        by_part.setdefault(pseudo_element, []).extend(declarations)
    properties = _winners([*by_part.pop(None), *_inline(element.get("style", ""))])
    for pseudo_element, declarations in by_part.items():
        properties[f"::{pseudo_element}"] = _winners(declarations).get("content", "")
    return properties


def _winners(declarations: Iterable[_Declaration]) -> Properties:
    return {name: value for _, name, value in sorted(declarations, key=lambda x: x[0])}


@lru_cache(16)  # the notes of one system share their style sheet
def _sheet_rules(sheet: str) -> list[tuple[Any, list[_Declaration]]]:
    return list(_rules(tinycss2.parse_stylesheet(sheet, **_SKIP)))


def _rules(nodes: Iterable[Any]) -> Iterator[tuple[Any, list[_Declaration]]]:
    for node in nodes:
        if node.type == "at-rule" and node.content:
            is_media = node.lower_at_keyword == "media"
            if node.lower_at_keyword == "layer" or (
                is_media and _is_for_screen(tinycss2.serialize(node.prelude))
            ):
                yield from _rules(tinycss2.parse_rule_list(node.content, **_SKIP))
        elif node.type == "qualified-rule" and (declarations := _declarations(node.content)):
            try:
                selectors = cssselect2.compile_selector_list(node.prelude)
            except cssselect2.SelectorError:
                continue  # as a browser does
            yield from ((selector, declarations) for selector in selectors)


def _is_for_screen(media: str) -> bool:
    """Whether a media query holds on a wide screen."""
    for query in media.lower().split(","):
        kind, *conditions = query.replace("(", " (").split() or ["all"]
        if kind == "only" and conditions:
            kind, *conditions = conditions
        features = [x for x in (kind, *conditions) if x.startswith("(")]
        is_wide = all(x.startswith("(min-width") for x in features)
        if is_wide and (kind in ("all", "screen", *features) or conditions == ["print"]):
            return True
    return False


@lru_cache(1024)
def _inline(style: str) -> list[_Declaration]:
    return _declarations(style)


def _declarations(block: Any) -> list[_Declaration]:
    return [
        (node.important, name, value)
        for node in tinycss2.parse_blocks_contents(block, **_SKIP)
        if node.type == "declaration"
        for name, value in _longhands(node.lower_name, node.value)
        if name in _PROPERTIES
    ]


def _longhands(name: str, tokens: list[Any]) -> list[tuple[str, str]]:
    tokens = [token for token in tokens if token.type not in ("whitespace", "comment")]
    words = [token.serialize().lower() for token in tokens]
    if not words:
        return []
    if name == "content":
        return [(name, "".join(token.value for token in tokens if token.type == "string"))]
    if name in ("margin", "padding"):  # top, right, bottom, left; a missing side is its opposite
        right = words[min(1, len(words) - 1)]
        return [(f"{name}-right", right), (f"{name}-left", (words[3:] or [right])[0])]
    if name == "font":
        sizes = [i for i, x in enumerate(tokens, 1) if x.type in ("dimension", "percentage")]
        if not sizes:
            return []
        return [("font-size", words[sizes[0] - 1]), ("font-family", " ".join(words[sizes[-1] :]))]
    return [(_ALIASES.get(name, name), " ".join(words))]
