"""The commands `plot`, `report`, `predict`, `analyse`, `select` and `train`."""
