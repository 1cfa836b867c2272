"""Save and load a model as a folder of safetensors and JSON. docs/formats.md describes it.

The manifest names the other files, and their names hold a hash of their content. Saving over a
model therefore adds files, swaps the manifest in one step, and only then removes the old ones.
"""

import json
import re
from contextlib import suppress
from pathlib import Path

from sifted.embedding.model.plain import MODEL_FORMAT, PlainModel, fit_from, setup_from, to_plain
from sifted.embedding.model.state import ModelState
from sifted.errors import MALFORMED_DATA_ERRORS, SiftedError
from sifted.io.files.atomic import check_output, publish, temporary_sibling
from sifted.io.files.digests import content_hash, verified_path
from sifted.io.files.manifest import Manifest
from sifted.io.files.tensors import Tensors, write_tensors

MANIFEST = "sifted.json"
_DATA_FILE = re.compile(r"[a-z]+-[0-9a-f]{16}\.(json|safetensors)")


def check_destination(folder: Path) -> None:
    """Refuse a folder where saving would fail, or would mix the model with other files."""
    check_output(folder)
    if (folder / MANIFEST).is_file() or not folder.exists():
        return
    if not folder.is_dir() or any(not path.name.startswith(".") for path in folder.iterdir()):
        raise SiftedError(f"{folder} exists and is not a sifted model. Choose a new folder.")


def write_model(folder: Path, state: ModelState) -> None:
    plain = to_plain(state.setup, state.fit)
    check_destination(folder)
    old_files = _files_in_use(folder)
    # An existing folder may be a mount point, or the only writable place, so work inside it.
    with temporary_sibling(folder / MANIFEST if folder.exists() else folder) as draft:
        draft.mkdir()
        write_tensors(draft / "table.safetensors", {"table": state.fit.folded.cells})
        write_tensors(draft / "fit.safetensors", plain["arrays"])
        (draft / "tokenizer.json").write_bytes(plain["tokenizer"].encode())
        if plain["terms"]:
            (draft / "terms.json").write_bytes(json.dumps(plain["terms"]).encode())
        files = _add_hashes_to_names(draft)
        manifest = MODEL_FORMAT.dumps(plain["manifest"] | {"files": files}, indent=2)
        (draft / "manifest").write_text(manifest + "\n", encoding="utf-8")
        publish(draft / "manifest", draft / MANIFEST)
        if not folder.exists():
            publish(draft, folder)
            return
        for name in [*files.values(), MANIFEST]:
            publish(draft / name, folder / name)
    for name in old_files - set(files.values()):
        with suppress(OSError):  # Windows cannot remove a file that is still mapped
            (folder / name).unlink()


def read_model(folder: Path, threads: int) -> ModelState:
    if not (folder / MANIFEST).is_file():
        if (folder / "index.sqlite").is_file():
            raise SiftedError(f"{folder} is an index. Its model is the model-N folder in it.")
        problem = f"has no {MANIFEST}" if folder.exists() else "does not exist"
        raise SiftedError(
            f"{folder} {problem}, so it is not a sifted model. Give a folder that `sifted fit` or "
            "`save` wrote; other libraries' models go in as vectors."
        )
    with MODEL_FORMAT.reporting_damage(folder, FileNotFoundError):
        plain = _read_current(folder)
        setup = setup_from(plain)
        return ModelState(setup, fit_from(plain, setup), threads)


def verify(folder: Path) -> int:
    """Read every file in full and check it against its hash. Returns the format version."""
    with MODEL_FORMAT.reporting_damage(folder, FileNotFoundError):
        manifest = MODEL_FORMAT.loads((folder / MANIFEST).read_bytes(), folder)
        for name in _data_files(manifest).values():
            verified_path(folder / name)
        return int(manifest["format_version"])


def _add_hashes_to_names(draft: Path) -> dict[str, str]:
    """Rename each file to include its hash. Returns a map from old stem to new name."""
    files = {}
    for path in sorted(draft.iterdir()):
        files[path.stem] = f"{path.stem}-{content_hash(path)}{path.suffix}"
        publish(path, draft / files[path.stem])
    return files


def _files_in_use(folder: Path) -> set[str]:
    try:
        manifest = MODEL_FORMAT.loads((folder / MANIFEST).read_bytes(), folder)
        return set(_data_files(manifest).values())
    except (OSError, *MALFORMED_DATA_ERRORS):
        return set()


def _data_files(manifest: Manifest) -> dict[str, str]:
    files: dict[str, str] = manifest["files"]
    if not all(map(_DATA_FILE.fullmatch, files.values())):
        raise ValueError("its manifest names a file that is not its own")
    return files


def _read_current(folder: Path) -> PlainModel:
    """Read the files, and start again if a concurrent save replaced them."""
    while True:
        manifest = (folder / MANIFEST).read_bytes()
        try:
            return _read_files(folder, MODEL_FORMAT.loads(manifest, folder))
        except FileNotFoundError:
            if (folder / MANIFEST).read_bytes() == manifest:
                raise


def _read_files(folder: Path, manifest: Manifest) -> PlainModel:
    """The arrays are memory-mapped and not hashed, so that a model opens quickly."""
    paths = {part: folder / name for part, name in _data_files(manifest).items()}
    terms = json.loads(verified_path(paths["terms"]).read_bytes()) if "terms" in paths else None
    tensors = Tensors(paths["fit"])
    return {
        "manifest": manifest,
        "tokenizer": verified_path(paths["tokenizer"]).read_text(encoding="utf-8"),
        "terms": terms,
        "table": Tensors(paths["table"])["table"],
        "arrays": {name: tensors[name] for name in tensors.names},
    }
