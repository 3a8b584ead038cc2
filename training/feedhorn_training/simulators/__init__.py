"""Simulated radar data."""
