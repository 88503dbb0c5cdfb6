"""Ridge regression, and the encoding metrics that rest on it."""
