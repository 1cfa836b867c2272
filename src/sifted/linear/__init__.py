"""The mathematics: from a corpus's statistics to a weight per token and one matrix. No I/O."""
