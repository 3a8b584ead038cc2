"""Label maps and class tables, as users save them."""

import numpy as np
import pytest
from PIL import Image

from feedhorn.bundles.classes import describe_classes, read_table
from feedhorn.errors import BadInput
from feedhorn.io.labels.rasters import read_labels
from feedhorn.io.sources.files import LocalFile
from harness.bodies import geotiff, mat, npy

IDS = np.array([[0, 1, 2], [200, 0, 7]], np.uint8)


def palette_picture():
    picture = Image.fromarray(IDS)
    picture.putpalette(bytes(range(256))[::-1] * 3)
    return picture


def saved(content, path):
    if isinstance(content, bytes):
        path.write_bytes(content)
    else:
        content.save(path, "PNG")
    return LocalFile(path.name, path)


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
    "holds 300": npy(np.where(IDS == 7, 300, IDS.astype(int))),
    "holds 0.5": npy(IDS / 2),
    "not a PNG": b"\xff\xd8\xff",
}


@pytest.mark.parametrize("form", GOOD)
def test_label_maps(tmp_path, form):
    np.testing.assert_array_equal(read_labels(saved(GOOD[form], tmp_path / "labels"), IDS.shape), IDS)


@pytest.mark.parametrize("cause", BAD)
def test_bad_label_maps(tmp_path, cause):
    with pytest.raises(BadInput, match=cause):
        read_labels(saved(BAD[cause], tmp_path / "labels"), IDS.shape)


@pytest.mark.parametrize(
    "text",
    [
        'id,name,color\n1,"wheat, blé",#ff0000\n7,water,\n',
        "\ufeffMy classes\r\n\r\nName;ID;Colour\r\nunlabelled;0\r\nwheat, blé; 1 ;red\r\n;;\r\nwater;7\r\nunused;9\r\n",
        "id\tname\tcolor\n7.0\twater\0\n1.0\twheat,\xa0blé\t#F00",
    ],
)
def test_class_tables(tmp_path, text):
    wheat, water = describe_classes([1, 7], read_table(saved(text.encode(), tmp_path / "classes.csv")))
    assert (wheat.id, wheat.name, wheat.color, water.id, water.name) == (1, "wheat, blé", "#ff0000", 7, "water")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"1,wheat\n7,water", "header"),
        (b"id,name\n1,wheat", r"ids \[7\]"),
        (b"id,name\n1,wheat\n7,wheat", "line 3.*twice"),
        (b"id,name\none,wheat", "line 2"),
        (b"id,name\n1,wheat, winter\n7,water", "line 2 has more cells"),
        (b"id,name\n1,bl\xe9\n7,water", "UTF-8"),
    ],
)
def test_bad_class_tables(tmp_path, content, cause):
    with pytest.raises(BadInput, match=cause):
        describe_classes([1, 7], read_table(saved(content, tmp_path / "classes.csv")))
