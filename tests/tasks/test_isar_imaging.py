"""POST /v1/isar/image, on points whose places are known and on the textbook aircraft."""

import io

import numpy as np
import pytest
import scipy.io
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.spatial import KDTree

from feedhorn.radar.echoes.echo import LIGHT_SPEED
from feedhorn.radar.isar.focusing import entropy, range_walk
from feedhorn.radar.isar.imaging import Aperture, back_project, range_doppler, tapered
from feedhorn.radar.isar.rotation import sharpest_aperture
from harness.bodies import mat, npy, npz
from harness.products import mat_73
from tests.support.isar import IMAGE, decoded, turning

SHAPE, WIDE = (96, 80), Aperture(0.2, 0.35)
POINTS = [(0, 0), (20, 11), (-25, 17), (9, -30), (-14, -8), (31, -21)]
ECHO = turning(POINTS, SHAPE)


def peaks(image, count):
    """The strongest, as rows and columns from the middle."""
    places = np.argwhere(image == ndimage.maximum_filter(image, 3))
    strongest = places[np.argsort(-image[tuple(places.T)])[:count]]
    return sorted(map(tuple, (strongest - np.array(image.shape) // 2).tolist()))


@pytest.fixture(scope="module")
def form(http):
    def form(content, **options):
        response = http.post(IMAGE, content=content, params={"format": "npy", **options})
        assert response.status_code == 200, response.text
        return np.load(io.BytesIO(response.content)) if options.get("format") == "npz" else decoded(response.content)

    return form


@given(row=st.integers(-30, 30), column=st.integers(-25, 25), beta=st.floats(0, 8), factor=st.integers(1, 3))
def test_both_methods_put_a_point_in_its_place_at_its_amplitude(row, column, beta, factor):
    shape = (factor * SHAPE[0], factor * SHAPE[1])
    images = (
        range_doppler(tapered(turning([(row, column)], SHAPE), beta), shape),
        back_project(tapered(turning([(row, column)], SHAPE, WIDE), beta), shape, WIDE),
    )
    for image in map(np.abs, images):
        assert peaks(image, 1) == [(factor * row, factor * column)]
        assert image.max() == pytest.approx(1, abs=0.02)


def test_a_wide_turn_needs_back_projection_which_finds_the_turn(form):
    echo = turning(POINTS, SHAPE, WIDE)
    result = form(npy(echo), method="back-projection", carrier=10e9, bandwidth=2e9, format="npz")
    assert peaks(np.abs(result["image"]), 6) == sorted(POINTS)
    assert np.diff(result["range_m"]) == pytest.approx(LIGHT_SPEED / 4e9 * 79 / 80)
    assert np.diff(result["cross_range_m"]) == pytest.approx(LIGHT_SPEED / 20e9 / WIDE.turn * 95 / 96, rel=0.02)
    assert entropy(form(npy(echo), focus=False)) > entropy(form(npy(echo))) > entropy(result["image"]) + 0.5


@pytest.mark.parametrize("cells", [0, 7, -9])
def test_the_centre_of_the_turn_is_found_and_keeps_its_range(cells):
    echo = tapered(
        turning(POINTS, SHAPE, WIDE) * np.exp(-2j * np.pi * cells * np.arange(80) / 80).astype(np.complex64), 3
    )
    aperture = sharpest_aperture(echo, WIDE.bandwidth, None)
    assert (aperture.turn, 80 * aperture.centre) == (pytest.approx(WIDE.turn, rel=0.02), pytest.approx(cells, abs=1))
    assert peaks(np.abs(back_project(echo, SHAPE, aperture)), 6) == sorted(
        (row, column + cells) for row, column in POINTS
    )


def test_a_turn_too_small_to_show_gives_no_cross_range(form):
    result = form(npy(ECHO), method="back-projection", carrier=10e9, bandwidth=50e6, format="npz")
    assert list(result) == ["image", "range_m"]


@pytest.mark.parametrize("jitter", [0, 2])
@pytest.mark.parametrize("pulse_axis", [0, 1])
def test_a_moving_target_is_aligned_and_focused(form, jitter, pulse_axis):
    rng, times = np.random.default_rng(0), np.linspace(-1, 1, SHAPE[0])
    cells = 5 * times + 3 * times**2 + rng.uniform(-jitter, jitter, len(times))
    moved = ECHO * np.exp(-2j * np.pi * np.outer(cells, np.arange(80) / 80 + 20.3))
    assert np.std(range_walk(moved.astype(np.complex64)) - cells) < 0.15
    image = form(npy(moved.T if pulse_axis else moved))
    found = np.array(peaks(image, 6))
    assert np.abs(found - found.mean(0) - (sorted(POINTS) - np.mean(POINTS, 0))).max() <= 1
    assert entropy(image) < entropy(form(npy(moved), focus=False)) - 2


PROFILES = np.fft.fftshift(np.fft.ifft(ECHO), 1)
SAME = {
    "npy": (npy(ECHO), {}),
    "complex128 at a huge gain": (npy(ECHO.astype(complex) * 1e200), {}),
    "npz": (npz(echo=ECHO, hertz=np.arange(80)), {}),
    "mat 5, among others": (mat(a=ECHO.real, Es=ECHO), {"variable": "Es"}),
    "mat 7.3": (mat_73(X=ECHO), {}),
    "pulses as columns": (npy(ECHO.T), {"pulse_axis": 1}),
    "some of the pulses": (npy(np.vstack([ECHO[::-1], ECHO, ECHO[:9]])), {"pulses": "96:192"}),
    "compressed": (npy(PROFILES), {}),
    "compressed, and said to be": (npy(PROFILES), {"compressed": True}),
    "compressed, range by pulse": (npy(PROFILES.T), {}),
}


@pytest.mark.parametrize("case", SAME)
def test_each_way_to_save_an_echo_gives_its_points(form, case):
    content, options = SAME[case]
    image = form(content, **options)
    assert (image.shape, image.dtype) == (SHAPE, np.float32)
    assert peaks(image, 6) == sorted(POINTS)


def test_level_4_and_the_picture(form):
    scipy.io.savemat(buffer := io.BytesIO(), {"note": "words", "X": ECHO}, format="4")
    picture = form(buffer.getvalue(), format="png", oversample=2)
    assert (picture.shape, picture.dtype, picture.max(), np.median(picture)) == ((192, 160), np.uint8, 255, 0)
    assert peaks(picture.astype(int), 6) == sorted((2 * row, 2 * column) for row, column in POINTS)


@pytest.mark.parametrize(
    ("options", "shape"),
    [
        ({}, (512, 512)),
        ({"oversample": 1}, SHAPE),
        ({"carrier": 10e9, "bandwidth": 50e6, "turn": np.degrees(0.0025)}, (1231, 512)),  # 570 m by 237 m
    ],
)
def test_a_picture_is_square_or_true_to_scale_with_its_points_in_place(form, options, shape):
    picture = form(npy(ECHO), format="png", **options)
    assert picture.shape == shape
    rows, columns = np.rint(np.multiply(POINTS, shape) / SHAPE + np.array(shape) // 2).astype(int).T
    assert picture[rows, columns].min() > 250
    assert np.mean(picture > 200) < 0.004


def test_a_long_echos_picture_is_kept_small(form):
    assert form(npy(turning([(0, 0)], (4096, 16))), format="png", focus=False).shape == (2048, 2048)


@pytest.mark.parametrize(
    ("echo", "options", "reading"),
    [
        (ECHO, {}, "An echo of 96 pulses (rows) by 80 frequencies. Pulses 0:96 were imaged."),
        (PROFILES.T, {"pulses": "8:72"}, "An echo of 96 pulses (columns) by 80 range cells. Pulses 8:72 were imaged."),
        (ECHO * np.exp(1j * np.linspace(-5, 5, 96)[:, None] ** 2), {}, "imaged, after motion compensation."),
    ],
    ids=["plain", "compressed", "moving"],
)
def test_the_reply_says_how_the_echo_was_read(http, echo, options, reading):
    assert http.post(IMAGE, content=npy(echo), params=options).headers["Feedhorn-Reading"].endswith(reading)


REFUSED = {
    "real": (npy(np.abs(ECHO)), {}, 422, "real-valued"),
    "NaN": (npy(ECHO * np.nan), {}, 422, "not finite"),
    "a vector": (npy(ECHO[0]), {}, 422, "shape"),
    "two matrices": (npz(a=ECHO, b=ECHO), {}, 422, "variable=NAME"),
    "pulses past the end": (npy(ECHO), {"pulses": "0:200"}, 422, "(96, 80)"),
    "pulses backwards": (npy(ECHO), {"pulses": "50:20"}, 422, "two or more"),
    "pulses as a number": (npy(ECHO), {"pulses": "64"}, 422, "FIRST:END"),
    "no band": (npy(ECHO), {"method": "back-projection"}, 422, "needs carrier"),
    "too fine": (npy(np.tile(ECHO, (4, 4))), {"oversample": 16}, 413, "limit"),
    "text": (b"words", {}, 415, "unknown format"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_bad_input_is_refused_with_its_cause(http, case):
    content, options, status, cause = REFUSED[case]
    response = http.post(IMAGE, content=content, params=options)
    assert response.status_code == status, response.text
    assert cause in response.json()["detail"]


def test_zeros_give_a_black_picture(form):
    assert not form(npy(0 * ECHO), format="png").any()


@pytest.mark.parametrize(("name", "shape"), [("Yak42", (256, 256)), ("mig25", (512, 64)), ("scat_field", (512, 128))])
def test_each_aircraft_is_sharp_with_no_options(form, real_data, name, shape):
    content = (real_data / f"echo/{name}.mat").read_bytes()
    image = form(content)
    assert image.shape == shape  # all three have their pulses as columns
    assert np.exp(entropy(image)) < 0.08 * image.size
    assert entropy(image) <= entropy(form(content, focus=False))
    rows, columns = np.nonzero(form(content, format="png") > 160)
    assert 0.6 < np.ptp(rows) / np.ptp(columns) < 1.6  # an aircraft is about as wide as it is long


def test_the_scatterers_of_scat_field_are_where_its_file_says(form, real_data):
    path = real_data / "echo/scat_field.mat"
    result = form(
        path.read_bytes(), method="back-projection", carrier=3.254e9, bandwidth=508e6, oversample=4, format="npz"
    )
    variables, image = scipy.io.loadmat(path), np.abs(result["image"])
    # The echo is of these points at 1.107 times their listed size: that scale best matches its first range profile.
    truth = 1.107 * np.unique(variables["Xc"][0] + 1j * variables["Yc"][0])
    rows, columns = (np.array(peaks(image, len(truth))) + np.array(image.shape) // 2).T
    found = result["range_m"][columns] + 1j * result["cross_range_m"][rows]
    # The file states neither the heading nor the range origin, so the shape may turn and shift, but not stretch.
    tree, turns = KDTree((truth - truth.mean())[:, None].view(float)), np.exp(1j * np.radians(np.arange(0, 360, 0.25)))
    errors = min((tree.query(((found - found.mean()) * turn)[:, None].view(float))[0] for turn in turns), key=np.mean)
    assert errors.max() < 0.3  # a range cell
