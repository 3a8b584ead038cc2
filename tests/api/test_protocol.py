"""The Open Inference Protocol, through NVIDIA's own client."""

import json
from contextlib import closing

import numpy as np
import pytest
import tritonclient.http as triton
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

from feedhorn.bundles.catalog import Catalog
from harness.bodies import npy, npz
from tests.support import echoes, isar
from tests.support.chips import CHIP_MODELS, probabilities, simulated
from tests.support.scenes import MODEL, T3, covariance, load, sized

ROUTE = "/v2/models/mstar-robust/infer"
CHIPS = np.stack([simulated(seed)[:, 4:] for seed in range(20)]).astype(np.float32)
BOTH_WAYS = pytest.mark.parametrize("binary", [True, False], ids=["binary", "JSON"])


@pytest.fixture(scope="module")
def client(server):
    with closing(triton.InferenceServerClient(f"127.0.0.1:{server.port}")) as client:
        yield client


def infer(client, model, tensors, binary=True, **arguments):
    inputs = [triton.InferInput(name, array.shape, np_to_triton_dtype(array.dtype)) for name, array in tensors.items()]
    for given, array in zip(inputs, tensors.values(), strict=True):
        given.set_data_from_numpy(array, binary)
    names = [output["name"] for output in client.get_model_metadata(model)["outputs"]]
    outputs = None if binary else [triton.InferRequestedOutput(name, binary_data=False) for name in names]
    return client.infer(model, inputs, outputs=outputs, **arguments)


def texts(labels):
    return [label.decode() if isinstance(label, bytes) else label for label in labels]


def test_health_and_metadata(client):
    assert client.is_server_live()
    assert client.is_server_ready()
    assert "binary_tensor_data" in client.get_server_metadata()["extensions"]
    assert all(client.is_model_ready(name) and client.is_model_ready(name, "1") for name in Catalog().bundles)
    assert not client.is_model_ready("nope")
    assert not client.is_model_ready(MODEL, "2")
    metadata = client.get_model_metadata("mstar-robust")
    assert metadata["inputs"] == [{"name": "chips", "datatype": "FP32", "shape": [-1, -1, -1]}]
    assert metadata["outputs"][1] == {"name": "probabilities", "datatype": "FP32", "shape": [-1, 10]}


@BOTH_WAYS
@pytest.mark.parametrize(
    ("model", "count"), [("mstar-robust", 20), ("mstar-robust", 1), *((name, 3) for name in CHIP_MODELS)]
)
def test_chips_get_the_classes_of_their_own_route(client, classify_chip, model, count, binary):
    reply = infer(client, model, {"chips": CHIPS[:count]}, binary, request_id="seven")
    expected = [classify_chip(npy(chip), model=model) for chip in CHIPS[:count]]
    assert texts(reply.as_numpy("label")) == [result["label"] for result in expected]
    np.testing.assert_allclose(reply.as_numpy("probabilities"), list(map(probabilities, expected)), atol=1e-5)
    assert list(client.get_model_metadata(model)["classes"].values()) == list(expected[0]["probabilities"])
    assert reply.get_response()["id"] == "seven"


@pytest.mark.parametrize(
    "model", [name for name, bundle in Catalog().bundles.items() if bundle.manifest.task == "polsar"]
)
def test_a_scene_gets_the_map_of_its_own_route(client, classify, model):
    np.testing.assert_array_equal(infer(client, model, {"t3": T3}).as_numpy("labels"), classify(npy(T3), model=model))


@BOTH_WAYS
def test_parameters_are_options(client, classify, binary):
    scene = covariance(sized(200, 300))
    reply = infer(client, MODEL, {"input": scene}, binary, parameters={"matrix": "c3"})
    np.testing.assert_array_equal(reply.as_numpy("labels"), classify(npy(scene), matrix="c3"))
    assert reply.get_response()["parameters"]["familiar_share"] > 0.3


@pytest.mark.parametrize("parts", [("wideband", "narrowband"), ("wideband",)])
@pytest.mark.parametrize("names", [["round_cone"], ["flat_cone", "round_cone"] * 3])
def test_echoes(client, http, parts, names):
    records = [{part: echoes.simulated(name)[part] for part in parts} for name in names]
    batches = {part: np.array([record[part] for record in records], np.complex64) for part in parts}
    reply = infer(client, echoes.MODEL, {part: batch[..., None].view(np.float32) for part, batch in batches.items()})
    [expected] = http.post(echoes.ROUTE, content=npz(**records[0])).json()["results"]
    assert texts(reply.as_numpy("label")) == names
    np.testing.assert_allclose(reply.as_numpy("probabilities")[0], probabilities(expected), atol=1e-5)


@pytest.mark.parametrize("count", [1, 5])
def test_isar_images(client, http, count):
    images = np.stack([np.roll(isar.AMPLITUDE, 9 * index, 0) for index in range(count)]).astype(np.float32)
    masks, confidence = map(infer(client, isar.MODEL, {"images": images}).as_numpy, ("masks", "confidence"))
    np.testing.assert_array_equal(
        masks[-1], load(http.post("/v1/isar/segment?format=npy", content=npy(images[-1])).content)
    )
    assert (masks.shape, confidence.shape) == (images.shape, (count, 2))
    assert confidence.min() > 0.7


def test_a_bad_chip_is_named_by_its_index(client):
    with pytest.raises(InferenceServerException, match=r"chips\[1\] has negative"):
        infer(client, "mstar-robust", {"chips": CHIPS[:2] * np.float32([[[1]], [[-1]]])})


def request(shape=(1, 2, 2), datatype="FP32", **given):
    return {"inputs": [{"name": "chips", "shape": shape, "datatype": datatype, **given}]}


@pytest.mark.parametrize(
    ("body", "tail", "cause"),
    [
        ({}, b"", "inputs"),
        (request((2, 2), data=[1] * 4), b"", "shape"),
        (request((0, 2, 2), data=[]), b"", "not empty"),
        (request((10**9,) * 3, data=[1]), b"", "1 values"),
        (request(data=[1, "a", 1, 1]), b"", "not all FP32"),
        (request(data=[[1, 1], [1]]), b"", "not all FP32"),
        (request(datatype="BYTES", data=["a"] * 4), b"", "must be FP32"),
        (request(parameters={"binary_data_size": 16}), bytes(15), "takes 16 bytes"),
        (request(parameters={"binary_data_size": 16}), bytes(17), "1 bytes more"),
        (request(data=[1] * 4) | {"outputs": [{"name": "logits"}]}, b"", "label, probabilities"),
        (request(data=[1] * 4) | {"parameters": {"colour": "red"}}, b"", "no option 'colour'"),
    ],
)
def test_refusals(http, body, tail, cause):
    header = json.dumps(body).encode()
    response = http.post(ROUTE, content=header + tail, headers={"inference-header-content-length": str(len(header))})
    assert (response.status_code, list(response.json())) == (400, ["error"])
    assert cause in response.json()["error"]
