"""Scenes that are uploaded once and kept, with their regions, and their pictures and maps in tiles."""
