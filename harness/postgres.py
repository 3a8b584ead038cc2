"""Starts a private Postgres server on loopback, for benchmarks and tests."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil

from harness.servers import free_port, kill_all

_FOUND = shutil.which("initdb") or max(map(str, Path("/usr/lib/postgresql").glob("*/bin/initdb")), default=None)
TOOLS = Path(_FOUND).resolve().parent if _FOUND else None


class Postgres:
    def __init__(self, folder: Path) -> None:
        self._port, self._folder = free_port(), folder
        self.url = f"postgresql://postgres@127.0.0.1:{self._port}/feedhorn"
        self._options: dict[str, Any] = {"cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        if os.geteuid() == 0:  # it refuses to run as root
            shutil.chown(folder, "nobody")
            self._options["user"] = "nobody"
        subprocess.run([f"{TOOLS}/initdb", "-NU", "postgres", "-A", "trust", "data"], check=True, **self._options)
        self.start()

    def start(self) -> None:
        where = ["-h", "127.0.0.1", "-p", str(self._port)]
        (self._folder / "data/postmaster.pid").unlink(missing_ok=True)
        self._process = subprocess.Popen([f"{TOOLS}/postgres", "-D", "data", "-k", "", *where], **self._options)
        while subprocess.run([f"{TOOLS}/pg_isready", *where], **self._options).returncode:
            if self._process.poll() is not None:  # it fails while a killed server's shared memory is still attached
                self._process = subprocess.Popen(self._process.args, **self._options)
            time.sleep(0.1)

    def kill(self) -> None:
        kill_all(psutil.Process(self._process.pid))
        self._process.wait()

    def stop(self) -> None:
        self._process.send_signal(signal.SIGQUIT)  # at once, but tidily
        self._process.wait()


@contextmanager
def postgres() -> Iterator[Postgres]:
    with tempfile.TemporaryDirectory() as folder:
        database = Postgres(Path(folder))
        try:
            yield database
        finally:
            database.stop()
