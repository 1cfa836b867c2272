"""Read stop word files and word frequency files."""

import math
import re
from collections import defaultdict

from sifted.errors import SiftedError
from sifted.io.files.streams import PathLike, Source

_WORD_AND_COUNT = re.compile(r'"?(.+?)"?(?:\s*[,;|]\s*|\s+)"?([-+]?[\d.]+(?:[eE][-+]?\d+)?)"?')
# A count with thousands separators, such as 1,520.
_GROUPED_COUNT = re.compile(r'\s"?\d{1,3}(,\d{3})+"?$|"\d{1,3}(,\d{3})+"$')


def read_stop_words(path: PathLike) -> list[str]:
    """Read words separated by white space or commas. A line that starts with `# ` is a comment."""
    words = []
    for line in Source(path).lines():
        if line.startswith("# "):
            continue
        for field in line.split():
            if field == ",":  # a comma on its own is a stop word
                words.append(field)
            else:
                words += [word for word in field.split(",") if word]
    return words


def read_frequencies(path: PathLike) -> dict[str, float]:
    """Read a word and its count or share from each line. The first line may be a header."""
    source = Source(path)
    counts: dict[str, float] = defaultdict(float)
    may_be_header = True
    for number, line in enumerate(map(str.strip, source.lines()), 1):
        if not line.strip(",;"):
            continue
        word, count = _word_and_count(line)
        if 0 <= count < math.inf:
            counts[word] += count
        elif not may_be_header or any(map(str.isdigit, line)):
            raise SiftedError(
                f"{source.name}, line {number} is not a word and a count of zero or more. "
                "Write each line like 'fever 1520'."
            )
        may_be_header = False
    if not any(counts.values()):
        raise SiftedError(f"{source.name} holds no counts. Write each line like 'fever 1520'.")
    return counts


def _word_and_count(line: str) -> tuple[str, float]:
    """Split a line into its word and count. The count is NaN if the line is malformed."""
    line = _GROUPED_COUNT.sub(lambda match: match[0].replace(",", ""), line)
    match = _WORD_AND_COUNT.fullmatch(line)
    # "fever 0,5" must not pass as the word "fever 0".
    if not match or re.search(r"[\s;][\d.]+$", match[1]):
        return line, math.nan
    try:
        return match[1], float(match[2])
    except ValueError:
        return line, math.nan
