"""What all recipes share: their options, the training loop and the exporter."""
