"""The logic of GPU workers, on networks that run on the CPU."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from feedhorn.bundles.catalog import Catalog
from feedhorn.core.tiles import Tiler
from feedhorn.errors import OutOfDeviceMemory
from feedhorn.io.sources.files import local_files
from feedhorn.runtime import engine as engines
from feedhorn.runtime.batching import DeviceLane
from feedhorn.runtime.network import Network
from feedhorn.settings import Settings
from feedhorn.tasks import task_of
from feedhorn.tasks.base import FileReply, MemoryReply
from feedhorn.tasks.polsar.classifier import Classifier
from feedhorn.tasks.trial import try_out
from tests.support.samples import check_sample_reply, sample_options
from tests.support.scenes import MODEL, in_memory, sized


class Device:
    """Doubles its input, once it is let go."""

    def __init__(self, room=10**9):
        self.shapes, self.room, self.started, self.free = [], room, threading.Event(), threading.Event()

    def __call__(self, batch):
        self.started.set()
        self.free.wait()
        if len(batch) > self.room:
            raise OutOfDeviceMemory
        self.shapes.append(batch.shape)
        return 2 * batch


def rows(count, value, width=3):
    return np.full((count, width), value, np.float32)


@pytest.mark.asyncio
async def test_what_queues_while_the_device_works_shares_a_padded_batch_by_shape():
    device = Device()
    lane, inputs = DeviceLane(device), [rows(2, 1), rows(1, 2, width=5), rows(3, 3), rows(1, 4)]
    first = lane.awaited(rows(1, 9))
    device.started.wait()
    calls = [lane.awaited(given) for given in inputs]
    lane.awaited(rows(40, 0)).cancel()
    await asyncio.sleep(0)
    device.free.set()
    await first
    for given, output in zip(inputs, await asyncio.gather(*calls), strict=True):
        np.testing.assert_array_equal(output, 2 * given)
    assert device.shapes == [(1, 3), (8, 3), (1, 5)]


def test_out_of_memory_shrinks_the_batch_for_good():
    lane, given = DeviceLane(device := Device(room=5)), np.arange(66, dtype=np.float32).reshape(22, 3)
    device.free.set()
    np.testing.assert_array_equal(lane(given), 2 * given)
    assert [shape[0] for shape in device.shapes] == [4] * 5 + [2]
    device.room = 0
    with pytest.raises(OutOfDeviceMemory):
        lane(rows(1, 0))


def test_a_failed_allocation_of_onnx_runtime_is_recognised(engine):
    network = Network(engine.catalog.get(MODEL).weights())

    class Full:
        def run(self, *_):
            raise RuntimeError("bfc_arena.cc:376 Failed to allocate memory for requested buffer of size 1048576")

    network._session = Full()
    with pytest.raises(OutOfDeviceMemory):
        network(rows(1, 0))


@pytest.fixture(scope="module")
def as_gpu(data_dir):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(engines, "Network", lambda weights, _: Network(weights))
        engine = engines.Engine(Settings(threads=4), "cuda:0")
        yield engine
        engine.close()


@pytest.mark.parametrize("name", Catalog().bundles)
def test_each_model_takes_batches_and_gives_its_sample_on_the_lane(as_gpu, name):
    bundle = as_gpu.catalog.get(name)
    predict = task_of(bundle).predict

    def run(_):
        with as_gpu.workspace() as workspace:
            reply = predict.run(
                local_files([bundle.sample]), predict.options.parse(sample_options(bundle)), as_gpu, workspace
            )
            if isinstance(reply, FileReply | MemoryReply):
                return reply.path.read_bytes() if isinstance(reply, FileReply) else reply.content
            return reply.model_dump_json()

    assert not bundle.manifest.sha256 or Network(bundle.weights()).takes_batches
    with ThreadPoolExecutor(5) as pool:
        for reply in pool.map(run, range(5)):
            check_sample_reply(bundle, reply)


def test_large_scenes_meet_only_the_shapes_of_the_warm_up_and_give_the_same_map(as_gpu, engine, workspace):
    lane, shapes = as_gpu.model(MODEL).network, []
    network, lane._network = lane._network, lambda batch: shapes.append(batch.shape) or network(batch)
    try_out(as_gpu, as_gpu.catalog.get(MODEL))
    warmed = set(shapes)
    for scene in (in_memory(sized(700, 1301)), in_memory(sized(1203, 650))):
        found = Classifier.of(as_gpu.model(MODEL)).classify(scene, replace(workspace, tiler=Tiler(fixed=True)))
        assert np.mean(found.labels == Classifier.of(engine.model(MODEL)).classify(scene, workspace).labels) > 0.9999
    assert set(shapes) == warmed
