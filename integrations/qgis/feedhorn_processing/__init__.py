"""A QGIS Processing plugin for a Feedhorn service. It needs only QGIS and the standard library."""

from typing import Any


def classFactory(_interface: Any) -> Any:
    from .provider import Plugin

    return Plugin()
