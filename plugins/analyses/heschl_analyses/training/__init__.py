"""One small trainer, and the experiments of three papers on how training shapes a network."""
