"""Circuits: dynamic causal models of fMRI, as generative models."""
