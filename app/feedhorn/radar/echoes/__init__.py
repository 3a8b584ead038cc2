"""Maths for radar echoes: resampling, range and Doppler views, and features."""
