"""Users' own models: files, HEAR modules and stored features."""
