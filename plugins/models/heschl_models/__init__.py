"""The models that come with Heschl, and the forms in which users name their own."""
