"""The views, on point scatterers of known range and Doppler."""

import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from feedhorn.radar.echoes import views
from feedhorn.radar.echoes.echo import LIGHT_SPEED, Echo, Radar
from feedhorn.radar.echoes.features import EchoViews
from feedhorn_training.echoes.simulators.echoes import RADAR, moved, points
from harness import plain_echo_views
from harness.bodies import npz
from tests.support.echoes import VIEW, simulated

KINDS = ("hrrp", "jtf", "rid")


def moving(ranges, dopplers, amplitudes, radar=RADAR, pulses=101, frequencies=101):
    """Points that pass `ranges` at the middle pulse."""
    times = (np.arange(pulses)[:, None] - pulses // 2) / radar.prf
    speeds = np.array(dopplers) * LIGHT_SPEED / radar.carrier / 2
    return points(np.array(ranges) - speeds * times, np.array(amplitudes), radar, frequencies)


def peak(plot):
    row, column = np.unravel_index(plot.amplitude.argmax(), plot.amplitude.shape)
    return plot.rows.values[row], plot.columns.values[column], plot.amplitude.max()


@given(
    at=st.floats(-2, 2),
    doppler=st.floats(-40, 40),
    radar=st.sampled_from([RADAR, Radar(500, 35e9, 1e9), Radar(150, 16e9, 0.5e9)]),
    pulses=st.integers(30, 90),
    frequencies=st.integers(60, 130),
)
def test_a_point_shows_at_its_range_and_doppler(at, doppler, radar, pulses, frequencies):
    echo, cell = moving([at], [doppler], [3], radar, pulses, frequencies), LIGHT_SPEED / radar.bandwidth / 2
    profiles = views.hrrp(echo, 1024)
    middle = profiles.amplitude[pulses // 2]
    assert profiles.columns.values[middle.argmax()] == pytest.approx(at, abs=cell / 10)
    assert middle.max() == pytest.approx(3, rel=0.01)
    assert peak(views.jtf(echo, 24))[1:] == (pytest.approx(doppler, abs=radar.prf / 200), pytest.approx(3, 0.01))
    found_doppler, found_range, amplitude = peak(views.rid(echo, pulses // 2, 24, 1024))
    assert (found_doppler, found_range) == (
        pytest.approx(doppler, abs=radar.prf / 200),
        pytest.approx(at, abs=cell / 5),
    )
    assert amplitude == pytest.approx(3, rel=0.05)


def test_the_jtf_follows_a_vibrating_point():
    times = np.arange(400) / 200
    echo = points(0.1 * np.sin(2 * np.pi * times)[:, None], np.ones(1))
    plot = views.jtf(echo, 16)
    expected = -2 * 10e9 / LIGHT_SPEED * 0.2 * np.pi * np.cos(2 * np.pi * times)
    np.testing.assert_allclose(plot.columns.values[plot.amplitude.argmax(1)][8:-8], expected[8:-8], atol=2)


def test_the_models_views_agree_with_scipy():
    parts = simulated()
    np.testing.assert_allclose(EchoViews()(Echo(*parts.values(), RADAR))[0], plain_echo_views.views(**parts), atol=1e-3)


@given(cells=st.integers(-64, 64), decades=st.floats(-10, 10), phase=st.floats(0, 7))
def test_the_models_views_ignore_range_gain_and_phase(cells, decades, phase):
    echo, features = Echo(*simulated().values(), RADAR), EchoViews()
    changed = moved(echo, cells * LIGHT_SPEED / features.cell_rate / 2, 10**decades * np.exp(1j * phase))
    np.testing.assert_allclose(features(changed), features(echo), atol=1e-3)


def view(http, variables, status=200, **options):
    response = http.post(VIEW, content=npz(**variables), params=options)
    assert response.status_code == status, response.text
    return response


def test_arrays_come_with_their_axes_in_the_files_units(http):
    radar = Radar(400, 16e9, 1e9)
    variables = {**moving([1.5, -3], [50, -100], [1, 0.5], radar, 80, 64).parts, **vars(radar)}
    rid = np.load(io.BytesIO(view(http, variables, kind="rid", format="npz").content))
    for at, doppler, amplitude in ((1.5, 50, 1), (-3, -100, 0.5)):
        found = rid["amplitude"][np.abs(rid["doppler_hz"] - doppler).argmin(), np.abs(rid["range_m"] - at).argmin()]
        assert found == pytest.approx(amplitude, rel=0.1)
    bare = np.load(io.BytesIO(view(http, variables, kind="rid", format="npy").content))
    np.testing.assert_array_equal(bare, rid["amplitude"])
    assert rid["range_m"][32] == rid["doppler_hz"][64] == 0


def test_rid_is_of_the_instant_asked_for(http):
    variables = moving([0], [40], [1], pulses=401).parts
    for time in (0.25, 1.75):
        rid = np.load(io.BytesIO(view(http, variables, kind="rid", format="npz", time=time).content))
        assert rid["range_m"][rid["amplitude"].max(0).argmax()] == pytest.approx(0.6 * (1 - time), abs=0.05)
    assert "2 s" in view(http, variables, 422, kind="rid", time=2.1).text


@pytest.mark.parametrize("shape", [(1, 2), (7, 3), (101, 101), (20_000, 16), (16, 5000)])
@pytest.mark.parametrize("kind", KINDS)
def test_any_size_gives_a_picture_that_shows_its_peak(http, kind, shape):
    response = view(http, {"wideband": np.ones(shape, np.complex64)}, kind=kind)
    picture = np.asarray(Image.open(io.BytesIO(response.content)).convert("RGB")).astype(int)
    assert response.headers["content-type"] == "image/png"
    assert picture.shape == (600, 800, 3)
    assert (np.abs(picture[60:530, 90:690] - (253, 231, 37)).sum(2) < 80).any()  # the colour map's top


def test_a_narrowband_echo_has_only_a_jtf(http):
    variables = {"narrowband": simulated()["narrowband"]}
    assert np.load(io.BytesIO(view(http, variables, kind="jtf", format="npy").content)).shape == (101, 128)
    assert "kind=jtf" in view(http, variables, 422, kind="rid").text
