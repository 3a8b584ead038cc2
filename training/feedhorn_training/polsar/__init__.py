"""Training on SAR scenes."""
