"""A lab's own sounds and recordings, from a study file."""
