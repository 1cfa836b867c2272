"""The store of English and clinical word lists: the files in `data/`, plus a user's rules.

The TOML files share one namespace, so a user's rules file names any list without naming its file.
Comments in the files say what each list is for.
"""

import copy
import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

from sifted.errors import SiftedError, suggest_choices
from sifted.io.files.streams import PathLike, Source
from sifted.io.files.wordlists import read_stop_words

Rules: TypeAlias = PathLike | Mapping[str, Any]

DATA_FOLDER = Path(__file__).with_name("data")
# The lists of these files hold phrases. All others hold single words.
_PHRASE_FILES = ("abbreviations", "assertions", "drugs", "findings", "sections", "values")


class Lexicon:
    """sifted's word lists, extended or replaced by `rules`: a TOML file, or a dict like one.

    Attributes:
        rules: The user's rules as plain data that can be saved, or None.
    """

    def __init__(self, rules: Rules | None = None) -> None:
        self._lists = _built_in_lists()
        self.rules: dict[str, Any] | None = None
        if rules is not None:
            given = _read_toml(rules) if isinstance(rules, str | os.PathLike) else rules
            self._lists = copy.deepcopy(self._lists)
            self._apply(dict(given))
            self.rules = _as_plain_data(given)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Lexicon) and repr(self.rules) == repr(other.rules)

    def __hash__(self) -> int:
        return hash(repr(self.rules))

    def words(self, name: str) -> list[str]:
        """A plain list, in the order in which it is written."""
        return list(self._lists[name])

    def word_set(self, name: str) -> frozenset[str]:
        return frozenset(self._lists[name])

    def groups(self, name: str) -> dict[str, list[str]]:
        """A table of lists, such as each unit with its other spellings."""
        if name not in self._lists:
            raise SiftedError(
                f"The rules have no list {name!r}. {suggest_choices(name, self._lists)}"
            )
        return dict(self._lists[name])

    def heads(self, name: str) -> dict[str, str]:
        """For a table of lists, each key and each listed word, mapped to that key."""
        return {word: head for head, words in self.groups(name).items() for word in (head, *words)}

    def _apply(self, rules: dict[str, Any]) -> None:
        replaced = _checked_words("replace", rules.pop("replace", []))
        for name in [*replaced, *rules]:
            if name not in self._lists:
                remedy = suggest_choices(name, self._lists)
                raise SiftedError(f"The rules have no list {name!r}. {remedy}")
        for name in replaced:
            self._lists[name].clear()
        for name, added in rules.items():
            if isinstance(self._lists[name], list):
                self._lists[name] += _checked_words(name, added)
                continue
            if not isinstance(added, Mapping):  # a plain list gives keys that have no other words
                added = dict.fromkeys(_checked_words(name, added), ())
            for head, words in added.items():
                group = self._lists[name].setdefault(str(head).lower(), [])
                group += _checked_words(f"{name}.{head}", words)


@cache
def stop_words() -> tuple[str, ...]:
    """Kept in a text file, the format of `--stop-words`, so that fitting parses no TOML."""
    return tuple(read_stop_words(DATA_FOLDER / "stop_words.txt"))


@cache
def _built_in_files() -> dict[str, dict[str, Any]]:
    return {path.stem: _read_toml(path) for path in sorted(DATA_FOLDER.glob("*.toml"))}


@cache
def _built_in_lists() -> dict[str, Any]:
    return {name: value for lists in _built_in_files().values() for name, value in lists.items()}


def _read_toml(path: PathLike) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads("".join(Source(path).lines()))
    except tomllib.TOMLDecodeError as error:
        raise SiftedError(
            f"{path} is not TOML ({error}). Write it like the files in {DATA_FOLDER}."
        ) from None


def _as_plain_data(rules: Any) -> Any:
    if isinstance(rules, Mapping):
        return {str(name): _as_plain_data(value) for name, value in rules.items()}
    return sorted(rules) if isinstance(rules, set) else list(rules)


def _checked_words(name: str, words: object) -> list[str]:
    if not isinstance(words, list | tuple | set) or not all(isinstance(x, str) for x in words):
        raise SiftedError(f'The rules\' {name} must be a list of words, like ["one", "other"].')
    takes_phrases = any(name.partition(".")[0] in _built_in_files()[x] for x in _PHRASE_FILES)
    for word in words:
        if not word.strip() or (len(word.split()) > 1 and not takes_phrases):
            raise SiftedError(f"The rules' {name} has {word!r}. Give single words.")
    return [word.lower() for word in words]
