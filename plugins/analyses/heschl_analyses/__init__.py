"""Plots, and analyses that go beyond a score."""
