"""Metrics that give a log evidence."""
