"""Radar echoes, read with the parameters of their radar."""
