"""Label rasters and class tables, as users save them."""

import io
from functools import partial

import numpy as np
import pytest
from PIL import Image

from feedhorn.bundles.classes import describe_classes, name_classes
from feedhorn.bundles.manifest import Class
from feedhorn.errors import BadInput
from feedhorn.io.labels import rasters
from feedhorn.io.labels.definitions import ClassDefinition
from feedhorn.tasks.polsar.reference_labels import with_common_classes
from harness.bodies import geotiff, mat, npy
from tests.support.fields import REGIONS, geojson
from tests.support.labels import read_labels
from tests.support.products import GRID, UTM

IDS = np.array([[0, 1, 2], [200, 0, 7]], np.uint8)


def palette_picture():
    picture = Image.fromarray(IDS)
    picture.putpalette(bytes(range(256))[::-1] * 3)
    return picture


def png(picture):
    picture.save(content := io.BytesIO(), "PNG")
    return content.getvalue()


@pytest.fixture
def read(workspace):
    def read(content, shape=IDS.shape, **options):
        return read_labels(workspace, content if isinstance(content, bytes) else png(content), shape=shape, **options)

    return read


GOOD = {
    "grey": Image.fromarray(IDS),
    "palette": palette_picture(),
    "16-bit": Image.fromarray(IDS.astype(np.uint16)),
    "grey as RGBA": Image.fromarray(IDS).convert("RGBA"),
    "GeoTIFF with nodata": geotiff(np.where(IDS, IDS, -9999.0)[None], nodata=-9999),
    "mat, beside other things": mat(gt=IDS.astype(float), colours=np.ones((7, 3))),
    "npy with NaN": npy(np.where(IDS, IDS, np.nan)),
}
BAD = {
    "colour picture": palette_picture().convert("RGB").point([*range(256), *[0] * 512]),
    "on its grid": npy(IDS.T),
    "label maps a, b": mat(a=IDS, b=IDS),
    "complex": npy(IDS * 1j),
    "not a PNG": b"\xff\xd8\xff",
}


@pytest.mark.parametrize("form", GOOD)
def test_label_maps(read, form):
    np.testing.assert_array_equal(read(GOOD[form]).ids, IDS)


@pytest.mark.parametrize("cause", BAD)
def test_bad_label_maps(read, cause):
    with pytest.raises(BadInput, match=cause):
        read(BAD[cause])


@pytest.mark.parametrize(
    "codes",
    [np.array([112, 311, 512], np.uint16), np.array([5, 2**60, 2**60 + 1]), np.array([0.1, 0.5, 3], np.float32)],
)
def test_codes_of_any_size_are_ranked(read, monkeypatch, codes):
    monkeypatch.setattr(rasters, "STRIP_PIXELS", 3)
    ranks = np.array([[3, 0, 1], [2, 2, 0]])
    reference = read(geotiff(np.insert(codes, 0, 0)[ranks][None]))
    np.testing.assert_array_equal(reference.ids, ranks)
    assert [str(entry.code) for entry in reference.classes] == [str(code).removesuffix(".0") for code in codes]


def test_255_classes_are_the_limit(read):
    assert len(read(npy(np.arange(256)[None]), (1, 256)).classes) == 255
    for count in (257, 1000):
        with pytest.raises(BadInput, match="255"):
            read(npy(np.arange(count)[None]), (1, count))


@pytest.mark.parametrize(
    ("row", "table", "codes"),
    [
        ([0, 1, 2], None, [1, 2]),
        ([-1, 0, 1], None, [0, 1]),
        ([0, 1, 1], None, [0, 1]),
        ([0, 255, 1, 255, 2, 255], None, [0, 1, 2]),
        ([255, 255, 255, 255, 255, 0, 1, 0, 2, 0, 255], None, [1, 2]),
        ([0, 1, 2], "0,sea\n1,a\n2,b", [0, 1, 2]),
        ([0, 1, 1], "1,a\n2,b", [1]),
        ([0, 1, 1], "0,Background\n1,a\n2,b", [1]),
        ([0, 1, 1], "0,Background\n1,a", [0, 1]),
        ([-1, 0, 1], "0,No data\n1,a", [1]),
        ([-1, 0, 1], "-1,loss\n0,same\n1,gain", [-1, 0, 1]),
        ([9, 0, 1], "9,unlabelled\n0,land\n1,water", [0, 1]),
    ],
)
def test_whether_0_is_a_class(read, row, table, codes):
    reference = read(
        geotiff(np.array([[row]], np.int16), nodata=255), (1, len(row)), table=table and f"id,name\n{table}"
    )
    assert [entry.code for entry in reference.classes] == codes
    ids = {entry.code: entry.id for entry in reference.classes}
    assert reference.ids[0].tolist() == [ids.get(value, 0) for value in row]


def test_what_lies_beyond_a_raster_is_not_its_class_0(read):
    content = geotiff(np.array([[[0, 1]]], np.uint8), crs=UTM, transform=GRID)
    assert read(content).ids.tolist() == [[1, 2, 0], [0, 0, 0]]


def test_a_grid_that_differs_by_rounding_is_not_resampled(read):
    ids = np.resize(np.array([1, 2, 3], np.uint8), (1, 5000))
    rounded = GRID @ GRID.translation(0.01, 0) @ GRID.scale(1.0004)
    np.testing.assert_array_equal(read(geotiff(ids[None], crs=UTM, transform=rounded), ids.shape).ids, ids)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P"])
def test_a_colour_picture_goes_by_its_table(read, mode):
    picture = Image.fromarray(np.array([[0, 1, 2], [3, 0, 1]], np.uint8))
    picture.putpalette([255, 0, 0, 0, 0, 0, 0, 0, 255, 0, 128, 0])
    table = "id,name,color\n1,water,blue\n2,forest,#008000\n3,town,red"
    assert read(picture.convert(mode), table=table).ids.tolist() == [[3, 0, 1], [2, 3, 0]]
    with pytest.raises(BadInput, match="#ff0000"):
        read(picture.convert("RGB"), table=table.replace("red", "pink"))


def test_scenes_share_their_classes(read):
    first, second = with_common_classes([read(npy(np.array([row])), (1, 2)) for row in ([-1, 1], [0, 1])])
    assert (first.ids.tolist(), second.ids.tolist(), first.classes) == ([[0, 2]], [[1, 2]], second.classes)


def test_a_model_is_matched_by_name_or_code(read):
    row = partial(read, npy(np.array([[1, 2, 0]])), (1, 3))
    named = describe_classes({1: ClassDefinition("forêt"), 2: ClassDefinition("sea"), 3: ClassDefinition("town")})
    coded = describe_classes({id_: ClassDefinition(id_ - 1) for id_ in (1, 2, 3)})
    assert row(model=named, table="id,name\n1,Sea\n2,fore\u0302t").ids.tolist() == [[2, 1, 0]]
    assert row(model=coded).ids.tolist() == [[2, 3, 1]]
    assert row(model=coded, table="id,name\n1,a\n2,b").ids.tolist() == [[2, 3, 0]]
    drawn = read(geojson(REGIONS), (90, 90), model=name_classes(["town", "ice", "sea", "forêt"]))
    assert (drawn.ids[9, 9], drawn.ids[9, 60], drawn.ids[60, 9]) == (3, 1, 4)
    for model, table in ((named, None), (name_classes(["sea", "town"]), "id,name\n1,sea\n2,rice")):
        with pytest.raises(BadInput, match="not among"):
            row(model=model, table=table)


def test_a_stored_class_without_a_code_shows_its_id():
    for ending in ("", ', "code": null'):
        assert Class.model_validate_json(f'{{"id": 7, "name": "a", "color": "#000000"{ending}}}').code == 7


def test_default_colours_differ_and_only_water_is_blue():
    names = ["no water", "flooded forest", "sea ice", "Open Water", "lakes", "town", *"abcdefghijkl"]
    rgb = np.array([list(bytes.fromhex(entry.color[1:])) for entry in name_classes(names)], float)
    red, green, blue = rgb.T
    assert np.flatnonzero((blue > red + 60) & (blue > green) & (green > red)).tolist() == [3, 4]
    assert np.linalg.norm(rgb[:, None] - rgb, axis=2)[np.triu_indices(len(names), 1)].min() > 40
    assert len({entry.color for entry in name_classes(map(str, range(255)))}) == 255


@pytest.mark.parametrize(
    "text",
    [
        'id,name,color\n1,"wheat, blé",#ff0000\n7,water,\n',
        "\ufeffMy classes\r\n\r\nName;ID;Colour\r\nunlabelled;0\r\nwheat, blé; 1 ;red\r\n;;\r\nwater;7\r\nunused;9\r\n",
        "id\tname\tcolor\n7.0\twater\0\n1.0\twheat,\xa0blé\t#F00",
    ],
)
def test_class_tables(read, text):
    wheat, water = read(npy(np.array([[1, 7]])), (1, 2), table=text).classes
    assert (wheat.id, wheat.name, wheat.color, water.id, water.name) == (1, "wheat, blé", "#ff0000", 7, "water")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"1,wheat\n7,water", "header"),
        (b"id,name\n1,wheat", "classes 7, which"),
        (b"id,name\n1,wheat\n7,wheat", "line 3.*twice"),
        (b"id,name\n,wheat", "line 2"),
        (b"id,name\n1,wheat, winter\n7,water", "line 2 has more cells"),
        (b"id,name\n1,bl\xe9\n7,water", "UTF-8"),
    ],
)
def test_bad_class_tables(read, content, cause):
    with pytest.raises(BadInput, match=cause):
        read(npy(np.array([[1, 7]])), (1, 2), table=content.decode(errors="surrogateescape"))
