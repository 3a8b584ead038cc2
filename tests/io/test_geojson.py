"""GeoJSON labels that are untidy, or that cannot be placed on the scene."""

import json

import pytest
from rasterio import Affine
from rasterio.crs import CRS

from feedhorn.errors import BadInput
from feedhorn.io.containers.geojson import Drawing
from feedhorn.io.sources.files import MemoryFile
from feedhorn.scenes.georeference import Georeference

SQUARE = [[0, 0], [6, 0], [6, 6], [0, 6]]
UTM = CRS.from_epsg(32631)


def drawing(kind, coordinates, **members):
    feature = {"type": "Feature", "geometry": {"type": kind, "coordinates": coordinates}, **members}
    return Drawing.read(MemoryFile("a.geojson", json.dumps(feature).encode()))


@pytest.mark.parametrize(
    ("kind", "coordinates"),
    [
        ("Polygon", [SQUARE]),
        ("Polygon", [[[0, 0, 12.5], *SQUARE[1:]]]),
        ("MultiPolygon", [[SQUARE], [[[7, 7], [9, 9]]]]),
    ],
    ids=["open ring", "one vertex with a height", "beside a ring of two points"],
)
def test_an_untidy_polygon_is_drawn(kind, coordinates):
    assert drawing(kind, coordinates).burn([1], (10, 10), Georeference(), "pixel").sum() == 36


def test_a_point_that_gdal_cannot_transform_is_outside_the_scene():
    far = drawing("Point", [1e12, 1e12], crs={"properties": {"name": "EPSG:32632"}})
    with pytest.raises(BadInput, match="outside the scene"):
        far.burn([1], (10, 10), Georeference(UTM, Affine(10, 0, 5e5, 0, -10, 5e6)), None)


def test_a_grid_that_gdal_cannot_transform_has_no_pixel_areas():
    assert Georeference(UTM, Affine(10, 0, 1e12, 0, -10, 1e12)).pixel_areas((slice(0, 4), slice(0, 4))) is None
