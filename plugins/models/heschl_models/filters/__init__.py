"""Filter banks, which have no weights."""
