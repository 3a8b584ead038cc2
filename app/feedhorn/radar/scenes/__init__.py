"""Maths for SAR scenes: polarimetry, speckle filters, decompositions, features and classifiers."""
