"""Benchmarks of the brain's organisation, in which higher is not better."""
