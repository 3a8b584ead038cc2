"""An event loop that accepts all waiting connections at once.

uvloop accepts one connection in each iteration. Under load the rest would time out unseen, where they should get a 503.
This relies on how uvicorn calls `create_server` and uses its result, so pyproject.toml bounds both versions.
"""

import asyncio
import socket
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import uvloop

UNREAD_SECONDS = 50  # a connection ends when its client has accepted no data for this long


class AcceptAllLoop(uvloop.Loop):
    async def create_server(self, factory: Callable[[], asyncio.Protocol], **given: Any) -> _Acceptor:  # type: ignore[override]
        return _Acceptor(self, factory, given["sock"], given["backlog"])


class _Acceptor:
    """Accepts connections on a socket, with as much of `asyncio.Server`'s interface as uvicorn uses."""

    def __init__(
        self, loop: uvloop.Loop, factory: Callable[[], asyncio.Protocol], listener: socket.socket, backlog: int
    ) -> None:
        self._loop, self._factory, self._listener, self._backlog = loop, factory, listener, backlog
        self._starting: set[asyncio.Task[object]] = set()
        listener.setblocking(False)
        if hasattr(socket, "TCP_USER_TIMEOUT"):  # accepted connections inherit the option
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 1000 * UNREAD_SECONDS)
        listener.listen(backlog)
        loop.add_reader(listener.fileno(), self._accept)

    def close(self) -> None:
        self._loop.remove_reader(self._listener.fileno())

    async def wait_closed(self) -> None:
        pass

    def _accept(self) -> None:
        with suppress(OSError):  # usually, no more connections are waiting
            for _ in range(self._backlog):
                connection, _address = self._listener.accept()
                task = self._loop.create_task(self._start(connection))
                self._starting.add(task)
                task.add_done_callback(self._starting.discard)

    async def _start(self, connection: socket.socket) -> None:
        with suppress(OSError):  # the client has left
            await self._loop.connect_accepted_socket(self._factory, connection)
