"""A corpus's whole words, and the windows that they occur in."""
