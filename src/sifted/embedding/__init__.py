"""Sentence embeddings: the linear methods, token tables, the model and its adaptation."""
