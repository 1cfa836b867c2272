"""The meaning of text in a symbol font, where the letter m is drawn as µ and þ as a ticked box."""

import re
import unicodedata
from functools import cache, lru_cache

EMPTY_BOX, TICKED_BOX = "[ ]", "[x]"
# A symbol font's code may also be stored this much higher, in the Private Use Area.
PRIVATE_USE = 0xF000

_FONT_NAME = re.compile(
    r"(?:[a-z]{6}\+)?"  # the prefix of a subset in a PDF
    r"(?:standard|euclid|mt)?(symbol|wingdings[23]?|webdings|(?:itc)?zapfdingbats|monotypesorts)"
    r"(?:s?ps|sl|mt|tt|bt|pi|prop|std|itc|regular|medium|bold|italic)*"
)
_EMPTY_BOXES = {
    "wingdings": b"\x6f\x70\x71\x72\xa8\xa1\xa2\x6d",
    "wingdings2": b"\x2a\x30\x35\x99\x9a\xa3\xa4",
    "webdings": b"\x31\x63",
    "zapfdingbats": b"\x6d\x6f\x70\x71\x72",
}
_TICKED_BOXES = {"wingdings": b"\x78\xfd\xfe\xa4", "wingdings2": b"\x51\x52\x53\x54\x55\x56\x9d"}
# The many styles of each sign become the common one, by words in their Unicode names.
_COMMON_SIGNS = {
    "CHECK MARK": "✓",
    "SCRIPT X|BALLOT X|MULTIPLICATION X": "✗",
    "^(?!.*(?:DOWNWARDS|LEFT|RIGHT)).*UPWARDS.*ARROW": "↑",
    "^(?!.*(?:UPWARDS|LEFT|RIGHT)).*DOWNWARDS.*ARROW": "↓",
    "^(?!.*(?:UP|DOWN|LEFT)).*RIGHTWARDS.*ARROW": "→",
    "^(?!.*(?:UP|DOWN|RIGHT)).*LEFTWARDS.*ARROW": "←",
}
# Word offers these as bullets: a shadowed square, and rings.
_DECORATIVE_BULLETS = frozenset("qm¡¢¤")
# Text that is pasted or exported without its font keeps these codes, whose common use is plain.
_STRAY_SIGNS = dict(zip("\xb3\xa3\xb0\xb1\xb4\xad\xaf\xae\xb7\xfc", "≥≤°±×↑↓→•✓", strict=True))
_STRAY_SIGNS |= {
    "m": "µ",
    "\xfd": TICKED_BOX,
    "\xfe": TICKED_BOX,
    "o": EMPTY_BOX,
    "\xa8": EMPTY_BOX,
}
# Alone, or before the tab of a list item, the codes of µ and of a box may be bullets.
_STRAY_CODE = re.compile(r"[\uf020-\uf0ff](?<!\uf06d(?![A-Za-z]))(?<![\uf06f\uf0a8](?=\t))")


@lru_cache(256)
def symbol_font(name: str) -> str | None:
    """The standard name of a symbol font, or None for a font of ordinary letters."""
    match = _FONT_NAME.fullmatch(re.sub(r"[^a-z0-9+]", "", name.lower()))
    if match and match[1].endswith(("dingbats", "sorts")):
        return "zapfdingbats"
    return match[1] if match else None


def in_font(text: str, font: str) -> str:
    """What the text shows in the font of this name."""
    standard_name = symbol_font(font)
    return text.translate(_chart(standard_name)) if standard_name else text


def without_stray_codes(text: str) -> str:
    """Replace the private-use characters that have lost their symbol font."""
    if text.isascii():
        return text
    return _STRAY_CODE.sub(lambda x: _STRAY_SIGNS.get(chr(ord(x[0]) & 0xFF), x[0]), text)


def list_mark(bullet: str, font: str) -> str:
    """A box for the bullet of a checklist, and a dash for any other."""
    shown = without_stray_codes(in_font(bullet, font))
    is_decorative = shown != bullet and chr(ord(bullet[0]) & 0xFF) in _DECORATIVE_BULLETS
    if shown in (EMPTY_BOX, "☐") and not is_decorative:
        return EMPTY_BOX
    return TICKED_BOX if shown in (TICKED_BOX, "☑", "☒") and not is_decorative else "-"


@cache
def _chart(font: str) -> dict[int, str]:
    from mammoth.docx.dingbats import dingbats

    chart = {code: chr(x) for (name, code), x in dingbats.items() if symbol_font(name) == font}
    if font == "zapfdingbats":  # Unicode's block of dingbats is in this font's order
        chart = {code: chr(0x26E0 + code) for code in range(0x21, 0x7F)}
    if font == "symbol":
        # A typed µ has the code of ∝, which no dose means. A no-break space has that of €.
        chart |= {ord("m"): "µ", ord("µ"): "µ", ord("-"): "-", 0xA0: " "}
    else:
        chart = {code: _common_sign(sign) for code, sign in chart.items()}
    chart |= dict.fromkeys(_EMPTY_BOXES.get(font, b""), EMPTY_BOX)
    chart |= dict.fromkeys(_TICKED_BOXES.get(font, b""), TICKED_BOX)
    return chart | {PRIVATE_USE + code: sign for code, sign in chart.items()}


def _common_sign(sign: str) -> str:
    name = unicodedata.name(sign, "")
    return next((x for words, x in _COMMON_SIGNS.items() if re.search(words, name)), sign)
