"""The bundled models and the readers on measured scenes."""

import numpy as np
import pytest
import rasterio
from PIL import Image
from rasterio.io import MemoryFile

from feedhorn.bundles.catalog import Catalog
from feedhorn.client import Client
from feedhorn.errors import BadInput
from feedhorn.io.containers.raster import array_raster
from feedhorn.io.products.scenes.assembly import assemble
from feedhorn.io.products.scenes.opening import open_scene
from feedhorn.io.products.scenes.product import SceneRequest
from feedhorn.io.sources.files import local_files
from feedhorn.scenes.checks import checked
from harness.bodies import npy, zipped
from tests.support.scenes import covariance, files_of

SCENES = {"flevoland": "msr-unet-flevoland", "san_francisco": "msr-unet-san-francisco"}


@pytest.fixture(params=SCENES)
def place(request, real_data):
    return real_data / "polsar" / request.param


@pytest.fixture
def t3(place, workspace):
    scene = open_scene(local_files([place / "T3"]), workspace)
    return scene.read((slice(0, scene.shape[0]), slice(0, scene.shape[1])))


def test_accuracy_through_http_is_the_published_figure(post, place):
    model = SCENES[place.name]
    response = post(zipped(files_of(place / "T3")), model=model, format="geotiff")
    with MemoryFile(response.content) as file, file.open() as dataset, Image.open(place / "random_test.png") as picture:
        labels, truth = dataset.read(1), np.array(picture)
        assert dataset.crs is None
    accuracy = np.mean(labels[truth > 0] == truth[truth > 0])
    (figure,) = (figure for figure in Catalog().get(model).manifest.figures if figure.split == "random_test.png")
    assert labels.all()
    assert accuracy >= 0.991
    assert accuracy == pytest.approx(figure.metrics["overall_accuracy"], abs=1e-4)


def test_c3_gives_the_same_map(classify, place, t3):
    model = SCENES[place.name]
    assert np.mean(classify(npy(covariance(t3)), model=model, matrix="c3") == classify(npy(t3), model=model)) > 0.9995


def check(planes, workspace):
    """Judges nine unnamed bands as a request does."""
    checked(assemble([array_raster("crop", planes)], SceneRequest(), workspace), [None], None, workspace)


def test_no_crop_is_refused(t3, workspace):
    rng = np.random.default_rng(0)
    for side in np.repeat([1, 2, 3, 8, 16, 40, 100], 100):
        top, left = rng.integers(np.array(t3.shape[1:]) - side + 1)
        check(t3[:, top : top + side, left : left + side], workspace)


@pytest.mark.parametrize("order", ["021435768", "058123467", "876543210", "512340678", "012348675", "034125678"])
def test_a_wrong_band_order_is_refused(t3, workspace, order):
    with pytest.raises(BadInput, match="band order is wrong"):
        check(t3[list(map(int, order))], workspace)


def test_an_unnamed_c3_is_refused(t3, workspace):
    with pytest.raises(BadInput, match="matrix=c3"):
        check(covariance(t3), workspace)


def test_a_georeferenced_folder_keeps_its_place(post, real_data):
    response = post(files_of(real_data / "polsar/formats/georeferenced/T3"), format="geotiff")
    with MemoryFile(response.content) as file, file.open() as dataset:
        assert dataset.crs.is_geographic
        assert tuple(dataset.bounds) == pytest.approx((-98.1456, 49.7351, -98.1355, 49.7552))


def test_a_quad_pol_model_refuses_a_dual_pol_folder(post, real_data):
    assert "dual-pol" in post(zipped(files_of(real_data / "polsar/formats/dual_pol/C2"))).json()["detail"]


def test_a_flood_chip_is_fitted_as_published(http, post, real_data):
    scene, labels = (real_data / f"sentinel1/floods/Mekong_333434_{kind}Hand.tif" for kind in ("S1", "Label"))
    assert http.post(
        "/v1/polsar/fit?name=flood", files={"file": scene.read_bytes(), "labels": labels.read_bytes()}
    ).is_success
    reply = post(scene.read_bytes(), model="flood", format="geotiff")
    http.delete("/v1/models/flood")
    with MemoryFile(reply.content) as file, file.open() as mapped, rasterio.open(labels) as truth:
        assert mapped.bounds == pytest.approx(truth.bounds)
        assert np.mean((mapped.read(1) == truth.read(1) + 1)[truth.read(1) >= 0]) > 0.9


def test_the_forest_series_beats_a_random_forest(real_data, tmp_path):
    folder = real_data / "sentinel1/forest_series"
    with Client(data_dir=tmp_path) as client:
        assert len(client.fit(folder / "scenes", folder / "train.geojson", "forest").dates) == 85
        assert client.evaluate(folder / "scenes", folder / "test.geojson", "forest").overall_accuracy >= 0.82
