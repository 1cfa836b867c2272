"""Measure a model: its correlation with gold scores, and its corpus's spectrum."""
