"""ISAR images and echoes, read as one matrix."""
