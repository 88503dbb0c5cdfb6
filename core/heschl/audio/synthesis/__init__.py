"""Sounds that Heschl makes."""
