"""A user's own vocabulary: OBO, a table, or an OMOP folder."""

import gzip
from pathlib import Path

import pytest

import sifted
from sifted import SiftedError, SiftedWarning
from sifted.notes.vocabulary import loading

OBO = """format-version: 1.2

[Term]
id: X:1
name: glimmer disorder

[Term]
id: X:2
name: acute glimmering
synonym: "sparkle fit" EXACT []
synonym: "shine" RELATED []
is_a: X:1 ! glimmer disorder

[Term]
id: X:3
name: obsolete dazzle
is_obsolete: true
replaced_by: X:2
"""
TABLE = (
    "code,name,synonyms,parents\nX:1,glimmer disorder,,X:2\nX:2,acute glimmering,sparkle fit,X:1\n"
)
NOTES = ["Had sparkle fits.", "Some shine.", "No glimmer disorder.", "Has asthma."]


def found(finding, vocabulary, notes=NOTES):
    return [(row.id, row.code) for row in sifted.cohort(notes, finding, vocabulary=vocabulary)]


def write_athena(folder):
    """The columns are those of the OMOP CDM 5.4."""
    dates = ["19700101", "20991231", ""]
    concepts = [
        (1, "Glimmer disorder", "Condition", "SNOMED", "Disorder", "S", "11"),
        (2, 'Acute "bright" glimmering', "Condition", "SNOMED", "Disorder", "S", "22"),
        (3, "Glimmering, acute", "Condition", "ICD10CM", "4-char billing code", "", "Q99.7"),
        (4, "Dimming agents", "Drug", "ATC", "ATC 4th", "C", "Z01AA"),
        (5, "dimazole", "Drug", "RxNorm", "Ingredient", "S", "55"),
        (6, "Duskex", "Drug", "RxNorm", "Brand Name", "", "66"),
        (7, "Left", "Observation", "SNOMED", "Qualifier Value", "S", "77"),
    ]
    tables = {
        "CONCEPT": (
            "concept_id concept_name domain_id vocabulary_id concept_class_id standard_concept "
            "concept_code valid_start_date valid_end_date invalid_reason",
            [(*row, *dates) for row in concepts],
        ),
        "CONCEPT_SYNONYM": (
            "concept_id concept_synonym_name language_concept_id",
            [(2, "Sparkle fit (disorder)", 4180186), (2, "shine", 4182511)],
        ),
        "CONCEPT_RELATIONSHIP": (
            "concept_id_1 concept_id_2 relationship_id valid_start_date valid_end_date "
            "invalid_reason",
            [(2, 1, "Is a", *dates), (3, 2, "Maps to", *dates), (6, 5, "Brand name of", *dates)],
        ),
        "CONCEPT_ANCESTOR": (
            "ancestor_concept_id descendant_concept_id min_levels_of_separation "
            "max_levels_of_separation",
            [(4, 5, 1, 1), (5, 5, 0, 0)],
        ),
    }
    folder.mkdir()
    for name, (header, rows) in tables.items():
        lines = ["\t".join(map(str, row)) + "\n" for row in (header.split(), *rows)]
        (folder / f"{name}.csv").write_text("".join(lines))
    return folder


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("x.obo", OBO.encode()),
        ("x.obo.gz", gzip.compress(OBO.replace("\n", "\r\n").encode("utf-8-sig"))),
        ("cycle.csv", TABLE.encode()),
        ("excel.csv", TABLE.replace(",", ";").title().encode("utf-16")),
    ],
)
def test_a_file_replaces_the_built_in_vocabulary(tmp_path, name, content):
    (path := tmp_path / name).write_bytes(content)
    assert found("glimmer disorder", path) == found("X:1", path) == [(0, "X:2")]
    assert [row.id for row in sifted.mentions(NOTES, path)] == [0, 2]
    assert [row.id for row in sifted.mentions(NOTES, [path, "default"])] == [0, 2, 3]


def test_an_obsolete_code_stands_for_its_replacement(tmp_path):
    (path := tmp_path / "x.obo").write_text(OBO)
    assert found("X:3", path) == [(0, "X:2")]


def test_an_own_concept_may_be_below_a_built_in_one(tmp_path):
    (path := tmp_path / "x.csv").write_text("code,name,kind,parents\n1,Duskex,drug,anticoagulant\n")
    assert found("blood thinner", ["default", path], ["On Duskex."]) == [(0, "1")]
    with pytest.warns(SiftedWarning, match="1 parent that it lacks"):
        found("Duskex", path)


def test_an_omop_folder(tmp_path):
    folder = write_athena(tmp_path / "athena")
    assert found("glimmer disorder", folder) == found("Q99.7", folder) == [(0, "SNOMED:22")]
    assert found("dimming agent", folder, ["Left on Duskex."]) == [(0, "RxNorm:55")]
    rows = sifted.mentions(["Left on Duskex 5 mg. No sparkle fit."], folder, omop=True)
    assert [(x.note_nlp_id, x.note_nlp_concept_id, x.term_exists, x.offset) for x in rows] == [
        (1, 5, "Y", "8"),
        (2, 2, "N", "24"),
    ]
    assert rows[0].term_modifiers == "status=present,code=RxNorm:55,value=5,unit=mg"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("x.obo", OBO.replace("is_a: X:1", "is_a"), "line 12: this is not OBO"),
        ("x.csv", "code,name,kind\n1,a,drug\n2,b,drugg\n", "line 3: there is no kind 'drugg'"),
        ("x.csv", "code,name\n1,\n", "line 2: the concept '1' has no name"),
        ("x.csv", "term,meaning\na,b\n", "not in a known format"),
        ("x.csv", "code,name\n", "holds no concepts"),
    ],
)
def test_a_damaged_file_is_explained(tmp_path, name, content, message):
    (path := tmp_path / name).write_text(content)
    with pytest.raises(SiftedError, match=message):
        sifted.concepts("x", path)


def test_a_damaged_omop_folder_is_explained(tmp_path):
    folder = write_athena(tmp_path / "athena")
    with (folder / "CONCEPT.csv").open("a") as file:
        file.write("8\tCut short\n")
    with pytest.raises(SiftedError, match=r"CONCEPT\.csv is damaged .*line 9"):
        sifted.concepts("x", folder)
    with pytest.raises(SiftedError, match=r"folder with no CONCEPT\.csv"):
        sifted.concepts("x", tmp_path)


def test_the_compiled_copy_is_used_until_the_file_changes(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (path := tmp_path / "x.csv").write_text(TABLE)
    first, read = found("X:2", path), loading._read
    loading._loaded.cache_clear()
    with monkeypatch.context() as patch:
        patch.setattr(loading, "_read", lambda source: [] if source else read(source))
        assert found("X:2", path) == first
    path.write_text(TABLE.replace("sparkle fit", "shine"))
    assert found("X:2", path) == [(1, "X:2")]
    for copy in (tmp_path / "cache").rglob("*.safetensors"):
        (draft := tmp_path / "draft").write_bytes(b"damaged")
        draft.replace(copy)
    loading._loaded.cache_clear()
    assert found("X:2", path) == [(1, "X:2")]


def test_an_index_remembers_its_vocabulary(cli):
    Path("x.csv").write_text(TABLE)
    Path("notes.txt").write_text("\n".join(NOTES))
    cli("index notes.txt --format text -o ix --vocabulary x.csv")
    Path("x.csv").unlink()
    assert [x.code for x in sifted.cohort(sifted.Index("ix"), "X:1")] == ["X:2"]
