"""Networks whose makers ship their trained weights in a Python package."""
