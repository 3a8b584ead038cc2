"""Trains Feedhorn's models and exports them as bundles."""

import feedhorn  # noqa: F401  (turns ONNX Runtime's telemetry off before the exporter can import it)
