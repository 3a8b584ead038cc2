"""Training on SAR chips."""
