"""The commands `plot`, `analyse`, `select` and `train`."""
