"""The four kinds of reply, and georeference."""

import io
from contextlib import contextmanager
from xml.etree import ElementTree

import numpy as np
import pytest
import rasterio
import tifffile
from PIL import Image
from rasterio import Affine
from rasterio.control import GroundControlPoint
from rasterio.io import MemoryFile
from rasterio.rpc import RPC

from feedhorn.bundles.manifest import Class
from feedhorn.client.map_tags import classes_of
from feedhorn.io.writers.geotiff import write_geotiff
from feedhorn.io.writers.label_map import LabelMap
from feedhorn.scenes.georeference import Georeference
from harness.bodies import geotiff, npy
from tests.support.scenes import BUNDLE, HEIGHT, PLACEHOLDER, T3, WIDTH, folder, sized, without

CLASSES = BUNDLE.manifest.classes
UTM = Affine(10, 0, 650000, 0, -12, 5800000)
UTM_INFO = "map info = {UTM, 1, 1, 650000, 5800000, 10, 12, 31, North, WGS-84, units=Meters}"
HOLED = T3 * (np.arange(WIDTH) > 3)


@pytest.fixture
def open_reply(post):
    @contextmanager
    def open_reply(body):
        response = post(body, format="geotiff")
        assert response.headers["content-type"].startswith("image/tiff"), response.text
        with MemoryFile(response.content) as file, file.open() as dataset:
            yield dataset

    return open_reply


def test_geotiff_is_cloud_optimised_with_palette_names_and_nodata(open_reply, classify):
    body = npy(sized(600, 1100))
    with open_reply(body) as dataset:
        labels = dataset.read(1)
        np.testing.assert_array_equal(labels, classify(body))
        assert dataset.tags(ns="IMAGE_STRUCTURE")["LAYOUT"] == "COG"
        assert dataset.overviews(1) == [2, 4]
        assert set(np.unique(dataset.read(1, out_shape=(150, 275)))) <= set(np.unique(labels))
        assert dataset.nodata == 0
        for entry in CLASSES:
            assert dataset.tags(1)[f"CLASS_{entry.id}"] == entry.name
            assert "#" + bytes(dataset.colormap(1)[entry.id][:3]).hex() == entry.color


def test_geotiff_has_an_attribute_table_ahead_of_its_tiles(tmp_path):
    classes = [Class(id=2, name='<a> & "forêt"', color="#102030", code="012"), Class(id=9, name="b", color="#ffffff")]
    write_geotiff(LabelMap(np.full((600, 700), 2, np.uint8), classes, Georeference()), path := tmp_path / "map.tif")
    assert list(tmp_path.iterdir()) == [path]
    with tifffile.TiffFile(path) as tiff:
        tag = tiff.pages.first.tags["GDAL_METADATA"]
        assert tag.valueoffset < min(offset for page in tiff.pages for offset in page.dataoffsets)
        rows = ElementTree.fromstring(tag.value).findall("Item[@role='rat']/GDALRasterAttributeTable/Row")
    assert [cell.text for cell in rows[0]] == ["2", classes[0].name, "012", "16", "32", "48"]
    with rasterio.open(path) as dataset:
        assert classes_of(dataset) == classes
        assert "PLACEHOLDER" not in dataset.tags()


def test_png_holds_the_ids_with_nodata_transparent(post, classify):
    picture = Image.open(io.BytesIO(post(npy(HOLED), format="png").content))
    labels = classify(npy(HOLED))
    np.testing.assert_array_equal(picture, labels)
    np.testing.assert_array_equal(np.array(picture.convert("RGBA"))[..., 3] == 0, labels == 0)


@pytest.mark.parametrize("body", [npy(T3), geotiff(T3), folder(extra=PLACEHOLDER)], ids=["npy", "TIFF", "placeholder"])
def test_no_georeference_in_none_out(open_reply, post, body):
    with open_reply(body) as dataset:
        assert (dataset.crs, dataset.transform, dataset.gcps[0]) == (None, Affine.identity(), [])
    assert {entry["area_m2"] for entry in post(body, format="json").json()["classes"]} == {None}


@pytest.mark.parametrize(
    "body",
    [
        pytest.param(geotiff(T3, crs="EPSG:32631", transform=UTM), id="GeoTIFF"),
        pytest.param(folder(extra=UTM_INFO), id="headers"),
        pytest.param(folder(extra=UTM_INFO) | without(folder(), "T22"), id="one header among placeholders"),
        pytest.param(folder(header=None) | {"config_mapinfo.txt": f"MapInfo\n{UTM_INFO}\n---".encode()}, id="config"),
        pytest.param(folder(extra=UTM_INFO.replace("1, 1, 650000, 5800000", "1.5, 1.5, 650005, 5799994")), id="centre"),
    ],
)
def test_a_map_grid_is_kept(open_reply, body):
    with open_reply(body) as dataset:
        assert (dataset.crs.to_epsg(), dataset.transform) == (32631, UTM)


POINTS = [(0, 0, 5.1, 52.5), (0, WIDTH, 5.3, 52.6), (HEIGHT, 0, 5.2, 52.3)]
GCPS = [GroundControlPoint(*point) for point in POINTS]
GEO_POINTS = ",\n".join(f"{column + 1}, {row + 1}, {y}, {x}" for row, column, x, y in POINTS)


@pytest.mark.parametrize(
    "body",
    [geotiff(T3, gcps=GCPS, crs="EPSG:4326"), folder(extra=f"geo points = {{{GEO_POINTS}}}")],
    ids=["TIFF", "ENVI"],
)
def test_control_points_are_kept(open_reply, body):
    with open_reply(body) as dataset:
        points, crs = dataset.gcps
        assert [(point.row, point.col, point.x, point.y) for point in points] == POINTS
        assert crs.to_epsg() == 4326


def test_rational_polynomials_are_kept(open_reply):
    terms = [1.0] + [0.25] * 19
    rpcs = RPC(0, 100, 52, 1, terms, terms, 50, 50, 5, 1, terms, terms, 60, 60, 1, 1)
    with open_reply(geotiff(T3, rpcs=rpcs)) as dataset:
        assert dataset.rpcs.to_dict() == rpcs.to_dict()


def test_json_counts_the_map(post, classify):
    body = geotiff(HOLED, crs="EPSG:32631", transform=UTM)
    legend, counts = post(body, format="json").json(), np.bincount(classify(body).ravel(), minlength=256)
    assert (legend["height"], legend["width"], legend["crs"]) == (HEIGHT, WIDTH, "EPSG:32631")
    assert legend["nodata_pixels"] == 4 * HEIGHT
    assert sum(entry["share"] for entry in legend["classes"]) == pytest.approx(1)
    found = [(entry["id"], entry["name"], entry["pixels"], entry["area_m2"]) for entry in legend["classes"]]
    assert found == [(entry.id, entry.name, counts[entry.id], 120 * counts[entry.id]) for entry in CLASSES]


@pytest.mark.parametrize(
    ("crs", "transform", "pixel_area"),
    [
        # At 60 degrees north, a degree is 111,412 m of latitude and 55,800 m of longitude.
        ("EPSG:4326", Affine(1e-4, 0, 179.995, 0, -1e-4, 60.005), 11.1412 * 5.58),
        ("EPSG:3857", Affine(10, 0, 0, 0, -10, 8400243), 25.084),
        ("EPSG:2263", Affine(10, 0, 1e6, 0, -10, 2e5), (10 * 1200 / 3937) ** 2),
    ],
    ids=["degrees", "Web Mercator", "feet"],
)
def test_areas_are_square_metres_on_the_ground(post, crs, transform, pixel_area):
    classes = post(geotiff(T3, crs=crs, transform=transform), format="json").json()["classes"]
    assert sum(entry["area_m2"] for entry in classes) == pytest.approx(HEIGHT * WIDTH * pixel_area, rel=2e-4)
