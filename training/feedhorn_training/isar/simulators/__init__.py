"""Simulated ISAR images of satellites."""
