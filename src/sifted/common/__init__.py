"""Helpers that several packages share: arrays, limits, result tables, progress and FAISS."""
