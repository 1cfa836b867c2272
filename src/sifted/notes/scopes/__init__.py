"""Decide which cues reach a span, from the tokens before it and after it in its sentence."""
