"""Which files belong together, and what their result is called."""

from pathlib import Path

import numpy as np
import pytest

from feedhorn.errors import BadInput
from feedhorn.io.products.scenes.paths import group_paths
from harness.bodies import geotiff, npy
from harness.products import dimap
from tests.support.commands import feedhorn, feedhorn_train, write
from tests.support.dual_pol import layer_tiffs, powers
from tests.support.products import DIMAP_GRID
from tests.support.scenes import MODEL, NAMES, T3, folder, planes_of, under

pytestmark = pytest.mark.usefixtures("in_empty_folder")


def snap_product(name, bands, place=""):
    return {key.replace("scene.", f"{name}."): content for key, content in dimap(bands, place).items()}


def test_two_products_in_one_folder_keep_their_own_names():
    for name, t3 in (("june", T3), ("july", T3[:, ::-1])):
        write(snap_product(name, dict(zip(NAMES, t3, strict=True))), "site")
        feedhorn("predict", MODEL, f"site/{name}.dim", "-o", "maps/", "-Oformat=npy")
    june, july = (np.load(f"maps/{name}-{MODEL}.npy") for name in ("june", "july"))
    assert np.mean(june != july) > 0.5


@pytest.mark.parametrize("prefix", ["", "T3/"])
def test_an_elevation_model_lends_no_georeference(opened, prefix):
    scene = opened(under(prefix, folder()) | snap_product("dem", {"elevation": T3[0]}, DIMAP_GRID))
    np.testing.assert_array_equal(planes_of(scene), T3)
    assert scene.georeference.crs is None


@pytest.mark.parametrize("other", [{"other.npy": npy(T3)}, {"other.tif": geotiff(T3)}])
def test_a_second_scene_is_not_passed_over(opened, other):
    with pytest.raises(BadInput, match=r"several scenes \(T3, other\)"):
        opened(under("T3/", folder()) | other)


def test_labels_and_results_beside_a_scene_are_passed_over(opened):
    beside = {
        "labels.npy": npy(np.ones(T3.shape[1:], int)),
        "map.tif": geotiff(np.ones((1, 9, 9), np.uint8)),
        "decomposed.tif": geotiff(T3[:3], ["entropy", "anisotropy", "alpha"]),
    }
    np.testing.assert_array_equal(planes_of(opened(folder() | beside)), T3)


def test_training_drops_no_scene():
    write({"a.npy": npy(T3), "b.npy": npy(T3), "labels.npy": npy(np.ones(T3.shape[1:], np.uint8))})
    result = feedhorn_train("wishart", "--data", "a.npy", "--data", "b.npy", "--labels", "labels.npy", status=1)
    assert "several scenes (a, b)" in result.output


def test_a_command_groups_the_channels_of_each_scene():
    write(layer_tiffs("north_{}.tif", powers()) | layer_tiffs("south_{}.tif", powers()), "scenes")
    for paths in ([Path("scenes")], sorted(Path("scenes").iterdir())):
        found = {group.name.name: [file.path.name for file in group.files] for group in group_paths(paths)}
        assert found == {side: [f"{side}_VH.tif", f"{side}_VV.tif"] for side in ("north", "south")}
