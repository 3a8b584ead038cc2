"""File formats: a module for each, and `scenes.open_scene` to choose among them by content."""
