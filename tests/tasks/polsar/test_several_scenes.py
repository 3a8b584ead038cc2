"""One fit from several scenes."""

import numpy as np
import pytest

from feedhorn.errors import BadInput
from feedhorn.io.sources.memory import BufferFile
from feedhorn.tasks.polsar.labelled_scene import LabelledScene
from feedhorn.tasks.polsar.labelling import LabelOptions
from harness.bodies import npy
from tests.support.dual_pol import powers, season, tiff
from tests.support.fields import LAYOUT, SPARSE, box, geojson
from tests.support.products import GRID

EAST = {"transform": GRID @ GRID.translation(1000, 0)}
SCENES = {"west_20200101.tif": tiff(powers(1)), "east_20200105.tif": tiff(powers(2), **EAST)}
SEA, LAND = SPARSE * (SPARSE == 3), SPARSE * (SPARSE != 3)


@pytest.fixture
def load(workspace):
    def load(scenes, labels):
        parts = (
            [BufferFile(name, [body]).within(workspace) for name, body in part.items()] for part in (scenes, labels)
        )
        return LabelledScene.load(*parts, None, LabelOptions(), workspace)

    return load


@pytest.mark.parametrize(
    "labels",
    [
        {"a.npy": npy(SEA + (SPARSE == 40) * 40), "b.npy": npy(LAND)},
        {"b.tif": tiff([LAND], None, **EAST), "a.tif": tiff([SPARSE * (SPARSE != 255)], None)},
    ],
    ids=["in order", "by place"],
)
def test_a_raster_for_each_scene(load, labels):
    data = load(SCENES, labels)
    assert [entry.id for entry in data.classes] == [3, 40, 255]
    np.testing.assert_array_equal(data.training[-90:], LAND)
    np.testing.assert_array_equal(
        data.scene.read((slice(len(data.training) - 90, len(data.training)), slice(0, 90))), powers(2)
    )


def test_one_layer_for_all_scenes(http, classify):
    regions = {"sea": [box(4, 4, 40, 40), box(5000, 0, 5009, 9)], "town": [box(1050, 4, 1086, 40)]}
    files = [*(("file", item) for item in SCENES.items()), ("labels", geojson(regions, lambda x, y: GRID @ (x, y)))]
    reply = http.post("/v1/polsar/fit?name=several", files=files)
    assert reply.status_code == 201, reply.text
    assert reply.json()["notes"][0].startswith("1 of the features")
    assert np.mean(classify(tiff(powers(3)), model="several")[LAYOUT == 40] == 2) > 0.95
    http.delete("/v1/models/several")


def test_two_stacks_are_two_scenes(load):
    moved = {f"east_2021-0{month}-01.tif": tiff(powers(month), **EAST) for month in (1, 2, 3)}
    data = load(season(2020) | moved, {"a.npy": npy(SPARSE), "b.npy": npy(SPARSE)})
    assert (len(data.scene.dates), np.count_nonzero(data.training)) == (3, 2 * np.count_nonzero(SPARSE))


@pytest.mark.parametrize(
    ("scenes", "count", "cause"),
    [(SCENES, 1, "a raster for each scene"), (SCENES | {"c.tif": tiff(powers(), ["HH", "HV"])}, 3, "same channels")],
    ids=["too few labels", "other channels"],
)
def test_refusals(load, scenes, count, cause):
    with pytest.raises(BadInput, match=cause):
        load(scenes, {f"{number}.npy": npy(SPARSE) for number in range(count)})
