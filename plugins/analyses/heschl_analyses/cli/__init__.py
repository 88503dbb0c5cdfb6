"""The commands `plot` and `analyse`."""
