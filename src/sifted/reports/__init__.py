"""Web pages and charts of results."""
