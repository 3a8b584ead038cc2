"""The commands that train a scene model."""
