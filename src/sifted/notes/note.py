"""`Note`, the public note reader."""

import numbers
from dataclasses import dataclass
from typing import Any

from sifted.errors import SiftedError
from sifted.io.readers.rich.markup import visible_text
from sifted.io.rows import RowList
from sifted.kernel.batches import as_text
from sifted.notes.assertions import Assertion, ParsedNote
from sifted.notes.lexicon import Rules
from sifted.notes.names.kinds import kind_of
from sifted.notes.reader import reader_for
from sifted.notes.vocabulary.concept import DRUG


# Not frozen, which would make it four times as slow to create.
@dataclass(unsafe_hash=True)
class Sentence:
    """A sentence, heading or list entry of a note.

    Attributes:
        start: Its offset in the note, in characters.
        end: The offset after it.
        text: `note.text[start:end]`.
        section: The canonical name of its section, an unknown heading's own name, or "".
        parent: The text of the heading or item that introduces it, or "".

    >>> import sifted
    >>> sifted.Note("ROS:\\nDenies:\\n- fever").sentences[2]
    Sentence(start=15, end=20, text='fever', section='review of systems', parent='Denies:')
    """

    start: int
    end: int
    text: str
    section: str
    parent: str


class Note:
    """A clinical note: its sentences, their sections, and what it asserts.

    Args:
        text: The note. None and NaN are empty notes.
        rules: A TOML file or a dict that extends or replaces the cues, headings and abbreviations.

    >>> import sifted
    >>> note = sifted.Note("FH: asthma.\\nImpression: 1. No fracture. 2. Small effusion.")
    >>> [(sentence.section, sentence.text) for sentence in note.sentences][-2:]
    [('impression', 'No fracture.'), ('impression', 'Small effusion.')]
    """

    def __init__(self, text: str, *, rules: Rules | None = None) -> None:
        self._rules = rules
        self._parsed = ParsedNote(visible_text(as_text(text), "The note"), reader_for(rules))
        self._sentences: RowList[Sentence] | None = None

    @property
    def text(self) -> str:
        """The note without any markup or invisible characters. All offsets refer to this."""
        return self._parsed.text

    @property
    def sentences(self) -> RowList[Sentence]:
        """A list of `Sentence`, in order."""
        if self._sentences is None:
            self._sentences = self._list_sentences()
        return self._sentences

    def _list_sentences(self) -> RowList[Sentence]:
        parsed = self._parsed
        texts = [parsed.text[start:end] for start, end, _ in parsed.spans]
        texts.append("")  # at index NO_PARENT
        rows = zip(parsed.spans, texts, parsed.headings, parsed.parents, strict=False)
        return RowList(
            Sentence,
            [
                Sentence(start, end, text, heading.name, texts[parent])
                for (start, end, _), text, heading, parent in rows
            ],
        )

    def assertion(self, start: int, end: int) -> Assertion:
        """Whether `text[start:end]` is present, absent, possible, past, hypothetical or another's.

        If the span names a drug, it may also be an allergy, and words such as "stopped" count.

        Args:
            start: The span's offset, in characters. It may come from any entity finder.
            end: The offset after the span. Words within the span are never taken for cues.

        >>> import sifted
        >>> note = sifted.Note("No fever, but a cough.")
        >>> note.assertion(3, 8).status, note.assertion(16, 21).status
        ('absent', 'present')
        """
        are_integers = isinstance(start, numbers.Integral) and isinstance(end, numbers.Integral)
        if not (are_integers and 0 <= start < end <= len(self.text)):
            raise SiftedError(
                f"The span from {start!r} to {end!r} is not within the note. Give offsets in "
                f"characters, with 0 <= start < end <= {len(self.text):,}."
            )
        kind = DRUG if kind_of(self.text[start:end]) == DRUG else ""
        return self._parsed.assertion(int(start), int(end), kind)

    def __repr__(self) -> str:
        return f"Note({len(self.text):,} characters, {len(self._parsed.spans):,} sentences)"

    def __getstate__(self) -> dict[str, object]:
        return {"text": self.text, "rules": self._rules}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Note.__init__(self, **state)
