"""Users' files, as people and programs really save them: tables, settings and arrays."""
