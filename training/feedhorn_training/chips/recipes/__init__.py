"""The commands that train a chip model."""
