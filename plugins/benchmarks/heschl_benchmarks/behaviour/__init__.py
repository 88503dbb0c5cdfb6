"""Benchmarks of listeners' behaviour."""
