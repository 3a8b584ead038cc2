"""No request harms the others."""

import asyncio
import socket
import threading
import time
import tracemalloc

import numpy as np
import pytest

from feedhorn.api import loop
from feedhorn.core import strips
from feedhorn.core.stopping import check_stopped, stopping_when
from feedhorn.errors import Stopped
from feedhorn.io.containers.vectors.helper import run_in_helper
from feedhorn.io.sources.memory import BufferFile
from feedhorn.radar.isar import features
from feedhorn.radar.scenes.perceptron import Perceptron
from feedhorn.radar.scenes.polarimetry import QUAD_POL
from feedhorn.tasks.isar import segmenter
from feedhorn.tasks.isar.imaging import IMAGE
from feedhorn.tasks.isar.segmenting import SEGMENT
from harness.bodies import npy, npz
from tests.support import isar
from tests.support.scenes import load
from tests.support.service import eventually

NOISE = np.random.default_rng(0).normal(size=(64, 128)).astype(np.float32).view(np.complex64)


@pytest.fixture
def run(engine, workspace):
    def run(operation, body, **options):
        return operation.run([BufferFile("body", [body])], operation.options.parse(options), engine, workspace)

    return run


def test_a_huge_isar_image_takes_little_more_than_two_copies(run, monkeypatch):
    image = np.kron(isar.AMPLITUDE, np.ones((6, 6))).astype(np.float32)
    body = npz(image=image)
    expected = load(run(SEGMENT, body, format="npy").content)
    monkeypatch.setattr(strips, "STRIP_VALUES", 2**14)
    monkeypatch.setattr(features, "LARGE_PIXELS", 2**16)
    np.testing.assert_array_equal(load(run(SEGMENT, body, format="npy").content), expected)
    monkeypatch.setattr(segmenter, "MAX_MASK_PIXELS", image.size // 4)
    tracemalloc.start()
    reply = run(SEGMENT, body, format="npy")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 3.5 * image.nbytes
    assert np.mean(load(reply.content) == expected) > 0.99


def test_abandoned_focusing_stops(run):
    with stopping_when(lambda: True), pytest.raises(Stopped):
        run(IMAGE, npy(NOISE))


def test_the_pools_threads_stop_with_their_caller(workspace):
    with stopping_when(lambda: True), pytest.raises(Stopped):
        workspace.threads.map(lambda _: check_stopped(), range(4))


def test_abandoned_work_on_geometries_ends_its_process():
    threading.Timer(0.3, (left := threading.Event()).set).start()
    with stopping_when(left.is_set), pytest.raises(Stopped):
        run_in_helper("labels", time.sleep, 100)
    assert run_in_helper("labels", abs, -1) == 1


@pytest.mark.skipif(not hasattr(socket, "TCP_USER_TIMEOUT"), reason="Linux only")
def test_a_client_that_stops_reading_is_let_go_and_a_slow_one_is_not(monkeypatch):
    size, lost = 2**24, []

    class Sender(asyncio.Protocol):
        def connection_made(self, transport):
            transport.write(bytes(size))

        def connection_lost(self, error):
            lost.append(error)

    def read_slowly(reader):
        for _ in range(32):
            time.sleep(0.1)
            assert len(reader.recv(size // 32, socket.MSG_WAITALL)) == size // 32

    async def serve(listener):
        server = await asyncio.get_running_loop().create_server(Sender, sock=listener, backlog=2)
        with socket.create_connection(listener.getsockname()), socket.create_connection(listener.getsockname()) as slow:
            await asyncio.to_thread(read_slowly, slow)
            await asyncio.to_thread(eventually, lambda: lost, 20)
            assert [type(error) for error in lost] == [TimeoutError]
        await asyncio.to_thread(eventually, lambda: len(lost) == 2)
        server.close()

    monkeypatch.setattr(loop, "UNREAD_SECONDS", 2)
    with socket.create_server(("127.0.0.1", 0)) as listener, asyncio.Runner(loop_factory=loop.AcceptAllLoop) as runner:
        runner.run(serve(listener))


def test_an_abandoned_fit_stops():
    with stopping_when(lambda: True), pytest.raises(Stopped):
        Perceptron.fit(np.zeros((10, 18), np.float32), np.arange(10) % 2, QUAD_POL)
