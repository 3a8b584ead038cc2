"""Labelled chips, and their augmentation."""
