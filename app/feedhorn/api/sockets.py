"""Spreads connections over the workers.

From one shared socket, the worker that wakes first takes a client's whole pool of connections while the others idle.
Linux spreads connections evenly over all sockets that listen on a port, so there each worker also gets its own.
"""

import socket
import sys
from collections.abc import Callable
from typing import Any, cast


def worker_sockets(shared: socket.socket) -> list[socket.socket]:
    """`shared` is bound, which showed the port to be free. From now on it also keeps another server off it."""
    if sys.platform != "linux":
        return [shared]
    shared.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
    shared.listen()
    return [shared, cast(socket.socket, _OwnSocket(shared))]


class _OwnSocket:
    """Becomes a new socket in each process that it is sent to, and so dies with that worker."""

    def __init__(self, shared: socket.socket) -> None:
        self._place = shared.family, shared.getsockname()

    def __reduce__(self) -> tuple[Callable[..., socket.socket], tuple[Any, ...]]:
        return _bind, self._place


def _bind(family: socket.AddressFamily, address: tuple[Any, ...]) -> socket.socket:
    """It gets no connection until the worker is ready and listens."""
    own = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    own.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    own.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
    own.bind(address)
    return own
