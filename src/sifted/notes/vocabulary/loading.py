"""Load a vocabulary: from its files the first time, and from a compiled copy after that."""

import hashlib
import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import TypeAlias

import sifted
from sifted.errors import MALFORMED_DATA_ERRORS, SiftedError, pluralise, warn
from sifted.io.files.atomic import atomic_write
from sifted.io.files.streams import PathLike, Source
from sifted.io.files.tensors import Tensors, write_tensors
from sifted.io.index.state import DEFAULT_VOCABULARY
from sifted.kernel.arrays import Array
from sifted.notes.names.index import unpacked_lines
from sifted.notes.vocabulary.concept import Concept
from sifted.notes.vocabulary.graph import Vocabulary
from sifted.notes.vocabulary.obo import is_obo, read_obo
from sifted.notes.vocabulary.omop import omop_files, read_omop
from sifted.runtime.cache import cache_folder

# A file or folder, "default" for the built-in one, or several of these.
Vocabularies: TypeAlias = PathLike | Iterable[PathLike] | Vocabulary | None
Sources: TypeAlias = tuple[Path | None, ...]  # None is the built-in one

_MAX_UNUSED_SECONDS = 90 * 24 * 3600
BUILT_IN_FOLDER = Path(__file__).with_name("data")


def load_vocabulary(given: Vocabularies = None) -> Vocabulary:
    if isinstance(given, Vocabulary):
        return given
    vocabulary = vocabulary_of(sources_of(given))
    if unknown := unpacked_lines(vocabulary.arrays["unknown_parents"]):
        warn(
            f"The vocabulary names {pluralise(len(unknown), 'parent')} that it lacks, such as "
            f"{unknown[0]!r}. Nothing is found below those. Add them, or combine it with `default`."
        )
    return vocabulary


def sources_of(given: Vocabularies) -> Sources:
    if isinstance(given, Vocabulary):
        return given.sources
    listed = list(given) if isinstance(given, list | tuple) else [] if given is None else [given]
    sources: list[Path | None] = []
    for item in listed:
        if not isinstance(item, str | os.PathLike):
            raise SiftedError(
                f"A vocabulary cannot be {item!r}. Give a path, or {DEFAULT_VOCABULARY!r}."
            )
        path = None if item == DEFAULT_VOCABULARY else Path(item).expanduser().absolute()
        if path and not (path.is_file() or path.is_dir()):
            raise SiftedError(f"The vocabulary {item} does not exist. Check its path.")
        sources.append(path)
    return tuple(dict.fromkeys(sources)) or (None,)


def vocabulary_of(sources: Sources) -> Vocabulary:
    return _loaded(sources, state_of_sources(sources))


def state_of_sources(sources: Sources) -> str:
    """It changes with any file that the arrays made from these depend on."""
    files = (path for source in sources if source for path in _files_of(source))
    return _digest([_own_state(), *map(_state_of, files)])


@lru_cache(maxsize=8)
def _loaded(sources: Sources, state: str) -> Vocabulary:
    return Vocabulary(cached_arrays("names", sources, state, lambda: _compiled(sources)), sources)


def _compiled(sources: Sources) -> dict[str, Array]:
    from sifted.notes.vocabulary.compiling import compile_abbreviations, compile_vocabulary

    concepts = list(map(_read, sources))
    arrays = compile_vocabulary(concepts)
    if sources == (None,):
        arrays["abbreviations"] = compile_abbreviations(concepts[0])
    return arrays


def cached_arrays(
    kind: str, key: object, state: str, compute: Callable[[], dict[str, Array]]
) -> dict[str, Array]:
    """The arrays that were saved for this key and state, or else new ones, which replace them."""
    prefix = f"{kind}-{_digest([Path(__file__).parent, key])}"
    path = cache_folder() / "vocabularies" / f"{prefix}-{state}.safetensors"
    with suppress(OSError, *MALFORMED_DATA_ERRORS):  # a damaged copy is made again
        tensors = Tensors(path)
        return {name: tensors[name] for name in tensors.names}
    arrays = compute()
    with suppress(OSError, SiftedError):  # without a cache, it only starts more slowly
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # a vocabulary may be licensed
        with atomic_write(path) as draft:
            write_tensors(draft, arrays)
        for stale in set(path.parent.glob(f"{prefix}-*")) - {path}:
            stale.unlink()
        for other in path.parent.iterdir():  # such as that of another version or environment
            if time.time() - other.stat().st_atime > _MAX_UNUSED_SECONDS:
                other.unlink()
    return arrays


def _read(source: Path | None) -> list[Concept]:
    from sifted.notes.vocabulary.tables import FORMATS_HINT, read_table

    if source is None:
        return [concept for path in _files_of(None) for concept in read_table(path)]
    if not source.is_dir():
        concepts = read_obo(source) if is_obo(Source(source)) else read_table(source)
    elif omop_files(source):
        concepts = read_omop(source)
    else:
        raise SiftedError(f"{source} is a folder with no CONCEPT.csv. {FORMATS_HINT}")
    if not concepts:
        raise SiftedError(f"{source} holds no concepts. {FORMATS_HINT}")
    return concepts


def _files_of(source: Path | None) -> list[Path]:
    if source is None:
        return sorted(BUILT_IN_FOLDER.glob("*.tsv"))
    return list(omop_files(source).values()) if source.is_dir() else [source]


@cache
def _own_state() -> str:
    """That of the built-in vocabulary, and of the code and word lists that compile any."""
    notes = Path(__file__).parents[1]
    own = [*notes.glob("vocabulary/*.py"), *notes.glob("names/*.py"), *notes.glob("data/*")]
    own += notes.parent.glob("embedding/vectors/*.py")
    return _digest(map(_state_of, [*_files_of(None), *sorted(own)]))


def _state_of(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def _digest(values: Iterable[object]) -> str:
    return hashlib.sha256(repr([sifted.__version__, *values]).encode()).hexdigest()[:16]
