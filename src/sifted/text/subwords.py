"""Subword tokens, as a `tokenizer.json` of the `tokenizers` library describes them."""

from __future__ import annotations

import json
import re
import string
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from sifted.text.normalise import bounded_chunks, normalise

if TYPE_CHECKING:
    import tokenizers

_MARKS = frozenset(string.punctuation)
_SPACE_MARK = "\u2581"
_MARK_SPACES = {
    "type": "Sequence",
    "normalizers": [
        {"type": "Prepend", "prepend": _SPACE_MARK},
        {"type": "Replace", "pattern": {"String": " "}, "content": _SPACE_MARK},
    ],
}


class SubwordTokenizer:
    """Gives the ids that `tokenizers` gives for the normalised text.

    Nothing is padded, cut or added; "[CLS]" in a text is text; unknown tokens are left out.
    """

    kind = "subwords"

    def __init__(self, source: str, *, lowercase: bool) -> None:
        self.__setstate__((source, lowercase))

    def __getstate__(self) -> tuple[str, bool]:
        return self._source, self.lowercase

    def __setstate__(self, state: tuple[str, bool]) -> None:
        self._source, self.lowercase = state
        self.spec: dict[str, Any] = json.loads(self._source)
        model = self.spec["model"]
        vocabulary = model["vocab"]
        if isinstance(vocabulary, list):
            vocabulary = {piece: index for index, (piece, _) in enumerate(vocabulary)}
        self.ids: dict[str, int] = vocabulary
        self._added: list[dict[str, Any]] = self.spec.get("added_tokens") or []
        self._special = {token["id"] for token in self._added if token["special"]}
        self._unknown = model.get("unk_id", vocabulary.get(model.get("unk_token")))
        self.size: int = 1 + max([*vocabulary.values(), *(token["id"] for token in self._added)])

    def to_json(self) -> str:
        return self._source

    @cached_property
    def tokens(self) -> Sequence[str]:
        """Each id's token."""
        tokens = {index: token for token, index in self.ids.items()}
        tokens.update((token["id"], token["content"]) for token in self._added)
        return [tokens.get(index, "") for index in range(self.size)]

    @cached_property
    def family(self) -> str | None:
        """The kernel's splitter that gives the same ids, if one does: "wordpiece" or "bpe"."""
        model, normaliser = self.spec["model"], self.spec.get("normalizer") or {}
        splitter = self.spec.get("pre_tokenizer")
        if not all(token["special"] for token in self._added):
            return None
        if (
            "max_input_chars_per_word" in model
            and normaliser.get("type") == "BertNormalizer"
            and splitter == {"type": "BertPreTokenizer"}
            # Punctuation splits "[CLS]", so no text reaches it. A token such as "UNK" is reached.
            and all(re.match(r"[\[<].", self.tokens[index]) for index in self.silent)
        ):
            return "wordpiece"
        if (
            "merges" in model
            and normaliser == _MARK_SPACES
            and splitter is None
            and model.get("byte_fallback")
            and not any(map(model.get, ("dropout", "ignore_merges", "end_of_word_suffix")))
            and not model.get("continuing_subword_prefix")
            and not re.search(f"[^ {_SPACE_MARK}]{_SPACE_MARK}", " ".join(self.ids))
        ):
            return "bpe"
        return None

    def spell(self, text: str) -> str:
        """The text as the family's splitter takes it: normalised words, apart by spaces."""
        text = normalise(text, lowercase=self.lowercase)
        if self.family != "wordpiece":
            return text
        normaliser, splitter = self._bert_steps
        text, spelled, done = normaliser.normalize_str(text), list[str](), 0
        for word, (start, end) in splitter.pre_tokenize_str(text):
            # The splitter knows ASCII's punctuation, so that needs no spaces around it.
            joined = start == done and (word in _MARKS or text[start - 1] in _MARKS)
            spelled.append(word if joined or not spelled else f" {word}")
            done = end
        return "".join(spelled)

    def tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        return self._ids([normalise(text, lowercase=self.lowercase) for text in texts])

    def tokenize_spelled(self, parts: Sequence[str]) -> list[list[int]]:
        """Parts of spelled text. Tokenizers outside the families may need a part's first space."""
        return self._ids([part.lstrip(" ") for part in parts] if self.family else parts)

    def _ids(self, normalised: Sequence[str]) -> list[list[int]]:
        """A long text goes in stretches, as the library holds a hundred bytes for each token."""
        parts = [bounded_chunks(text) for text in normalised]
        found = self._library_ids([next(rest) for rest in parts])
        for ids, rest in zip(found, parts, strict=True):
            for part in rest:
                ids += self._library_ids([part.lstrip(" ") if self.family else part])[0]
        return found

    def _library_ids(self, texts: list[str]) -> list[list[int]]:
        encodings = self.library.encode_batch_fast(texts, add_special_tokens=False)
        silent = self.silent
        return [[index for index in encoding.ids if index not in silent] for encoding in encodings]

    @cached_property
    def library(self) -> tokenizers.Tokenizer:
        import tokenizers

        model = dict(self.spec["model"])
        if isinstance(model["vocab"], list):
            # A Unigram model would find "<s>" in the text by itself. No text holds a NUL.
            model["vocab"] = [
                ("\0" + piece if index in self.silent else piece, score)
                for index, (piece, score) in enumerate(model["vocab"])
            ]
        if "dropout" in model:
            model["dropout"] = None
        renamed = [
            {**token, "content": "\0" + token["content"]}
            if token["special"] and isinstance(model["vocab"], list)
            else token
            for token in self._added
        ]
        spec = {**self.spec, "model": model, "added_tokens": renamed}
        try:
            library = tokenizers.Tokenizer.from_str(json.dumps(spec))
        except Exception as error:  # the library raises no narrower type
            raise ValueError(str(error)) from None
        library.no_padding()
        library.no_truncation()
        library.encode_special_tokens = True
        return library

    @cached_property
    def silent(self) -> set[int]:
        """The ids that never enter a sum."""
        return (self._special | {self._unknown}) - {None}

    @cached_property
    def _bert_steps(self) -> tuple[Any, Any]:
        from tokenizers import normalizers, pre_tokenizers

        options = {key: value for key, value in self.spec["normalizer"].items() if key != "type"}
        return normalizers.BertNormalizer(**options), pre_tokenizers.BertPreTokenizer()
