"""Runs networks: devices, sessions and threads. The only importer of ONNX Runtime."""
