"""Rewrite minus signs and check boxes, whose meaning depends on what surrounds them."""

import re

# The cue lists name these.
MINUS = "−"
MINUS_BEFORE_LIST = "⊖"
SPACED_DASH = "—"
EMPTY_BOX_BEFORE = "☐"
EMPTY_BOX_AFTER = "□"

_WORD_FOLLOWS = r"(?!ve\b)[^\W\d_]"
_PLUS_SIGN = re.compile(rf"(?:^|[:,;/\s])\+ ?{_WORD_FOLLOWS}")
_DASH_STARTS_ITEM = re.compile(
    rf"(?:^|(?<=[:,;/])|(?<=[:,;/] ))-(?= ?{_WORD_FOLLOWS})|(?<= )-(?={_WORD_FOLLOWS})"
)
_BRACKETED_SIGN = re.compile(r"\([-+]\)")
_DASH_BETWEEN_WORDS = re.compile(rf"(?<=[^\W\d_] )-(?= {_WORD_FOLLOWS})")
_DEGREE_FOR_NO = re.compile(r"(?:^|(?<=\D ))°(?=[a-z]{3})")  # British shorthand: "°clubbing"

# A drug list's tag is no remark, "[DISCONTINUED] omeprazole", and a brand belongs to its entry.
_OPENING_LABEL = re.compile(r"\[(?P<tag>[a-z][a-z ]{3,20})\]|(?:commonly|also) known as:")

_BOX = r"(?:(?P<empty>[☐□]|\[ ?\])|[☒☑]|\[[x✓✔]\])"
_ANSWER = r"(?P<answer>\b(?:yes|no)\b)"
_ANY_BOX = re.compile(_BOX)
_BOX_THEN_ANSWER = re.compile(rf"{_BOX}(?: *{_ANSWER})?")
_ANSWER_THEN_BOX = re.compile(rf"(?:{_ANSWER} *)?{_BOX}")
SIGN_CHARACTERS = frozenset("-°[☐□☒☑")
_ANY_SIGN = re.compile(f"[{re.escape(''.join(sorted(SIGN_CHARACTERS)))}]")


def with_signs(sentence: str, *, is_review_of_systems: bool) -> str:
    """The sentence with its signs rewritten. Every character keeps its offset."""
    if label := _OPENING_LABEL.match(sentence):
        sentence = f" {label['tag'] or ''}".ljust(label.end()) + sentence[label.end() :]
    if not _ANY_SIGN.search(sentence):
        return sentence
    if "(-)" in sentence:
        # The first sign shows the writer's style: "(+) cough (-) fever", or "cough (+) fever (-)".
        first = _BRACKETED_SIGN.search(sentence)
        before = sentence[: first.start()].rstrip() if first else ""
        if not before[-1:].isalnum():
            sentence = sentence.replace("(-)", f" {MINUS_BEFORE_LIST} ").replace("(+)", " + ")
    # The splitter leaves a dash at the start only where it is no bullet.
    if is_review_of_systems or sentence.startswith("-") or _PLUS_SIGN.search(sentence):
        sentence = _DASH_STARTS_ITEM.sub(MINUS, sentence)
    sentence = _DASH_BETWEEN_WORDS.sub(SPACED_DASH, sentence)
    return _with_check_boxes(_DEGREE_FOR_NO.sub(MINUS, sentence))


def _with_check_boxes(sentence: str) -> str:
    """Of a ticked answer only the word is left, and of an unticked one nothing."""
    boxes = list(_ANY_BOX.finditer(sentence))
    if not boxes:
        return sentence
    boxes_follow = boxes[0].start() > 0 and not sentence[boxes[-1].end() :].strip(" .")

    def rewritten(box: re.Match[str]) -> str:
        if box["answer"]:
            sign = "" if box["empty"] else ":" + box["answer"]
        elif box["empty"]:
            sign = EMPTY_BOX_AFTER if boxes_follow else EMPTY_BOX_BEFORE
        else:
            sign = ","
        return sign.ljust(len(box[0]))

    return (_ANSWER_THEN_BOX if boxes_follow else _BOX_THEN_ANSWER).sub(rewritten, sentence)
