"""Metrics that compare two arrays."""
