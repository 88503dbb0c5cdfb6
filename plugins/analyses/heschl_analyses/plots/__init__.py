"""Plots. Each takes `ax=`, and draws only numbers that it is given or that a Result holds."""
