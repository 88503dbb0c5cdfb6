"""Running a stranger's model, which gets audio and gives arrays, and can reach nothing else."""
