"""Remove the characters that show nothing, and so would hide a word from the note reader."""

import re

# The scripts whose letters a joiner or non-joiner shapes (Arabic to Sinhala, Tibetan, Myanmar,
# Khmer, Mongolian and others), and emoji.
_JOINING = (
    r"\u0600-\u0dff\u0f00-\u109f\u1780-\u18af\u1900-\u1c4f\u2190-\u2bff\ua800-\uabff"
    r"\ufb50-\ufdff\ufe0f\ufe70-\ufefc\U00010000-\U0001ffff"
)
_INVISIBLE = re.compile(r"[\u00ad\u034f\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u206f\ufeff]")
_STRAY_JOINERS = re.compile(rf"[\u200c\u200d](?<![{_JOINING}\u200c\u200d].)[\u200c\u200d]*+")
# A terminal's colour codes, and the NULs with which a fixed-width export pads a text.
_CONTROL_CODES = re.compile(r"\x1b\[[\d;]*+m|(?<!\0)\0++\Z")


def without_invisible(text: str) -> str:
    if "\x1b" in text or text.endswith("\0"):
        text = _CONTROL_CODES.sub("", text)
    if text.isascii():
        return text
    return _STRAY_JOINERS.sub("", _INVISIBLE.sub("", text))
