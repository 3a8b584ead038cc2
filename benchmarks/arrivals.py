"""An open loop of requests to a server on loopback: they leave on time, whether or not earlier ones are answered."""

import asyncio
import resource
import time
from array import array
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import cast

import httptools
import uvloop

MAX_CONNECTIONS, MAX_SECONDS, GRACE_SECONDS = 8000, 900, 120
IDLE_SECONDS = 3  # the server closes a connection after five


@dataclass
class Tally:
    outcomes: Counter[int | str] = field(default_factory=Counter)
    # Of successful requests, counted from when each was due.
    latencies: array[float] = field(default_factory=lambda: array("f"))
    idle: list[_Connection] = field(default_factory=list)
    busy: int = 0


def arrive(port: int, requests: Sequence[bytes], rate: float, goes_on: Callable[[float], bool]) -> Tally:
    """Send requests at a fixed rate for as long as `goes_on`, given the seconds so far, returns True."""

    async def run() -> Tally:
        loop, tally, start, sent = asyncio.get_running_loop(), Tally(), time.perf_counter(), 0
        connecting = set()
        while (now := time.perf_counter()) < start + MAX_SECONDS and goes_on(now - start):
            while (due := start + sent / rate) <= now:
                sent += 1
                if tally.busy == MAX_CONNECTIONS:
                    tally.outcomes["not sent"] += 1
                    continue
                while tally.idle and tally.idle[-1].since < now - IDLE_SECONDS:
                    tally.idle.pop().close()
                connection = tally.idle.pop() if tally.idle else _Connection(tally)
                connection.send(requests[sent % len(requests)], due)
                if not connection.transport:
                    connecting.add(
                        task := loop.create_task(loop.create_connection(connection.itself, "127.0.0.1", port))
                    )
                    task.add_done_callback(connecting.discard)
            await asyncio.sleep(0.001)
        while tally.busy and time.perf_counter() < now + GRACE_SECONDS:
            await asyncio.sleep(0.05)
        tally.outcomes += Counter({"no answer": tally.busy})
        for connection in tally.idle:
            connection.close()
        return tally

    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    return uvloop.run(run())


class _Connection(asyncio.Protocol):
    def __init__(self, tally: Tally) -> None:
        self._tally, self._parser = tally, httptools.HttpResponseParser(self)
        self.transport: asyncio.Transport | None = None
        self._request = b""
        self.since = 0.0

    def itself(self) -> _Connection:
        return self

    def send(self, request: bytes, due: float) -> None:
        self._request, self.since = request, due
        self._tally.busy += 1
        if self.transport:
            self.transport.write(request)

    def close(self) -> None:
        assert self.transport
        self.transport.close()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self.transport.write(self._request)

    def data_received(self, data: bytes) -> None:
        self._parser.feed_data(data)

    def on_message_complete(self) -> None:
        now, status = time.perf_counter(), self._parser.get_status_code()
        if status == 200:
            self._tally.latencies.append(now - self.since)
        self._end(status)
        self.since = now
        self._tally.idle.append(self)

    def connection_lost(self, _: Exception | None) -> None:
        if self._request:
            self._end("connection lost")
        self.since = 0

    def _end(self, outcome: int | str) -> None:
        self._request = b""
        self._tally.busy -= 1
        self._tally.outcomes[outcome] += 1
