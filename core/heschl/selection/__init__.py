"""Choosing between models by their log evidence, in one subject or many."""
