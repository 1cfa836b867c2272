"""The default table: WordLlama's `l2_supercat`, derived from Llama 2's token embeddings."""

from pathlib import Path

from sifted.embedding.vectors.table import Table
from sifted.errors import SiftedError
from sifted.io.files.tensors import Tensors
from sifted.kernel.tokenizers import SubwordTokenizer

_WEIGHTS = "wordllama/weights/l2_supercat_256.safetensors"
_TOKENIZER = "wordllama/tokenizers/l2_supercat_tokenizer_config.json"


def default_table(*, lowercase: bool) -> Table:
    from importlib.metadata import PackageNotFoundError, distribution

    try:
        # The package is never imported: its compiled modules crash on some processors.
        site_packages = Path(str(distribution("wordllama").locate_file("")))
        vectors = Tensors(site_packages / _WEIGHTS)["embedding.weight"]
        tokenizer_json = (site_packages / _TOKENIZER).read_text(encoding="utf-8")
    except (PackageNotFoundError, OSError, ValueError) as error:
        raise SiftedError(
            f"The default vectors cannot be read ({error}). "
            "Run: pip install --force-reinstall --no-deps 'wordllama>=0.4,<0.5'"
        ) from None
    tokenizer = SubwordTokenizer(tokenizer_json, lowercase=lowercase)
    return Table("default", vectors, tokenizer, nested=True)
