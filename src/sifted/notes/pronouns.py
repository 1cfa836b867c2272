"""Tell when a sentence's "he" or "she" is someone other than the patient."""

from collections.abc import Sequence

from sifted.notes.lexicon import Lexicon

_OTHER = {"he": "she", "she": "he"}


class Pronouns:
    def __init__(self, lexicon: Lexicon) -> None:
        self._pronouns = lexicon.heads("gendered_pronouns")
        self._persons = self._pronouns | lexicon.heads("gendered_titles")
        self._relatives = lexicon.heads("gendered_relatives")
        for pronoun in _OTHER:
            self._relatives.pop(pronoun, None)

    def opening(self, tokens: Sequence[str]) -> str | None:
        """The "he" or "she" that a sentence's first word stands for, as "his" and "her" do."""
        return self._pronouns.get(tokens[0]) if tokens else None

    def relative_in(self, pronoun: str, tokens: Sequence[str]) -> int | None:
        """The position of the last relative who could be this pronoun."""
        own = (
            x
            for x, token in enumerate(tokens)
            if self._relatives.get(token.removesuffix("'s")) == pronoun
        )
        return max(own, default=None)

    def other_person_in(self, pronoun: str, tokens: Sequence[str]) -> int | None:
        """The same, but only if the patient is of the other gender, as in "her father"."""
        relative = self.relative_in(pronoun, tokens)
        genders = {self._persons.get(token) for token in tokens[: relative or 0]}
        return relative if genders - {None} == {_OTHER[pronoun]} else None
