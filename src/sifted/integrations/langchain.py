"""LangChain's `Embeddings`."""

from sifted.embedder import Embedder, load
from sifted.errors import requires_extra
from sifted.files.streams import PathLike

with requires_extra("langchain"):
    from langchain_core.embeddings import Embeddings

__all__ = ["SiftedEmbeddings"]


class SiftedEmbeddings(Embeddings):
    """`model` is an `Embedder` or a saved one's folder; by default the default table, unfitted.

    It never fits by itself: vectors that are already in a store would no longer compare.
    """

    def __init__(self, model: Embedder | PathLike | None = None) -> None:
        self.model = model if isinstance(model, Embedder) else load(model) if model else Embedder()

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        rows: list[list[float]] = self.model.encode(texts).tolist()
        return rows

    def embed_query(self, text: str) -> list[float]:
        return self.embed_documents([text])[0]
