"""Read the table of a model on the Hugging Face hub."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from huggingface_hub import hf_hub_download, list_repo_files, try_to_load_from_cache
from huggingface_hub.errors import EntryNotFoundError

from sifted.embedding.vectors.folders import TOKENIZER_CONFIG, MissingFile, folder_table
from sifted.embedding.vectors.table import Table
from sifted.errors import SiftedError


def hub_table(name: str, *, lowercase: bool) -> Table:
    """Read from the hub's cache on this machine; connect only if the model is not there."""

    def fetch_cached(file: str) -> Path | None:
        with _reporting_hub_errors(name):
            path = try_to_load_from_cache(name, file)
        if path is None and file == TOKENIZER_CONFIG:  # the hub may have it, and it sets the case
            raise MissingFile(file)
        return Path(path) if isinstance(path, str) else None

    with suppress(MissingFile):
        return folder_table(name, fetch_cached, lowercase=lowercase)

    with _reporting_hub_errors(name):
        files = list_repo_files(name)

    def download(file: str) -> Path | None:
        # Asking for a config that does not exist records that in the cache.
        if file in files or file == TOKENIZER_CONFIG:
            with _reporting_hub_errors(name):
                try:
                    return Path(hf_hub_download(name, file))
                except EntryNotFoundError:
                    if file in files:
                        raise
        return None

    return folder_table(name, download, lowercase=lowercase)


@contextmanager
def _reporting_hub_errors(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the errors of the hub's HTTP clients share no narrower type
        raise SiftedError(
            f"{name} is no file or folder here, and the Hugging Face hub did not give a model of "
            f"that name ({type(error).__name__}). Check the spelling and the network, or copy the "
            "model's folder here and give its path."
        ) from error
