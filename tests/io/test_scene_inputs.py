"""However a scene is saved and sent, it gives the same map."""

import zipfile

import numpy as np
import pytest

from feedhorn.radar.scenes.polarimetry import to_matrices
from harness.bodies import geotiff, npy, zipped
from tests.support.scenes import (
    HEIGHT,
    MODEL,
    NAMES,
    T3,
    WIDTH,
    covariance,
    folder,
    load,
    sized,
    snap_geotiff,
    under,
    without,
)

C3 = covariance(T3)
C_NAMES = [name.replace("T", "C") for name in NAMES]
MATRICES = to_matrices(T3).astype(np.complex64)
UPPER = np.moveaxis(MATRICES[:, :, *np.triu_indices(3)], -1, 0)
MAC_LITTER = {"__MACOSX/T3/._" + name: b"\0\5\26\7" for name in folder()} | {"T3/.DS_Store": b"\0\0\0\1Bud1"}

SAME = {
    "zip": zipped(folder()),
    "zip, stored": zipped(folder(), zipfile.ZIP_STORED),
    "zip, bzip2": zipped(folder(), zipfile.ZIP_BZIP2),
    "zip, nested folders": zipped({"data/": b"", **under("data/my scène/T3/", folder()), "notes.txt": b"hello"}),
    "zip, from a Mac": zipped(under("T3/", folder()) | MAC_LITTER),
    "zip, backslashes": zipped(under("scene\\T3\\", folder())),
    "zip in a zip": zipped({"T3.zip": zipped(folder())}),
    "zip, beside other products": zipped(
        under("T3/", folder())
        | under("C2/", without(folder(letter="C"), "C13", "C23", "C33"))
        | {"rgb.tif": geotiff(np.ones((3, 9, 9), np.uint8)), "dem.tif": geotiff(T3[:1])}
    ),
    "zip of a GeoTIFF": zipped({"scene.tif": geotiff(T3), "__MACOSX/._scene.tif": b"\0\5\26\7"}),
    "zip as a part, misnamed": {"T11.bin": zipped(folder())},
    "parts": folder(),
    "parts with paths": under("C:\\data\\T3\\", folder()),
    "headers only": folder(config=False),
    "short header names": folder(header="{}.hdr", config=False),
    "config only": folder(header=None),
    "config with a byte-order mark": folder(header=None) | {"config.txt": b"\xef\xbb\xbf" + folder()["config.txt"]},
    "one header for all": folder(dtype=">f4", header=None) | {"T22.hdr": folder(dtype=">f4")["T22.bin.hdr"]},
    "stale config": folder() | {"config.txt": folder(sized(7, 9))["config.txt"]},
    "big-endian": folder(dtype=">f4"),
    "float64 after an offset": folder(dtype="<f8", offset=13),
    "lower-case names": {name.lower(): content for name, content in folder().items()},
    "npy, bands last": npy(np.moveaxis(T3, 0, -1).copy()),
    "npy, Fortran order": npy(np.asfortranarray(T3)),
    "npy, big-endian float64": npy(T3.astype(">f8")),
    "npy, matrices": npy(MATRICES),
    "npy, matrices first": npy(MATRICES.astype(complex).transpose(2, 3, 0, 1)),
    "npy, upper triangles": npy(np.triu(MATRICES)),
    "GeoTIFF": geotiff(T3),
    "GeoTIFF, tiled": geotiff(T3, tiled=True, blockxsize=32, blockysize=16, compress="deflate", predictor=3),
    "GeoTIFF, big": geotiff(T3.astype(float), bigtiff="yes", endianness="big", interleave="band", compress="lzw"),
    "GeoTIFF, names out of order": geotiff(T3[::-1], NAMES[::-1]),
    "GeoTIFF, an extra band": geotiff(np.concatenate([T3[:1] - 40, T3]), ["incidence", *NAMES]),
    "GeoTIFF, meaningless names": geotiff(T3, names=[f"Band {index}" for index in range(9)]),
    "GeoTIFF, scaled": geotiff(T3 * 1024, scales=[1 / 1024] * 9),
    "GeoTIFF, complex": geotiff(UPPER),
    "GeoTIFF, complex and named": geotiff(UPPER[::-1], ["T33", "T23", "T22", "T13", "T12", "T11"]),
}


@pytest.fixture(scope="module")
def expected(classify):
    labels = classify(npy(T3))
    assert (labels.shape, labels.dtype) == ((HEIGHT, WIDTH), np.uint8)
    assert len(np.unique(labels)) > 10
    return labels


@pytest.mark.parametrize("form", SAME)
def test_same_map(classify, expected, form):
    np.testing.assert_array_equal(classify(SAME[form]), expected)


@pytest.mark.parametrize(
    ("body", "options"),
    [
        pytest.param(zipped(folder(C3, "C")), {}, id="folder"),
        pytest.param(geotiff(C3, C_NAMES), {}, id="named bands"),
        pytest.param(geotiff(C3, [f"T12_site_{name}.bin" for name in C_NAMES]), {}, id="longer names"),
        pytest.param(geotiff(C3, C_NAMES), {"matrix": "t3"}, id="names win"),
        pytest.param(geotiff(C3), {"matrix": "c3"}, id="unnamed bands"),
        pytest.param(snap_geotiff(C3[::-1], C_NAMES[::-1]), {}, id="names in SNAP's tag"),
        pytest.param(npy(C3), {"matrix": "c3"}, id="npy"),
        pytest.param(under("T3/", folder(T3 * 99)) | under("C3/", folder(C3, "C")), {"matrix": "c3"}, id="chosen"),
    ],
)
def test_c3_gives_the_same_map_but_for_rounding(classify, expected, body, options):
    assert np.mean(classify(body, **options) == expected) > 0.9995


def test_width_sizes_bare_bands(classify, expected):
    np.testing.assert_array_equal(classify(folder(header=None, config=False), width=WIDTH), expected)


@pytest.mark.parametrize("content_type", ["application/x-www-form-urlencoded", "image/png", "multipart/form-data", ";"])
def test_a_raw_body_may_be_chunked_and_of_any_type(http, expected, content_type):
    body = npy(T3)
    route = f"/v1/polsar/classify?model={MODEL}&format=npy"
    response = http.post(route, content=iter([body[:9], body[9:]]), headers={"content-type": content_type})
    np.testing.assert_array_equal(load(response.content), expected)


def test_a_part_needs_no_file_name(http, expected):
    response = http.post(f"/v1/polsar/classify?model={MODEL}&format=npy", files={"file": (None, npy(T3))})
    np.testing.assert_array_equal(load(response.content), expected)


@pytest.mark.parametrize("shape", [(9, 9), (9, 30), (30, 9), (3, 3)])
def test_values_settle_a_shape_that_fits_two_layouts(classify, shape):
    t3 = sized(*shape)
    expected = classify(folder(t3))
    for array in (t3, np.moveaxis(t3, 0, -1), to_matrices(t3)):
        np.testing.assert_array_equal(classify(npy(array)), expected)


HOLE = np.zeros((HEIGHT, WIDTH), bool)
HOLE[:9] = HOLE[40:55, 70:100] = HOLE[80, 20] = True


def filled(value, bands=slice(None)):
    t3 = T3.copy()
    t3[bands][:, HOLE] = value
    return t3


NODATA = {
    "NaN": npy(filled(np.nan)),
    "NaN in one band": npy(filled(np.nan, slice(4, 5))),
    "infinity": npy(filled(np.inf, slice(0, 1))),
    "past float32": npy(np.where(HOLE, -1e300, T3.astype(float))),
    "undeclared -9999": npy(filled(-9999)),
    "declared in a GeoTIFF": geotiff(filled(-9999, slice(2, 3)), nodata=-9999),
    "declared as zero": geotiff(filled(0), nodata=0),
    "declared in a header": folder(filled(77, slice(0, 1)), extra="data ignore value = 77"),
    "a GeoTIFF's mask": geotiff(T3, mask=~HOLE),
    "PolSARpro's mask": folder() | {"mask_valid_pixels.bin": (~HOLE).astype("<f4").tobytes()},
}


@pytest.mark.parametrize("form", NODATA)
def test_nodata_stays_and_does_not_spread(classify, expected, form):
    labels = classify(NODATA[form])
    np.testing.assert_array_equal(labels == 0, HOLE)
    np.testing.assert_array_equal(labels, classify(npy(filled(0))))
    assert np.mean(labels[~HOLE] == expected[~HOLE]) > 0.95


def test_a_zero_element_is_data_even_where_nodata_is_zero(classify):
    assert classify(geotiff(filled(0, slice(3, 5)), nodata=0)).all()


def test_a_scene_of_nodata_alone_gives_an_empty_map(classify):
    assert not classify(npy(np.full((9, 20, 30), np.nan))).any()


def test_bad_values_are_found_in_a_scene_that_is_mostly_nodata(post):
    t3 = np.zeros((9, 2000, 300), np.float32)
    t3[:, 3:13, :WIDTH] = T3[::-1, :10]
    assert "order" in post(npy(t3)).json()["detail"]
