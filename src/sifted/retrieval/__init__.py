"""Finding copies, edited copies and similar texts."""
