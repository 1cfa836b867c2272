"""Read OMOP's standardized vocabularies, from a folder as Athena delivers it.

Its .csv files are separated by tabs, and have no quoting.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from sifted.errors import SiftedError
from sifted.io.files.streams import Source
from sifted.notes.vocabulary.concept import CONDITION, DRUG, MEASUREMENT, PROCEDURE, Concept

ID_PREFIX = "OMOP:"  # before a concept_id, which is among a concept's other codes

_KIND_BY_DOMAIN = {
    "Condition": CONDITION,
    "Drug": DRUG,
    "Procedure": PROCEDURE,
    "Measurement": MEASUREMENT,
}
# The Observation domain also has answers and qualifiers, such as "Yes" and "Left".
_KIND_BY_OBSERVATION_CLASS = {
    "Clinical Finding": CONDITION,
    "Disorder": CONDITION,
    "Event": CONDITION,
    "Procedure": PROCEDURE,
}
_STANDARD_OR_CLASSIFICATION = ("S", "C")
_OTHER_NAMES_OF_INGREDIENTS = ("Brand Name", "Precise Ingredient")
_ENGLISH = ("4180186", "4093769", "0", "")
_SEMANTIC_TAG = re.compile(
    r" \((?:disorder|finding|procedure|event|substance|product|medicinal product|observable entity"
    r"|regime/therapy|situation|morphologic abnormality)\)$"
)


class _ConceptTable(NamedTuple):
    """The rows of CONCEPT.csv, by concept_id."""

    concepts: dict[str, Concept]
    ingredients: set[str]
    brands: dict[str, Concept]
    source_codes: dict[str, str]


def omop_files(folder: Path) -> dict[str, Path]:
    """The tables that are read, by name. There are none if it is no OMOP folder."""
    wanted = ("concept", "concept_synonym", "concept_relationship", "concept_ancestor")
    named = {path.name.lower().removesuffix(".gz"): path for path in folder.iterdir()}
    found = {name: named[f"{name}.csv"] for name in wanted if f"{name}.csv" in named}
    return found if "concept" in found else {}


def read_omop(folder: Path) -> list[Concept]:
    """The valid standard and classification concepts, and the brands of their ingredients.

    The code of any other concept, as from ICD-10-CM, stands for the one concept that it maps to.
    """
    files = omop_files(folder)
    if not ("concept_relationship" in files or "concept_ancestor" in files):
        raise SiftedError(
            f"{folder} has neither CONCEPT_RELATIONSHIP.csv nor CONCEPT_ANCESTOR.csv, so no "
            "finding would have subtypes. Unpack the whole download from Athena."
        )
    concepts, ingredients, brands, source_codes = _read_concepts(files["concept"])
    targets: dict[str, list[str]] = defaultdict(list)
    for id, relationship, other in _links(files):
        if other in concepts and id != other:
            if relationship == "Is a" and id in concepts:
                _add_parent(concepts[id], concepts[other])
            elif relationship != "Is a" and (id in brands or id in source_codes):
                targets[id] += [] if other in targets[id] else [other]
    for id, others in targets.items():
        if id in brands:
            _add_brand(concepts, id, brands[id], [concepts[x] for x in others if x in ingredients])
        elif len(others) == 1:
            concepts[others[0]].other_codes.append(source_codes[id])
    columns = ("concept_id", "concept_synonym_name", "language_concept_id")
    for id, synonym, language in _rows(files.get("concept_synonym"), columns):
        if id in concepts and language in _ENGLISH:
            concepts[id].synonyms.append(_SEMANTIC_TAG.sub("", synonym))
    return list(concepts.values())


def _read_concepts(path: Path) -> _ConceptTable:
    concepts, ingredients, brands, source_codes = {}, set(), {}, {}
    columns = (
        *("concept_id", "concept_name", "domain_id", "vocabulary_id", "concept_class_id"),
        *("standard_concept", "concept_code", "invalid_reason"),
    )
    for id, name, domain, vocabulary, group, standard, code, invalid in _rows(path, columns):
        kind = _KIND_BY_DOMAIN.get(domain)
        if domain == "Observation":
            kind = _KIND_BY_OBSERVATION_CLASS.get(group)
        if invalid or not name:
            continue
        code = f"{vocabulary}:{code}"
        if standard not in _STANDARD_OR_CLASSIFICATION:
            if group in _OTHER_NAMES_OF_INGREDIENTS:
                brands[id] = Concept(code, name, DRUG, other_codes=[ID_PREFIX + id])
            elif vocabulary.startswith("ICD"):
                source_codes[id] = code
        elif kind:
            concepts[id] = Concept(code, name, kind, other_codes=[ID_PREFIX + id])
            if group == "Ingredient":
                ingredients.add(id)
    return _ConceptTable(concepts, ingredients, brands, source_codes)


def _links(files: dict[str, Path]) -> Iterator[tuple[str, str, str]]:
    columns: tuple[str, ...] = ("concept_id_1", "relationship_id", "concept_id_2", "invalid_reason")
    wanted = ("Is a", "Maps to", "Brand name of")
    for id, relationship, other, invalid in _rows(
        files.get("concept_relationship"), columns, relationship_id=wanted
    ):
        if not invalid:
            yield id, relationship, other
    # Only this table links a drug's class, its ingredient and its products.
    columns = ("descendant_concept_id", "ancestor_concept_id", "min_levels_of_separation")
    for id, other, _ in _rows(
        files.get("concept_ancestor"), columns, min_levels_of_separation=("0", "1")
    ):
        yield id, "Is a", other


def _add_parent(concept: Concept, parent: Concept) -> None:
    if parent.code not in concept.parents:
        concept.parents.append(parent.code)


def _add_brand(
    concepts: dict[str, Concept], id: str, brand: Concept, ingredients: list[Concept]
) -> None:
    """A brand is a name of its one ingredient, or else a concept below all of them."""
    if len(ingredients) == 1:
        ingredients[0].synonyms.append(brand.name)
        ingredients[0].other_codes.append(brand.code)
    elif ingredients:
        brand.parents = [ingredient.code for ingredient in ingredients]
        concepts[id] = brand


def _rows(
    path: Path | None, columns: tuple[str, ...], **wanted: Collection[str]
) -> Iterator[tuple[str, ...]]:
    """These columns, of the rows that have one of the wanted values in each named column."""
    import pyarrow
    from pyarrow import compute, csv

    if path is None:
        return
    source = Source(path)
    first_line = next(source.lines(), "")
    header = first_line.strip().lower().split("\t")
    if missing := [name for name in columns if name not in header]:
        raise SiftedError(
            f"{path}, line 1: there is no column {missing[0]}. Athena separates its columns with "
            "tabs. Unpack its download again, and do not save the files from a spreadsheet."
        )
    options: dict[str, Any] = {
        # With one thread, an error has the number of its line.
        "read_options": csv.ReadOptions(column_names=header, skip_rows=1, use_threads=False),
        "parse_options": csv.ParseOptions(delimiter="\t", quote_char=False),
        "convert_options": csv.ConvertOptions(
            include_columns=columns, column_types=dict.fromkeys(columns, pyarrow.string())
        ),
    }
    try:
        with source.open("Reading") as file:
            for batch in csv.open_csv(file, **options):
                for name, values in wanted.items():
                    batch = batch.filter(compute.is_in(batch[name], pyarrow.array(values)))
                yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)
    except pyarrow.ArrowInvalid as error:
        if "Empty CSV" not in str(error):
            cause = str(error).replace("Row #", "line ")
            raise SiftedError(f"{path} is damaged ({cause}). Unpack the download again.") from None
