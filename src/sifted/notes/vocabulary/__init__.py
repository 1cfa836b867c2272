"""Concepts with their names and parents: the built-in ones, and users' own."""
