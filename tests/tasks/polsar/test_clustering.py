"""The default PolSAR model, which needs no labels."""

import numpy as np
import pytest

from feedhorn.radar.scenes.polarimetry import to_matrices
from feedhorn.radar.scenes.simulation import speckled_scene
from feedhorn.radar.scenes.wishart import discriminants
from harness.bodies import npy
from tests.support.fields import MEANS, simulated

DIAGONALS = {
    "low-entropy surface": (1, 0.03, 0.01),
    "low-entropy double bounce": (0.1, 2, 0.03),
    "medium-entropy surface": (0.3, 0.07, 0.03),
    "high-entropy volume": (0.5, 0.25, 0.25),
    "low-entropy surface, brighter": (10, 0.3, 0.1),
}
MECHANISMS = {key: np.array([a, 0, 0, 0, 0, b, 0, 0, c]) for key, (a, b, c) in enumerate(DIAGONALS.values(), 1)}


@pytest.fixture(scope="module")
def clusters(post):
    return lambda t3, **options: post(npy(t3), model="h-alpha-wishart", **options)


def scene(layout, looks=4):
    return speckled_scene(np.asarray(layout, np.uint8), MECHANISMS, looks, np.random.default_rng(0))


@pytest.mark.parametrize("looks", [1, 4, 16])
def test_each_mechanism_has_its_name_in_every_tile(http, classify, looks):
    layout = np.tile(np.arange(1, 6).repeat(80), (300, 2))
    body = npy(scene(layout, looks))
    legend = http.post("/v1/polsar/classify?format=json", content=body).json()
    names, labels = {entry["id"]: entry["name"] for entry in legend["classes"]}, classify(body, model=legend["model"])
    assert (legend["model"], legend["familiar_share"]) == ("h-alpha-wishart", None)
    counts = [np.bincount(labels[layout == key]) for key in MECHANISMS]
    assert len({count.argmax() for count in counts}) == len(counts)
    for count, name in zip(counts, DIAGONALS, strict=True):
        assert names[count.argmax()].startswith(name.removesuffix("er"))
        assert count.max() > 0.88 * count.sum()


@pytest.mark.parametrize("looks", [1, 4])
@pytest.mark.parametrize("key", MECHANISMS)
def test_one_cover_is_one_cluster(clusters, key, looks):
    shares = [
        entry["share"] for entry in clusters(scene(np.full((90, 90), key), looks), format="json").json()["classes"]
    ]
    assert max(shares) > 0.98


def test_the_gain_is_free(classify):
    plain, scaled = (classify(npy(simulated(seed=1) * gain), model="h-alpha-wishart") for gain in (1, 1e9))
    assert np.mean(plain == scaled) > 0.999


@pytest.mark.parametrize("rows", [0, 1, 20])
def test_a_scene_with_little_data(classify, rows):
    t3 = np.zeros((9, 700, 600), np.float32)
    t3[:, 400 : 400 + rows, 300 : 300 + rows] = scene(np.full((rows, rows), 2))
    np.testing.assert_array_equal(classify(npy(t3), model="h-alpha-wishart") % 8, 3 * (t3[0] > 0))


def test_pure_targets(classify):
    t3 = np.zeros((9, 20, 40), np.float32)
    t3[0, :, :20] = t3[5, :, 20:] = 1
    assert classify(npy(t3), model="h-alpha-wishart")[10, [5, 35]].tolist() == [1, 3]


def test_the_discriminants_are_the_wishart_distance():
    centres, pixels = np.array([*MEANS.values()]).T, simulated(seed=1)[:, 0]
    weights, biases = discriminants(centres)
    matrices = to_matrices(centres)
    traces = np.einsum("kij,pji->pk", np.linalg.inv(matrices), to_matrices(pixels)).real
    np.testing.assert_allclose(pixels.T @ weights.T + biases, -np.log(np.linalg.det(matrices).real) - traces, atol=1e-3)
