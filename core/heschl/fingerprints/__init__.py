"""Telling whether a model, its data or the code has changed."""
