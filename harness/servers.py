"""Server processes on loopback, for benchmarks and tests."""

import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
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


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def kill_all(root: psutil.Process) -> None:
    """Kill a process and all its descendants at the same instant, as a power cut would."""
    processes = [root, *root.children(recursive=True)]
    for action in (psutil.Process.suspend, psutil.Process.kill):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                action(process)


def anonymous_bytes(root: psutil.Process) -> int:
    """Return the private memory of a process and all its descendants. This works only on Linux."""
    total = 0
    for process in (root, *root.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += (memory := process.memory_info()).rss - memory.shared
    return total


@contextmanager
def running(command: list[str], log: Path, environment: Mapping[str, str] | None = None) -> Iterator[Server]:
    """Start `command` with a free port as its last argument, and yield once /readyz answers."""
    port = free_port()
    with (
        log.open("ab") as output,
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


@contextmanager
def feedhorn(folder: Path) -> Iterator[Server]:
    """Run Feedhorn with its default settings, on the CPU."""
    command = [FEEDHORN, "serve", "--device", "cpu", "--data-dir", str(folder), "--port"]
    with running(command, folder / "feedhorn.log") as server:
        time.sleep(2)  # until every worker is up
        yield server


def _is_ready(server: Server) -> bool:
    with suppress(OSError, RuntimeError):
        server.request("GET", "/readyz")
        return True
    return False
