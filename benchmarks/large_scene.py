"""Jobs of up to 100 megapixels beside chips, and on one and two workers: `python -m benchmarks.large_scene DATA`."""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import httpx
import numpy as np

from benchmarks import inputs
from benchmarks.arrivals import arrive
from benchmarks.overload import ROUTE, chip_requests
from feedhorn.core.arrays import Floats
from harness.postgres import postgres
from harness.servers import FEEDHORN, Server, anonymous_bytes, feedhorn, running

SIDES = (2500, 5000, 10_000)
CHIPS_A_SECOND = 100


def write_mosaic(t3: Floats, side: int, path: Path) -> Path:
    scene = np.lib.format.open_memmap(path, "w+", np.float32, (9, side, side))
    for plane, source in zip(scene, t3, strict=True):
        plane[:] = np.pad(source, [(0, side - size) for size in source.shape], "symmetric")
    scene.flush()
    return path


def post(server: Server, route: str, upload: Path | None, as_job: bool) -> tuple[float, float]:
    """The seconds until the first reply, and until the result is here."""
    start, result = time.perf_counter(), ["--output", os.devnull]
    command = ["curl", "-fsS", "--noproxy", "*", "-X", "POST", "-w", "%header{location}", *result, server.url + route]
    command += ["-H", "Prefer: respond-async"] * as_job + (["-T", str(upload)] if upload else [])
    location = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    first = time.perf_counter() - start
    with httpx.Client(base_url=server.url, trust_env=False, timeout=60) as http:
        while as_job and (reply := http.get(f"{location}/result")).status_code == 409:
            time.sleep(0.1)
        if as_job:
            reply.raise_for_status()
            done = time.perf_counter() - start
            http.delete(location)
            return first, done
    return first, first


def beside_chips(server: Server, chips: list[bytes], route: str, scene: Path, as_job: bool) -> str:
    memory = list[int]()

    def goes_on(seconds: float) -> bool:
        if seconds > 0.1 * len(memory):
            memory.append(anonymous_bytes(server.process))
        return not posting.done()

    with ThreadPoolExecutor(1) as pool:
        posting = pool.submit(post, server, route, scene, as_job)
        tally = arrive(server.port, chips, CHIPS_A_SECOND, goes_on)
    (first, seconds), p99 = posting.result(), 1000 * np.percentile(tally.latencies, 99)
    accepted = f" (202 after {first:.1f})" if as_job else ""
    return f"{seconds:.1f} s{accepted}, peak {max(memory) / 1e9:.2f} GB, chips {dict(tally.outcomes)} p99 {p99:.1f} ms"


def compare_workers(scene: Path, folder: Path) -> None:
    """Compare numbers of job workers, each of which has one core."""
    route = f"/v1/polsar/classify?model=sf-cnn-flevoland&path={scene}"
    with postgres() as database, ExitStack() as stack:
        settings = {"DATA_DIR": folder / "shared", "DATABASE_URL": database.url, "INPUT_DIRS": folder, "THREADS": 1}
        environment = os.environ | {f"FEEDHORN_{name}": str(value) for name, value in settings.items()}
        environment["FEEDHORN_BLOCK_PIXELS"] = "1600000"  # 16 blocks
        command = [FEEDHORN, "serve", "--workers=1", "--job-workers=0", "--port"]
        server = stack.enter_context(running(command, folder / "cluster.log", environment))
        for count, core in enumerate(sorted(os.sched_getaffinity(0))[:2], 1):
            command = ["taskset", "-c", str(core), FEEDHORN, "worker"]
            stack.callback(
                stack.enter_context(subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL)).terminate
            )
            seconds = [post(server, route, None, as_job=True)[1] for _ in range(2)]
            print(f"25 megapixels by sf-cnn-flevoland on {count} worker(s): {seconds[1]:.1f} s")


def main(data: Path) -> None:
    t3, chips = inputs.scene(data), chip_requests(data, 200)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        scenes = {side: write_mosaic(t3, side, folder / f"{side}.npy") for side in SIDES}
        with feedhorn(folder) as server:
            post(server, ROUTE, scenes[SIDES[0]], as_job=True)  # starts the process for steps
            cases = [(side, ROUTE, True) for side in SIDES] + [(SIDES[-1], "/v1/polsar/classify", True)]
            for side, route, as_job in [*cases, (SIDES[-1], ROUTE, False)]:
                figures = beside_chips(server, chips, route, scenes[side], as_job)
                print(
                    f"{side**2 / 1e6:.0f} megapixels, {'job' if as_job else 'direct'}, {route}: {figures}", flush=True
                )
        compare_workers(scenes[5000], folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
