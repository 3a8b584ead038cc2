"""`python -m benchmarks.echoes`: the time of a request, against SciPy and eager PyTorch behind plain FastAPI."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.bodies import mat, npz
from benchmarks.load import milliseconds
from benchmarks.servers import FEEDHORN, Server, running
from feedhorn.radar.arrays import Array
from feedhorn_training.simulators.bodies import CLASSES
from feedhorn_training.simulators.echoes import Precession, Signature, noisy

ROUTE, VIEW = "/v1/echoes/classify", "/v1/echoes/view"


def echo(pulses: int, dtype: type = np.complex64) -> dict[str, Array]:
    clean = Signature(CLASSES["flat_cone"].body, 20, 36).echo(Precession(28, 4.5, 3, 0), pulses)
    return {name: part.astype(dtype) for name, part in noisy(clean, 10, np.random.default_rng(0)).parts.items()}


def compare(ours: Server, plain: Server) -> None:
    bodies = {
        "npz, complex64": npz(False, **echo(101)),
        "npz, complex128": npz(False, **echo(101, np.complex128)),
        "npz, complex128, compressed": npz(True, **echo(101, np.complex128)),
        "mat, complex128": mat(False, **echo(101, np.complex128)),
        "mat, complex128, compressed": mat(True, **echo(101, np.complex128)),
        "npz, 10 windows": npz(False, **echo(1001)),
        "npz, 100 windows": npz(False, **echo(10_001)),
    }
    for name, body in bodies.items():
        own, theirs = milliseconds([(ours, ROUTE, body), (plain, "/classify", body)])
        print(f"{name}: Feedhorn {own:.2f} ms, plain {theirs:.2f} ms, {theirs / own:.1f} times as fast")


def time_views(ours: Server) -> None:
    for pulses in (101, 10_001):
        body = npz(False, **echo(pulses))
        for encoding in ("npy", "png"):
            times = milliseconds(
                [(ours, f"{VIEW}?kind={kind}&format={encoding}", body) for kind in ("hrrp", "jtf", "rid")]
            )
            print(f"HRRP, JTF and RID of {pulses} pulses as {encoding}: {', '.join(f'{ms:.1f}' for ms in times)} ms")


def time_commands(folder: Path) -> None:
    commands = [
        [f"{FEEDHORN}-train", "simulate-echoes", "--count=1210", "--out=echoes"],
        [FEEDHORN, "predict", "echo-fusion", "echoes"],
    ]
    for command in commands:
        start = time.perf_counter()
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        print(f"{command[1]}, 4,840 files: {time.perf_counter() - start:.1f} s")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        with (
            running([FEEDHORN, "serve", "--data-dir", folder, "--port"], Path(folder, "ours.log")) as ours,
            running([sys.executable, "-m", "benchmarks.plain_echoes"], Path(folder, "plain.log")) as plain,
        ):
            compare(ours, plain)
            time_views(ours)
        time_commands(Path(folder))


if __name__ == "__main__":
    main()
