"""An index's database, which `search` writes and which any job can read as its input."""
