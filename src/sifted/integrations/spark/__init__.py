"""Fit, embed and de-duplicate Spark DataFrames. No text or vector goes to the driver."""

from sifted.errors import requires_extra

with requires_extra("spark"):
    import pyspark  # noqa: F401

from sifted.integrations.spark.duplicates import dedupe
from sifted.integrations.spark.vectors import embed, fit

__all__ = ["dedupe", "embed", "fit"]
