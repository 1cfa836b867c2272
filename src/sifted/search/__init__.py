"""An index of texts on disk, searched by meaning and by keyword."""
