"""Spreads connections over the workers.

From one shared socket, the worker that wakes first takes a client's whole pool of connections while the others idle.
Linux spreads connections evenly over all sockets that listen on a port, so there each worker also gets its own.
"""

import socket
import sys
from collections.abc import Callable
from typing import Any, cast


def worker_sockets(shared: socket.socket) -> list[socket.socket]:
    """Return the sockets for uvicorn to give each worker. `shared` is bound, and keeps others off the port."""
    if sys.platform != "linux":
        return [shared]
    shared.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
    shared.listen()
    return [shared, cast(socket.socket, _PerWorkerSocket(shared))]


class _PerWorkerSocket:
    """Unpickles as a new socket in each worker, which therefore closes when that worker dies.

    This relies on uvicorn's pickling its list of sockets for each worker, so pyproject.toml bounds its version.
    """

    def __init__(self, shared: socket.socket) -> None:
        self._address = shared.family, shared.getsockname()

    def __reduce__(self) -> tuple[Callable[..., socket.socket], tuple[Any, ...]]:
        return _bind, self._address


def _bind(family: socket.AddressFamily, address: tuple[Any, ...]) -> socket.socket:
    """Bind a worker's own socket, which gets no connection until the worker is ready and listens."""
    own = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    own.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    own.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
    own.bind(address)
    return own
