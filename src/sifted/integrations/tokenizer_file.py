"""Build a `tokenizer.json` that tokenizes as a sifted model does, with its normalisation and terms.

The patterns are for Oniguruma, the regular expression engine of the `tokenizers` library.
"""

import json
import re
from collections.abc import Collection, Iterable
from itertools import groupby
from typing import Any, TypeAlias

import numpy as np

from sifted.kernel.arrays import Float32s
from sifted.kernel.normalise import REPLACEMENTS
from sifted.kernel.tokenizers import (
    SubwordTokenizer,
    Tokenizer,
    WordTokenizer,
    base_tokenizer,
    tokenizer_phrases,
    tokenizer_terms,
)
from sifted.kernel.tokenizers.terms import LETTER as TERM_LETTER
from sifted.kernel.tokenizers.terms import whole_runs
from sifted.kernel.tokenizers.words import CLITICS, JOINERS, LETTER

# The content of a `tokenizer.json`, or one of its normalisation or pre-tokenization steps.
Spec: TypeAlias = dict[str, Any]

# Oniguruma tries alternatives one by one, so only a table's first compounds are kept whole.
MAX_COMPOUNDS = 20_000
_UNKNOWN_TOKEN = "[UNK]"
_TERM_MARK = "siftedmark"
_WORD_START, _WORD_END = "\x01", "\x02"


def export_tokenizer(tokenizer: Tokenizer, rows: Float32s) -> tuple[str, Float32s]:
    """Return the text of `tokenizer.json`, and a table with a row for each of its tokens."""
    base = base_tokenizer(tokenizer)
    # The base tokenizer's own normalisation runs either before terms are matched, or last.
    steps_before_terms: list[Spec] = []
    final_steps: list[Spec] = []
    if isinstance(base, WordTokenizer):
        spec, base_rows = _word_spec(base, rows)
        steps_before_terms.append(_replace(r"[^\x00-\x7f\p{L}\p{M}\p{N}]", " "))
    else:
        spec, base_rows = _subword_spec(base, rows)
        if spec["normalizer"] and base.family == "wordpiece":
            steps_before_terms.append(spec["normalizer"])
        elif spec["normalizer"]:
            final_steps.append(spec["normalizer"])

    terms = tokenizer_terms(tokenizer)
    term_steps, placeholders = _term_steps(terms)
    for i, placeholder in enumerate(placeholders):
        spec["added_tokens"].append(_added_token(len(base_rows) + i, placeholder))
    term_rows = [rows[list(meaning.ids)].sum(axis=0, keepdims=True) for meaning in terms.values()]
    names = exported_names(tokenizer)
    is_bpe = isinstance(base, SubwordTokenizer) and base.family == "bpe"
    for i, name in enumerate(names, len(base_rows) + len(terms)):
        # The space sets it apart from any other token, and is normalised away.
        spec["added_tokens"].append(_added_token(i, f"{name} ") | {"single_word": not is_bpe})
    if names and is_bpe:
        marking, spec["pre_tokenizer"] = _marking_words()
        final_steps = [*marking, *final_steps]
    term_rows.append(rows[list(names.values())])

    steps = [
        *_normalisation_steps(base.lowercase),
        *steps_before_terms,
        *term_steps,
        _replace(r"\s{2,}|[^\S ]", " "),
        {"type": "Strip", "strip_left": True, "strip_right": True},
        *final_steps,
    ]
    spec["normalizer"] = {"type": "Sequence", "normalizers": steps}
    return json.dumps(spec), np.concatenate([base_rows, *term_rows])


def exported_names(tokenizer: Tokenizer) -> dict[str, int]:
    """The names that the file can hold, each with its row. None may have a term within it."""
    phrases, terms = tokenizer_phrases(tokenizer), tokenizer_terms(tokenizer)
    if not phrases:
        return {}
    runs = {run for term in terms for run in whole_runs(term)[:1]}
    names = phrases.rows_by_name().items()
    return {name: row for name, row in names if not runs or runs.isdisjoint(whole_runs(name))}


def _marking_words() -> tuple[list[Spec], Spec]:
    """For Llama 2's BPE: steps that mark the edges of words, and one that removes the marks.

    An added token is normalised as a text is, so a name then matches only as whole words. It starts
    with a space, which a word after a bracket gets too for as long as it has its mark.
    """
    letter = r"\p{L}\p{N}\p{M}"
    marking = [
        _replace(rf"[^ {letter}]\K(?=[{letter}])", f"{_WORD_START} "),
        _replace(rf"[{letter}]\K(?![{letter}])", _WORD_END),
    ]
    return marking, _split_off(f"{_WORD_START}\u2581?|{_WORD_END}") | {"behavior": "Removed"}


def _term_steps(terms: Collection[str]) -> tuple[list[Spec], list[str]]:
    """Steps that turn each term into its placeholder, which is an added token with its vector."""
    before, after = f"(?<!{TERM_LETTER})(?<!{TERM_LETTER}')", f"(?!{TERM_LETTER})"
    plain = {term for term in terms if whole_runs(term) == [term]}
    placeholders = {
        term: _TERM_MARK + term if term in plain else f"siftedterm{i}mark"
        for i, term in enumerate(terms)
    }
    steps = [
        _replace(before + _escape(term) + after, f" {placeholders[term]} ")
        for term in sorted(terms, key=len, reverse=True)
        if term not in plain
    ]
    if plain:
        # A step for each of thousands of words would be slow, so these mark them all. The library
        # cannot insert at either end of a text.
        steps += [
            {"type": "Prepend", "prepend": " "},
            _replace(f"{before}(?={_prefix_tree(sorted(plain))}{after})", f" {_TERM_MARK}"),
            _replace(rf"{_TERM_MARK}{TERM_LETTER}++\K(?=\S)", " "),
        ]
    return steps, list(placeholders.values())


def _prefix_tree(words: list[str]) -> str:
    """A pattern for any of these sorted words, which reads each character only once."""
    branches = [
        _escape(first) + _prefix_tree([word[1:] for word in group]) if first else ""
        for first, group in groupby(words, lambda word: word[:1])
    ]
    return branches[0] if len(branches) == 1 else f"(?:{'|'.join(branches)})"


def is_compound(word: str) -> bool:
    """Return whether a word contains ASCII punctuation, as "follow-up" and "b.i.d." do."""
    return bool(re.match(r"\w", word) and re.search(r"[!-/:-@\[-`{-~]", word))


def _normalisation_steps(lowercase: bool) -> list[Spec]:
    """Return steps that do what `normalise` does, except for collapsing white space."""
    steps = [_replace(r"[\x00-\x1f\x{7f}-\x{9f}\x{2581}]", " ")]
    for replacement in sorted(set(REPLACEMENTS.values())):
        originals = [old for old, new in REPLACEMENTS.items() if new == replacement]
        steps.append(_replace(_any_of(originals), replacement))
    if lowercase:
        steps.append(_replace(r"(?<=\p{L})Σ(?!\p{L})", "ς"))  # a final sigma, as in `str.lower`
        steps.append({"type": "Lowercase"})
    steps.append({"type": "NFC"})
    return steps


def _subword_spec(tokenizer: SubwordTokenizer, rows: Float32s) -> tuple[Spec, Float32s]:
    """Copy a subword tokenizer. Special tokens keep their ids, but no longer match any text."""
    spec = json.loads(tokenizer.library.to_str()) | {"post_processor": None}
    vocabulary_ids = set(tokenizer.ids.values())
    added_tokens = []
    for token in spec["added_tokens"]:
        if not token["special"]:
            added_tokens.append(token)
        elif token["id"] not in vocabulary_ids:
            # It has to stay to hold its id. The NUL stops it from matching ordinary text.
            added_tokens.append(token | {"content": "\0" + token["content"]})
    spec["added_tokens"] = added_tokens
    base_rows = rows[: tokenizer.size].copy()
    base_rows[list(tokenizer.ignored_ids)] = 0
    return spec, base_rows


def _word_spec(tokenizer: WordTokenizer, rows: Float32s) -> tuple[Spec, Float32s]:
    """Build a word-level tokenizer that follows the rules of kernel/tokenizers/words.py."""
    words = [word for word in tokenizer.ids if word != _UNKNOWN_TOKEN]
    compounds = [word for word in words if is_compound(word)][:MAX_COMPOUNDS]
    abbreviations = [word for word in compounds if word.endswith(".") and "." in word[:-1]]

    letters = f"{LETTER}++"
    clitic = _any_of(CLITICS)
    lone_clitic = rf"(?<!\S){clitic}(?!\S)"
    abbreviation = rf"(?={letters}\.{LETTER}){_any_of(abbreviations)}(?!{LETTER})"
    joiner = f"(?:{_any_of(JOINERS)}|(?<=[0-9])[,:](?=[0-9]))"
    word_or_compound = f"{letters}(?:{joiner}{letters})*"
    clitic_or_known_compound = rf"\A(?!{letters}\z){_any_of([*CLITICS, *compounds])}\z"
    # Find words and compounds, split off their clitics, and break unknown compounds into words.
    steps = [
        _keep_matches(f"{lone_clitic}|{abbreviation}|{word_or_compound}"),
        _split_off(rf"{clitic}\z"),
        _keep_matches(f"{clitic_or_known_compound}|{letters}"),
    ]

    vocabulary = {word: i for i, word in enumerate([*words, _UNKNOWN_TOKEN])}
    spec = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": steps},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": _UNKNOWN_TOKEN},
    }
    word_rows = rows[[tokenizer.ids[word] for word in words]]
    return spec, np.pad(word_rows, ((0, 1), (0, 0)))  # a row of zeros for the unknown token


def _added_token(token_id: int, content: str) -> Spec:
    return {
        "id": token_id,
        "content": content,
        "special": False,
        "single_word": False,
        "lstrip": True,
        "rstrip": False,
        "normalized": True,
    }


def _replace(pattern: str, content: str) -> Spec:
    return {"type": "Replace", "pattern": {"Regex": pattern}, "content": content}


def _keep_matches(pattern: str) -> Spec:
    return {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Removed", "invert": True}


def _split_off(pattern: str) -> Spec:
    return {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}


def _any_of(words: Iterable[str]) -> str:
    """Return a pattern that tries the longest word first. With no words, it never matches."""
    longest_first = sorted(words, key=len, reverse=True)
    alternatives = "|".join(map(_escape, longest_first)) or "(?!)"
    return f"(?:{alternatives})"


def _escape(text: str) -> str:
    return "".join(
        char if char.isascii() and char.isalnum() else rf"\x{{{ord(char):x}}}" for char in text
    )
