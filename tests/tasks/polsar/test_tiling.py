"""Tiles leave no seam, labels are local, and any shape works."""

import numpy as np
import pytest

from feedhorn.core.tiles import plan_tiles
from feedhorn.tasks.polsar.classifier import Classifier
from harness.bodies import geotiff, npy
from tests.support.scenes import MODEL, in_memory, sized


@pytest.fixture
def classifier(engine):
    return Classifier.of(engine.model(MODEL))


def shuffled(height, width):
    """Every pixel from a random class, so that labels are close calls and the least change in context shows."""
    pixels = sized(height, width).reshape(9, -1)
    return np.random.default_rng(0).permutation(pixels, axis=1).reshape(9, height, width)


@pytest.mark.parametrize("shape", [(701, 933), (3, 40_000), (1500, 97)])
def test_tiles_give_the_map_of_one_piece(classifier, workspace, shape):
    t3 = shuffled(*shape)
    t3[:, 200:420, 50:500] = 0
    scene, tiling = in_memory(t3), classifier.tiling
    (whole,) = plan_tiles(shape, tiling.halo, tiling.alignment, max_pixels=10**9)
    expected = classifier.classify_tile(scene.read(whole.window), whole)["labels"]
    tiles = plan_tiles(shape, tiling.halo, tiling.alignment, max_pixels=60_000)
    assert len(tiles) > 2
    for tile in tiles:
        np.testing.assert_array_equal(
            classifier.classify_tile(scene.read(tile.window), tile)["labels"], expected[tile.core]
        )
    np.testing.assert_array_equal(classifier.classify(scene, workspace).labels, expected)


def test_a_label_does_not_depend_on_far_pixels(classify, classifier):
    t3, near = shuffled(500, 700), 200 + classifier.tiling.halo
    changed = t3.copy()
    changed[:, near:] *= 1000
    changed[:, :, near:] = np.nan
    np.testing.assert_array_equal(classify(npy(changed))[:200, :200], classify(npy(t3))[:200, :200])


@pytest.mark.parametrize("shape", [(1, 1), (1, 2), (2, 1), (7, 5), (1, 70_001), (70_001, 1), (513, 1025)])
def test_any_shape(classify, post, shape):
    body = geotiff(sized(*shape))
    labels = classify(body)
    assert labels.shape == shape
    assert labels.all()
    assert [post(body, format=name).status_code for name in ("geotiff", "png", "json")] == [200] * 3
