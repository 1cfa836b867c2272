"""Find exact, near and changed copies of texts."""
