"""A sifted model as LangChain's `Embeddings`."""

from sifted.embedder import Embedder, load
from sifted.errors import requires_extra
from sifted.io.files.streams import PathLike

with requires_extra("langchain"):
    from langchain_core.embeddings import Embeddings

__all__ = ["SiftedEmbeddings"]


class SiftedEmbeddings(Embeddings):
    """Embed documents and queries for LangChain's vector stores.

    It never fits the model, because new vectors could then not be compared with stored ones.

    Args:
        model: An `Embedder` or a saved model's folder. By default, the default table, unfitted.

    >>> import sifted
    >>> from sifted.integrations.langchain import SiftedEmbeddings
    >>> model = sifted.Embedder().fit(["No fever.", "Mild cough."])
    >>> len(SiftedEmbeddings(model).embed_query("fever"))
    256
    """

    def __init__(self, model: Embedder | PathLike | None = None) -> None:
        if isinstance(model, Embedder):
            self.model = model
        elif model:
            self.model = load(model)
        else:
            self.model = Embedder()

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        """Return a vector for each text.

        Args:
            texts: The documents.

        >>> import sifted
        >>> from sifted.integrations.langchain import SiftedEmbeddings
        >>> vectors = SiftedEmbeddings(sifted.Embedder()).embed_documents(["No fever.", "A cough."])
        >>> len(vectors), len(vectors[0])
        (2, 256)
        """
        vectors: list[list[float]] = self.model.encode(texts).tolist()
        return vectors

    def embed_query(self, text: str) -> list[float]:
        """Return the vector of one text. Queries are embedded in the same way as documents.

        Args:
            text: The query.

        >>> import sifted
        >>> from sifted.integrations.langchain import SiftedEmbeddings
        >>> len(SiftedEmbeddings(sifted.Embedder()).embed_query("fever"))
        256
        """
        return self.embed_documents([text])[0]
