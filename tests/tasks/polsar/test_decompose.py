"""Decompositions and speckle filters, against closed forms, plain NumPy and PolSARpro."""

import io

import numpy as np
import pytest
from PIL import Image
from rasterio.io import MemoryFile
from scipy.ndimage import uniform_filter

from feedhorn.radar.scenes.decompositions import bands_of, products_of
from feedhorn.radar.scenes.eigen import h_a_alpha
from feedhorn.radar.scenes.polarimetry import QUAD_POL, plane_views, span, to_matrices
from feedhorn.radar.scenes.quad_pol import freeman_durden, null_angles, zhou
from feedhorn.radar.scenes.simulation import speckled_scene
from feedhorn.radar.scenes.speckle import Filter, refined_lee
from harness.bodies import npy, zipped
from tests.support.fields import MEANS, simulated
from tests.support.scenes import PAULI, T3, files_of, load, sized


def planes(matrices):
    return np.array(plane_views(np.asarray(matrices, complex)), np.float32)


def random_matrices(looks, count=2000):
    rng = np.random.default_rng(looks)
    vectors = rng.normal(size=(count, 3, 2 * looks)).view(complex) * rng.lognormal(0, 1, (count, 3, 1))
    return vectors @ vectors.conj().swapaxes(1, 2) * 10 ** rng.uniform(-12, 12, (count, 1, 1))


@pytest.mark.parametrize(
    ("diagonal", "expected"),
    [
        ((1, 0, 0), (0, 0, 0)),
        ((0, 3, 0), (0, 0, 90)),
        ((1, 1, 1), (1, 0, 60)),
        ((1, 1, 0), (np.log(2) / np.log(3), 1, 45)),
        ((0, 1, 1), (np.log(2) / np.log(3), 1, 90)),
        ((2, 1, 1), (0.94639, 0, 45)),
        ((1, 2, 1), (0.94639, 0, 67.5)),
        ((0.3, 0.2, 0.5), (0.93723, 0.2, 63)),
        ((0, 0, 0), (np.nan,) * 3),
    ],
)
def test_diagonal_matrices(decompose, diagonal, expected):
    bands = load(decompose(npy(np.tile(np.diag(diagonal).astype("c8"), (12, 13, 1, 1)))).content)
    np.testing.assert_allclose(bands.reshape(3, -1).T, np.tile(expected, (156, 1)), atol=1e-4)


def test_pure_targets(decompose):
    alphas = np.linspace(0, np.pi / 2, 120).reshape(10, 12)
    vectors = np.stack([np.cos(alphas), np.sin(alphas) * np.exp(0.7j), 0 * alphas], -1)
    entropy, anisotropy, alpha = load(
        decompose(npy(vectors[..., None] * vectors[..., None, :].conj()), window=1).content
    )
    assert entropy.max() < 1e-5
    assert not anisotropy.any()
    np.testing.assert_allclose(alpha, np.degrees(alphas), atol=0.02)


@pytest.mark.parametrize("looks", [2, 3, 20])
def test_the_closed_form_agrees_with_lapack(looks):
    t3 = planes(random_matrices(looks))
    t3[8, :100] -= 0.02 * span(t3)[:100]  # some that are not positive semidefinite
    values, vectors = np.linalg.eigh(to_matrices(t3))
    shares = values.clip(0) / values.clip(0).sum(1, keepdims=True)
    entropy, anisotropy, alpha = h_a_alpha(t3)
    np.testing.assert_allclose(entropy, -(shares * np.log(shares + 1e-300)).sum(1) / np.log(3), atol=1e-5)
    np.testing.assert_allclose(alpha, (shares * np.degrees(np.arccos(abs(vectors[:, 0])))).sum(1), atol=0.02)
    clear = shares[:, 1] > 1e-5
    minor, middle = shares[clear, :2].T
    np.testing.assert_allclose(anisotropy[clear], (middle - minor) / (middle + minor), atol=1e-3)


def test_turning_by_a_null_angle_zeroes_its_term():
    matrices = random_matrices(4)
    for angle, part in zip(np.radians(null_angles(planes(matrices))), (np.real, np.imag), strict=True):
        turned = np.cos(2 * angle) * matrices[:, 0, 1] + np.sin(2 * angle) * matrices[:, 0, 2]
        assert np.abs(part(turned) / np.trace(matrices, axis1=1, axis2=2)).max() < 1e-6


def test_zhous_features():
    matrix = [[4, 1 + 1j, 0.5], [1 - 1j, 4, 2j], [0.5, -2j, 2]]
    expected = [10, 0.4, 0.2, 2**0.5 / 4, 0.5 / 8**0.5, 2 / 8**0.5]
    np.testing.assert_allclose(zhou(planes([matrix]))[:, 0], expected, rtol=1e-6)


@pytest.mark.parametrize(("surface", "beta", "double", "alpha"), [(2, 0.6 + 0.1j, 0.3, -1), (0.2, 1, 3, -0.7 + 0.2j)])
def test_freeman_durden_recovers_its_model(surface, beta, double, alpha):
    def bounce(ratio):
        return np.outer([ratio, 0, 1], np.conj([ratio, 0, 1]))

    covariance = surface * bounce(beta) + double * bounce(alpha) + 0.6 * np.array([[3, 0, 1], [0, 2, 0], [1, 0, 3]]) / 3
    expected = [double * (1 + abs(alpha) ** 2), 1.6, surface * (1 + abs(beta) ** 2)]
    np.testing.assert_allclose(freeman_durden(planes([PAULI @ covariance @ PAULI.T]))[:, 0], expected, rtol=1e-5)


def test_freeman_durden_shares_out_the_span():
    t3 = planes(random_matrices(2))
    powers = freeman_durden(t3)
    assert powers.min() >= 0
    np.testing.assert_allclose(powers.sum(0), span(t3), rtol=1e-5)


@pytest.mark.parametrize(
    "edge", [lambda y, x: x > 20, lambda y, x: y > 20, lambda y, x: x > y, lambda y, x: x + y > 40]
)
def test_refined_lee_keeps_an_edge_that_a_boxcar_blurs(edge):
    layout = np.where(edge(*np.indices((40, 40))), 40, 3).astype(np.uint8)
    means = {3: MEANS[3], 40: 8 * MEANS[40]}
    truth, t3 = (
        span(np.moveaxis(np.where(layout[..., None] == 3, *means.values()), -1, 0)),
        speckled_scene(layout, means, 4, np.random.default_rng(0)),
    )
    lee, box, raw = (np.mean(np.log(span(found) / truth) ** 2) for found in (refined_lee(t3, 7, 4), Filter(7)(t3), t3))
    assert lee < min(box, raw) / 4


def test_refined_lee_keeps_the_mean_and_a_point_target():
    t3 = speckled_scene(np.full((99, 99), 3, np.uint8), MEANS, 4, np.random.default_rng(0))
    assert span(refined_lee(t3, 7, 4)).mean() == pytest.approx(span(t3).mean(), rel=0.02)
    t3[:, 50, 50] *= 1000
    assert span(refined_lee(t3, 7, 4))[50, 50] > 0.75 * span(t3)[50, 50]


def test_the_boxcar_averages_around_nodata(decompose):
    t3 = T3.copy()
    t3[:, 10:30, 40:45] = 0
    valid = span(t3) > 0
    sums, counts = (uniform_filter(values, (1, 5, 5), float, mode="constant") for values in (t3, valid[None] * 1.0))
    expected = np.where(valid, sums / counts.clip(0.01), np.nan)
    np.testing.assert_allclose(load(decompose(npy(t3), products="t3").content), expected, atol=1e-7)


@pytest.mark.parametrize("method", ["boxcar", "refined-lee"])
@pytest.mark.parametrize("shape", [(1, 1), (2, 40_000), (400, 500)])
def test_tiles_leave_no_seam(decompose, method, shape):
    t3 = sized(*shape)
    t3[:, 100:300, 200:203] = 0
    found = load(decompose(npy(t3), products="t3", window=9, filter=method).content)
    np.testing.assert_array_equal(found, np.where(span(t3) > 0, Filter(9, method)(t3), np.nan))


def test_bands_come_in_the_order_asked(decompose):
    body = npy(simulated(seed=1))
    response = decompose(body, products="alpha, span,pauli", format="geotiff")
    with MemoryFile(response.content) as file, file.open() as dataset:
        assert dataset.descriptions == ("alpha", "span", "pauli_red", "pauli_green", "pauli_blue")
        assert response.headers["feedhorn-bands"] == ",".join(dataset.descriptions)
        assert np.isnan(dataset.nodata)
        bands = dataset.read()
    assert bands.dtype == np.float32
    np.testing.assert_array_equal(bands[0], load(decompose(body).content)[2])
    np.testing.assert_allclose(bands[1], bands[2:].sum(0), rtol=1e-6)
    assert np.isfinite(load(decompose(body, products=",".join(bands_of(list(products_of(QUAD_POL))))).content)).all()


def test_pictures(decompose):
    t3 = simulated(seed=1)
    t3[:, 0, 0] = 0
    pauli, alpha = (
        np.array(Image.open(io.BytesIO(decompose(npy(t3), products=name, format="png").content)))
        for name in ("pauli", "alpha")
    )
    assert (pauli[20, 20, :3].argmax(), pauli[20, 70, :3].argmax()) == (2, 0)
    assert (pauli[0, 0, 3], pauli[0, 1, 3]) == (0, 255)
    assert alpha[20, 70, :3] == pytest.approx(load(decompose(npy(t3)).content)[2, 20, 70] * 255 / 90, abs=0.51)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"products": "alfa"}, "no product 'alfa'"),
        ({"products": "alpha,h_a_alpha"}, "alpha is asked for twice"),
        ({"products": "zhou", "format": "png"}, "one band or three"),
        ({"window": 4}, "odd"),
        ({"window": 33}, "31"),
    ],
)
def test_bad_options(decompose, options, cause):
    response = decompose(npy(T3), **options)
    assert response.status_code == 422
    assert cause in response.json()["detail"]


def test_agreement_with_polsarpro(decompose, real_data):
    folder = real_data / "polsar/flevoland"
    found = load(decompose(zipped(files_of(folder / "T3")), window=3).content)[:, 9:745]
    for band, name, tolerance in zip(found, ("entropy", "anisotropy", "alpha"), (0.002, 0.005, 0.1), strict=True):
        expected = np.fromfile(folder / f"polsarpro_results/{name}.bin", "<f4").reshape(band.shape)
        assert np.abs(band - expected)[1:-1, 1:-1].max() < tolerance
