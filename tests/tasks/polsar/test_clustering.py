"""The models that need no labels."""

import numpy as np
import pytest

from feedhorn.radar.scenes.polarimetry import to_matrices
from feedhorn.radar.scenes.simulation import speckled_scene
from feedhorn.radar.scenes.wishart import discriminants
from harness.bodies import npy
from tests.support import dual_pol
from tests.support.fields import LAYOUT, MEANS, simulated
from tests.support.scenes import sized

DIAGONALS = {"surface": (1, 0.1, 0.03), "double bounce": (0.1, 2, 0.1), "volume": (0.5, 0.25, 0.25)}
MECHANISMS = {key: np.array([a, 0, 0, 0, 0, b, 0, 0, c]) for key, (a, b, c) in enumerate(DIAGONALS.values(), 1)}
BOTH = pytest.mark.parametrize("model", ["clusters", "h-alpha-wishart"])


def scene(layout, looks=4):
    return speckled_scene(np.asarray(layout, np.uint8), MECHANISMS, looks, np.random.default_rng(0))


def purity(labels, truth):
    return sum(np.bincount(truth[labels == key]).max() for key in np.unique(labels)) / truth.size


@BOTH
@pytest.mark.parametrize("looks", [1, 8])
def test_each_mechanism_has_its_name_in_every_tile(post, classify, model, looks):
    layout = np.tile(np.arange(1, 4).repeat(120), (300, 2))
    body = npy(scene(layout, looks))
    legend, labels = post(body, model=model, format="json").json(), classify(body, model=model)
    assert legend["familiar_share"] is None
    assert len({entry["color"] for entry in legend["classes"]}) == len(legend["classes"]) <= 16
    for key, name in enumerate(DIAGONALS, 1):
        ids = [entry["id"] for entry in legend["classes"] if name in entry["name"]]
        assert np.isin(labels[layout == key], ids).mean() > 0.75


def test_clusters_are_the_default_for_any_scene(http, post, classify):
    legend = http.post("/v1/polsar/classify?format=json&clusters=3", content=dual_pol.tiff(dual_pol.powers())).json()
    assert (legend["model"], len(legend["classes"])) == ("clusters", 3)
    assert legend["classes"][0]["name"] == "1: VV -20 dB, VH -30 dB"
    for body in (dual_pol.tiff(dual_pol.powers()), dual_pol.season(2020, dates=12)):
        assert purity(classify(body, model="clusters", clusters=3), LAYOUT) > 0.95
    assert "unlike `clusters`" in post(dual_pol.tiff(dual_pol.powers()), model="h-alpha-wishart").json()["detail"]
    assert "is for the model" in post(npy(simulated(seed=1)), clusters=3).json()["detail"]


@BOTH
def test_the_gain_is_free(classify, model):
    plain, scaled = (classify(npy(simulated(seed=1) * gain), model=model) for gain in (1, 2.0**30))
    assert np.mean(plain == scaled) > 0.95


@BOTH
@pytest.mark.parametrize(("side", "rows"), [(300, 0), (300, 1), (1500, 0), (1500, 20)])
def test_a_scene_with_little_data(classify, model, side, rows):
    t3 = np.zeros((9, side, side), np.float32)
    t3[:, 200 : 200 + rows, 100 : 100 + rows] = scene(np.full((rows, rows), 2))
    np.testing.assert_array_equal(classify(npy(t3), model=model) > 0, t3[0] > 0)


@BOTH
def test_a_bbox_has_the_clusters_of_the_whole_scene(classify, model):
    body = npy(sized(200, 260))
    np.testing.assert_array_equal(
        classify(body, model=model, bbox="70,150,130,90"), classify(body, model=model)[90:150, 70:130]
    )


def test_decibels_give_the_clusters_of_power(classify):
    power = np.tile(dual_pol.powers(), (1, 2, 2))
    plain, from_decibels = (
        classify(dual_pol.tiff(values), model="clusters") for values in (power, dual_pol.decibels(power))
    )
    assert np.mean(plain == from_decibels) > 0.995


def test_pure_targets(classify):
    t3 = np.zeros((9, 20, 40), np.float32)
    t3[0, :, :20] = t3[5, :, 20:] = 1
    assert classify(npy(t3), model="h-alpha-wishart")[10, [5, 35]].tolist() == [1, 41]


def test_the_discriminants_are_the_wishart_distance():
    centres, pixels = np.array([*MEANS.values()]).T, simulated(seed=1)[:, 0]
    weights, biases = discriminants(centres)
    matrices = to_matrices(centres)
    traces = np.einsum("kij,pji->pk", np.linalg.inv(matrices), to_matrices(pixels)).real
    np.testing.assert_allclose(pixels.T @ weights.T + biases, -np.log(np.linalg.det(matrices).real) - traces, atol=1e-3)
