"""What stored arrays mean, for each task."""
