"""The method of `fit` on simulated scenes: edge-aware features, the perceptron, and the estimate of its accuracy."""

import numpy as np
import pytest

from feedhorn.bundles.manifest import Class, Tiling
from feedhorn.core.tiles import Tile, plan_tiles, whole
from feedhorn.radar.scenes.features import GuidedFeatures
from feedhorn.radar.scenes.guide import HALO, Guide
from feedhorn.radar.scenes.held_out import estimate
from feedhorn.radar.scenes.perceptron import Perceptron
from feedhorn.radar.scenes.polarimetry import QUAD_POL
from feedhorn.radar.scenes.samples import Samples
from feedhorn.radar.scenes.simulation import speckled_scene
from feedhorn.runtime.network import Network
from feedhorn.scenes.scene import array_scene
from feedhorn.tasks.polsar.classifier import Classifier
from feedhorn.tasks.polsar.graphs import dense_graph

WATER, WHEAT, WOOD, TOWN = 1, 2, 3, 4
MEANS = {
    WATER: np.array([0.2, -0.03, 0, 0, 0, 0.02, 0, 0, 0.004]),
    WHEAT: np.array([0.6, -0.1, 0.1, 0, 0, 0.2, 0, 0, 0.06]),
    WOOD: np.array([0.7, 0, 0, 0, 0, 0.4, 0, 0, 0.3]),
    TOWN: np.array([1.2, 0.2, 0, 0, 0, 2, 0, 0, 0.2]),
}


def mosaic(degrees=20, side=160):
    """Square fields of wheat and wood, crossed by canals 4 pixels wide."""
    rows, columns = np.indices((side, side))
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    down, across = rows * cos - columns * sin, rows * sin + columns * cos
    fields = np.where((down // 20 + across // 20) % 2, WHEAT, WOOD)
    return np.where((down % 60 < 4) | (across % 60 < 4), WATER, fields).astype(np.uint8)


def simulated(layout, means=MEANS, seed=0):
    return speckled_scene(layout, means, 4, np.random.default_rng(seed))


def left_half(layout):
    return layout * (np.arange(layout.shape[1]) < layout.shape[1] // 2)


def samples_of(planes, labels):
    return Samples.of(Guide.of(planes, QUAD_POL), labels, Tile(whole(labels.shape), whole(labels.shape)))


def fitted(planes, labels):
    samples = samples_of(planes, labels)
    model = Perceptron.fit(samples.rows, samples.classes, QUAD_POL)
    graph = dense_graph([(model.first, model.first_bias), (model.second, model.second_bias)])
    classes = [
        Class(id=class_id, name=str(class_id), color="#000000") for class_id in np.unique(samples.classes).tolist()
    ]
    tiling = Tiling(halo=HALO, alignment=1, stride=1)
    return Classifier(GuidedFeatures(QUAD_POL), Network(graph), tiling, classes, is_smoothed=True)


def mapped(classifier, planes, layer="classes"):
    window = whole(planes.shape[1:])
    return classifier.classify_tile(planes, Tile(window, window), layer)["labels" if layer == "classes" else "layer"]


@pytest.fixture(scope="module")
def classifier():
    return fitted(simulated(mosaic()), left_half(mosaic()))


def test_tiles_leave_no_seam(classifier):
    planes = simulated(mosaic(side=300), seed=1)
    scene, expected = array_scene(planes), mapped(classifier, planes, "probabilities")
    tiles = plan_tiles(scene.shape, HALO, 1, max_pixels=220**2)
    assert len(tiles) > 3
    for tile in tiles:
        found = classifier.classify_tile(scene.read(tile.window), tile, "probabilities")["layer"]
        np.testing.assert_allclose(found, expected[:, *tile.core], atol=1e-5)


@pytest.mark.parametrize("degrees", [0, 20, 45])
def test_a_narrow_canal_is_kept_at_any_angle(classifier, degrees):
    layout = mosaic(degrees)
    is_right = mapped(classifier, simulated(layout, seed=1)) == layout
    assert is_right[layout == WATER].mean() > 0.9
    assert is_right.mean() > 0.95


def test_nodata_does_not_bleed(classifier):
    layout = np.full((80, 80), WOOD, np.uint8)
    layout[20:60, 20:60] = layout[::7, ::5] = 0
    layout[38:42, 38:42] = WOOD
    np.testing.assert_array_equal(mapped(classifier, simulated(layout)), layout)


def test_a_rare_class_is_not_swamped():
    layout = mosaic()
    layout[20:36, 20:36] = layout[100:116, 120:136] = TOWN
    labels = left_half(layout) * (layout != TOWN)
    labels[[24, 28, 32], [30, 24, 28]] = TOWN
    planes = simulated(layout)
    assert np.mean(mapped(fitted(planes, labels), planes)[100:116, 120:136] == TOWN) > 0.9


def test_a_town_is_known_when_its_streets_run_another_way():
    layout = mosaic()
    layout[:60, :60] = TOWN
    cos, sin = np.cos(np.radians(2 * 22)), np.sin(np.radians(2 * 22))
    turn = np.array([[1, 0, 0], [0, cos, sin], [0, -sin, cos]])
    turned = np.array(QUAD_POL.planes_of(0.35 * turn @ QUAD_POL.matrices(MEANS[TOWN]) @ turn.T))
    found = mapped(fitted(simulated(layout), layout), simulated(layout, {**MEANS, TOWN: turned}, seed=1))
    assert np.mean(found[layout == TOWN] == TOWN) > 0.9


def test_the_map_ignores_how_classes_are_numbered(classifier):
    planes, renumbered = simulated(mosaic()), np.array([0, 9, 200, 5], np.uint8)
    found = mapped(fitted(planes, renumbered[left_half(mosaic())]), planes)
    np.testing.assert_array_equal(found, renumbered[mapped(classifier, planes)])


@pytest.mark.parametrize("side", [128, 256])
def test_the_estimate_holds_for_a_raster_that_is_labelled_all_over(side):
    layout = np.full((side, side), WOOD, np.uint8)
    layout[8:48, 8:48] = layout[72:112, 72:112] = WATER
    labels = layout.copy()
    labels[27:29, 27:29] = labels[91:93, 91:93] = WOOD  # islets too small for the radar to see
    assert estimate(samples_of(simulated(layout), labels), QUAD_POL).overall_accuracy > 0.95


def test_a_single_polygon_gets_no_figure():
    layout = np.repeat(np.array([[WHEAT, WOOD]], np.uint8), 120, axis=0).repeat(120, axis=1)
    assert estimate(samples_of(simulated(layout), layout), QUAD_POL).untested == [WHEAT, WOOD]
