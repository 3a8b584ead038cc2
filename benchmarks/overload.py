"""Chips and scenes at twice the rate that the service can answer: `python -m benchmarks.overload DATA [MINUTES]`."""

import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks import inputs
from benchmarks.arrivals import arrive
from harness.bodies import npy
from harness.load import request_bytes, run_load
from harness.servers import anonymous_bytes, feedhorn

ROUTE = "/v1/polsar/classify?model=msr-unet-flevoland"
CHIPS_PER_SCENE = 200


def chip_requests(data: Path, count: int) -> list[bytes]:
    paths = inputs.chip_files(data)[:count]
    return [request_bytes("/v1/chips/classify", path.read_bytes(), multipart=True) for path in paths]


def main(data: Path, minutes: float = 10) -> None:
    scene = request_bytes(ROUTE, npy(inputs.scene(data)[:, :256, :256]), multipart=False)
    requests, memory = [*chip_requests(data, CHIPS_PER_SCENE), scene], list[int]()

    def goes_on(seconds: float) -> bool:
        if seconds > len(memory):
            memory.append(anonymous_bytes(server.process))
        return seconds < 60 * minutes

    with tempfile.TemporaryDirectory() as folder, feedhorn(Path(folder)) as server:
        run_load(server.port, requests, 32, 5)  # the workers load their models
        closed = run_load(server.port, requests, 32, 10)
        capacity = len(closed.replies) / closed.seconds
        tally = arrive(server.port, requests, 2 * capacity, goes_on)
    p50, p99 = np.percentile(tally.latencies, (50, 99))
    print(f"Capacity {capacity:.0f} requests/s. At twice that for {minutes} minutes: {dict(tally.outcomes)}")
    print(f"Goodput {tally.outcomes[200] / (60 * minutes * capacity):.0%} of the capacity")
    print(f"The 200s took {p50:.2f} s at the median and {p99:.2f} s at p99")
    print("Peak anonymous MiB in each minute:", [max(memory[at : at + 60]) >> 20 for at in range(0, len(memory), 60)])


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(float, sys.argv[2:]))
