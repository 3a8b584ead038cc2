"""Labels as features: their formats, coordinates, classes and overlaps."""

import json
import shutil
import sqlite3
import subprocess
from contextlib import closing
from functools import partial

import numpy as np
import pytest
from rasterio import Affine, warp
from rasterio.control import GroundControlPoint
from rasterio.crs import CRS

from feedhorn.client import inputs
from feedhorn.errors import BadInput, TooLarge
from feedhorn.io.containers.vectors.layer import MAX_FEATURES, MAX_VERTICES
from feedhorn.io.containers.vectors.opening import read_layer
from feedhorn.scenes.georeference import WGS84, Georeference
from harness.bodies import geotiff, zipped
from tests.support.fields import LAYOUT, REGIONS, box, geojson
from tests.support.labels import ON_GRID, legend, read_labels, shapefile, write_regions
from tests.support.products import GRID, UTM

DRAWN = np.zeros_like(LAYOUT)
DRAWN[4:40, 4:40], DRAWN[4:40, 50:86], DRAWN[50:86, 4:40] = 2, 3, 1  # ids go by the alphabet
BY_POINTS = Georeference(UTM, gcps=tuple(GroundControlPoint(y, x, *GRID @ (x, y)) for x, y in box(0, 0, 90, 90)[:4]))
SQUARE = [[0, 0], [6, 0], [6, 6], [0, 6]]


@pytest.fixture
def read(workspace):
    return partial(read_labels, workspace)


def assert_drawn(reference):
    np.testing.assert_array_equal(reference.ids, DRAWN)
    assert legend(reference) == [(1, "forêt", "forêt"), (2, "sea", "sea"), (3, "town", "town")]


def collection(*features, **members):
    """Each feature is its properties, its geometry's type and its coordinates."""
    items = [
        {"properties": properties, "geometry": kind and {"type": kind, "coordinates": coordinates}}
        for properties, kind, coordinates in features
    ]
    return json.dumps({"type": "FeatureCollection", "features": items, **members}).encode()


def points(rows):
    return collection(*[(row, "Point", [10 * index, 5]) for index, row in enumerate(rows, 1)])


def in_metres(x, y):
    return GRID @ (x, y)


def in_degrees(x, y):
    east, north = warp.transform(UTM, WGS84, *zip(GRID @ (x, y), strict=True))
    return east[0], north[0], 12.0


def named(code):
    return {"type": "name", "properties": {"name": code}}


@pytest.mark.parametrize(
    ("content", "place"),
    [
        (geojson(REGIONS), Georeference()),
        (geojson(REGIONS, lambda x, y: (x, -y), crs=named("urn:ogc:def:crs:OGC:1.3:CRS84")), Georeference()),
        (b"\xef\xbb\xbf\n" + geojson(REGIONS), ON_GRID),
        (geojson(REGIONS, in_degrees), ON_GRID),
        (geojson(REGIONS, in_degrees), BY_POINTS),
        (geojson(REGIONS, in_metres), ON_GRID),
        (geojson(REGIONS, in_degrees, crs=named("urn:ogc:def:crs:EPSG::4979")), ON_GRID),
        (geojson(REGIONS, in_metres, crs=named("urn:ogc:def:crs,crs:EPSG::32631,crs:EPSG::5773")), ON_GRID),
        (geojson(REGIONS, in_metres, crs=named("urn:ogc:def:crs:EPSG::32631")), ON_GRID),
        (geojson(REGIONS, properties=lambda name: {"fid": 7, "Crop": f" {name} "}), ON_GRID),
        (geojson({name: [rings[0][:-1]] for name, rings in REGIONS.items()}), ON_GRID),
    ],
)
def test_regions_in_any_coordinates(read, content, place):
    assert_drawn(read(content, place))


@pytest.mark.parametrize("keys", [("class", "name"), ("class_id", "class"), ("id", "label")])
def test_features_keep_their_ids_and_colours(read, keys):
    def properties(name):
        return {keys[0]: 10.0 * len(name), keys[1]: name, "color": "navy"}

    sea = read(geojson(REGIONS, properties=properties)).classes[0]
    assert (sea.id, sea.code, sea.name, sea.color) == (30, 30, "sea", "#000080")


def test_overlaps_holes_points_and_lines(read):
    geometries = {
        "a": {"type": "MultiPolygon", "coordinates": [[box(0, 0, 10, 10), box(2, 2, 4, 4)]]},
        "b": {"type": "Polygon", "coordinates": [box(8, 0, 20, 10)]},
        "c": {"type": "Point", "coordinates": [30.5, 40.5]},
        "d": {
            "type": "GeometryCollection",
            "geometries": [{"type": "LineString", "coordinates": [[0.5, 50.5], [9.5, 50.5]]}],
        },
        "e": None,
    }
    features = [{"properties": {"class": name}, "geometry": geometry} for name, geometry in geometries.items()]
    labels = read(json.dumps({"type": "FeatureCollection", "features": features}).encode()).ids
    assert np.bincount(labels.ravel())[1:].tolist() == [76, 100, 1, 10]
    assert labels[40, 30] == 3


def test_a_label_raster_on_another_grid_is_resampled(read):
    finer = np.pad(DRAWN.repeat(2, 0).repeat(2, 1), 6)
    content = geotiff(finer[None], crs=UTM, transform=GRID @ GRID.translation(-3, -3) @ GRID.scale(0.5))
    np.testing.assert_array_equal(read(content).ids, DRAWN)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (geojson(REGIONS, crs={"type": "link", "properties": {"href": "a.prj"}}), "not an EPSG code"),
        (geojson(REGIONS, properties=lambda name: {"name": name, "crop": name == "sea"}), "name or crop"),
        (b"<OGRVRTDataSource></OGRVRTDataSource>", "GeoPackage.*GeoJSON"),
        (b"SQLite format 3\0" + bytes(200), "damaged"),
        pytest.param(b'{"features": ' + b"[" * 100_000, "damaged", id="deep"),
        (geojson(REGIONS, properties=lambda name: {"crop": name, "owner": "a"}), "crop, owner.*class_field"),
        (
            geojson(REGIONS, properties=lambda name: {"class": None if name == "town" else name}),
            "Feature 2 .* no class",
        ),
        (geojson(REGIONS, crs=named("some/file.prj")), "not an EPSG code"),
        (geojson(REGIONS, lambda x, y: (x, "y")), "damaged"),
        (geojson(REGIONS)[:-5], "cut short"),
        (geojson({}), "no feature"),
        (b'{"sea": [1, 2]}', "not a GeoJSON"),
    ],
)
def test_bad_drawings(read, content, cause):
    with pytest.raises(BadInput, match=cause):
        read(content)


@pytest.mark.parametrize(
    ("kind", "coordinates"),
    [
        ("Polygon", [SQUARE]),
        ("Polygon", [[[0, 0, 12.5], *SQUARE[1:]]]),
        ("MultiPolygon", [[SQUARE], [[[7, 7], [9, 9]]]]),
    ],
    ids=["open ring", "one vertex with a height", "beside a ring of two points"],
)
def test_an_untidy_polygon_is_drawn(read, kind, coordinates):
    assert read(collection(({"class": 1}, kind, coordinates))).ids.sum() == 36


@pytest.mark.parametrize("crs", ["EPSG:32631", "EPSG:32631+5773"])
def test_geopackages_and_shapefiles(read, tmp_path, crs):
    package, files = write_regions(tmp_path / "a.gpkg", crs=crs), shapefile(tmp_path, crs=crs)
    in_folder = {f"a/{name.upper()}": content for name, content in files.items()} | {"__MACOSX/a/._FIELDS.SHP": b""}
    bare = {name: content for name, content in files.items() if not name.endswith((".cpg", ".prj"))}
    for content in (package, zipped({"a.gpkg": package}), files, zipped(in_folder), bare):
        assert_drawn(read(content))
    with pytest.raises(BadInput, match=r"without its \.shx and \.dbf"):
        read(files["fields.shp"])


@pytest.mark.skipif(not shutil.which("ogr2ogr"), reason="needs GDAL's programs")
@pytest.mark.parametrize(("name", "crs"), [("b.gpkg", "EPSG:4979"), ("b.shp", "EPSG:7415"), ("b.geojson", "EPSG:7415")])
def test_files_that_ogr2ogr_writes(read, tmp_path, name, crs):
    write_regions(tmp_path / "a.gpkg")
    subprocess.run(["ogr2ogr", "-dim", "XYZ", "-t_srs", crs, name, "a.gpkg"], cwd=tmp_path, check=True)
    assert_drawn(read({file.name: file.read() for file in inputs.labels(tmp_path / name)}))


def test_one_of_several_layers_is_chosen_by_name(read, tmp_path):
    write_regions(tmp_path / "a.gpkg", [1, 2, 3], layer="roads")
    content = write_regions(tmp_path / "a.gpkg", layer="fields")
    assert_drawn(read(content, layer_name="fields"))
    with pytest.raises(BadInput, match=r"fields, roads.*layer_name|roads, fields.*layer_name"):
        read(content)


def test_a_view_is_no_layer(read, tmp_path):
    write_regions(path := tmp_path / "a.gpkg")
    with closing(sqlite3.connect(path)) as database:
        database.executescript("CREATE TABLE b AS SELECT * FROM a; DROP TABLE a; CREATE VIEW a AS SELECT * FROM b;")
    with pytest.raises(BadInput, match="no table of features"):
        read(path.read_bytes())


def test_a_layer_keeps_its_properties_and_its_file(workspace, tmp_path):
    content = write_regions(path := tmp_path / "a.gpkg", ["007", "Sea ", "12"])
    layer = read_layer(inputs.labels(path), None, workspace)
    assert layer.properties == [{"class": "007"}, {"class": "Sea "}, {"class": "12"}]
    assert (layer.ids, layer.crs, layer.geometries()[0].area) == ([1, 2, 3], UTM, 36 * 36 * 200)
    assert path.read_bytes() == content


@pytest.mark.parametrize(("item", "count"), [(b"{}", MAX_FEATURES), (b"[]", MAX_VERTICES)])
def test_limits(read, item, count):
    with pytest.raises(TooLarge, match="limit"):
        read(b'{"type": "FeatureCollection", "features": [' + (item + b",") * count + item + b"]}")


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([10, 0, 2], [(1, 0), (2, 2), (3, 10)]),
        (["10", 2.0, 255], [(2, 2), (10, 10), (255, 255)]),
        ([3301010402.0, 3301010101.0], [(1, 3301010101), (2, 3301010402)]),
        ([10**20 + 1, 10**20], [(1, 10**20), (2, 10**20 + 1)]),
        ([1.5, 1.25], [(1, 1.25), (2, 1.5)]),
        (["1.10", "1.1", "01", "1"], [(1, "01"), (2, 1), (3, "1.1"), (4, "1.10")]),
        (["07", "02"], [(2, "02"), (7, "07")]),
        (["A10", "b", "A2"], [(1, "A2"), (2, "A10"), (3, "b")]),
        (["zone", "été", "E\u0301TE\u0301"], [(1, "été"), (2, "zone")]),
    ],
)
def test_codes_are_kept_and_ordered(read, values, expected):
    assert [entry[:2] for entry in legend(read(points({"class": value} for value in values)))] == expected


@pytest.mark.parametrize("field", ["name", "label"])
def test_the_property_that_groups_the_features_is_the_class(read, field):
    reference = read(points({field: f"plot {index}", "class_id": 1 + index // 2} for index in range(6)))
    assert legend(reference) == [(1, 1, "class 1"), (2, 2, "class 2"), (3, 3, "class 3")]


def test_two_groupings_need_class_field(read):
    content = points({"category": index % 2, "class_id": index // 2} for index in range(6))
    assert len(read(content, class_field="Category").classes) == 2
    with pytest.raises(BadInput, match=r"category or class_id.*class_field"):
        read(content)


def test_features_are_numbered_as_in_the_file(read):
    with pytest.raises(BadInput, match="Feature 3 "):
        read(collection(({"class": 1}, None, None), ({"class": 1}, "Point", [9, 9]), ({}, "Point", [1, 1])))


def test_a_table_names_features_by_code_or_by_name(read):
    reference = read(points([{"class": "ww"}, {"class": "MAIZE"}]), table="code,name\nWW,wheat\nM,maize\nX,other")
    assert legend(reference) == [(1, "M", "maize"), (2, "WW", "wheat")]


def test_inner_regions_win_and_lost_features_are_counted(read):
    regions = [
        (1, box(20, 20, 24, 24)),  # an island in the pond
        (2, box(10, 10, 40.2, 30)),  # the pond, which just crosses the forest's edge
        (1, box(0, 0, 40, 40)),
        (3, box(50, 50, 60, 60)),
        (4, box(50, 50, 60, 60)),
        (5, box(200, 200, 210, 210)),
    ]
    reference = read(collection(*[({"class": code}, "Polygon", [ring]) for code, ring in regions]))
    assert np.bincount(reference.ids.ravel())[1:].tolist() == [1600 - 600 + 16, 600 - 16]
    assert (reference.outside, reference.covered, reference.is_points, len(reference.classes)) == (1, 2, False, 5)
    assert reference.remarks[0] == "1 of the 6 features of labels is outside the scene (feature 6)."


def test_a_region_inside_a_ring_that_crosses_itself_wins(read):
    rings = {1: [[0, 0], [80, 80], [80, 0], [0, 80]], 2: box(2, 30, 12, 40)}
    content = collection(*[({"class": code}, "Polygon", [ring]) for code, ring in rings.items()])
    assert (read(content, coordinates="pixel").ids == 2).sum() == 100


def test_a_point_that_gdal_cannot_transform_is_outside_the_scene(read):
    far, near = ({"class": 1}, "Point", [1e12, 1e12]), ({"class": 2}, "Point", in_metres(3.5, 4.5))
    reference = read(collection(far, near, crs=named("EPSG:25831")))
    assert (reference.outside, reference.ids[4, 3], reference.is_points) == (1, 2, True)


def test_a_grid_that_gdal_cannot_transform_has_no_pixel_areas():
    assert Georeference(UTM, Affine(10, 0, 1e12, 0, -10, 1e12)).pixel_areas((slice(0, 4), slice(0, 4))) is None


@pytest.mark.parametrize("west", [179.8, -180.2])
def test_either_side_of_180_degrees(read, west):
    def wrapped(x, y):
        return (179.8 + x / 100 + 180) % 360 - 180, -17 - y / 100

    place = Georeference(WGS84, Affine(0.01, 0, west, 0, -0.01, -17))
    across_the_globe = [box(-18100, 0, -17900, 90)]
    assert_drawn(read(geojson(REGIONS | {"sea": REGIONS["sea"] + across_the_globe}, wrapped), place))


def test_a_projected_scene_across_180_degrees(read):
    zone, grid = CRS.from_epsg(32760), Affine(100, 0, 817_000, 0, -100, 8_100_000)

    def degrees(x, y):
        return np.ravel(warp.transform(zone, WGS84, *zip(grid @ (x, y), strict=True))).tolist()

    assert degrees(4, 4)[0] > 0 > degrees(40, 4)[0]
    assert_drawn(read(geojson(REGIONS, degrees), Georeference(zone, grid)))


@pytest.mark.parametrize("members", [{}, {"crs": named("urn:ogc:def:crs:OGC:1.3:CRS84")}])
@pytest.mark.parametrize("north", [1, -1])
def test_degrees_are_not_pixels(read, members, north):
    survey = collection(*[({"class": x}, "Point", [x + 0.21, north * (x + 40.33)]) for x in (5, 9, 15)], **members)
    with pytest.raises(BadInput, match="no georeference"):
        read(survey, Georeference())
    assert read(survey, Georeference(), coordinates="pixel").outside == 0
    elsewhere = read(survey)
    assert (elsewhere.outside, len(elsewhere.classes), elsewhere.ids.any()) == (3, 3, False)
    with pytest.raises(BadInput, match="outside the scene"):
        elsewhere.check_on_scene()
