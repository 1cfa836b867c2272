"""Embeddings, copies, cohorts and changes on Spark. No text or vector goes to the driver."""

from sifted.errors import MissingExtra, requires_extra

with requires_extra("spark"):
    import pyspark

if tuple(map(int, pyspark.__version__.split(".")[:2])) < (4, 1):
    raise MissingExtra(
        f"This needs Spark 4.1 or newer, and PySpark is {pyspark.__version__}. Upgrade it."
    )

from sifted.integrations.spark.duplicates import dedupe
from sifted.integrations.spark.notes import changes, cohort, mentions
from sifted.integrations.spark.vectors import embed, fit

__all__ = ["changes", "cohort", "dedupe", "embed", "fit", "mentions"]
