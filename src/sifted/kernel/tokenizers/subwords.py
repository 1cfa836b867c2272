"""A subword tokenizer, defined by a `tokenizer.json` of the `tokenizers` library."""

from __future__ import annotations

import json
import re
import string
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from sifted.kernel.normalise import bounded_chunks, normalise

if TYPE_CHECKING:
    import tokenizers

_ASCII_PUNCTUATION = frozenset(string.punctuation)
_SPACE_MARKER = "\u2581"
# Llama 2's normaliser, which puts the space marker before every word.
_LLAMA_NORMALISER = {
    "type": "Sequence",
    "normalizers": [
        {"type": "Prepend", "prepend": _SPACE_MARKER},
        {"type": "Replace", "pattern": {"String": " "}, "content": _SPACE_MARKER},
    ],
}

# Models mostly share one tokenizer, whose file is slow to parse. No caller changes the result.
_parsed = lru_cache(maxsize=2)(json.loads)


class SubwordTokenizer:
    """Gives the ids that `tokenizers` gives for the normalised text.

    There is no padding or truncation, and no special token is added. "[CLS]" in a text is treated
    as ordinary text. Unknown tokens are left out.
    """

    kind = "subwords"

    def __init__(self, source: str, *, lowercase: bool) -> None:
        self.__setstate__((source, lowercase))

    def __getstate__(self) -> tuple[str, bool]:
        return self._source, self.lowercase

    def __setstate__(self, state: tuple[str, bool]) -> None:
        self._source, self.lowercase = state
        self.spec: dict[str, Any] = _parsed(self._source)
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
        """The kernel's tokenizer that gives the same ids: "wordpiece", "bpe", or None."""
        if not all(token["special"] for token in self._added):
            return None
        if self._is_bert_wordpiece():
            return "wordpiece"
        if self._is_llama_bpe():
            return "bpe"
        return None

    def _is_bert_wordpiece(self) -> bool:
        normaliser = self.spec.get("normalizer") or {}
        return (
            "max_input_chars_per_word" in self.spec["model"]
            and normaliser.get("type") == "BertNormalizer"
            and self.spec.get("pre_tokenizer") == {"type": "BertPreTokenizer"}
            # The kernel must never produce an ignored token. Text is split at punctuation, so no
            # word can match "[CLS]", but one could match a token such as "UNK".
            and all(re.match(r"[\[<].", self.tokens[index]) for index in self.ignored_ids)
        )

    def _is_llama_bpe(self) -> bool:
        model = self.spec["model"]
        return (
            "merges" in model
            and self.spec.get("normalizer") == _LLAMA_NORMALISER
            and self.spec.get("pre_tokenizer") is None
            and bool(model.get("byte_fallback"))
            and not any(map(model.get, ("dropout", "ignore_merges", "end_of_word_suffix")))
            and not model.get("continuing_subword_prefix")
            # The kernel tokenizes word by word, so no token may span two words.
            and not re.search(f"[^ {_SPACE_MARKER}]{_SPACE_MARKER}", " ".join(self.ids))
        )

    def spell(self, text: str) -> str:
        """Return the text as the kernel's tokenizer expects it: normalised words and spaces."""
        text = normalise(text, lowercase=self.lowercase)
        if self.family != "wordpiece":
            return text
        normaliser, pre_tokenizer = self._bert_steps
        text = normaliser.normalize_str(text)
        words: list[str] = []
        previous_end = 0
        for word, (start, end) in pre_tokenizer.pre_tokenize_str(text):
            # The kernel splits at ASCII punctuation itself, so that needs no spaces around it.
            is_attached = start == previous_end and (
                word in _ASCII_PUNCTUATION or text[start - 1] in _ASCII_PUNCTUATION
            )
            words.append(word if is_attached or not words else f" {word}")
            previous_end = end
        return "".join(words)

    def tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        normalised = [normalise(text, lowercase=self.lowercase) for text in texts]
        return self._tokenize_normalised(normalised)

    def tokenize_spelled(self, parts: Sequence[str]) -> list[list[int]]:
        """Tokenize parts of a text that `spell` returned.

        A part keeps its leading space if the tokenizer has no `family`, as it may then matter.
        """
        if self.family:
            parts = [part.lstrip(" ") for part in parts]
        return self._tokenize_normalised(parts)

    def _tokenize_normalised(self, texts: Sequence[str]) -> list[list[int]]:
        """Long texts are split into chunks, as the library needs a hundred bytes for each token."""
        chunks_by_text = [bounded_chunks(text) for text in texts]
        first_chunks = [next(chunks) for chunks in chunks_by_text]
        ids_by_text = self._library_ids(first_chunks)
        for ids, remaining_chunks in zip(ids_by_text, chunks_by_text, strict=True):
            for chunk in remaining_chunks:
                ids += self._library_ids([chunk.lstrip(" ") if self.family else chunk])[0]
        return ids_by_text

    def _library_ids(self, texts: list[str]) -> list[list[int]]:
        encodings = self.library.encode_batch_fast(texts, add_special_tokens=False)
        ignored = self.ignored_ids
        return [[index for index in encoding.ids if index not in ignored] for encoding in encodings]

    @cached_property
    def library(self) -> tokenizers.Tokenizer:
        """The `tokenizers` library's tokenizer, configured as the class docstring describes."""
        import tokenizers

        spec = self._library_spec()
        try:
            library = tokenizers.Tokenizer.from_str(json.dumps(spec))
        except Exception as error:  # the library raises no narrower type
            raise ValueError(str(error)) from None
        library.no_padding()
        library.no_truncation()
        library.encode_special_tokens = True
        return library

    def _library_spec(self) -> dict[str, Any]:
        """A copy of the spec without dropout, in which no text can match a special token."""
        model = dict(self.spec["model"])
        added_tokens = self._added
        if isinstance(model["vocab"], list):
            # A Unigram model would match "<s>" in the text. Normalised text never contains a NUL,
            # so a NUL prefix prevents that.
            model["vocab"] = [
                ("\0" + piece if index in self.ignored_ids else piece, score)
                for index, (piece, score) in enumerate(model["vocab"])
            ]
            added_tokens = [
                {**token, "content": "\0" + token["content"]} if token["special"] else token
                for token in added_tokens
            ]
        if "dropout" in model:
            model["dropout"] = None
        return {**self.spec, "model": model, "added_tokens": added_tokens}

    @cached_property
    def ignored_ids(self) -> set[int]:
        """The ids that are ignored: the special tokens and the unknown token."""
        return (self._special | {self._unknown}) - {None}

    @cached_property
    def _bert_steps(self) -> tuple[Any, Any]:
        from tokenizers import normalizers, pre_tokenizers

        options = {key: value for key, value in self.spec["normalizer"].items() if key != "type"}
        return normalizers.BertNormalizer(**options), pre_tokenizers.BertPreTokenizer()
