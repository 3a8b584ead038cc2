"""The logic of GPU workers, on networks that run on the CPU."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import onnx
import pytest

from feedhorn.bundles.catalog import Catalog
from feedhorn.core.tiles import Tiler
from feedhorn.errors import OutOfDeviceMemory
from feedhorn.io.sources.files import local_files
from feedhorn.runtime import device_network, graphs
from feedhorn.runtime.batching import DeviceBatcher
from feedhorn.runtime.engine import Engine
from feedhorn.runtime.network import Network
from feedhorn.settings import Settings
from feedhorn.tasks import task_of
from feedhorn.tasks.base import FileReply, MemoryReply
from feedhorn.tasks.chips.classifier import classifier_of
from feedhorn.tasks.polsar.classifier import Classifier
from feedhorn.tasks.trial import try_out
from tests.support.chips import simulated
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
    batcher, inputs = DeviceBatcher(device, lambda _: 8), [rows(2, 1), rows(1, 2, width=5), rows(3, 3), rows(1, 4)]
    first = batcher.awaited(rows(1, 9))
    device.started.wait()
    calls = [batcher.awaited(given) for given in inputs]
    batcher.awaited(rows(40, 0)).cancel()
    await asyncio.sleep(0)
    device.free.set()
    await first
    for given, output in zip(inputs, await asyncio.gather(*calls), strict=True):
        np.testing.assert_array_equal(output, 2 * given)
    assert device.shapes == [(8, 3), (8, 3), (8, 5)]


def test_out_of_memory_shrinks_the_batch_for_good():
    batcher, given = (
        DeviceBatcher(device := Device(room=5), lambda _: 16),
        np.arange(66, dtype=np.float32).reshape(22, 3),
    )
    device.free.set()
    np.testing.assert_array_equal(batcher(given), 2 * given)
    assert [shape[0] for shape in device.shapes] == [4] * 6
    device.room = 0
    with pytest.raises(OutOfDeviceMemory):
        batcher(rows(1, 0))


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
        patch.setattr(device_network, "Network", lambda weights, _: Network(weights))
        engine = Engine(Settings(threads=4), "cuda:0")
        yield engine
        engine.close()


@pytest.mark.parametrize("name", Catalog().bundles)
def test_each_model_gives_its_sample_on_the_batcher(as_gpu, name):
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

    with ThreadPoolExecutor(5) as pool:
        for reply in pool.map(run, range(5)):
            check_sample_reply(bundle, reply)


def test_large_scenes_meet_one_shape_and_give_the_same_map(as_gpu, engine, workspace):
    batcher, shapes = as_gpu.model(MODEL).network, []
    network, batcher._network = batcher._network, lambda batch: shapes.append(batch.shape) or network(batch)
    for scene in (in_memory(sized(700, 1301)), in_memory(sized(1203, 650))):
        found = Classifier.of(as_gpu.model(MODEL)).classify(scene, replace(workspace, tiler=Tiler(fixed=True)))
        assert np.mean(found.labels == Classifier.of(engine.model(MODEL)).classify(scene, workspace).labels) > 0.9999
    assert len(set(shapes)) == 1


@pytest.mark.asyncio
async def test_a_model_reaches_the_gpu_at_its_first_use_and_off_the_event_loop(as_gpu, monkeypatch):
    bundle, loaders = replace(as_gpu.catalog.get("mstar-robust")), []
    monkeypatch.setattr(device_network, "Network", lambda *_: loaders.append(threading.current_thread()) or np.copy)
    try_out(as_gpu, bundle)
    assert not bundle.loaded
    for _ in range(2):
        await as_gpu.load(bundle).batched(rows(1, 0))
    assert [thread.name.partition("_")[0] for thread in loaders] == ["feedhorn-device"]


def test_a_batch_is_as_large_as_its_activations_allow(as_gpu):
    batch_rows = as_gpu.model(MODEL).network._batch_rows
    assert batch_rows((10, 640, 640)) == 1 < batch_rows((10, 128, 128)) < batch_rows((10, 16, 16)) == 32


def test_the_mirror_pass_has_one_shape_and_gives_the_same_scores(engine):
    weights, classifier = engine.catalog.get("mstar-robust").weights(), classifier_of(engine.model("mstar-robust"))
    batch = np.stack([classifier.features(simulated(seed).astype(np.float32)) for seed in range(4)])
    steady = onnx.load_model_from_string(graphs.with_steady_shapes(weights))
    threshold = next(node.input[1] for node in steady.graph.node if node.op_type == "Greater")
    for limit in (-1, np.median(classifier.network(batch)[:, -1]), 9):  # all, some and none are mirrored
        models = [onnx.load_model_from_string(weights), steady]
        for model in models:
            tensor = next(tensor for tensor in model.graph.initializer if tensor.name == threshold)
            tensor.CopyFrom(onnx.numpy_helper.from_array(np.array(limit, np.float32), threshold))
        np.testing.assert_allclose(*(Network(model.SerializeToString())(batch) for model in models), atol=1e-5)
    inferred = onnx.shape_inference.infer_shapes(steady).graph
    sizes = {value.name: str(value.type.tensor_type.shape.dim[:1]) for value in (*inferred.input, *inferred.value_info)}
    assert {sizes[node.output[0]] for node in inferred.node if node.op_type == "Conv"} == {sizes["features"]}
