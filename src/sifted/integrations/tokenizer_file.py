"""A `tokenizer.json` that reads text as a sifted model does, normalisation and terms included."""

import json
import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from sifted.common.arrays import Float32s
from sifted.text import SubwordTokenizer, Tokenizer, WordTokenizer, base_tokenizer, tokenizer_terms
from sifted.text.normalise import REPLACEMENTS
from sifted.text.terms import LETTER as TERM_LETTER
from sifted.text.words import CLITICS, JOINERS, LETTER

# Patterns are for Oniguruma, which `tokenizers` uses. It tries alternatives one by one, so only
# this many of a table's compounds, the first, are kept whole.
MOST_COMPOUNDS = 20_000


def portable(tokenizer: Tokenizer, rows: Float32s) -> tuple[str, Float32s]:
    """The file's content, and a row for each of its tokens."""
    base, rest = base_tokenizer(tokenizer), list[dict[str, Any]]()
    if isinstance(base, WordTokenizer):
        spec, own = _of_words(base, rows)
        spelling = [_replace(r"[^\x00-\x7f\p{L}\p{M}\p{N}]", " ")]
    else:
        spec, own = _of_subwords(base, rows)
        original = [spec["normalizer"]] if spec["normalizer"] else []
        spelling, rest = (original, []) if base.family == "wordpiece" else ([], original)

    # A term is replaced by a mark, which is an added token whose row is the term's.
    terms = sorted(tokenizer_terms(tokenizer).items(), key=lambda item: -len(item[0]))
    marks = [f"siftedterm{at}mark" for at in range(len(terms))]
    for at, ((term, _), mark) in enumerate(zip(terms, marks, strict=True)):
        pattern = f"(?<!{TERM_LETTER})(?<!{TERM_LETTER}'){_escaped(term)}(?!{TERM_LETTER})"
        spelling.append(_replace(pattern, f" {mark} "))
        flags = {"single_word": False, "lstrip": True, "rstrip": False, "normalized": True}
        spec["added_tokens"].append(
            {"id": len(own) + at, "content": mark, "special": False} | flags
        )
    added = [rows[list(meaning.ids)].sum(axis=0, keepdims=True) for _, meaning in terms]

    spaces = [
        _replace(r"\s{2,}|[^\S ]", " "),
        {"type": "Strip", "strip_left": True, "strip_right": True},
    ]
    steps = [*_normalising(base.lowercase), *spelling, *spaces, *rest]
    spec["normalizer"] = {"type": "Sequence", "normalizers": steps}
    return json.dumps(spec), np.concatenate([own, *added])


def is_compound(word: str) -> bool:
    return bool(re.match(r"\w", word) and re.search(r"[!-/:-@\[-`{-~]", word))


def _normalising(lowercase: bool) -> list[dict[str, Any]]:
    """As `normalise`, up to the joining of spaces."""
    steps = [_replace(r"[\x00-\x1f\x{7f}-\x{9f}\x{2581}]", " ")]
    for new in sorted(set(REPLACEMENTS.values())):
        steps.append(_replace(_any_of(x for x in REPLACEMENTS if REPLACEMENTS[x] == new), new))
    if lowercase:
        steps += [_replace(r"(?<=\p{L})Σ(?!\p{L})", "ς"), {"type": "Lowercase"}]
    return [*steps, {"type": "NFC"}]


def _of_subwords(tokenizer: SubwordTokenizer, rows: Float32s) -> tuple[dict[str, Any], Float32s]:
    """Special tokens stay in the vocabulary, but are no longer looked for in the text."""
    spec = json.loads(tokenizer.library.to_str()) | {"post_processor": None}
    listed = set(tokenizer.ids.values())
    spec["added_tokens"] = [
        token | {"content": "\0" * token["special"] + token["content"]}
        for token in spec["added_tokens"]
        if not (token["special"] and token["id"] in listed)
    ]
    own = rows[: tokenizer.size].copy()
    own[list(tokenizer.silent)] = 0
    return spec, own


def _of_words(tokenizer: WordTokenizer, rows: Float32s) -> tuple[dict[str, Any], Float32s]:
    """The rules of text/words.py: find compounds, cut off clitics, and part unknown compounds."""
    words = [word for word in tokenizer.ids if word != "[UNK]"]
    compounds = [word for word in words if is_compound(word)][:MOST_COMPOUNDS]
    dotted = [word for word in compounds if word.endswith(".") and "." in word[:-1]]
    clitic, run = _any_of(CLITICS), f"{LETTER}++"
    compound = f"{run}(?:(?:{_any_of(JOINERS)}|(?<=[0-9])[,:](?=[0-9])){run})*"
    steps = [
        _split(
            rf"(?<!\S){clitic}(?!\S)|(?={run}\.{LETTER}){_any_of(dotted)}(?!{LETTER})|{compound}"
        ),
        _split(rf"{clitic}\z") | {"behavior": "Isolated", "invert": False},
        _split(rf"\A(?!{run}\z){_any_of([*CLITICS, *compounds])}\z|{run}"),
    ]
    vocabulary = {word: at for at, word in enumerate([*words, "[UNK]"])}
    spec = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": steps},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "[UNK]"},
    }
    return spec, np.pad(rows[[tokenizer.ids[word] for word in words]], ((0, 1), (0, 0)))


def _replace(pattern: str, content: str) -> dict[str, Any]:
    return {"type": "Replace", "pattern": {"Regex": pattern}, "content": content}


def _split(pattern: str) -> dict[str, Any]:
    """Keeps only what matches."""
    return {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Removed", "invert": True}


def _any_of(words: Iterable[str]) -> str:
    return f"(?:{'|'.join(map(_escaped, sorted(words, key=len, reverse=True))) or '(?!)'})"


def _escaped(text: str) -> str:
    return "".join(c if c.isascii() and c.isalnum() else rf"\x{{{ord(c):x}}}" for c in text)
