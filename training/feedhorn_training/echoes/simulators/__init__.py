"""Simulated echoes of precessing bodies."""
