"""Training on ISAR images."""
