from typing import Annotated

import typer

import sifted
from sifted.cli.messages import tell
from sifted.cli.options import OutputOptions, RulesFile, VocabularyFiles
from sifted.errors import pluralise


def concepts(
    name: Annotated[str, typer.Argument(help="A finding's name or code, as --find takes it.")],
    output: OutputOptions,
    vocabulary: VocabularyFiles = None,
    rules: RulesFile = None,
) -> None:
    """Show what a finding will match: its concept, its synonyms and everything below it."""
    rows = sifted.concepts(name, vocabulary, rules=rules)
    rows.write(output)
    if rows:
        own = " and ".join(row.name for row in rows if not row.level)
        below = pluralise(sum(row.level > 0 for row in rows), "concept")
        tell(f"{name} stands for {own}, and {below} below.")
