"""Scoring on the workers of a Dask cluster, which need share no disk with the client."""
