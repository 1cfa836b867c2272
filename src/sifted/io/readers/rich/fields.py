"""Word's fields that are drawn from their instruction, and so have no stored result."""

import re

from sifted.io.readers.rich.symbols import in_font, symbol_font

_SYMBOL = re.compile(r"SYMBOL\s+(?:0x([0-9a-f]{1,4})|(\d{1,5})|\"?(\S))", re.IGNORECASE)
_FONT_SWITCH = re.compile(r'\\f\s*(?:"([^"]*)"|(\S+))', re.IGNORECASE)
_BUTTON = re.compile(r"(?:MACRO|GOTO)BUTTON\s+\S+\s+(.*)", re.IGNORECASE)
_FRACTION = re.compile(r"EQ\s+\\f\s*\(([^,;()]*)[,;]([^()]*)\)", re.IGNORECASE)
_RUBY = re.compile(r"EQ\s[^(]*\(\\s\\up[^(]*\([^()]*\)[,;]([^()]*)\)", re.IGNORECASE)


def field_text(instruction: str, font: str) -> str | None:
    """What the field shows, or None if that is its stored result. `font` is that of its run."""
    instruction = instruction.strip()
    if match := _SYMBOL.match(instruction):
        sign = match[3] or chr(int(match[1], 16) if match[1] else int(match[2]))
        if switch := _FONT_SWITCH.search(instruction):
            font = switch[1] or switch[2] or font
        if "\\u" in instruction:
            return in_font(sign, font) if ord(sign) > 0xFF else sign
        if ord(sign) <= 0xFF and not symbol_font(font):
            return sign.encode("latin-1").decode("cp1252", "replace")
        return in_font(sign, font)
    if match := _FRACTION.match(instruction):
        return f" {match[1].strip()}/{match[2].strip()}"
    match = _BUTTON.match(instruction) or _RUBY.match(instruction)
    return match[1] if match else None
