"""The choice of a request's lane, on an application in this process."""

import asyncio
import io
import threading
from contextlib import closing
from dataclasses import replace

import httpx
import numpy as np
import pytest
import pytest_asyncio
import tifffile

from feedhorn.api import app as application
from feedhorn.api.middleware import upload_timeout
from feedhorn.api.routes import tasks as task_routes
from feedhorn.api.worker import Worker
from feedhorn.errors import TooLarge
from feedhorn.settings import Settings
from feedhorn.tasks import all_tasks
from feedhorn.tasks.trial import try_out
from harness.bodies import mat, npy, npz, zipped
from tests.support.chips import CHIP, COMPLEX, picture
from tests.support.echoes import simulated
from tests.support.service import scratch_files

CHIPS, ECHOES, ISAR = "/v1/chips/classify", "/v1/echoes/classify", "/v1/isar/segment"
BLANK = np.zeros((1000, 1000), np.uint8)  # a few kilobytes once compressed


@pytest.fixture(scope="module")
def worker(data_dir):
    with closing(Worker(Settings(threads=2, max_queue=1), "cpu")) as worker:
        for name in ("mstar-robust", "echo-fusion", "isar-pix2pix"):  # so that no warm-up is among the runs
            try_out(worker.engine, worker.engine.catalog.get(name))
        yield worker


@pytest.fixture
def runs(monkeypatch):
    """Records the lane of each run of an operation that has both."""
    lanes = []

    def recorded(run):
        def record(*arguments):
            lanes.append("loop" if threading.current_thread() is threading.main_thread() else "thread")
            return run(*arguments)

        return record

    def spied(task):
        predict = task.predict
        if not predict.small:
            return task
        small = replace(predict.small, run=recorded(predict.small.run))
        return replace(task, operations=(replace(predict, run=recorded(predict.run), small=small),))

    tasks = {name: spied(task) for name, task in all_tasks().items()}
    monkeypatch.setattr(task_routes, "all_tasks", lambda: tasks)
    monkeypatch.setattr("feedhorn.tasks.all_tasks", lambda: tasks)
    return lanes


def client_of(worker):
    app = application.create_app(worker.settings)

    async def with_worker(scope, receive, send):
        await app({**scope, "state": {"worker": worker}}, receive, send)

    return httpx.AsyncClient(transport=httpx.ASGITransport(with_worker), base_url="http://localhost")


@pytest_asyncio.fixture
async def client(worker, runs):
    async with client_of(worker) as client:
        yield client


async def chunked(body):
    """With no Content-Length, a body always goes to the thread lane."""
    yield body


def tiff(array=CHIP, **options):
    tifffile.imwrite(buffer := io.BytesIO(), array, compression="zlib", **options)
    return buffer.getvalue()


CASES = {
    "a JPEG": (CHIPS, picture(CHIP, "JPEG"), "loop", 200),
    "a PNG": (CHIPS, picture(CHIP, "PNG"), "loop", 200),
    "a TIFF": (CHIPS, tiff(tile=(128, 128)), "loop", 200),
    "a big-endian TIFF": (CHIPS, tiff(byteorder=">"), "loop", 200),
    "a BigTIFF": (CHIPS, tiff(bigtiff=True), "thread", 200),
    "a short TIFF of many pixels": (CHIPS, tiff(BLANK), "thread", 200),
    "a complex .mat": (CHIPS, mat(chip=COMPLEX), "loop", 200),
    "negative amplitudes": (CHIPS, npy(-1.0 * CHIP), "loop", 422),
    "a PNG cut short": (CHIPS, picture(CHIP, "PNG")[:500], "loop", 422),
    "a damaged header": (CHIPS, npy(CHIP)[:20], "thread", 422),
    "an unknown format": (CHIPS, b"no chip", "thread", 415),
    "a short PNG of many pixels": (CHIPS, picture(BLANK, "PNG"), "thread", 200),
    "a short .mat of many pixels": (CHIPS, mat(chip=BLANK), "thread", 200),
    "a TIFF with a large tile": (CHIPS, tiff(tile=(1024, 1024)), "thread", 200),
    "a zip of chips": (CHIPS, zipped({"a.npy": npy(CHIP), "b.npy": npy(CHIP)}), "thread", 200),
    "an echo": (ECHOES, npz(**simulated()), "loop", 200),
    "an echo of many windows": (ECHOES, npz(narrowband=np.tile(simulated()["narrowband"], 13)), "thread", 200),
    "a zip of echoes": (ECHOES, zipped({"a.npz": npz(**simulated()), "stray.npy": npy(CHIP)}), "thread", 200),
    "an ISAR picture": (ISAR, picture(CHIP, "PNG"), "loop", 200),
    "what may be an ISAR echo": (ISAR, npy(COMPLEX), "thread", 200),
    "what may be an ISAR echo in a TIFF": (ISAR, tiff(COMPLEX.astype(np.complex64)), "thread", 200),
    "a complex ISAR image": (f"{ISAR}?input=image", npy(COMPLEX), "loop", 200),
}


@pytest.mark.asyncio
@pytest.mark.parametrize(("route", "body", "lane", "status"), CASES.values(), ids=CASES)
async def test_a_request_runs_once_and_its_lane_does_not_change_the_answer(
    client, runs, data_dir, route, body, lane, status
):
    response = await client.post(route, content=body)
    assert (runs, response.status_code) == ([lane], status)
    in_thread = await client.post(route, content=chunked(body))
    assert (runs[1:], in_thread.content) == (["thread"], response.content)
    assert not scratch_files(data_dir)


@pytest.mark.asyncio
@pytest.mark.parametrize(("count", "lanes"), [(1, ["loop"]), (4, ["loop"] * 4), (5, ["thread"])])
async def test_the_protocol_picks_its_lane_by_the_number_of_items(client, runs, count, lanes):
    chips = np.stack([CHIP] * count)
    tensor = {"name": "chips", "shape": chips.shape, "datatype": "UINT8", "data": chips.ravel().tolist()}
    response = await client.post("/v2/models/mstar-robust/infer", json={"inputs": [tensor]})
    assert (runs, response.json()["outputs"][0]["shape"]) == (lanes, [count])


@pytest.mark.asyncio
async def test_an_error_on_the_event_loop_is_the_answer(client, runs, monkeypatch):
    def refuse(*_):
        raise TooLarge("Too large indeed.")

    monkeypatch.setattr("feedhorn.tasks.chips.reading.read_chip", refuse)
    response = await client.post(CHIPS, content=npy(CHIP))
    assert (runs, response.status_code) == (["loop"], 413)


@pytest.mark.asyncio
@pytest.mark.parametrize(
    "route",
    [
        f"{CHIPS}?format=csv",
        f"{CHIPS}?scale=db&scale=db",
        f"{CHIPS}?model=none",
        "/v1/isar/image",
        "/v2/models/mstar-robust/versions/2/infer",
        "/v2/models/mstar-robust/infer?a=1",
    ],
)
async def test_the_router_answers_as_the_shortcut_does(client, worker, monkeypatch, route):
    monkeypatch.setattr(application, "Shortcut", lambda app, _: app)
    request = {"content": npy(COMPLEX), "headers": {"x-request-id": "same"}}
    async with client_of(worker) as routed:
        expected, found = await routed.post(route, **request), await client.post(route, **request)
    assert (found.status_code, found.headers, found.content) == (
        expected.status_code,
        expected.headers,
        expected.content,
    )


@pytest.mark.asyncio
async def test_an_overload_of_chips_leaves_the_thread_lane_one_request():
    with closing(Worker(Settings(threads=2, max_queue=4), "cpu")) as worker:
        async with client_of(worker) as client:
            chips = [client.post(CHIPS, content=npy(CHIP)) for _ in range(40)]
            chunked_chips = [client.post(CHIPS, content=chunked(npy(CHIP))) for _ in range(3)]
            statuses = [reply.status_code for reply in await asyncio.gather(*chips, *chunked_chips)]
    assert statuses == 32 * [200] + 8 * [503] + [200, 503, 503]


@pytest.mark.asyncio
async def test_a_full_thread_lane_leaves_the_event_loop_free(client):
    started, finish = asyncio.Event(), asyncio.Event()

    async def slow_upload():
        started.set()
        await finish.wait()
        yield npy(CHIP)

    holder = asyncio.create_task(client.post(CHIPS, content=slow_upload()))
    await started.wait()
    assert (await client.post(CHIPS, content=picture(BLANK, "PNG"))).status_code == 503
    assert (await client.post(CHIPS, content=npy(CHIP))).is_success
    finish.set()
    assert (await holder).is_success
    assert (await client.post(CHIPS, content=picture(BLANK, "PNG"))).is_success


@pytest.mark.asyncio
@pytest.mark.parametrize("length", [100, 10**7], ids=["short", "long"])
async def test_a_stalled_upload_gets_a_408_and_frees_its_place(client, monkeypatch, length):
    async def stalling():
        yield b"x"
        await asyncio.Event().wait()

    monkeypatch.setattr(upload_timeout, "STALL_SECONDS", 0.01)
    for _ in range(9):  # more than either lane admits
        response = await client.post(CHIPS, content=stalling(), headers={"content-length": str(length)})
        assert response.status_code == 408


@pytest.mark.asyncio
@pytest.mark.parametrize("length", [100, 10**7], ids=["short", "long"])
async def test_a_trickle_gets_a_408_and_a_slow_link_does_not(client, monkeypatch, length):
    async def in_pieces(body, size):
        for start in range(0, len(body), size):
            await asyncio.sleep(0.05)
            yield body[start : start + size]

    monkeypatch.setattr(upload_timeout, "STALL_SECONDS", 0.5)
    trickle = await client.post(CHIPS, content=in_pieces(bytes(100), 1), headers={"content-length": str(length)})
    body = npy(CHIP)
    headers = {"content-length": str(len(body))} if length == 100 else {}
    slow = await client.post(CHIPS, content=in_pieces(body, len(body) // 15), headers=headers)
    assert (trickle.status_code, slow.status_code) == (408, 200)
