"""Maths for SAR chips: finding the target, and the features of each chip model."""
