"""Server processes on loopback, for benchmarks and tests."""

import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

import psutil

FEEDHORN = str(Path(sys.executable).with_name("feedhorn"))
START_SECONDS = 180


@dataclass(frozen=True)
class Server:
    port: int
    process: psutil.Process

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def request(self, method: str, route: str, body: bytes | None = None) -> bytes:
        connection = HTTPConnection("127.0.0.1", self.port, timeout=300)
        try:
            connection.request(method, route, body)
            response = connection.getresponse()
            content = response.read()
        finally:
            connection.close()
        if response.status != 200:
            raise RuntimeError(f"{route} answered {response.status}: {content[:500]!r}")
        return content

    def peak_anonymous_bytes(self, work: Callable[[], object]) -> int:
        """The most that all the server's processes held at once during `work`, sampled each millisecond. Linux only."""
        processes = [self.process, *self.process.children(recursive=True)]
        thread, peak = threading.Thread(target=work), 0
        thread.start()
        while thread.is_alive():
            peak = max(peak, sum(memory.rss - memory.shared for memory in map(psutil.Process.memory_info, processes)))
            time.sleep(0.001)
        return peak


@contextmanager
def running(command: list[str], log: Path, environment: Mapping[str, str] | None = None) -> Iterator[Server]:
    """Run `command` with a free port as its last argument, from when /readyz answers."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with (
        log.open("wb") as output,
        subprocess.Popen([*command, str(port)], stdout=output, stderr=output, env=environment) as process,
    ):
        try:
            server, deadline = Server(port, psutil.Process(process.pid)), time.monotonic() + START_SECONDS
            while not _is_ready(server):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{command} did not start:\n{log.read_text()}")
                time.sleep(0.05)
            yield server
        finally:
            process.terminate()


def _is_ready(server: Server) -> bool:
    with suppress(OSError, RuntimeError):
        server.request("GET", "/readyz")
        return True
    return False
