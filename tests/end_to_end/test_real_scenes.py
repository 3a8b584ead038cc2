"""The bundled models and the readers on measured scenes."""

import numpy as np
import pytest
from PIL import Image
from rasterio.io import MemoryFile

from feedhorn.bundles.catalog import Catalog
from feedhorn.io.products.scenes.opening import open_scene
from feedhorn.io.sources.files import local_files
from harness.bodies import npy, zipped
from tests.support.scenes import covariance, files_of, in_memory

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


def test_no_crop_is_refused(t3):
    rng = np.random.default_rng(0)
    for side in np.repeat([1, 2, 3, 8, 16, 40, 100], 100):
        top, left = rng.integers(np.array(t3.shape[1:]) - side + 1)
        assert in_memory(t3[:, top : top + side, left : left + side]).problem() is None


@pytest.mark.parametrize("order", ["021435768", "058123467", "876543210", "512340678", "012348675", "034125678"])
def test_a_wrong_band_order_is_refused(t3, order):
    assert "band order is wrong" in in_memory(t3[list(map(int, order))]).problem()


def test_a_georeferenced_folder_keeps_its_place(post, real_data):
    response = post(files_of(real_data / "polsar/formats/georeferenced/T3"), format="geotiff")
    with MemoryFile(response.content) as file, file.open() as dataset:
        assert dataset.crs.is_geographic
        assert tuple(dataset.bounds) == pytest.approx((-98.1456, 49.7351, -98.1355, 49.7552))


def test_a_dual_pol_folder_is_refused(post, real_data):
    assert "dual-pol" in post(zipped(files_of(real_data / "polsar/formats/dual_pol/C2"))).json()["detail"]
