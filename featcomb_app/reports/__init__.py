"""Self-contained HTML pages: the pictures."""
