"""Cold start, memory, install size and training time: `python -m benchmarks.footprint DATA`."""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from benchmarks import inputs
from benchmarks.timing import print_header, print_row, seconds
from harness.servers import FEEDHORN, Server, anonymous_bytes, feedhorn, free_port

TRAINING_STEPS = (10, 110)


def first_answer(folder: Path, chip: bytes) -> float:
    """Time a start, from the command to the first chip's class."""
    port, start = free_port(), time.perf_counter()
    command = [FEEDHORN, "serve", f"--data-dir={folder}", f"--port={port}"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                with suppress(ConnectionError):
                    Server(port, psutil.Process(process.pid)).request("POST", "/v1/chips/classify", chip)
                    return time.perf_counter() - start
                time.sleep(0.02)
            raise RuntimeError("The server did not start.")
        finally:
            process.terminate()


def memory(folder: Path) -> None:
    with feedhorn(folder) as server:
        workers = re.findall(r"Worker (\d+) serves", (folder / "feedhorn.log").read_text())
        print_row("Anonymous memory of an idle worker", f"{anonymous_bytes(psutil.Process(int(workers[0]))) >> 20} MiB")
        print_row(f"Of an idle service with {len(workers)} workers", f"{anonymous_bytes(server.process) >> 20} MiB")


def install_size(folder: Path) -> None:
    root, home = Path(__file__).parent.parent, folder / "venv"
    subprocess.run([sys.executable, "-m", "venv", home], check=True)
    subprocess.run(
        [home / "bin/pip", "install", "-qc", root / "constraints.txt", root], check=True, capture_output=True
    )
    size = sum(path.lstat().st_size for path in home.rglob("*"))
    print_row("A bare install, with its dependencies", f"{size / 1e6:.0f} MB")


def training(data: Path, folder: Path) -> None:
    """Time training by the difference between two short runs, which leaves out loading and export."""
    scene, train = data / "polsar/san_francisco", f"{FEEDHORN}-train"
    subprocess.run([train, "simulate-isar", "--count=50"], cwd=folder, check=True, capture_output=True)
    recipes: dict[str, tuple[Any, ...]] = {
        "msr-unet": (3000, f"--data={scene}/T3", f"--labels={scene}/random_train.png", "--validation=0"),
        "chips": (2000, f"--data={data}/mstar/min_max/train", "--validation=0"),
        "pix2pix": (3000, "--data=isar", "--validation=0"),
        "echo-fusion": (3000,),
    }
    for recipe, (default, *options) in recipes.items():
        taken = []
        for steps in TRAINING_STEPS:
            command, start = [train, recipe, *map(str, options), f"--steps={steps}", "--overwrite"], time.perf_counter()
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
            taken.append(time.perf_counter() - start)
        each = (taken[1] - taken[0]) / (TRAINING_STEPS[1] - TRAINING_STEPS[0])
        print_row(
            f"Training `{recipe}`", f"{1000 * each:.0f} ms a step, so {(taken[0] + default * each) / 60:.0f} minutes"
        )


def main(data: Path, part: str = "all") -> None:
    print_header(f"On {len(os.sched_getaffinity(0))} cores", "")
    with tempfile.TemporaryDirectory() as name:
        folder, chip = Path(name), inputs.chip_files(data)[0].read_bytes()
        os.environ["NUMBA_CACHE_DIR"] = name
        first, *starts = (first_answer(folder, chip) for _ in range(6))
        print_row("`feedhorn serve` to its first answer", f"{statistics.median(starts):.2f} s")
        print_row("The first time after an install, which compiles", f"{first:.1f} s")
        [taken] = seconds(lambda: subprocess.run([FEEDHORN, "--help"], check=True, capture_output=True))
        print_row("`feedhorn --help`", f"{taken:.2f} s")
        memory(folder)
        if part == "all":
            install_size(folder)
            training(data, folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
