"""A closed loop of requests to a server on loopback. It is lean, since it shares the cores with the server."""

import asyncio
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import cycle
from typing import cast

import httptools
import uvloop

MAX_REQUESTS = 200_000
GRACE_SECONDS = 60


@dataclass
class Load:
    seconds: float = 0
    latencies: list[float] = field(default_factory=list)
    replies: list[tuple[int, bytes]] = field(default_factory=list)  # the request's index, and the body


def request_bytes(route: str, content: bytes, multipart: bool) -> bytes:
    kind = "application/octet-stream"
    if multipart:
        kind = "multipart/form-data; boundary=feedhorn-benchmark"
        part = b'Content-Disposition: form-data; name="file"; filename="chip"\r\nContent-Type: image/jpeg\r\n\r\n'
        content = b"--feedhorn-benchmark\r\n" + part + content + b"\r\n--feedhorn-benchmark--\r\n"
    head = f"POST {route} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: {kind}\r\nContent-Length: {len(content)}\r\n\r\n"
    return head.encode() + content


def run_load(port: int, requests: Sequence[bytes], connections: int, seconds: float) -> Load:
    """Each connection sends the next of `requests` as soon as it has a reply. Any status but 200 is an error."""

    async def run() -> Load:
        loop, load, turns = asyncio.get_running_loop(), Load(), cycle(enumerate(requests))
        start = time.perf_counter()
        callers = [_Caller(turns, load, start + seconds) for _ in range(connections)]
        await asyncio.gather(*(loop.create_connection(caller.itself, "127.0.0.1", port) for caller in callers))
        await asyncio.wait_for(asyncio.gather(*(caller.done for caller in callers)), seconds + GRACE_SECONDS)
        load.seconds = time.perf_counter() - start
        return load

    return uvloop.run(run())


class _Caller(asyncio.Protocol):
    def __init__(self, turns: Iterator[tuple[int, bytes]], load: Load, deadline: float) -> None:
        self.done: asyncio.Future[None] = asyncio.Future()
        self._turns, self._load, self._deadline = turns, load, deadline
        self._parser = httptools.HttpResponseParser(self)

    def itself(self) -> _Caller:
        return self

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._send()

    def data_received(self, data: bytes) -> None:
        self._parser.feed_data(data)

    def on_body(self, body: bytes) -> None:
        self._body += body

    def on_message_complete(self) -> None:
        now = time.perf_counter()
        self._load.latencies.append(now - self._sent)
        self._load.replies.append((self._index, self._body))
        if self._parser.get_status_code() != 200:
            self.done.set_exception(RuntimeError(f"{self._parser.get_status_code()}: {self._body[:300]!r}"))
        elif now < self._deadline and len(self._load.replies) < MAX_REQUESTS:
            return self._send()
        else:
            self.done.set_result(None)
        return self._transport.close()

    def _send(self) -> None:
        self._index, request = next(self._turns)
        self._body: bytes = b""
        self._sent = time.perf_counter()
        self._transport.write(request)
