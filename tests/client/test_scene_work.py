"""The client with several scenes, stacks, layers and GeoPandas."""

import io
import shutil
import subprocess

import geopandas
import numpy as np
import pytest
import shapely
from PIL import Image

import feedhorn
from harness.bodies import npy
from tests.support import dual_pol, fields
from tests.support.products import GRID, UTM

SCENE = fields.simulated(0)


@pytest.fixture(scope="module", params=["here", "on a server"])
def client(request, server):
    with feedhorn.Client(None if request.param == "here" else server.url) as client:
        yield client


@pytest.fixture(scope="module")
def model(client):
    labels = [np.where(left_out == fields.SPARSE, 0, fields.SPARSE.astype(int) * 100) for left_out in (3, 40)]
    names = {300: "<sea>", 4000: "town", 25500: "forêt"}
    yield client.fit([SCENE, fields.simulated(1)], labels, "several", names)
    client.delete_model("several")


def test_a_model_of_several_scenes_shows_its_accuracy(client, model):
    assert [entry.code for entry in model.classes] == [300, 4000, 25500]
    assert model.accuracy.summary in repr(model)
    assert "&lt;sea&gt;" in model._repr_html_()
    assert "<sea>" not in model._repr_html_()


def test_a_saved_png_has_the_tags_and_codes_of_the_route(client, model, post, tmp_path):
    saved = client.classify_scene(SCENE, model=model.name).save(tmp_path / "map.png")
    assert saved.read_bytes() == post(npy(SCENE), model=model.name, format="png").content


@pytest.mark.skipif(not shutil.which("gdalinfo"), reason="GDAL's programs are not installed")
def test_gdalinfo_lists_the_classes_of_a_saved_map(client, model, tmp_path):
    saved = client.classify_scene(SCENE, model=model.name).save(tmp_path / "map.tif")
    printed = subprocess.run(["gdalinfo", saved], capture_output=True, text=True, check=True).stdout
    assert "3: forêt" in printed.partition("Categories:")[2]


def test_layers_show_from_black_to_white(client, model):
    confidence = client.classify_scene(SCENE, model=model.name, layer="confidence")
    shown = np.array(Image.open(io.BytesIO(confidence._repr_png_())))
    np.testing.assert_allclose(shown[..., 0], 255 * confidence["confidence"], atol=0.51)
    page = client.classify_scene(SCENE, model=model.name, layer="probabilities")._repr_html_()
    assert (page.count("<img"), "&lt;sea&gt;" in page) == (3, True)


def test_dicts_and_stacks(client):
    stack = np.stack([dual_pol.powers(seed) for seed in range(2)])
    options = {"window": 1, "scale": "power"}
    np.testing.assert_array_equal(client.decompose({"VH": stack[0, 1], "VV": stack[0, 0]}, **options).values, stack[0])
    found = client.decompose(stack, channels=["VV", "VH"], **options)
    np.testing.assert_array_equal(found.values.reshape(stack.shape), stack)
    model = client.fit([stack, stack[::-1]], [fields.SPARSE] * 2, "stacks", channels="VV,VH")
    client.delete_model("stacks")
    assert len(model.dates) == 2


def test_a_geodataframe_in_another_system_is_labels(client):
    shapes = [shapely.Polygon([GRID @ corner for corner in ring]) for [ring] in fields.REGIONS.values()]
    frame = geopandas.GeoDataFrame({"class": list(fields.REGIONS)}, geometry=shapes, crs=UTM).to_crs(3857)
    scene = dual_pol.tiff(dual_pol.powers())
    client.fit(scene, frame, "from-frame")
    found = client.classify_scene(scene, model="from-frame")
    client.delete_model("from-frame")
    names = {entry.id: entry.name for entry in found.legend.classes}
    assert [names[found.labels[pixel]] for pixel in ((20, 20), (20, 70), (70, 20))] == list(fields.REGIONS)
