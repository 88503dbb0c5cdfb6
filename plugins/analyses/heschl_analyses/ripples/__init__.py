"""Thompson's analyses of responses to dynamic ripples."""
