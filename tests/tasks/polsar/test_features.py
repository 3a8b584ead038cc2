"""A class for each zone, and the map as polygons."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pyogrio.raw
import pytest
import shapely
from rasterio import Affine, features
from rasterio.control import GroundControlPoint
from rasterio.crs import CRS

from feedhorn.bundles.classes import name_classes
from feedhorn.client import Client
from feedhorn.errors import TooLarge
from feedhorn.io.containers.vectors.layer import VectorLayer
from feedhorn.io.containers.vectors.outlines import outline
from feedhorn.io.writers.label_map import LabelMap
from feedhorn.io.writers.polygons import write_polygons
from feedhorn.radar.scenes import zonal
from feedhorn.scenes.georeference import WGS84, Georeference
from feedhorn.tasks.polsar.legend import summarise
from harness.bodies import geotiff
from tests.support.commands import feedhorn, write
from tests.support.fields import simulated
from tests.support.labels import ON_GRID, shapefile, write_regions
from tests.support.products import GRID, UTM
from tests.support.service import result, submit

pytestmark = pytest.mark.usefixtures("in_empty_folder")

ROUTE = "/v1/polsar/classify"
PLANES = simulated(seed=2)
PLANES[:, :4] = 0
SCENE = geotiff(PLANES, crs=UTM, transform=GRID)
NAMES = {3: "=sea", 40: "<script>town", 255: "forêt"}
SHAPES = [
    shapely.box(5, 5, 50, 40),
    shapely.box(20, 0, 120, 30),  # over the first, nodata and the scene's edge
    shapely.box(60.1, 70.1, 60.3, 70.3),
    shapely.Point(10.5, 80.5),
    shapely.box(10, 0, 20, 4),  # on nodata
    shapely.box(200, 0, 300, 10),
    None,
]
OWN = {"name": "=1+1", "Confidence": "high", "fid": "x", "geom": [1, {"a": None}], "NAME": 2**70, "count": 3}


def zones_of(shapes):
    geometries = [shape and shapely.affinity.affine_transform(shape, GRID.to_shapely()) for shape in shapes]
    members = [
        {"type": "Feature", "id": f"p{index}", "properties": OWN, "geometry": shape and shape.__geo_interface__}
        for index, shape in enumerate(geometries)
    ]
    return json.dumps({"type": "FeatureCollection", "features": members}).encode()


ZONES = zones_of(SHAPES)


def read(content):
    """A GeoPackage's coordinate system, geometries and columns."""
    Path("read.gpkg").write_bytes(content)
    meta, _, wkb, columns = pyogrio.raw.read("read.gpkg")
    return meta["crs"], shapely.from_wkb(wkb), dict(zip(meta["fields"], columns, strict=True))


@pytest.fixture(scope="module")
def send(http, named_model):
    def send(zones=None, **options):
        files = {"file": SCENE} | ({"zones": zones} if zones else {})
        return http.post(ROUTE, params={"model": named_model} | options, files=files)

    return send


def test_each_zone_counts_its_own_pixels(send, classify, named_model):
    labels, [confidence] = classify(SCENE, model=named_model), classify(SCENE, model=named_model, layer="confidence")
    reply = send(ZONES).json()
    assert reply["crs"]["properties"]["name"].endswith(str(UTM.to_epsg()))
    for found, sent in zip(reply["features"], json.loads(ZONES)["features"], strict=True):
        assert (found["id"], found["geometry"]) == (sent["id"], sent["geometry"])
    found = [feature["properties"] for feature in reply["features"]]
    windows = np.s_[5:40, 5:50], np.s_[4:30, 20:], np.s_[70:71, 60:61], np.s_[80:81, 10:11]
    for properties, window in zip(found, windows, strict=False):
        counts = np.bincount(labels[window].ravel())
        assert properties["predicted_class"] == NAMES[counts.argmax()]
        assert properties["predicted_share"] == pytest.approx(counts.max() / counts.sum(), abs=1e-4)
        assert properties["confidence"] == pytest.approx(confidence[window].mean(), abs=1e-4)
    own = {key.replace("Confidence", "Confidence_original"): value for key, value in OWN.items()}
    assert found[4:] == [own | dict.fromkeys(["predicted_class", "predicted_share", "confidence"])] * 3


def test_clusters_have_no_confidence(send):
    first = send(ZONES, model="h-alpha-wishart").json()["features"][0]["properties"]
    assert first["predicted_class"]
    assert first["confidence"] is None


@pytest.mark.parametrize("model", ["clusters", "h-alpha-wishart"])
def test_zones_on_a_scene_without_data_have_no_class(http, model):
    files = {"file": geotiff(0 * PLANES, crs=UTM, transform=GRID), "zones": ZONES}
    reply = http.post(ROUTE, params={"model": model}, files=files).raise_for_status().json()
    assert [feature["properties"]["predicted_class"] for feature in reply["features"]] == [None] * len(SHAPES)


def test_tables_keep_properties_as_they_are(send):
    crs, geometries, columns = read(send(ZONES, format="gpkg").content)
    assert (crs, len(geometries)) == (UTM.to_string(), len(SHAPES))
    first = [column[0] for column in columns.values()]
    assert first[:7] == ["p0", "=1+1", "high", "x", '[1,{"a":null}]', str(2**70), 3]
    row = next(csv.DictReader(io.StringIO(send(ZONES, format="csv").text)))
    assert (row["name"], shapely.from_wkt(row["WKT"])) == ("'=1+1", geometries[0])


@pytest.mark.parametrize("strip_values", [2**21, 300])
def test_zones_have_the_pixels_that_gdal_burns(monkeypatch, strip_values):
    monkeypatch.setattr(zonal, "STRIP_VALUES", strip_values)
    rng = np.random.default_rng(0)
    labels, values = rng.integers(0, 4, (60, 70), np.uint8), rng.random((60, 70), np.float32)
    discs = shapely.buffer(shapely.points(rng.uniform(0, 60, (40, 2))), rng.uniform(8, 30, 40), quad_segs=2)
    zones = [*shapely.symmetric_difference(discs[:20], discs[20:]), shapely.LineString([(-5, 3.5), (9.5, 3.5)])]
    layer = VectorLayer("zones", [], [], shapely.to_wkb(zones).tolist(), None)
    outlines, _ = outline(layer, labels.shape, Georeference(), "pixel")
    counts, sums = zonal.tally(outlines, labels, np.array([3, 1, 2], np.uint8), values)
    for zone, found, total in zip(zones, counts, sums, strict=True):
        is_inside = features.rasterize([zone], labels.shape) > 0
        assert found.tolist() == [np.sum(labels[is_inside] == id_) for id_ in (3, 1, 2)]
        assert total == pytest.approx(values[is_inside].sum(), rel=1e-5)


def test_polygons_burn_back_into_the_map(send, classify, named_model):
    crs, polygons, columns = read(send(format="gpkg").content)
    burned = features.rasterize(zip(polygons, columns["class_id"], strict=True), (90, 90), transform=GRID)
    np.testing.assert_array_equal(burned, classify(SCENE, model=named_model))
    np.testing.assert_allclose(columns["area_m2"], shapely.area(polygons))
    assert (crs, dict(zip(columns["code"], columns["name"], strict=True))) == (UTM.to_string(), NAMES)


@pytest.mark.parametrize(
    "place",
    [
        ON_GRID,
        Georeference(WGS84, Affine(0.01, 0, 179.8, 0, -0.01, 60)),
        Georeference(CRS.from_epsg(32660), Affine(1000, 0, 650_000, 0, -1000, 6_650_000)),
        Georeference(WGS84, None, tuple(GroundControlPoint(y, x, x / 99, -y / 99) for x in (0, 40) for y in (0, 40))),
    ],
    ids=["UTM", "degrees across 180", "UTM across 180", "control points"],
)
def test_geojson_follows_rfc_7946(workspace, place):
    labels = np.ones((40, 40), np.uint8)
    labels[10:20, 5:35] = 2
    label_map = LabelMap(labels, name_classes("ab"), place)
    document = json.loads(write_polygons(label_map, "geojson", 1, workspace).read_bytes())
    parts = shapely.get_parts([shapely.geometry.shape(feature["geometry"]) for feature in document["features"]])
    assert "crs" not in document
    assert all(part.is_valid and part.exterior.is_ccw and part.bounds[2] - part.bounds[0] < 1 for part in parts)
    assert np.abs(shapely.bounds(parts)).max() <= 180
    areas = {feature["properties"]["name"]: feature["properties"]["area_m2"] for feature in document["features"]}
    for entry in summarise(label_map, "").classes:
        assert areas[entry.name] == (entry.area_m2 and pytest.approx(entry.area_m2, rel=1e-4))


def test_speckle_is_sieved_or_refused(workspace):
    labels = np.ones((1600, 1600), np.uint8)
    labels[1::2, 1::2], labels[:2], labels[50, 50] = 2, 0, 0
    label_map = LabelMap(labels, name_classes("ab"), Georeference())
    with pytest.raises(TooLarge, match="min_pixels"):
        write_polygons(label_map, "csv", 1, workspace)
    [row] = csv.DictReader(io.StringIO(write_polygons(label_map, "csv", 3, workspace).read_text()))
    assert (row["name"], int(row["pixels"])) == ("a", np.count_nonzero(labels))


@pytest.mark.parametrize("format_", ["geojson", "gpkg", "csv"])
def test_a_map_of_nodata_has_no_polygons(workspace, format_):
    label_map = LabelMap(np.zeros((5, 5), np.uint8), name_classes("a"), ON_GRID)
    assert write_polygons(label_map, format_, 1, workspace).stat().st_size


@pytest.mark.parametrize("zones", [{}, {"zones": ZONES}], ids=["polygons", "zones"])
def test_a_job_gives_the_same_bytes(http, send, named_model, zones):
    location = submit(http, f"{ROUTE}?model={named_model}&format=gpkg", files={"file": SCENE} | zones)
    assert result(http, location).content == send(**zones, format="gpkg").content


@pytest.mark.parametrize(
    ("zones", "options", "cause"),
    [
        (ZONES, {"format": "geotiff"}, "come back as features"),
        (ZONES, {"layer": "confidence"}, "come back as features"),
        (zones_of(SHAPES[5:]), {}, "lies on the scene"),
        (b"no vectors", {}, "is not a GeoPackage"),
        (None, {"min_pixels": 5}, "as polygons"),
    ],
    ids=range(5),
)
def test_refusals(send, zones, options, cause):
    assert cause in send(zones, **options).json()["detail"]


def test_the_client_saves_what_the_route_gives(server, send, named_model):
    sent = write_regions(Path("fields.gpkg"))
    with Client(server.url) as client:
        zones = client.classify_scene(SCENE, zones="fields.gpkg", model=named_model)
        polygons = client.polygons(SCENE, model=named_model)
    assert (len(zones), zones.crs, len(zones.__geo_interface__["features"])) == (3, UTM, 3)
    assert "<script" not in polygons._repr_html_()
    for name in ("geojson", "gpkg", "csv"):
        assert zones.save(f"a.{name}").read_bytes() == send(sent, format=name).content
        assert polygons.save(f"a.{name}").read_bytes() == send(format=name).content


def test_the_command(server, named_model):
    write({"scene.tif": SCENE})
    shapefile(Path())
    arguments = ["predict", named_model, "scene.tif", "--zones", "fields.shp"]
    for place in ([], ["--server", server.url]):
        feedhorn(*arguments, "-o", "out.gpkg", *place)
        assert read(Path("out.gpkg").read_bytes())[2]["class"].tolist() == ["sea", "town", "forêt"]
    assert feedhorn(*arguments).stdout.strip() == f"scene-{named_model}.geojson"
    assert "overwritten" in feedhorn(*arguments[:-1], "out.gpkg", "-o", "out.gpkg", status=1).stderr
    feedhorn(*arguments[:3], "-o", "map.csv")
    assert Path("map.csv").read_text().startswith("feature_id,class_id,code,name,pixels,area_m2,WKT")
