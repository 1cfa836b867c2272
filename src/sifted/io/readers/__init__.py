"""Read users' input files as rows."""
