"""What kind of thing a few words name, by the built-in vocabulary and with no context."""

from functools import cache, lru_cache

from sifted.notes.lexicon import Lexicon
from sifted.notes.names.matching import NameMatcher
from sifted.notes.names.words import Closeness, WordReader
from sifted.notes.tokens import fold, tokenize
from sifted.notes.vocabulary.concept import AMBIGUOUS_MARK, REPORTED_KINDS
from sifted.notes.vocabulary.loading import load_vocabulary

_MAX_LENGTH = 100  # characters


@lru_cache(maxsize=20_000)
def _kind_of(phrase: str) -> str:
    vocabulary, matcher = load_vocabulary(), _matcher()
    ranked = []
    for match in matcher.matches(matcher.reader.words(tokenize(fold(phrase))).words):
        concept, name = vocabulary.name(match.name)
        kind = vocabulary.concept(concept).kind
        if kind in REPORTED_KINDS and match.fit <= Closeness.DERIVED:
            ranked.append(
                (
                    len(match.positions),
                    not name.endswith(AMBIGUOUS_MARK),
                    -match.fit,
                    match.head,
                    kind,
                )
            )
    return max(ranked)[-1] if ranked else ""


def kind_of(phrase: str) -> str:
    """That of the longest name among the words, or "" if they have none."""
    return _kind_of(phrase[:_MAX_LENGTH])


@cache
def _matcher() -> NameMatcher:
    lexicon = Lexicon()
    return NameMatcher(WordReader(load_vocabulary().index, lexicon), lexicon)
