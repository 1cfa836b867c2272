"""The way into every job, `Corpus`, and the way out, `Rows`, with the files behind them."""
