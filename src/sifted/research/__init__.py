"""The model of discourse, the word recovery test, and evaluation."""
