"""However intensities or a C2 are saved, they give the same planes."""

import gzip
import re

import numpy as np
import pytest
import rasterio

from feedhorn.errors import BadInput
from feedhorn.radar.scenes.polarimetry import to_matrices
from harness.bodies import geotiff, mat, npy, npz, tarred, zipped
from harness.products import dimap, envi, gcov
from tests.support.dual_pol import DUAL_POL, ON_GRID, c2, decibels, layer_tiffs, powers, tiff
from tests.support.products import CHANNELS, GRID, T3, products
from tests.support.scenes import covariance, planes_of, snap_geotiff, under

POWER, C2 = powers(), c2()
DB, AMPLITUDE = decibels(POWER), np.sqrt(POWER)
HEIGHT, WIDTH = POWER.shape[1:]
OPERA = "OPERA_L2_RTC-S1_T137-292318-IW1_20211119T015854Z_20250830T120333Z_S1A_30_v1.0_{}.tif"
HYP3 = "S1A_IW_20200101T120000_DVP_RTC30_G_g%suned_ABCD_{}.tif"
ANGLE = np.full((1, HEIGHT, WIDTH), 39, np.float32)
C2_NAMES = ("C11", "C12_real", "C12_imag", "C22")
SWAPPED_C2 = np.stack([C2[3], C2[1], -C2[2], C2[0]])
SNAP_CHANNELS = '<MDATTR name="mds1_tx_rx_polar">VH</MDATTR><MDATTR name="mds2_tx_rx_polar">VV</MDATTR>'


def polsarpro(planes, names, polar_type):
    config = f"Nrow\n{HEIGHT}\n-----\nNcol\n{WIDTH}\n-----\nPolarType\n{polar_type}\n".encode()
    return {f"{name}.bin": plane.tobytes() for name, plane in zip(names, planes, strict=True)} | {"config.txt": config}


INTENSITIES = {
    "power": (tiff(POWER), {}),
    "dB": (tiff(DB), {}),
    "lower case, in the other order": (tiff(DB[::-1], ["vh", "vv"]), {}),
    "Earth Engine's, with an angle": (tiff([*DB.astype(float), ANGLE[0]], ["VV", "VH", "angle"]), {}),
    "beside their ratio": (tiff([POWER[0] / POWER[1], *POWER], ["VV/VH", "VV", "VH"]), {}),
    "hundredths of a dB": (tiff((100 * DB).round().astype(np.int16), scales=[0.01] * 2), {}),
    "amplitude by name": (tiff(AMPLITUDE, ["Amplitude_VV", "Amplitude_VH"]), {}),
    "amplitude by option": (tiff(AMPLITUDE), {"scale": "amplitude"}),
    "unnamed": (tiff(DB[::-1], None), {"channels": "vh,vv"}),
    "unnamed, with one to skip": (tiff([*DB, ANGLE[0]], ["bands"] * 3), {"channels": "VV,VH,-"}),
    "chosen among three": (tiff([POWER[0], *POWER], ["HH", "VV", "VH"]), {"channels": "VV,VH"}),
    "OPERA": (layer_tiffs(OPERA, POWER) | {OPERA.format("mask"): tiff(ANGLE.astype(np.uint8), None)}, {}),
    "HyP3 amplitude": (
        zipped(layer_tiffs(HYP3 % "a", AMPLITUDE) | {(HYP3 % "a").format("dem"): tiff(ANGLE, None)}),
        {},
    ),
    "a folder for each channel": (layer_tiffs("{}/scene.tif", DB), {}),
    "one in dB and one in power": (layer_tiffs("download.{}.tif", [DB[0], POWER[1]]), {}),
    "tar.gz": (tarred(layer_tiffs("./scene_{}.tif", POWER)), {}),
    "gzip": (gzip.compress(tiff(POWER)), {}),
    "SNAP's GeoTIFF": (snap_geotiff(DB[::-1], ["Sigma0_VH_db", "Sigma0_VV_db"]), {}),
    "DIMAP": (dimap({"Sigma0_VH": POWER[1], "Sigma0_VV": POWER[0], "Sigma0_VV_db": DB[0]}), {}),
    "DIMAP, chosen": (
        dimap({"Sigma0_VH": DB[1], "Sigma0_VV": DB[1], "Gamma0_VH": DB[1], "Gamma0_VV": DB[0]}),
        {"variable": "gamma0"},
    ),
    "ENVI files": (envi("Sigma0_VV", POWER[0], "dat") | envi("Sigma0_VH", POWER[1], "dat"), {}),
    "PolSARpro": (polsarpro(POWER, ["I22", "I21"], "pp6"), {}),
    "GCOV": (gcov({"VVVV": POWER[0], "VHVH": POWER[1]}), {}),
    "npy": (npy(DB), {"channels": "VV,VH"}),
    "npy, bands last": (npy(np.moveaxis(POWER, 0, -1)), {"channels": "VV,VH"}),
    "npz": (npz(vv=DB[0], vh=DB[1]), {}),
    "mat": (mat(VV=POWER[0], VH=POWER[1]), {}),
}
MATRICES = {
    "PolSARpro": (polsarpro(C2, C2_NAMES, "pp2"), {}),
    "SNAP": (dimap(dict(zip(C2_NAMES, SWAPPED_C2, strict=True)), SNAP_CHANNELS), {}),
    "GeoTIFF": (tiff(SWAPPED_C2, C2_NAMES), {"channels": "VH,VV"}),
    "unnamed": (tiff(C2, None), {"channels": "VV,VH"}),
    "complex": (npy(to_matrices(C2)), {"channels": "VV,VH"}),
    "GCOV": (gcov({"VVVV": C2[0], "VVVH": C2[1] + 1j * C2[2], "VHVH": C2[3]}), {}),
    "GCOV, conjugate": (gcov({"VVVV": C2[0], "VHVV": C2[1] - 1j * C2[2], "VHVH": C2[3]}), {}),
}
REFUSED = {
    "channels=VV,VH": (tiff(DB, None), {}),
    "channels=.*matrix=c2": (npy(C2), {}),
    "power or amplitude.*scale=": (tiff(AMPLITUDE), {}),
    "tell whether.*scale=": (tiff((1000 * AMPLITUDE).astype(np.uint16)), {}),
    "Give scale=db": (tiff(DB), {"scale": "power"}),
    "said to be in dB": (tiff(POWER), {"scale": "db"}),
    "dB times 100": (tiff((100 * DB).astype(np.int16)), {}),
    "calls VH is the stronger": (tiff(DB, None), {"channels": "VH,VV"}),
    "names 1": (tiff(DB, None), {"channels": "VV"}),
    "needs the dual-pol intensities HH, HV": (tiff(DB), {"channels": "HH,HV"}),
    "one to four of": (tiff(DB), {"channels": "VV,VV"}),
    "same channel.*variable=": (tiff([*DB, *DB], ["Sigma0_VV", "Sigma0_VH", "Gamma0_VV", "Gamma0_VH"]), {}),
    "Zeros fill VH": (tiff([POWER[0], 0 * POWER[1]]), {}),
    "band order is wrong": (tiff(C2[[0, 3, 1, 2]], None), {"matrix": "c2"}),
    "neither calibrated.*OPERA RTC": (zipped({"S1A.SAFE/manifest.safe": b"<a/>", "S1A.SAFE/x.tiff": tiff(DB)}), {}),
    "raw Sentinel-1": ({"s1a-iw-grd-vv-20210119t031653-036201-043ed0-001.tiff": tiff(DB[:1], None)}, {}),
}


@pytest.mark.parametrize("form", INTENSITIES)
def test_intensities(opened, form):
    body, options = INTENSITIES[form]
    scene = opened(body, **options)
    assert (scene.polarimetry.kind, scene.polarimetry.channels) == ("intensities", ("VV", "VH"))
    np.testing.assert_allclose(planes_of(scene), POWER, rtol=2e-3 if "hundredths" in form else 1e-5)


@pytest.mark.parametrize("interleave", ["bsq", "bil", "bip"])
def test_an_envi_file_that_gdal_wrote(opened, tmp_path, interleave):
    profile = {"count": 2, "height": HEIGHT, "width": WIDTH, "dtype": "float32", "interleave": interleave, **ON_GRID}
    with rasterio.open(tmp_path / "scene.dat", "w", "ENVI", **profile) as dataset:
        dataset.write(DB[::-1])
        dataset.descriptions = ("VH", "VV")
    scene = opened({path.name: path.read_bytes() for path in tmp_path.glob("scene.*")})
    np.testing.assert_allclose(planes_of(scene), POWER, rtol=1e-5)
    assert scene.georeference.transform == GRID


@pytest.mark.parametrize("form", MATRICES)
def test_a_c2(opened, form):
    body, options = MATRICES[form]
    scene = opened(body, **options)
    assert scene.polarimetry == DUAL_POL
    np.testing.assert_allclose(planes_of(scene), C2, rtol=1e-5, atol=1e-9)


def test_two_complex_channels_are_a_c2(opened):
    vv, vh = CHANNELS["VV"], CHANNELS["VH"]
    scene = opened(dimap({"i_IW1_VV": vv.real, "q_IW1_VV": vv.imag, "i_IW1_VH": vh.real, "q_IW1_VH": vh.imag}))
    cross = vv * vh.conj()
    np.testing.assert_allclose(planes_of(scene), [abs(vv) ** 2, cross.real, cross.imag, abs(vh) ** 2], atol=1e-5)


def test_channels_of_a_quad_pol_scene(opened):
    expected = [abs(CHANNELS["VV"]) ** 2, abs(CHANNELS["HV"] + CHANNELS["VH"]) ** 2 / 4]
    np.testing.assert_allclose(planes_of(opened(npy(T3), channels="VV,VH")), expected, atol=1e-5)


def test_a_full_covariance_may_list_its_channels_in_any_order(opened):
    reordered = products({name: CHANNELS[name] for name in ("VV", "VH", "HV", "HH")})
    np.testing.assert_allclose(planes_of(opened(gcov(reordered))), T3, atol=1e-5)


def test_a_jaxa_mosaic_is_calibrated_and_masked(opened):
    numbers, mask = (AMPLITUDE * 10 ** (83 / 20)).round().astype(np.uint16), np.tri(HEIGHT, WIDTH, dtype=np.uint8) * 255
    files = layer_tiffs("N23W161_20_sl_{}_F02DAR.tif", numbers, ("HH", "HV"))
    scene = opened(tarred(files | {"N23W161_20_mask_F02DAR.tif": tiff([mask], None)}))
    np.testing.assert_allclose(planes_of(scene), POWER * (mask > 0), rtol=0.02)


@pytest.mark.parametrize(
    ("values", "fill", "declared"),
    [(DB, np.nan, None), (DB, -9999, None), (DB, 0, None), (DB, -np.inf, None), (POWER, 0, 0), (POWER, -1, -1)],
)
def test_nodata(opened, values, fill, declared):
    hole = np.tri(HEIGHT, WIDTH, dtype=bool)
    scene = opened(tiff(np.where(hole, np.float32(fill), values), nodata=declared))
    np.testing.assert_allclose(planes_of(scene), POWER * ~hole, rtol=1e-5)


def test_no_power_in_one_channel_is_data_in_either_scale(opened):
    power = POWER.copy()
    power[1, :5] = 0
    for values in (power, decibels(power)):
        np.testing.assert_allclose(planes_of(opened(tiff(values))), power, rtol=1e-5)


@pytest.mark.parametrize("cause", REFUSED)
def test_refusals(opened, cause):
    body, options = REFUSED[cause]
    with pytest.raises(BadInput, match=re.compile(cause)):
        opened(body, **options)


def test_an_unnamed_c3_is_not_taken_for_a_t3(opened):
    for body in (npy(covariance(T3)), zipped(under("a/", {"b.tif": geotiff(covariance(T3))}))):
        with pytest.raises(BadInput, match=r"look like a C3.*matrix=c3"):
            opened(body)
        np.testing.assert_allclose(planes_of(opened(body, matrix="c3")), T3, atol=1e-5)
        np.testing.assert_array_equal(planes_of(opened(body, matrix="t3")), covariance(T3))
