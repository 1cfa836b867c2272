"""Recognise section headings, and give them their canonical names."""

import re
from functools import lru_cache

from sifted.notes.lexicon import Lexicon
from sifted.notes.patterns import PatternParser
from sifted.notes.statuses import check_status
from sifted.notes.tokens import fold, token_texts

_DECORATION = re.compile(r"\([^()]*\)|[-*_#=\[\].:]")
_CONJUNCTION = re.compile(r",? and |[/&,]", re.IGNORECASE)


class Headings:
    def __init__(self, lexicon: Lexicon) -> None:
        parser = PatternParser(lexicon.groups("word_sets"))
        self._sections = {
            phrase: name
            for name, patterns in lexicon.groups("sections").items()
            for phrase in parser.phrases(patterns)
        }
        # A canonical name always stands for itself, whatever a pattern also covers.
        self._sections |= {heading_key(name): name for name in lexicon.groups("sections")}
        self._subheadings = {
            name: parser.phrases(patterns)
            for name, patterns in lexicon.groups("subheadings").items()
        }
        self._any_subheading = set().union(*self._subheadings.values())
        self.statuses: dict[str, list[str]] = {}  # that each section gives to its content
        for status, names in lexicon.groups("section_status").items():
            check_status(status)
            for name in names:
                self.statuses.setdefault(name, []).append(status)

    def canonical(self, heading: str) -> str | None:
        return self._sections.get(heading_key(heading))

    def name_of(self, heading: str) -> str:
        """The canonical name or, for an unknown heading, its own words in lower case."""
        return self.canonical(heading) or " ".join(heading.strip("*_#=[]: ").lower().split())

    def is_subheading(self, label: str, section: str | None = None) -> bool:
        """Whether the label belongs within this section or, by default, within any."""
        known = self._any_subheading if section is None else self._subheadings.get(section, ())
        if not known or heading_key(label) in known:
            return bool(known)
        parts = _CONJUNCTION.split(label)  # "GI/GU"
        return len(parts) > 1 and all(heading_key(part) in known for part in parts)


@lru_cache(maxsize=4096)
def is_part_of(wanted: str, section: str) -> bool:
    """Whether the section has all the wanted words, as "assessment and plan" has "plan"."""
    return bool(section) and set(wanted.split()) <= set(section.split())


@lru_cache(maxsize=4096)
def heading_key(heading: str) -> tuple[str, ...]:
    return tuple(token_texts(_DECORATION.sub(" ", fold(heading))))
