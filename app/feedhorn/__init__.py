"""Feedhorn interprets radar data over HTTP."""

import os

# ONNX Runtime reports to Microsoft unless this is set before its first import.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
