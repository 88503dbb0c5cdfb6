"""What a model, a benchmark and a metric must do."""
