"""The chips' array maths against closed forms and other implementations."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage, stats

from feedhorn.radar.chips.crops import FilteredCrop, median_3x3
from feedhorn.radar.chips.target import RankedTarget, locate
from feedhorn.radar.chips.vmd import decompose
from feedhorn.radar.chips.windows import NO_DATA
from feedhorn_training.chips.datasets.resampling import cubic, grid
from harness.plain_vmd import libvmd
from tests.support.chips import simulated

SEEDS = st.integers(0, 10_000)


def chip(seed, side=128):
    return simulated(seed, side).astype(np.float32)


@pytest.mark.parametrize("shape", [(64, 64), (48, 75)])
def test_vmd_separates_tones(shape):
    rows, columns = np.indices(shape)
    frequencies = np.array([(2, 12), (13, 6), (11, -9)]) / shape
    tones = [size * np.cos(2 * np.pi * (f[0] * rows + f[1] * columns) + size) for size, f in enumerate(frequencies, 2)]
    modes, centres = decompose(sum(tones), modes=3, alpha=500, sweeps=200, tau=0.25, hold_first=False)
    np.testing.assert_allclose(centres, frequencies, atol=1e-4)
    np.testing.assert_allclose(modes, tones, atol=1e-3)


@pytest.mark.parametrize("hold_first", [True, False])
@pytest.mark.parametrize("tau", [0, 0.1])
def test_vmd_agrees_with_libvmd(hold_first, tau):
    image = ndimage.gaussian_filter(chip(1, 64), 0.8, mode="wrap") / 255  # the two differ at the Nyquist frequency
    (modes, centres), (expected, expected_centres) = (
        f(image, 3, 1000, 40, tau, hold_first) for f in (decompose, libvmd)
    )
    np.testing.assert_allclose(modes, expected, atol=2e-4)
    np.testing.assert_allclose(centres, expected_centres, atol=1e-4)


def test_vmd_of_nothing_is_nothing():
    assert not decompose(np.zeros((16, 16), np.float32), 3, 100, 5)[0].any()


@given(SEEDS)
def test_median_filter(seed):
    image = np.random.default_rng(seed).integers(9, size=(7, 11)).astype(np.float32)
    np.testing.assert_array_equal(median_3x3(image), ndimage.median_filter(image, 3)[1:-1, 1:-1])


@given(SEEDS, st.integers(32, 140))
def test_the_filtered_crop_is_padded_and_within_range(seed, side):
    features = FilteredCrop(64, 16, 0.5)(chip(seed, side))
    assert features.shape == (1, 64, 64)
    assert 0 <= features.min() < features.max() <= 1


@given(SEEDS, st.sampled_from([np.sqrt, np.square, np.log1p, lambda values: 7 * values + 100]))
def test_no_stretch_changes_the_ranked_target(seed, stretch):
    np.testing.assert_array_equal(RankedTarget(64)(stretch(chip(seed))), RankedTarget(64)(chip(seed)))


def test_the_ranked_target_is_the_logit_of_the_mean_rank():
    image = chip(0)
    image[60, :] = NO_DATA
    row, column, _ = locate(image, 64)
    square = image[row - 36 : row + 28, column - 32 : column + 32]
    known = square != NO_DATA
    ranks = (stats.rankdata(square[known]) - 0.5) / known.sum()
    features = RankedTarget(64)(image)[0]
    np.testing.assert_allclose(features[known], np.log((ranks + 0.05) / (1.002 - ranks)) / 2, atol=1e-5)
    assert not features[~known].any()


@given(SEEDS, st.integers(-20, 20), st.integers(-20, 20), st.integers(0, 3))
def test_the_target_and_its_shadow_are_found(seed, down, across, turns):
    row, column, found = locate(np.roll(np.rot90(chip(seed), -turns), (down, across), (0, 1)), 64)
    assert np.hypot(row - 64 - down, column - 64 - across) < 4
    assert found == turns


def test_cubic_interpolation_is_exact_for_a_quadratic():
    def surface(rows, columns):
        return 500 + rows**2 - rows * columns + 3 * columns

    rows, columns = grid(12)
    np.testing.assert_allclose(
        cubic(surface(*grid(32)), 0.7 * rows + 0.3, columns - 0.45),
        surface(0.7 * rows + 0.3, columns - 0.45),
        rtol=1e-5,
    )
