"""Kills servers, workers and the database at random during jobs: `python -m benchmarks.kills DATA [KILLS]`."""

import os
import random
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from collections import Counter
from contextlib import suppress
from pathlib import Path

import httpx
import numpy as np
import psutil

from benchmarks.inputs import folder_of, scene
from harness.bodies import npy, zipped
from harness.postgres import postgres
from harness.servers import FEEDHORN, free_port, kill_all

ROUTES = (
    "classify",
    "classify?model=sf-cnn-flevoland",
    "classify?model=msr-unet-flevoland",
    "decompose?products=alpha",
)
UNFINISHED, PATIENCE_SECONDS = 3, 300


class Machine:
    def __init__(self, arguments: list[str], log: Path) -> None:
        self._command, self._log = [FEEDHORN, *arguments], log
        self.start()

    def start(self) -> None:
        with self._log.open("ab") as log:
            self._process = subprocess.Popen(self._command, stderr=log)

    def kill(self) -> None:
        kill_all(psutil.Process(self._process.pid))
        self._process.wait()

    def kill_one(self, rng: random.Random) -> None:
        """Kill a random server process, job worker, or process of a job's step."""
        with suppress(psutil.NoSuchProcess):
            children = psutil.Process(self._process.pid).children(recursive=True)
            if found := [child for child in children if "resource_tracker" not in " ".join(child.cmdline())]:
                rng.choice(found).kill()


class Analyst(threading.Thread):
    """Keeps a few jobs going, repeats what got no answer, and compares each result with that of a direct request."""

    def __init__(self, http: httpx.Client, bodies: list[bytes]) -> None:
        super().__init__()
        self._http, self.enough, self.outcomes = http, threading.Event(), Counter[str]()
        self._cases = [(route, body, self._ask("POST", route, body).content) for route in ROUTES for body in bodies]

    def run(self) -> None:
        rng, waiting = random.Random(1), dict[str, tuple[bytes, float]]()
        while waiting or not self.enough.is_set():
            if len(waiting) < UNFINISHED and not self.enough.is_set():
                route, body, expected = rng.choice(self._cases)
                accepted = self._ask(
                    "POST", route, body, {"prefer": "respond-async", "idempotency-key": uuid.uuid4().hex}
                )
                waiting[accepted.headers["location"]] = expected, time.monotonic() + PATIENCE_SECONDS
                self.outcomes["accepted"] += 1
            for location, (expected, deadline) in list(waiting.items()):
                reply = self._ask("GET", f"{location}/result")
                if reply.status_code != 409 or time.monotonic() > deadline:
                    verdict = "right" if reply.content == expected else "wrong" if reply.is_success else reply.text
                    self.outcomes[verdict] += 1
                    del waiting[location]
            time.sleep(0.3)

    def _ask(self, method: str, route: str, body: bytes = b"", headers: dict[str, str] | None = None) -> httpx.Response:
        route = route if route.startswith("/") else f"/v1/polsar/{route}"
        for _ in range(2 * PATIENCE_SECONDS):
            with suppress(httpx.TransportError):
                if (reply := self._http.request(method, route, content=body, headers=headers)).status_code != 503:
                    return reply
            time.sleep(0.5)
        raise TimeoutError(route)


def main(data: Path, kills: int = 50) -> None:
    t3, rng, port = scene(data), random.Random(0), free_port()
    with (
        tempfile.TemporaryDirectory() as folder,
        postgres() as database,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as http,
    ):
        os.environ.update(FEEDHORN_DATA_DIR=folder, FEEDHORN_DATABASE_URL=database.url, FEEDHORN_BLOCK_PIXELS="200000")
        server = Machine(["serve", "--workers=1", f"--port={port}"], Path(folder, "log"))
        worker = Machine(["worker"], Path(folder, "log"))
        try:
            analyst, victims = Analyst(http, [zipped(folder_of(t3)), npy(np.tile(t3, 2))]), Counter[str]()
            analyst.start()
            for _ in range(kills):
                time.sleep(rng.uniform(1, 7))
                victims[victim := rng.choice(["server", "worker", "database", "one process"])] += 1
                if victim == "one process":
                    rng.choice([server, worker]).kill_one(rng)
                else:
                    whole = database if victim == "database" else server if victim == "server" else worker
                    whole.kill()
                    whole.start()
            analyst.enough.set()
            analyst.join()
            listed = len(http.get("/v1/jobs?limit=1000").json()["jobs"])
        finally:
            server.kill()
            worker.kill()
    print(f"Killed: {dict(victims)}\nJobs: {dict(analyst.outcomes)}; {listed} are listed")
    sys.exit(not analyst.outcomes["right"] == analyst.outcomes["accepted"] == listed)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
