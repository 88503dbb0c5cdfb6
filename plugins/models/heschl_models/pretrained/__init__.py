"""Encoders in Hugging Face's format."""
