"""The word recovery test, with the neural encoders that it compares."""
