"""How a call is timed."""

import statistics
import time
from collections.abc import Callable, Sequence
from http.client import HTTPConnection

ROUNDS, ROUND_SECONDS = 5, 0.06
LONG_SECONDS = 1  # a call that takes this long gets fewer rounds


def seconds(*calls: Callable[[], object]) -> list[float]:
    """Return each call's median time. After a warm-up round the calls take turns, so that drift hits all alike."""
    times: list[list[float]] = [[] for _ in calls]
    for number in range(1 + ROUNDS):
        for call, own in zip(calls, times, strict=True):
            if number < 3 or own[-1] < LONG_SECONDS:
                own.append(_round(call))
    return [statistics.median(own[1:]) for own in times]


def _round(call: Callable[[], object]) -> float:
    time.sleep(0.03)  # the last server's threads stop spinning, and it tidies up
    taken: list[float] = []
    end = time.perf_counter() + ROUND_SECONDS
    while (start := time.perf_counter()) < end:
        call()
        taken.append(time.perf_counter() - start)
    return statistics.median(taken)


class Post:
    """One request, on a connection that stays open between calls."""

    def __init__(self, port: int, route: str, body: bytes, headers: dict[str, str] | None = None) -> None:
        self._connection, self._request = HTTPConnection("127.0.0.1", port), (route, body, headers or {})
        self._used = 0.0

    def __call__(self) -> bytes:
        if time.monotonic() - self._used > 3:  # the server is about to close it
            self._connection.close()
        self._connection.request("POST", *self._request)
        content = (response := self._connection.getresponse()).read()
        self._used = time.monotonic()
        if response.status not in (200, 201):
            raise RuntimeError(f"{self._request[0]} answered {response.status}: {content[:500]!r}")
        return content


def as_form(**parts: bytes) -> tuple[bytes, dict[str, str]]:
    head = b'--benchmark\r\nContent-Disposition: form-data; name="%b"; filename="input"\r\n\r\n'
    body = b"".join(head % name.encode() + content + b"\r\n" for name, content in parts.items()) + b"--benchmark--\r\n"
    return body, {"content-type": "multipart/form-data; boundary=benchmark"}


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*titles: str) -> None:
    print()
    print_row(*titles)
    print("|---" * len(titles) + "|")


def milliseconds(times: Sequence[float | None]) -> list[str]:
    return [
        "" if not value else f"{1000 * value:,.{2 if value < 0.01 else 1 if value < 0.1 else 0}f}" for value in times
    ]
