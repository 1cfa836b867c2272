"""Options that several commands share."""

import functools
import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from sifted.embedder import Embedder, load
from sifted.embedding.linear.recipe import METHODS
from sifted.embedding.model.storage import verify
from sifted.errors import SiftedError
from sifted.io.corpus import Corpus
from sifted.io.files.privacy import private_as
from sifted.io.index.state import DEFAULT_VOCABULARY
from sifted.io.readers.columns import corpus_columns
from sifted.io.readers.inputs import FORMATS, ReadOptions, open_tables
from sifted.io.readers.texts import ColumnTexts
from sifted.io.readers.urls import Input, parse_input
from sifted.io.sources import Files
from sifted.io.writers.rows import DrainedOutput, Output, json_line
from sifted.notes.reader import reader_for

VECTORS_HELP = "The token vectors: 'default', a hub name, a model folder or a vector file."
FILES_HELP = (
    "Text, CSV, TSV, JSON, FHIR, Parquet, Excel, DOCX, PDF, RTF or HTML, a folder, or a database's "
    "URL with --sql; - is standard input."
)
METHOD_HELP = f"The method: one of {', '.join(METHODS)}. By default, auto."
# The parameters of all commands that name files with texts, or files that were made from texts.
_PRIVATE_INPUTS = (
    *("files", "pairs", "reference", "corpus", "queries", "tune", "adapt_pairs"),
    *("index", "model", "load", "glossary", "labels"),
)
_NO_VOCABULARY = "none"
THREADS_HELP = "The number of threads. By default, one for each processor."


def option_in(panel: str) -> Callable[..., Any]:
    """A function that makes options for one panel of the help, given their help and names."""

    def option(help: str, *names: str, show_default: bool = False, **settings: Any) -> Any:
        return typer.Option(
            *names, help=help, show_default=show_default, rich_help_panel=panel, **settings
        )

    return option


model_option = option_in("Model")
input_option = option_in("Input")
_method_option = option_in("Method settings")


def input_argument(help: str = FILES_HELP) -> Any:
    """An argument that takes paths and database URLs, which a Path would alter."""
    return typer.Argument(help=help, parser=path)


def path(argument: str) -> Input:
    """The help shows this function's name as the argument's type."""
    return parse_input(argument)


PairColumns = Annotated[
    list[str] | None,
    input_option("A text column, by name or number. Give it twice, once for each side."),
]
Sentences = Annotated[bool, input_option("Split each text into sentences.", "--sentences")]
RulesFile = Annotated[
    Path | None, input_option("A TOML file that extends the word lists, cues and headings.")
]
VocabularyFiles = Annotated[
    list[str] | None,
    input_option(
        "An OBO file, a table or an OMOP folder, to replace the built-in vocabulary. Repeat it to "
        "combine several; 'default' is the built-in one.",
        metavar="FILE",
    ),
]
Workers = Annotated[
    int | None, typer.Option(help="The most processes. By default, one for each processor.")
]
Raw = Annotated[
    bool,
    typer.Option("--raw", help="Do not escape text that a spreadsheet would run as a formula."),
]
Report = Annotated[
    Path | None, typer.Option(help="Also write a web page for review, such as report.html.")
]
DateOrder = Annotated[str | None, input_option("dmy, mdy or ymd, for dates such as 03/04/2025.")]
KeepCase = Annotated[bool, model_option("Do not convert texts to lower case.", "--keep-case")]
Threads = Annotated[int | None, model_option(THREADS_HELP)]
GoldColumn = Annotated[str | None, input_option("The column of gold scores.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, one object on each line.")]
GlossaryFile = Annotated[
    Path | None,
    typer.Option(help="A file of terms and their expansions, such as a reviewed `terms -o` file."),
]
MinCount = Annotated[
    int, typer.Option(min=1, help="Learn only terms that occur at least this often.")
]
SavedModel = Annotated[
    Path | None,
    model_option("Use this saved model instead of fitting one on the input.", "--model"),
]


@dataclass(frozen=True)
class OutputOptions(Output):
    path: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help="Write to a .csv, .tsv, .jsonl, .parquet or .xlsx file."
        ),
    ] = None
    raw: Raw = False
    as_json: Json = False

    def before(self, *files: Path | None) -> Output:
        """This output, for a command that has any of these files to write afterwards."""
        return DrainedOutput(**vars(self)) if any(files) else self

    def summarise(self, totals: dict[str, Any]) -> None:
        """With --json, standard output is free for the totals if the rows went to a file."""
        if self.as_json and self.path:
            print(json_line(totals))


@dataclass(frozen=True)
class InputOptions(ReadOptions):
    """How to parse the input files."""

    format: Annotated[
        str | None, input_option(f"The file format: one of {', '.join(FORMATS)}.")
    ] = None
    encoding: Annotated[str | None, input_option("The encoding, such as utf-8 or cp1251.")] = None
    delimiter: Annotated[
        str | None, input_option("The column delimiter: one character, or 'tab'.")
    ] = None
    header: Annotated[
        bool | None, input_option("Whether the first row has column names.", "--header/--no-header")
    ] = None
    sheet: Annotated[str | None, input_option("The name of the Excel sheet to read.")] = None
    sql: Annotated[str | None, input_option("The SELECT query for a database's URL.")] = None


@dataclass(frozen=True)
class DocumentInputOptions(InputOptions):
    """Input options for a command that reads one whole text and one id from each row."""

    column: Annotated[
        list[str] | None, input_option("The text column, by name or number. Several are joined.")
    ] = None
    id_column: Annotated[
        str | None, input_option("The id column. By default 'id', or else row numbers.")
    ] = None
    rules: RulesFile = None

    @property
    def keywords(self) -> dict[str, Any]:
        """These options as the keywords of a job."""
        return {"column": self.column, "id_column": self.id_column, "rules": self.rules}


@dataclass(frozen=True)
class TextInputOptions(DocumentInputOptions):
    """The same for a command that can take sentences. Without them, each line is a text."""

    sentences: Sentences = False

    def open(self, files: Sequence[Input]) -> Corpus:
        splitter = reader_for(self.rules) if self.sentences else None
        notes = Files(files, self)
        return Corpus(notes, self.column, self.id_column, splitter=splitter, by_line=not splitter)


@dataclass(frozen=True)
class CorpusInputOptions(InputOptions):
    """Input options for a command that reads texts without ids, from one or more columns."""

    column: Annotated[
        list[str] | None, input_option("A text column, by name or number; may be repeated.")
    ] = None
    sentences: Sentences = False
    rules: RulesFile = None

    def open(self, files: Iterable[Input]) -> ColumnTexts:
        names = self.column or ()
        tables = open_tables(files, self, names, as_document=self.sentences)
        parts = [(table, corpus_columns(table, names)) for table in tables]
        return ColumnTexts(parts, reader_for(self.rules) if self.sentences else None)


@dataclass(frozen=True)
class EmbedderOptions:
    """The options that correspond to `Embedder`'s keywords."""

    a: Annotated[
        float | None, _method_option("SIF's smoothing parameter. By default, 0.001.", "--a")
    ] = None
    alpha: Annotated[float | None, _method_option("The conceptor's aperture. By default, 1.")] = (
        None
    )
    relative_aperture: Annotated[
        float | None, _method_option("Instead of --alpha: the k in alpha^-2 = k tr(R)/d.")
    ] = None
    learn_from: Annotated[
        str | None,
        _method_option(
            "What the conceptor learns from: occurrences, distinct (words) or sentences."
        ),
    ] = None
    stop_share: Annotated[
        float | None, _method_option("The stop words' share of the correlation matrix R.")
    ] = None
    directions: Annotated[int | None, _method_option("How many directions to remove.")] = None
    stop_words: Annotated[Path | None, _method_option("A file of stop words.")] = None
    frequencies: Annotated[Path | None, _method_option("A file of 'word count' lines.")] = None
    vocabulary: Annotated[
        list[str] | None,
        model_option(
            "An OBO file, a table or an OMOP folder, to replace the built-in vocabulary. Repeat it "
            "to combine several; 'default' is the built-in one, and 'none' gives names no vectors.",
            metavar="FILE",
        ),
    ] = None
    dimensions: Annotated[
        int | None, model_option("Reduce the vectors to this many dimensions.")
    ] = None
    precision: Annotated[
        str | None,
        model_option(
            "The table's precision: float32, float16 or int8. auto takes int8 where it can."
        ),
    ] = None
    keep_case: KeepCase = False
    threads: Threads = None

    def method_keywords(self) -> dict[str, Any]:
        """The keywords that were given, apart from case and threads."""
        names = {field.name for field in fields(EmbedderOptions)} - {"keep_case", "threads"}
        given = {x: value for x, value in vars(self).items() if x in names and value is not None}
        return given | ({"vocabulary": False} if self.vocabulary == [_NO_VOCABULARY] else {})

    @property
    def job_vocabulary(self) -> list[str] | None:
        """That of a job which also reads names itself."""
        return None if self.vocabulary == [_NO_VOCABULARY] else self.vocabulary

    def load(self, model: Path, *conflicting: object) -> Embedder:
        """Load a saved model. `conflicting` are the values of --vectors and --method."""
        if any(conflicting) or self.method_keywords() or self.keep_case:
            flags = ", ".join(f"--{name.replace('_', '-')}" for name in self.method_keywords())
            raise SiftedError(
                "A saved model has its own vectors, method and settings. "
                f"Leave out either {flags or 'those options'} or --model."
            )
        loaded = load(model, threads=self.threads)
        verify(model.expanduser())
        return loaded


@dataclass(frozen=True)
class ModelOptions(EmbedderOptions):
    """Options that choose one model: either a saved one, or vectors and a method."""

    model: SavedModel = None
    vectors: Annotated[str | None, model_option(VECTORS_HELP)] = None
    method: Annotated[str | None, model_option(METHOD_HELP)] = None

    @property
    def files(self) -> list[Path | str | None]:
        """The input files that these options name, which no output may overwrite."""
        return [
            self.model,
            self.vectors,
            self.stop_words,
            self.frequencies,
            *(self.vocabulary or ()),
        ]

    @property
    def any_given(self) -> bool:
        return any([self.model, self.vectors, self.method, self.keep_case, self.method_keywords()])

    def build(self) -> Embedder:
        """The saved model, or a new and unfitted one."""
        if self.model:
            return self.load(self.model, self.vectors, self.method)
        return Embedder(
            self.vectors or "default",
            self.method or "auto",
            lowercase=not self.keep_case,
            threads=self.threads,
            **self.method_keywords(),
        )

    def load_or_fit(self, texts: Iterable[str]) -> Embedder:
        """The saved model as it is, or a new one fitted on the texts."""
        model = self.build()
        return model if self.model else model.fit(texts)


@dataclass(frozen=True)
class VectorOptions:
    """Options for a command that needs a token table but no method."""

    model: Annotated[Path | None, model_option("Use this saved model's vectors and terms.")] = None
    vectors: Annotated[str | None, model_option(VECTORS_HELP)] = None
    keep_case: KeepCase = False
    threads: Threads = None

    @property
    def files(self) -> list[Path | str | None]:
        return [self.model, self.vectors]

    def build(self) -> Embedder:
        return ModelOptions(**vars(self)).build()


def expand_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Let a command take dataclasses of options. Typer sees each field as a separate option.

    Whatever the command writes is as private as its inputs.
    """
    parameters: list[inspect.Parameter] = []
    groups = {}
    for name, parameter in inspect.signature(command).parameters.items():
        group = parameter.annotation
        if is_dataclass(group) and isinstance(group, type):
            groups[name] = group
            parameters += inspect.signature(group).parameters.values()
        else:
            parameters.append(parameter)

    @functools.wraps(command)
    def wrapper(**values: Any) -> None:
        given = (values.get(name) or () for name in _PRIVATE_INPUTS)
        inputs = [x for value in given for x in (value if isinstance(value, Sequence) else [value])]
        named = values.get("vocabulary") or ()
        inputs += [x for x in named if x not in (DEFAULT_VOCABULARY, _NO_VOCABULARY)]
        for name, group in groups.items():
            values[name] = group(**{field.name: values.pop(field.name) for field in fields(group)})
        with private_as(inputs):
            command(**values)

    flat = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]
    wrapper.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return wrapper
