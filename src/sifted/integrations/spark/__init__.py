"""Embeddings, copies, cohorts and changes on Spark. No text or vector goes to the driver."""

from sifted.errors import requires_extra

with requires_extra("spark"):
    import pyspark  # noqa: F401

from sifted.integrations.spark.duplicates import dedupe
from sifted.integrations.spark.notes import changes, cohort
from sifted.integrations.spark.vectors import embed, fit

__all__ = ["changes", "cohort", "dedupe", "embed", "fit"]
