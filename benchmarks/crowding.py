"""The costliest legal requests at once, under a limit of 2 GiB: `python -m benchmarks.crowding`."""

import io
import os
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from feedhorn.bundles.catalog import Catalog
from harness.bodies import npy
from harness.servers import Server, anonymous_bytes, feedhorn

LIMIT = 2**31
COPIES = 4
SEGMENT = "/v1/isar/segment"


def packed_square(side: int, dtype: DTypeLike) -> bytes:
    image = np.zeros((side, side), dtype)
    image[side // 3 : side // 2, side // 3 : side // 2] = 1
    np.savez_compressed(buffer := io.BytesIO(), image=image)
    return buffer.getvalue()


def costly_requests() -> dict[str, tuple[str, bytes]]:
    count = 2**22
    nested = (
        b'{"inputs": [{"name": "images", "datatype": "FP32", "shape": [1, 2048, 2048], "data": [%b[[[[[[1]]]]]]]}]}'
    )
    scene = np.tile(np.load(Catalog().get("msr-unet-flevoland").sample), (1, 10, 10))
    return {
        "8192 x 8192, float32": (SEGMENT, packed_square(8192, np.float32)),
        "8192 x 8192, complex128": (SEGMENT, packed_square(8192, np.complex128)),
        "nested JSON": ("/v2/models/isar-pix2pix/infer", nested % (b"[[[[[[0]]]]]]," * (count - 1))),
        "scene": ("/v1/polsar/classify?model=msr-unet-flevoland", npy(scene)),
    }


def send(server: Server, route: str, body: bytes) -> HTTPConnection:
    connection = HTTPConnection("127.0.0.1", server.port, timeout=300)
    connection.request("POST", route, body)
    return connection


def crowd(server: Server) -> None:
    def status_of(name: str) -> tuple[str, int]:
        connection = send(server, *requests[name])
        response = connection.getresponse()
        response.read()
        connection.close()
        return name, response.status

    requests, peak, slowest = costly_requests(), 0, 0.0
    with ThreadPoolExecutor(COPIES * len(requests)) as pool:
        replies = [pool.submit(status_of, name) for name in COPIES * list(requests)]
        while not all(reply.done() for reply in replies):
            start = time.perf_counter()
            server.request("GET", "/healthz")
            slowest, peak = max(slowest, time.perf_counter() - start), max(peak, anonymous_bytes(server.process))
            time.sleep(0.05)
    outcomes = Counter(reply.result() for reply in replies)
    print(f"{dict(outcomes)}\nPeak anonymous memory {peak >> 20} MiB. The slowest probe took {slowest:.2f} s")
    assert peak < LIMIT
    assert {status for _, status in outcomes} <= {200, 413, 503}


def abandon(server: Server) -> None:
    echo = npy(np.random.default_rng(0).normal(size=(1024, 2048)).astype(np.float32).view(np.complex64))
    route = "/v1/isar/image?method=back-projection&carrier=1e10&bandwidth=1e9"
    connections = [send(server, route, echo) for _ in range(8)]
    time.sleep(2)
    for connection in connections:
        connection.close()
    start = time.perf_counter()
    while b"feedhorn_queue 0.0" not in server.request("GET", "/metrics") and time.perf_counter() < start + 60:
        time.sleep(0.05)
    print(f"Eight ISAR requests ended {time.perf_counter() - start:.2f} s after their clients left")


def main() -> None:
    os.environ["FEEDHORN_MAX_MEMORY_BYTES"] = str(LIMIT)
    with tempfile.TemporaryDirectory() as folder, feedhorn(Path(folder)) as server:
        crowd(server)
        abandon(server)


if __name__ == "__main__":
    main()
