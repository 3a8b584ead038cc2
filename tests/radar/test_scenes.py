"""The array maths, against closed forms and slow, plain versions."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from feedhorn.core.tiles import MAX_TILE_PIXELS, blocks, extent, plan_tiles
from feedhorn.radar.accuracy import Confusion
from feedhorn.radar.labelling import best_classes
from feedhorn.radar.scenes.bases import covariance_to_coherency
from feedhorn.radar.scenes.features import COHERENCE_GAIN, LogCoherence
from feedhorn.radar.scenes.polarimetry import plane_views, to_matrices, zero_nodata
from tests.support.scenes import T3, covariance

sizes = st.integers(1, 40)


@pytest.mark.parametrize(
    ("scattering", "diagonal"),
    [((1, 0, 1), (2, 0, 0)), ((1, 0, -1), (0, 2, 0)), ((0, np.sqrt(2), 0), (0, 0, 2))],
    ids=["trihedral", "dihedral", "dihedral at 45 degrees"],
)
def test_canonical_targets_fall_on_the_pauli_axes(scattering, diagonal):
    planes = np.array(plane_views(np.outer(scattering, scattering).astype(complex)[None]), np.float32)
    covariance_to_coherency(planes)
    np.testing.assert_allclose(to_matrices(planes)[0], np.diag(diagonal), atol=1e-6)


def test_c3_to_t3_is_the_change_of_basis():
    planes = covariance(T3).reshape(9, -1)
    covariance_to_coherency(planes)
    np.testing.assert_allclose(planes, T3.reshape(9, -1), atol=1e-6 * T3.max())


def test_nodata_is_zeroed_and_odd_measurements_are_kept():
    good = [2, 0, 0, 0, 0, 1, 0, 0, -1e-8]
    pixels = np.array([good, [*good[:8], np.nan], [np.inf, *good[1:]], [-9999] * 9, [9999] * 9, [1e-30] * 9], "f4")
    planes = pixels.T.copy()
    zero_nodata(planes)
    np.testing.assert_array_equal(planes[:, 0], pixels[0])
    assert not planes[:, 1:].any()


@given(sizes, sizes, st.sampled_from([1, 3, 7]), st.integers(0, 99))
def test_features_are_those_of_the_mean_of_valid_neighbours(height, width, window, seed):
    valid = np.random.default_rng(seed).random((height, width)) > 0.3
    t3, radius, reference = T3[:, :height, :width] * valid, window // 2, (0.01, 0.002, 0.001)
    features = LogCoherence(window, reference)(t3)
    assert not features[:, ~valid].any()
    for y, x in np.argwhere(valid)[::7]:
        near = np.s_[max(y - radius, 0) : y + radius + 1, max(x - radius, 0) : x + radius + 1]
        mean = to_matrices(t3[:, *near][:, valid[near]].mean(axis=1))
        power = mean.diagonal().real
        coherences = (mean / np.sqrt(np.outer(power, power)))[np.triu_indices(3, 1)]
        expected = [*np.log(power / reference), *COHERENCE_GAIN * coherences.view(float), 1]
        np.testing.assert_allclose(features[:, y, x], expected, atol=1e-4)


def test_features_stay_finite_on_extreme_values():
    t3 = np.zeros((9, 1, 3), np.float32)
    t3[0], t3[1], t3[8] = (1e-24, 1, 9e29), (1, 9e29, -9e29), (0, -0.5, 0)
    assert np.abs(LogCoherence(3, (1e-3, 1e-3, 1e-3))(t3)).max() < 10


@given(sizes, sizes, st.sampled_from([1, 2, 4]), st.integers(0, 99))
def test_labels_are_the_argmax_of_the_scores_that_training_enlarges(height, width, stride, seed):
    scores = np.random.default_rng(seed).standard_normal((5, height, width), np.float32)
    ids = np.array([3, 1, 200, 7, 255], np.uint8)
    enlarged = torch.nn.functional.interpolate(torch.from_numpy(scores)[None], scale_factor=stride, mode="bilinear")
    window = slice(height // 2, height * stride), slice(width // 3, width * stride)
    np.testing.assert_array_equal(best_classes(scores, stride, window, ids), ids[enlarged[0].argmax(0).numpy()][window])


@given(st.integers(1, 3000), st.integers(1, 3000), st.integers(0, 180), st.sampled_from([1, 8, 16]), st.integers(1, 8))
def test_tiles_cover_once_with_their_halo_on_one_grid(height, width, halo, alignment, threads):
    tiles = plan_tiles((height, width), halo, alignment, threads)
    covered = np.zeros((height, width), np.uint8)
    for tile in tiles:
        covered[tile.core] += 1
        for window, core, size in zip(tile.window, tile.core, (height, width), strict=True):
            assert window.start % alignment == window.stop % alignment == 0
            assert 0 <= window.start <= max(core.start - halo, 0)
            assert min(core.stop + halo, size) <= window.stop < size + alignment
    assert (covered == 1).all()
    (shape,) = {extent(tile.window) for tile in tiles}
    assert shape[0] * shape[1] <= MAX_TILE_PIXELS


@given(st.integers(1, 300), st.integers(1, 300), sizes, sizes, st.integers(500, 5000))
def test_blocks_cover_once_in_whole_units(height, width, unit_height, unit_width, pixels):
    covered = np.zeros((height, width), np.uint8)
    for rows, columns in blocks((height, width), (unit_height, unit_width), pixels):
        assert rows.start % unit_height == columns.start % unit_width == 0
        covered[rows, columns] += 1
    assert (covered == 1).all()


def test_accuracy_figures_of_a_worked_example():
    truth, predicted = np.repeat([0, 0, 1, 1], [20, 10, 5, 15]), np.repeat([0, 1, 0, 1], [20, 10, 5, 15])
    confusion = Confusion.of(("a", "b", "absent"), truth, predicted)
    assert confusion.class_accuracy == pytest.approx({"a": 2 / 3, "b": 3 / 4})
    assert confusion.metrics == pytest.approx({"overall_accuracy": 0.7, "average_accuracy": 17 / 24, "kappa": 0.4})
