"""The workers' event loop."""

import asyncio
import socket
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import uvloop


class Loop(uvloop.Loop):
    """uvloop accepts one connection a turn. Under load the rest would time out unseen, where they should get a 503."""

    async def create_server(self, factory: Callable[[], asyncio.Protocol], **given: Any) -> "_Acceptor":  # type: ignore[override]
        return _Acceptor(self, factory, given["sock"], given["backlog"])


class _Acceptor:
    """As much of an `asyncio.Server` as uvicorn uses."""

    def __init__(
        self, loop: Loop, factory: Callable[[], asyncio.Protocol], listener: socket.socket, backlog: int
    ) -> None:
        self._loop, self._factory, self._listener, self._backlog = loop, factory, listener, backlog
        self._starting: set[asyncio.Task[object]] = set()
        listener.setblocking(False)
        listener.listen(backlog)
        loop.add_reader(listener.fileno(), self._accept)

    def close(self) -> None:
        self._loop.remove_reader(self._listener.fileno())

    async def wait_closed(self) -> None:
        pass

    def _accept(self) -> None:
        with suppress(OSError):  # such as that none is waiting
            for _ in range(self._backlog):
                self._starting.add(task := self._loop.create_task(self._start(self._listener.accept()[0])))
                task.add_done_callback(self._starting.discard)

    async def _start(self, connection: socket.socket) -> None:
        with suppress(OSError):  # the client has left
            await self._loop.connect_accepted_socket(self._factory, connection)
