"""Physical optics against closed forms and reference data, and the conventions of an echo."""

import io
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from feedhorn.radar.echoes.echo import LIGHT_SPEED
from feedhorn_training.echoes.simulated import ELEVATIONS
from feedhorn_training.echoes.simulators.bodies import CLASSES, frustum, spheroid
from feedhorn_training.echoes.simulators.centres import Centres
from feedhorn_training.echoes.simulators.diffraction import ACROSS, ALONG
from feedhorn_training.echoes.simulators.echoes import (
    PAPER_TEST,
    PAPER_TRAINING,
    RADAR,
    Precession,
    moved,
    noisy,
    paper_motions,
    points,
)
from feedhorn_training.echoes.simulators.physical_optics import backscatter
from feedhorn_training.echoes.simulators.solvers import Grid, Mesh
from tests.support.echoes import MOTION, signature

PLAUSIBLE_HZ = RADAR.frequencies(5)
WAVELENGTHS = LIGHT_SPEED / PLAUSIBLE_HZ
RIMMED = replace(CLASSES["flat_cone_cylinder"], cone=0.7, cylinder=2)


def rcs(body, degrees, hertz=PLAUSIBLE_HZ):
    return np.abs(body.backscatter(np.radians([degrees]), np.asarray(hertz))[0]) ** 2


def plate_rcs(width, height, degrees, hertz):
    """Turned about its height."""
    across, weights = np.polynomial.legendre.leggauss(200)
    angles = np.radians(degrees)
    patches = [(across * width / 2 * np.sin(angle), weights * width / 2 * height * np.cos(angle)) for angle in angles]
    return np.abs(backscatter(patches, np.asarray(hertz), width)) ** 2


@given(radius=st.floats(0.1, 0.5), degrees=st.floats(0, 180))
def test_a_sphere_from_any_side(radius, degrees):
    ka = 2 * np.pi * radius / WAVELENGTHS
    exact = np.pi * radius**2 * (1 - np.sin(2 * ka) / ka + (np.sin(ka) / ka) ** 2)  # the whole integral
    np.testing.assert_allclose(rcs(spheroid(2 * radius, radius), degrees), exact, rtol=0.02)


def test_plates_face_on():
    np.testing.assert_allclose(rcs(frustum(1, 0.3, 0.3), 0), 4 * np.pi * (np.pi * 0.3**2 / WAVELENGTHS) ** 2, rtol=1e-4)
    np.testing.assert_allclose(
        plate_rcs(0.3, 0.2, [0], PLAUSIBLE_HZ)[0], 4 * np.pi * (0.06 / WAVELENGTHS) ** 2, rtol=1e-4
    )


def test_a_cylinder_broadside():
    np.testing.assert_allclose(rcs(frustum(1.5, 0.35, 0.35), 90), 2 * np.pi * 0.35 * 1.5**2 / WAVELENGTHS, rtol=0.01)


@pytest.mark.parametrize(
    ("name", "cone", "round_base"),
    [("flat_cone", 2, 0), ("flat_cone_cylinder", 1.3, 0), ("round_cone", 2, 1), ("round_cone_cylinder", 1.3, 1)],
)
def test_each_class_is_a_plain_sum_over_its_surface(name, cone, round_base):
    """Another way to the same field: the radius at each height above the base plane, on an even grid."""
    half_angle, aspect, k = np.arctan(0.35 / cone), np.radians(23), 2 * np.pi * 10e9 / LIGHT_SPEED
    centre = 2 - 0.03 / np.sin(half_angle)
    heights = np.linspace(-0.35 * round_base, centre + 0.03, 24_001)
    radii = np.minimum((2 - heights) * np.tan(half_angle), 0.35)
    radii = np.where(heights < 0, np.sqrt(np.abs(0.35**2 - heights**2)), radii)
    nose = heights > centre + 0.03 * np.sin(half_angle)
    radii = np.where(nose, np.sqrt(np.abs(0.03**2 - (heights - centre) ** 2)), radii)
    height, radius = ((values[1:] + values[:-1])[:, None] / 2 for values in (heights - 0.6, radii))
    facing = np.cos((np.arange(300) + 0.5) * np.pi / 300)
    areas = (np.diff(heights)[:, None] * np.sin(aspect) * facing - np.diff(radii)[:, None] * np.cos(aspect)) * radius
    ranges = -height * np.cos(aspect) - radius * np.sin(aspect) * facing
    field = -1j * k / np.sqrt(np.pi) * np.sum(areas.clip(0) * np.exp(-2j * k * ranges)) * 2 * np.pi / 300
    assert CLASSES[name].body.backscatter(np.array([aspect]), np.array([10e9]))[0, 0] == pytest.approx(field, rel=0.02)


def rim_coefficient(body):
    """Of the base of `RIMMED`, at 30 degrees."""
    hertz, rim = RADAR.frequencies(201), 0.6 * np.cos(np.pi / 6) - 0.35 / 2
    field = body.backscatter(np.radians([30]), hertz)[0]
    at_rim = np.average(field * np.exp(4j * np.pi * hertz * rim / LIGHT_SPEED), weights=np.hanning(201))
    return abs(at_rim) / np.sqrt(0.35 * 0.03 / np.pi)


@pytest.mark.parametrize(("polarisation", "keller"), [(ALONG, 0.841), (ACROSS, 0.071)])
def test_the_two_polarisations_of_a_right_angled_rim(polarisation, keller):
    assert rim_coefficient(replace(RIMMED.body, polarisation=polarisation)) == pytest.approx(keller, rel=0.05)
    assert rim_coefficient(Centres(RIMMED, polarisation)) == pytest.approx(keller, rel=0.05)


@pytest.mark.parametrize("gain", [0, 1, 2j])
def test_a_gain_scales_an_edges_return(gain):
    expected = abs(gain) * np.tan(np.pi / 6) / 2
    assert rim_coefficient(Centres(RIMMED, edge_gains=(1, gain))) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("name", CLASSES)
def test_the_centres_are_nearly_all_of_physical_optics(name):
    aspects = np.radians([15, 23, 31])
    exact = CLASSES[name].body.backscatter(aspects, PLAUSIBLE_HZ)
    assert np.linalg.norm(Centres(CLASSES[name]).backscatter(aspects, PLAUSIBLE_HZ) - exact) < 0.1 * np.linalg.norm(
        exact
    )


@pytest.mark.parametrize("name", CLASSES)
def test_three_solvers_agree(name):
    body, aspects = CLASSES[name].body, np.radians([23, 31])
    exact = body.backscatter(aspects, PLAUSIBLE_HZ)
    for solver in (Mesh(body, 256), Grid(body, 0.002)):
        np.testing.assert_allclose(solver.backscatter(aspects, PLAUSIBLE_HZ), exact, atol=0.05 * np.abs(exact).mean())


def test_a_coat_dims_a_sphere_by_its_reflection_coefficient():
    coated = Mesh(spheroid(0.4, 0.2), 128, impedance=0.5)
    np.testing.assert_allclose(rcs(coated, 20), np.pi * 0.2**2 / 9, rtol=0.15)


def reference(path, member):
    """Rows of frequency, two angles and dBsm."""
    return np.loadtxt(io.BytesIO(zipfile.ZipFile(path).read(member)))


def test_the_reference_sphere(real_data):
    backwards = reference(real_data / "rcs/spheres.zip", "IA-Reference Data/ref_rcs.I.A.s7.f6.H.txt")[0]
    assert 10 * np.log10(rcs(spheroid(19.2, 9.6), 0, backwards[:1])[0]) == pytest.approx(backwards[3], abs=0.1)


@pytest.mark.parametrize("case", ["fx1.H", "fx1.V", "f11.H", "f11.V"])
@pytest.mark.parametrize("origin", ["ref", "meas.m1"])
def test_the_reference_plate_within_ten_degrees_of_its_normal(real_data, origin, case):
    table = reference(real_data / "rcs/plates.zip", f"{origin}_rcs.II.B.sx1.{case}.txt")
    hertz, _, degrees, expected = table[table[:, 2] <= 10].T
    found = 10 * np.log10(plate_rcs(10.5 * 0.0254, 6 * 0.0254, degrees, hertz[:1])[:, 0])
    lobes = expected > expected.max() - 15
    tolerance_db = 0.5 if origin == "ref" else 1  # the measurement is up to 0.5 dB from the full-wave reference itself
    assert found[0] == pytest.approx(expected[0], abs=tolerance_db)
    assert np.median(np.abs(found - expected)[lobes]) < tolerance_db


def test_an_echo_is_the_static_return_at_each_pulses_aspect():
    echo = signature("flat_cone").echo(MOTION)
    g, b, times = np.radians(23), np.radians(3), np.arange(101) / 200
    aspects = np.arccos(np.cos(g) * np.cos(b) + np.sin(g) * np.sin(b) * np.cos(2 * np.pi * 2 * times + 1))
    direct = CLASSES["flat_cone"].body.backscatter(aspects, np.linspace(9e9, 11e9, 101))
    np.testing.assert_allclose(echo.wideband, direct, atol=2e-3 * np.abs(direct).mean())
    np.testing.assert_allclose(echo.narrowband, echo.wideband[:, 50], rtol=1e-5)


def test_a_point_has_the_phase_of_its_range():
    echo = moved(points(np.array([[0.5]]), np.ones(1)), 0.25)
    np.testing.assert_allclose(echo.wideband[0], np.exp(-3j * np.pi * RADAR.frequencies(101) / LIGHT_SPEED), atol=1e-5)


@pytest.mark.parametrize("snr_db", [0, 20])
def test_noise_has_the_stated_power_in_each_part(snr_db):
    clean = signature("round_cone").echo(Precession(23, 3, 2, 0), 5000)
    for name, samples in noisy(clean, snr_db, np.random.default_rng(0)).parts.items():
        ratio = np.mean(np.abs(clean.parts[name]) ** 2) / np.mean(np.abs(samples - clean.parts[name]) ** 2)
        assert 10 * np.log10(ratio) == pytest.approx(snr_db, abs=0.2)


def test_the_papers_motions_and_split():
    motions = list(paper_motions("round_cone_cylinder", range(21, 31), np.random.default_rng(0)))
    assert len(motions) == 1210
    assert (motions[0].frequency, motions[0].angle, motions[-1].frequency, motions[-1].angle) == (0.5, 1, 2.5, 2.5)
    for lowest, highest in (*ELEVATIONS, (PAPER_TRAINING[0], PAPER_TRAINING[-1])):
        assert highest < PAPER_TEST[0] or lowest > PAPER_TEST[-1]
