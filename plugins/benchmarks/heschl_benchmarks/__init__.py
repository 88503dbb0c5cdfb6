"""The benchmarks that come with Heschl: stimuli, human data and protocols."""
