"""Times single-chip requests against other servers: `python -m benchmarks.chips DATA`.

`make bench-chips` runs it where only loopback exists, since the peers are other people's programs.
"""

import json
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from harness.load import Load, request_bytes, run_load
from harness.servers import FEEDHORN, Server, running

ROUTE = "/v1/chips/classify"
ROUNDS, SECONDS = 5, 2.0
CORES = str(len(os.sched_getaffinity(0)))
PEER = (sys.executable, "-m")
BENTO = (*PEER, "bentoml", "serve", "--host", "127.0.0.1")


@dataclass(frozen=True)
class Case:
    name: str
    command: tuple[str, ...]  # the port follows
    route: str = "/predict"
    multipart: bool = True


OURS = (FEEDHORN, "serve", "--device", "cpu", "--port")
PLAIN = (*PEER, "benchmarks.chip_peers.plain", CORES)
CASES = [
    Case("Feedhorn", OURS, ROUTE),
    Case("Feedhorn, raw body", OURS, ROUTE, multipart=False),
    Case("FastAPI, plain", PLAIN),
    Case("FastAPI, async on a raw body", PLAIN, "/bare", multipart=False),
    Case("LitServe", (*PEER, "benchmarks.chip_peers.lit", CORES, "1")),
    Case("LitServe, batched", (*PEER, "benchmarks.chip_peers.lit", CORES, "16")),
    Case("LitServe, batched, one worker", (*PEER, "benchmarks.chip_peers.lit", "1", "16")),
    Case("BentoML", (*BENTO, "benchmarks.chip_peers.bento:Chips", "--port")),
    Case("BentoML, batched", (*BENTO, "benchmarks.chip_peers.bento:BatchedChips", "--port")),
]


def measure(case: Case, server: Server, chips: Sequence[bytes], connections: int) -> Load:
    """Measure one server with all others suspended, so that their idle polling costs it nothing."""
    processes = [server.process, *server.process.children(recursive=True)]
    requests = [request_bytes(case.route, chip, case.multipart) for chip in chips]
    for process in processes:
        process.resume()
    run_load(server.port, requests, 32, 0.3)
    load = run_load(server.port, requests, connections, SECONDS)
    for process in processes:
        process.suspend()
    return load


def probabilities(body: bytes) -> dict[str, float]:
    document = json.loads(body)
    found: dict[str, float] = (document[0] if isinstance(document, list) else document)["results"][0]["probabilities"]
    return found


def compare_servers(chips: Sequence[bytes], folder: Path) -> None:
    with ExitStack() as stack:
        servers: dict[tuple[str, ...], Server] = {}
        for index, command in enumerate(dict.fromkeys(case.command for case in CASES)):
            server = servers[command] = stack.enter_context(running(list(command), folder / f"{index}.log"))
            time.sleep(5)  # until every worker is up
            if command == OURS:
                serial = [probabilities(server.request("POST", ROUTE, chip)) for chip in chips]
            for process in (server.process, *server.process.children(recursive=True)):
                process.suspend()
                stack.callback(process.kill)  # LitServe's workers would outlive it
        for connections in (32, 1):
            rounds = [
                [measure(case, servers[case.command], chips, connections) for case in CASES] for _ in range(ROUNDS)
            ]
            report(list(zip(*rounds, strict=True)), connections, serial)


def report(loads: Sequence[Sequence[Load]], connections: int, serial: Sequence[dict[str, float]]) -> None:
    print(f"\n{f'{connections} connections':32}  Requests/s (range)   p50 ms  p99 ms  Feedhorn is  Answers as serial")
    rates = [sorted(len(load.replies) / load.seconds for load in rounds) for rounds in loads]
    for case, rounds, rate in zip(CASES, loads, rates, strict=True):
        p50, p99 = 1000 * np.percentile(np.concatenate([load.latencies for load in rounds]), (50, 99))
        same = all(probabilities(body) == serial[index] for load in rounds for index, body in load.replies)
        median, ratio = statistics.median(rate), statistics.median(rates[0]) / statistics.median(rate)
        spread = f"({rate[0]:5.0f}-{rate[-1]:5.0f})"
        print(f"{case.name:32}  {median:5.0f} {spread}  {p50:7.2f} {p99:7.2f} {ratio:10.2f} x  {same}")


def main(data: Path) -> None:
    test = data / "mstar/fixed_gain/test"
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(BENTOML_DO_NOT_TRACK="True", BENTOML_HOME=folder, FEEDHORN_DATA_DIR=folder)
        compare_servers([path.read_bytes() for path in sorted(test.glob("*/*"))[::10]], Path(folder))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
