"""`POST /v1/polsar/fit`: its labels, and the life of the models that it makes."""

import io
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import pytest
from PIL import Image
from rasterio.io import MemoryFile

from harness.bodies import geotiff, mat, npy, zipped
from harness.servers import FEEDHORN, running
from tests.support.commands import feedhorn
from tests.support.fields import LAYOUT, REGIONS, SPARSE, box, geojson, simulated
from tests.support.labels import shapefile
from tests.support.products import GRID, UTM
from tests.support.scenes import files_of, load

SCENE, NEW_SCENE = npy(simulated(seed=1)), npy(simulated(seed=2))
DRAWN = np.zeros_like(LAYOUT)
DRAWN[4:40, 4:40], DRAWN[4:40, 50:86], DRAWN[50:86, 4:40] = 2, 3, 1  # ids go by the alphabet


def send(http, name, labels, scene=SCENE, classes=None, **options):
    parts = {"file": scene, "labels": labels} | ({"classes": classes} if classes else {})
    return http.post("/v1/polsar/fit", params={"name": name, **options}, files=parts)


@pytest.fixture
def fit(http):
    yield lambda *arguments, **options: send(http, "mine", *arguments, **options)
    http.delete("/v1/models/mine")


@pytest.mark.parametrize("labels", [npy(SPARSE), mat(gt=SPARSE), geotiff(SPARSE[None])], ids=["npy", "mat", "TIFF"])
def test_a_fitted_model_labels_a_new_scene(http, fit, classify, labels):
    response = fit(labels, classes=b"id,name\n3,sea\n40,town\n255,wood")
    assert response.status_code == 201, response.text
    description = response.json()
    assert http.get(response.headers["location"]).json() == description
    assert [(entry["id"], entry["name"]) for entry in description["classes"]] == [
        (3, "sea"),
        (40, "town"),
        (255, "wood"),
    ]
    assert np.mean(classify(NEW_SCENE, model="mine") == LAYOUT) > 0.96


def test_a_loose_shapefile_with_its_own_codes(http, fit, post, tmp_path):
    files = shapefile(tmp_path, [0, 512, 3301010101])
    parts = [("file", ("scene.tif", geotiff(simulated(seed=1), crs=UTM, transform=GRID)))]
    response = http.post("/v1/polsar/fit?name=mine", files=parts + [("labels", item) for item in files.items()])
    assert response.status_code == 201, response.text
    for document in (response.json(), post(NEW_SCENE, model="mine", format="json").json()):
        assert [(entry["id"], entry["code"]) for entry in document["classes"]] == [(1, 0), (2, 512), (3, 3301010101)]


def test_one_point_for_each_class_is_enough_but_gives_no_figure(fit, classify):
    points = np.zeros_like(LAYOUT)
    points[20, 20], points[20, 70], points[70, 20] = 3, 40, 255
    description = fit(npy(points)).json()
    assert description["figures"] == []
    assert "each class has a single field" in description["accuracy"]["summary"]
    assert np.mean(classify(NEW_SCENE, model="mine") == LAYOUT) > 0.9


def test_the_reply_leads_with_the_accuracy_on_whole_fields_left_out(fit):
    regions = {
        "sea": [box(4, 4, 40, 16), box(4, 58, 16, 86)],  # the second lies in the forest
        "town": [box(50, 4, 86, 12), box(50, 32, 86, 40)],
        "wood": [box(32, 50, 40, 86)],
    }
    response = fit(geojson(regions))
    description, accuracy = response.json(), response.json()["accuracy"]
    assert list(description)[:2] == ["name", "accuracy"]
    assert len(response.content) < 3000
    assert accuracy["untested"] == ["wood"]
    assert {"name": "sea", "taken_for": "wood"}.items() <= accuracy["confused"][-1].items()
    assert 0.3 < accuracy["overall_accuracy"] < 0.8
    assert description["figures"][0]["metrics"]["overall_accuracy"] == pytest.approx(
        accuracy["overall_accuracy"], abs=1e-3
    )


def test_the_map_does_not_depend_on_how_classes_are_numbered(fit, classify):
    renumber = np.zeros(256, np.uint8)
    renumber[[3, 40, 255]] = 9, 2, 5
    noisy, maps = npy(simulated(seed=3, looks=1)), []
    for labels in (SPARSE, renumber[SPARSE]):
        assert fit(npy(labels), overwrite=True).status_code == 201
        maps.append(classify(noisy, model="mine"))
    np.testing.assert_array_equal(renumber[maps[0]], maps[1])


def test_each_reply_says_what_share_is_familiar(fit, post):
    assert fit(geojson(REGIONS)).status_code == 201
    t3 = simulated(seed=2)
    assert post(npy(t3), model="mine", format="json").json()["familiar_share"] > 0.85
    t3[:, :, :30] *= 30
    t3[:, :, 60:] = 0
    replies = {name: post(npy(t3), model="mine", format=name) for name in ("geotiff", "png", "npy")}
    [share] = {reply.headers["feedhorn-familiar-share"] for reply in replies.values()}
    assert 0.3 < float(share) < 0.52
    with MemoryFile(replies["geotiff"].content) as file, file.open() as dataset:
        assert (
            dataset.tags()["FAMILIAR_SHARE"]
            == Image.open(io.BytesIO(replies["png"].content)).text["FAMILIAR_SHARE"]
            == share
        )


def test_refusals_leave_no_model(http, fit):
    off_the_scene = geojson(REGIONS | {"lake": [box(200, 200, 210, 210)]})
    assert "lake cover(s) no pixel" in fit(off_the_scene).json()["detail"]
    assert "at least two" in fit(npy(np.where(SPARSE == 3, 3, -1))).json()["detail"]
    assert "its labels in 'labels'" in http.post("/v1/polsar/fit?name=mine", content=SCENE).json()["detail"]
    assert http.post("/v1/polsar/fit?name=mine", headers={"sec-fetch-site": "cross-site"}).status_code == 403
    assert send(http, "../up", npy(SPARSE)).status_code == 422
    assert send(http, "mstar-robust", npy(SPARSE), overwrite=True).status_code == 409
    assert http.delete("/v1/models/mstar-robust").status_code == 409
    assert http.get("/v1/models/mine").status_code == http.delete("/v1/models/mine").status_code == 404


def test_of_two_fits_of_one_name_one_wins(fit):
    with ThreadPoolExecutor(2) as pool:
        assert sorted(reply.status_code for reply in pool.map(fit, [npy(SPARSE), npy(DRAWN)])) == [201, 409]


def test_every_worker_sees_each_change_and_a_restart_keeps_it(tmp_path):
    command = [FEEDHORN, "serve", "--workers", "2", "--data-dir", str(tmp_path), "--port"]

    def connect(server):
        return httpx.Client(base_url=server.url, headers={"connection": "close"}, timeout=120, trust_env=False)

    def answers(http):
        replies = [http.post("/v1/polsar/classify?model=kept&format=npy", content=NEW_SCENE) for _ in range(12)]
        return {int(load(reply.content).max()) if reply.is_success else reply.status_code for reply in replies}

    with running(command, tmp_path / "log") as server, connect(server) as http:
        assert answers(http) == {404}
        assert send(http, "kept", npy(SPARSE)).status_code == 201
        assert send(http, "kept", npy(DRAWN)).status_code == 409
        assert answers(http) == {255}
        assert send(http, "kept", npy(DRAWN), overwrite=True).status_code == 201
        assert answers(http) == {3}
    assert "kept" in feedhorn("models", "--data-dir", tmp_path).output
    with running(command, tmp_path / "log") as server, connect(server) as http:
        assert answers(http) == {3}
        assert http.delete("/v1/models/kept").status_code == 204
        assert answers(http) == {404}


def test_flevoland(fit, classify, post, real_data):
    folder = real_data / "polsar/flevoland"
    scene, truth = zipped(files_of(folder / "T3")), np.array(Image.open(folder / "random_test.png"))
    assert fit((folder / "random_train.png").read_bytes(), scene).status_code == 201
    assert np.mean(classify(scene, model="mine")[truth > 0] == truth[truth > 0]) > 0.975
    own, other = (
        post(body, model="mine", format="json").json()["familiar_share"]
        for body in (scene, files_of(real_data / "polsar/san_francisco/T3"))
    )
    assert own > 0.7 > 0.3 > other
