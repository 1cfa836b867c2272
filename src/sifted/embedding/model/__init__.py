"""A model: its state, fitting, pooling, scoring, tuning and storage.

Jobs work with a `ModelState`, which `sifted.embedder.state_of` takes from an `Embedder`.
"""
