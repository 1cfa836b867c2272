"""Tell a minus sign that means "no" from a dash."""

import re

# The cue lists name these two.
MINUS = "−"
MINUS_BEFORE_LIST = "⊖"

_WORD_FOLLOWS = r"(?!ve\b)[^\W\d_]"
_PLUS_SIGN = re.compile(rf"(?:^|[:,;/\s])\+ ?{_WORD_FOLLOWS}")
_DASH_STARTS_ITEM = re.compile(
    rf"(?:^|(?<=[:,;/])|(?<=[:,;/] ))-(?= ?{_WORD_FOLLOWS})|(?<= )-(?={_WORD_FOLLOWS})"
)
_BRACKETED_SIGN = re.compile(r"\([-+]\)")


def with_signs(sentence: str, *, is_review_of_systems: bool) -> str:
    """The sentence with its negating signs rewritten. Every character keeps its offset."""
    if "(-)" in sentence:
        # The first sign shows the writer's style: "(+) cough (-) fever", or "cough (+) fever (-)".
        first = _BRACKETED_SIGN.search(sentence)
        before = sentence[: first.start()].rstrip() if first else ""
        if not before[-1:].isalnum():
            sentence = sentence.replace("(-)", f" {MINUS_BEFORE_LIST} ").replace("(+)", " + ")
    # The splitter leaves a dash at the start only where it is no bullet.
    if is_review_of_systems or sentence.startswith("-") or _PLUS_SIGN.search(sentence):
        return _DASH_STARTS_ITEM.sub(MINUS, sentence)
    return sentence
