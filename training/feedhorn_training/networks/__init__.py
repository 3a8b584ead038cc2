"""PyTorch architectures."""
