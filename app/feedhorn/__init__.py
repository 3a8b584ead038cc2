"""Feedhorn interprets radar data over HTTP."""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from feedhorn.client import Client

__all__ = ["Client"]

# ONNX Runtime reports to Microsoft unless this is set before its first import.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def __getattr__(name: str) -> type[Client]:
    """Import `Client` on first use, since it is slow to import and most commands do not need it."""
    if name != "Client":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from feedhorn.client import Client

    return Client
