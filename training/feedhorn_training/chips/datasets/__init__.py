"""Labelled chips, and the ways that training varies them."""
