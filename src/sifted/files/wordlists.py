"""Stop word files and frequency files."""

import math
import re
from collections import defaultdict

from sifted.errors import SiftedError
from sifted.files.streams import PathLike, Source

_WORD_AND_COUNT = re.compile(r'"?(.+?)"?(?:\s*[,;|]\s*|\s+)"?([-+]?[\d.]+(?:[eE][-+]?\d+)?)"?')
_GROUPED_COUNT = re.compile(r'\s"?\d{1,3}(,\d{3})+"?$|"\d{1,3}(,\d{3})+"$')


def read_stop_words(path: PathLike) -> list[str]:
    """Words apart by white space or commas. A line that starts with `# ` is a comment."""
    lines = (line for line in Source(path).lines() if not line.startswith("# "))
    parts = (part for line in lines for part in line.split())
    return [word for part in parts for word in ([part] if part == "," else part.split(",")) if word]


def read_frequencies(path: PathLike) -> dict[str, float]:
    """A word and its count or share on each line. The first line may be a header."""
    source = Source(path)
    counts: dict[str, float] = defaultdict(float)
    lines = ((number, line.strip()) for number, line in enumerate(source.lines(), 1))
    for index, (number, line) in enumerate(item for item in lines if item[1].strip(",;")):
        word, count = _word_and_count(line)
        if 0 <= count < math.inf:
            counts[word] += count
        elif index > 0 or any(map(str.isdigit, line)):
            raise SiftedError(
                f"{source.name}, line {number}: {line[:60]!r} is not a word and a count of zero "
                "or more. Write each line like 'fever 1520'."
            )
    if not any(counts.values()):
        raise SiftedError(f"{source.name} holds no counts. Write each line like 'fever 1520'.")
    return counts


def _word_and_count(line: str) -> tuple[str, float]:
    line = _GROUPED_COUNT.sub(lambda found: found[0].replace(",", ""), line)
    found = _WORD_AND_COUNT.fullmatch(line)
    # "fever 0,5" must not pass as the word "fever 0".
    if not found or re.search(r"[\s;][\d.]+$", found[1]):
        return line, math.nan
    try:
        return found[1], float(found[2])
    except ValueError:
        return line, math.nan
