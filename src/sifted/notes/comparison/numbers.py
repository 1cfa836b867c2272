"""Give a number one spelling, whether it is written in digits or in words."""

import re
from collections.abc import Mapping
from decimal import Decimal

# Placeholders among the tokens. No other token has a space.
OWN_NUMBER = " #"  # before a number word that does not continue the one before it
ZEROS = " 0"  # starts the token that follows 3.10, which equals 3.1 as an amount but not as a code

_NO_LIMIT = 10**12  # above every number word
_PLAIN_NUMBER = re.compile(r"\d{1,12}(\.\d{1,9})?")


def is_number(word: str) -> bool:
    return word[0].isnumeric()


def canonical_number(text: str) -> tuple[str, str]:
    """One spelling for 1,000 and 1000, .50 and 0.5, 08 and 8, and the zeros that a code may need.

    So 250.00 gives "250" and ".00". A code such as 007 keeps its leading zeros.
    """
    whole, point, fraction = text.replace(",", "").partition(".")
    if len(whole) <= 2:
        whole = str(int(whole or 0))
    number = f"{whole}.{fraction.rstrip('0')}".rstrip(".")
    if len(fraction) == 3 and whole != "0":  # in much of Europe, 1.000 is a thousand
        return f"{whole}.{fraction}", ""
    is_amount = whole == "0" or (len(whole) <= 2 and number == whole)
    return number, "" if is_amount else f"{whole}{point}{fraction}".removeprefix(number)


def with_digits(tokens: list[str], values: Mapping[str, int]) -> list[str]:
    """Replace the number words, whose `values` are given: "two hundred and ten", "2.5 million"."""
    converted: list[str] = []
    position = 0
    while position < len(tokens):
        token = tokens[position]
        if token not in values:
            converted += [] if token == OWN_NUMBER else [token]
            position += 1
            continue
        value, position = _parse_number_words(tokens, position, values)
        last = len(converted) - (2 if converted[-1:] in (["$"], ["€"], ["£"]) else 1)
        is_multiplier = value == values[token] >= 100 and last >= 0
        if is_multiplier and _PLAIN_NUMBER.fullmatch(converted[last]):
            converted[last], _ = canonical_number(f"{Decimal(converted[last]) * value:f}")
        else:
            converted.append(str(value))
    return converted


def _parse_number_words(
    words: list[str], position: int, values: Mapping[str, int]
) -> tuple[int, int]:
    """The value of the number spelled out from `position`, and the position after it."""
    total = 0  # the thousands, millions and so on that are complete
    current = 0  # the part that a later "thousand" would multiply
    # A word for less than 100 continues the number only if it is below this limit. So
    # "twenty one" is one number and "one two" is two.
    limit = _NO_LIMIT
    while position < len(words):
        skips_and = words[position] == "and" and limit >= 100 and position + 1 < len(words)
        word_position = position + 1 if skips_and else position
        value = values.get(words[word_position])
        if value is None or limit <= value < 100 or (skips_and and value >= 100):
            break
        if value == 100:
            current = max(current, 1) * 100
            limit = 100
        elif value > 100:
            total += max(current, 1) * value
            current = 0
            limit = value
        elif value == 0 and limit != _NO_LIMIT:  # "zero" never continues a number
            break
        else:
            current += value
            limit = 10 if value >= 20 else 0
        position = word_position + 1
    return total + current, position
