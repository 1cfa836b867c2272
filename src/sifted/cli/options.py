"""Options that several commands share."""

import functools
import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from sifted.embedder import Embedder, load
from sifted.errors import SiftedError
from sifted.linear.recipe import METHODS
from sifted.model.storage import verify
from sifted.readers.columns import corpus_columns
from sifted.readers.corpus import Corpus, IdentifiedTexts
from sifted.readers.inputs import FORMATS, ReadOptions, open_table

VECTORS_HELP = "'default', a hub name, a model's folder or a vector file."
FILES_HELP = "Text, CSV, TSV, JSON, Parquet, Excel, or a folder of text files; - is standard input."
METHOD_HELP = f"One of {', '.join(METHODS)}. By default, auto."


def model_option(help: str, *names: str) -> Any:
    return typer.Option(*names, help=help, show_default=False, rich_help_panel="Model")


def _method_option(help: str, *names: str) -> Any:
    return typer.Option(*names, help=help, show_default=False, rich_help_panel="Method settings")


def input_option(help: str, *names: str) -> Any:
    return typer.Option(*names, help=help, show_default=False, rich_help_panel="Input")


PairColumns = Annotated[
    list[str] | None, input_option("The two text columns, by name or number: give it twice.")
]
Sentences = Annotated[bool, input_option("Split each text into sentences.", "--sentences")]
Raw = Annotated[
    bool, typer.Option("--raw", help="Do not escape text that a spreadsheet would run.")
]
RowOutput = Annotated[
    Path | None,
    typer.Option("--output", "-o", help="A .csv, .tsv, .jsonl, .parquet or .xlsx file."),
]
KeepCase = Annotated[bool, model_option("Do not lower the case.", "--keep-case")]
Threads = Annotated[int | None, model_option("By default, one for each processor.")]
GoldColumn = Annotated[str | None, input_option("The column of gold scores.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, an object on each line.")]
GlossaryFile = Annotated[
    Path | None,
    typer.Option(help="Terms and their expansions, such as a reviewed `terms -o` file."),
]
MinCount = Annotated[int, typer.Option(min=1, help="The fewest uses of a term that is learned.")]
SavedModel = Annotated[
    Path | None, model_option("A saved model, in place of a fit on the input.", "--model")
]


@dataclass(frozen=True)
class Reading(ReadOptions):
    format: Annotated[str | None, input_option(f"One of {', '.join(FORMATS)}.")] = None
    encoding: Annotated[str | None, input_option("Such as utf-8 or cp1251.")] = None
    delimiter: Annotated[str | None, input_option("One character, or 'tab'.")] = None
    header: Annotated[
        bool | None, input_option("Whether the first row is names.", "--header/--no-header")
    ] = None
    sheet: Annotated[str | None, input_option("A workbook's sheet, by name.")] = None


@dataclass(frozen=True)
class TextReading(Reading):
    column: Annotated[str | None, input_option("The text column, by name or number.")] = None
    id_column: Annotated[str | None, input_option("By default 'id', or else row numbers.")] = None
    sentences: Sentences = False

    def open(
        self, files: list[Path], *more_columns: str | None, full_names: bool = False
    ) -> IdentifiedTexts:
        """Files in a folder get `full_names` where another folder's could be the same."""
        full_names = full_names or len(files) > 1
        names = [self.column, self.id_column, *more_columns]
        tables = [
            open_table(file, self, names, whole=self.sentences, full_names=full_names)
            for file in files
        ]
        return IdentifiedTexts(tables, self.column, self.id_column, sentences=self.sentences)


@dataclass(frozen=True)
class CorpusReading(Reading):
    column: Annotated[
        list[str] | None, input_option("A text column, by name or number; may be repeated.")
    ] = None
    sentences: Sentences = False

    def open(self, files: Iterable[Path]) -> Corpus:
        names = self.column or ()
        tables = [open_table(file, self, names, whole=self.sentences) for file in files]
        return Corpus([(table, corpus_columns(table, names)) for table in tables], self.sentences)


@dataclass(frozen=True)
class Settings:
    """`Embedder`'s keywords."""

    a: Annotated[float | None, _method_option("SIF's a. By default, 0.001.", "--a")] = None
    alpha: Annotated[float | None, _method_option("The aperture. By default, 1.")] = None
    relative_aperture: Annotated[
        float | None, _method_option("k in alpha^-2 = k tr(R)/d, in place of --alpha.")
    ] = None
    learn_from: Annotated[
        str | None, _method_option("The conceptor sees occurrences, distinct (words) or sentences.")
    ] = None
    stop_share: Annotated[float | None, _method_option("The stop words' share of R.")] = None
    directions: Annotated[int | None, _method_option("Directions to remove.")] = None
    stop_words: Annotated[Path | None, _method_option("A file of stop words.")] = None
    frequencies: Annotated[Path | None, _method_option("A file of 'word count' lines.")] = None
    dimensions: Annotated[int | None, model_option("Fewer than the table has.")] = None
    precision: Annotated[str | None, model_option("Of the table: float32, float16 or int8.")] = None
    keep_case: KeepCase = False
    threads: Threads = None

    def of_method(self) -> dict[str, Any]:
        """The method settings that were given."""
        names = {field.name for field in fields(Settings)} - {"keep_case", "threads"}
        return {name: x for name, x in vars(self).items() if name in names and x is not None}

    def load(self, model: Path, *choices: object) -> Embedder:
        """A saved model. `choices` are the vectors and methods given, which it would ignore."""
        if any(choices) or self.of_method() or self.keep_case:
            named = ", ".join(f"--{name.replace('_', '-')}" for name in self.of_method())
            raise SiftedError(
                "A saved model has its own vectors, method and settings. "
                f"Leave out either {named or 'those options'} or --model."
            )
        loaded = load(model, threads=self.threads)
        verify(model.expanduser())
        return loaded


@dataclass(frozen=True)
class OneModel(Settings):
    model: SavedModel = None
    vectors: Annotated[str | None, model_option(VECTORS_HELP)] = None
    method: Annotated[str | None, model_option(METHOD_HELP)] = None

    @property
    def files(self) -> list[Path | str | None]:
        return [self.model, self.vectors, self.stop_words, self.frequencies]

    @property
    def given(self) -> bool:
        return any([self.model, self.vectors, self.method, self.keep_case, self.of_method()])

    def build(self) -> Embedder:
        if self.model:
            return self.load(self.model, self.vectors, self.method)
        return Embedder(
            self.vectors or "default",
            self.method or "auto",
            lowercase=not self.keep_case,
            threads=self.threads,
            **self.of_method(),
        )

    def ready_for(self, texts: Iterable[str]) -> Embedder:
        """The saved model as it is, or a new one fitted on the texts."""
        return self.build() if self.model else self.build().fit(texts)


@dataclass(frozen=True)
class Vectors:
    """For a command that needs a table, and no method."""

    model: Annotated[Path | None, model_option("A saved model, for its vectors and terms.")] = None
    vectors: Annotated[str | None, model_option(VECTORS_HELP)] = None
    keep_case: KeepCase = False
    threads: Threads = None

    @property
    def files(self) -> list[Path | str | None]:
        return [self.model, self.vectors]

    def build(self) -> Embedder:
        return OneModel(**vars(self)).build()


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Lets a command take a dataclass of options, whose fields Typer then sees one by one."""
    parameters: list[inspect.Parameter] = []
    groups = {}
    for name, parameter in inspect.signature(command).parameters.items():
        if is_dataclass(group := parameter.annotation) and isinstance(group, type):
            groups[name] = group
            parameters += inspect.signature(group).parameters.values()
        else:
            parameters.append(parameter)

    @functools.wraps(command)
    def spread(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{field.name: values.pop(field.name) for field in fields(group)})
        command(**values)

    flat = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]
    spread.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    spread.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return spread
