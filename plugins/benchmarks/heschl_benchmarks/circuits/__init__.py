"""Benchmarks for circuits: the time series of regions, and the inputs that caused them."""
