"""Networks that label scenes."""
