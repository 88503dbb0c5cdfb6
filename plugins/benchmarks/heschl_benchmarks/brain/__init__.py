"""Benchmarks that predict responses of the brain."""
