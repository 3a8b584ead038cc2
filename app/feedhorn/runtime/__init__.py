"""Runs networks on CPUs and GPUs. No other package imports ONNX Runtime."""
