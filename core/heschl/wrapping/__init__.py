"""Turning networks and functions into Models."""
