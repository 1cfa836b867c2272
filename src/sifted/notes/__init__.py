"""Read clinical notes. Every English and clinical word list is in `data/`."""
