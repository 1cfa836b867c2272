"""`Scopes`: the cues for one kind of concept, and the rules of their reach."""

from sifted.notes.cues import CueClass, CueScanner
from sifted.notes.lexicon import Lexicon
from sifted.notes.patterns import PatternParser
from sifted.notes.scopes.backward import BackwardScopes
from sifted.notes.scopes.forward import ForwardScopes


class Scopes:
    def __init__(
        self, lexicon: Lexicon, parser: PatternParser, classes: dict[str, CueClass]
    ) -> None:
        self.scanner = CueScanner(lexicon, parser, classes)
        self.forward = ForwardScopes(lexicon, self.scanner, parser)
        self.backward = BackwardScopes(lexicon, self.scanner)
