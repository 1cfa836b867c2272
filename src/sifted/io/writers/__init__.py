"""Write results as rows, vectors or figures."""
