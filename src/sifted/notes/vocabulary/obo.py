"""Read an ontology in the OBO format, such as HPO or Mondo."""

import io
from pathlib import Path
from typing import Any

from sifted.errors import SiftedError
from sifted.io.files.streams import Source
from sifted.notes.vocabulary.concept import CONDITION, DRUG, PROCEDURE, Concept

# A broad or related synonym does not assert its term.
_ASSERTING_SCOPES = ("EXACT", "NARROW")
_KIND_BY_PREFIX = {"CHEBI": DRUG, "DRON": DRUG, "MAXO": PROCEDURE}
_FIRST_LINES = (b"format-version:", b"[Term]", b"ontology:", b"data-version:")


def is_obo(source: Source) -> bool:
    return source.suffix == ".obo" or source.head().lstrip().startswith(_FIRST_LINES)


def read_obo(path: Path) -> list[Concept]:
    """An obsolete term is left out. Its code stands for the term that replaced it."""
    import fastobo

    text = "".join(Source(path).lines()).rstrip() + "\n"
    try:
        frames = list(fastobo.iter(io.BytesIO(text.encode()), threads=1))
    except SyntaxError as error:
        raise SiftedError(
            f"{path}, line {error.lineno}: this is not OBO ({error.msg}). Mend the line, or "
            "download the file again."
        ) from None
    concepts: dict[str, Concept] = {}
    replaced: list[tuple[str, str]] = []
    for frame in frames:
        if isinstance(frame, fastobo.term.TermFrame):
            code = str(frame.id)
            clauses: list[tuple[str, Any]] = [(clause.raw_tag(), clause) for clause in frame]
            if any(tag == "is_obsolete" and clause.obsolete for tag, clause in clauses):
                replaced += [(code, str(x.term)) for tag, x in clauses if tag == "replaced_by"]
            else:
                kind = _KIND_BY_PREFIX.get(code.partition(":")[0], CONDITION)
                _add(concepts.setdefault(code, Concept(code, "", kind)), clauses)
    for old, new in replaced:
        if new in concepts:
            concepts[new].other_codes.append(old)
    for concept in concepts.values():
        concept.name = concept.name or concept.code
    return list(concepts.values())


def _add(concept: Concept, clauses: list[tuple[str, Any]]) -> None:
    for tag, clause in clauses:
        if tag == "name":
            concept.name = " ".join(clause.name.split())
        elif tag == "synonym" and clause.synonym.scope in _ASSERTING_SCOPES:
            concept.synonyms.append(" ".join(clause.synonym.desc.split()))
        elif tag == "is_a":
            concept.parents.append(str(clause.term))
        elif tag == "alt_id":
            concept.other_codes.append(str(clause.alt_id))
