"""The submission server: its API, its database and its worker."""
