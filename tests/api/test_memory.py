"""The memory budget."""

import asyncio
import subprocess
import sys
import tempfile
from contextlib import closing

import numpy as np
import pytest

from feedhorn.api import lanes
from feedhorn.api.worker import Worker
from feedhorn.core.memory import Claim, can_spare, need
from feedhorn.core.memory_budget import UNIT_BYTES, Budget, process_budget, sharing_memory
from feedhorn.core.memory_limit import memory_limit
from feedhorn.settings import Settings
from harness.bodies import mat, npy, npz
from tests.api.test_lanes import CHIPS, ISAR, client_of
from tests.support.chips import CHIP, picture
from tests.support.scenes import sized

UNITS = 4
MEDIUM, HUGE = np.zeros((1500, 1500), np.uint8), np.zeros((4000, 4000), np.uint8)


@pytest.fixture
def budget():
    with tempfile.TemporaryFile() as file:
        yield Budget(UNITS * UNIT_BYTES, file)


@pytest.fixture
def worker(budget, monkeypatch):
    monkeypatch.setattr(lanes, "process_budget", lambda: budget)
    with closing(Worker(Settings(threads=2), "cpu")) as worker:
        yield worker


@pytest.mark.parametrize(
    ("group", "files"),
    [
        ("0::/", {"memory.max": "1000\n"}),
        ("0::/pod/own", {"pod/memory.max": "1000\n", "pod/own/memory.max": "max\n"}),
        ("4:memory:/docker/own\n0::/", {"memory/memory.limit_in_bytes": "1000\n"}),
    ],
)
def test_a_containers_limit_is_found(tmp_path, group, files):
    for name, text in {"proc/self/cgroup": group, **{f"sys/fs/cgroup/{key}": files[key] for key in files}}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert (memory_limit(root=tmp_path), memory_limit(500, tmp_path)) == (1000, 500)


def test_processes_share_the_budget_and_a_dead_one_holds_nothing():
    code = "from feedhorn.core.memory_budget import *; print(len(process_budget().take(10)), flush=True); input()"
    with sharing_memory(0, workers=1):
        budget = process_budget.__wrapped__()
        with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
            assert child.stdout.readline() == b"10\n"
            assert (len(budget.take(7)), len(budget.take(6))) == (0, 6)
            child.kill()
        assert len(budget.take(10)) == 10
    budget._file.close()


def test_a_step_starts_again_with_all_that_it_needs(budget):
    others, spared = budget.take(2), []

    def step():
        spared.append(can_spare(UNIT_BYTES))
        need("first", UNIT_BYTES)
        try:
            need("second", 3 * UNIT_BYTES)
        finally:
            budget.give_back([others.pop() for _ in range(len(others))])

    Claim(budget).run(step)
    assert (spared, len(budget.take(UNITS))) == ([True, False], UNITS)


@pytest.mark.asyncio
async def test_what_can_never_fit_gets_a_413(worker, budget):
    async with client_of(worker) as client:
        for body in (npz(image=HUGE), mat(image=HUGE), picture(HUGE, "PNG"), picture(HUGE, "JPEG")):
            response = await client.post(ISAR, content=body)
            assert (response.status_code, "of memory" in response.text) == (413, True)
        scene = await client.post("/v1/polsar/classify?model=wishart-flevoland", content=npy(sized(600, 600)))
    assert (scene.status_code, len(budget.take(UNITS))) == (200, UNITS)


@pytest.mark.asyncio
async def test_a_request_waits_for_memory_and_then_gets_a_503(worker, budget, monkeypatch):
    body, held = picture(MEDIUM, "PNG"), budget.take(UNITS)
    async with client_of(worker) as client:
        with monkeypatch.context() as patch:
            patch.setattr(lanes, "MEMORY_SECONDS", 0.05)
            assert (await client.post(ISAR, content=body)).status_code == 503
        waiting = asyncio.gather(*(client.post(f"{ISAR}?format=npy", content=body) for _ in range(4)))
        assert (await client.post(CHIPS, content=npy(CHIP))).is_success
        await asyncio.sleep(0.2)
        assert not waiting.done()
        budget.give_back(held)
        assert {(reply.status_code, len(reply.content)) for reply in await waiting} == {(200, len(npy(MEDIUM)))}
    assert len(budget.take(UNITS)) == UNITS
