"""Adapt a model's table to a corpus by learning its jargon."""
