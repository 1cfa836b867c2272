"""What every package needs as it runs: size limits, locks, caches, workers and the terminal."""
