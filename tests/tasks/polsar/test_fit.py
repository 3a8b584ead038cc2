"""`POST /v1/polsar/fit`: its labels, and the life of the models that it makes."""

import io
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import httpx
import numpy as np
import pytest
from PIL import Image
from rasterio import warp
from rasterio.control import GroundControlPoint
from rasterio.io import MemoryFile

from feedhorn.errors import BadInput
from feedhorn.io.sources.files import LocalFile
from feedhorn.radar.scenes.sparse_labels import GAP, split_apart
from feedhorn.scenes.georeference import WGS84, Georeference
from feedhorn.tasks.polsar.labelling import LabelOptions
from harness.bodies import geotiff, mat, npy, zipped
from harness.servers import FEEDHORN, running
from tests.support.commands import feedhorn
from tests.support.fields import LAYOUT, REGIONS, SPARSE, box, geojson, simulated
from tests.support.products import GRID, UTM
from tests.support.scenes import files_of, in_memory, load

SCENE, NEW_SCENE = npy(simulated(seed=1)), npy(simulated(seed=2))
DRAWN = np.zeros_like(LAYOUT)
DRAWN[4:40, 4:40], DRAWN[4:40, 50:86], DRAWN[50:86, 4:40] = 2, 3, 1  # ids go by the alphabet
ON_GRID = Georeference(UTM, GRID)
BY_POINTS = Georeference(UTM, gcps=tuple(GroundControlPoint(y, x, *GRID @ (x, y)) for x, y in box(0, 0, 90, 90)[:4]))


def send(http, name, labels, scene=SCENE, classes=None, **options):
    parts = {"file": scene, "labels": labels} | ({"classes": classes} if classes else {})
    return http.post("/v1/polsar/fit", params={"name": name, **options}, files=parts)


@pytest.fixture
def fit(http):
    yield lambda *arguments, **options: send(http, "mine", *arguments, **options)
    http.delete("/v1/models/mine")


@pytest.fixture
def read(tmp_path):
    def read(content, place=ON_GRID, **options):
        (tmp_path / "labels").write_bytes(content)
        scene = replace(in_memory(simulated(seed=1)), georeference=place)
        return LabelOptions(**options).labels(LocalFile("labels", tmp_path / "labels"), scene, {})

    return read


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
        (geojson(REGIONS, in_metres, crs=named("urn:ogc:def:crs:EPSG::32631")), ON_GRID),
        (geojson(REGIONS, properties=lambda name: {"fid": 7, "Crop": f" {name} "}), ON_GRID),
        (geojson({name: [rings[0][:-1]] for name, rings in REGIONS.items()}), ON_GRID),
    ],
)
def test_regions_in_any_coordinates(read, content, place):
    labels, classes = read(content, place)
    np.testing.assert_array_equal(labels, DRAWN)
    assert {key: entry.name for key, entry in classes.items()} == {1: "forêt", 2: "sea", 3: "town"}


@pytest.mark.parametrize("keys", [("class", "name"), ("class_id", "class"), ("id", "label")])
def test_features_keep_their_ids_and_colours(read, keys):
    def properties(name):
        return {keys[0]: 10.0 * len(name), keys[1]: name, "color": "navy"}

    _, classes = read(geojson(REGIONS, properties=properties))
    assert (classes[30].name, classes[30].color) == ("sea", "#000080")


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
    labels, _ = read(json.dumps({"type": "FeatureCollection", "features": features}).encode())
    assert np.bincount(labels.ravel())[1:].tolist() == [76, 100, 1, 10]
    assert labels[40, 30] == 3


def test_a_label_raster_on_another_grid_is_resampled(read):
    finer = np.pad(DRAWN.repeat(2, 0).repeat(2, 1), 6)
    content = geotiff(finer[None], crs=UTM, transform=GRID @ GRID.translation(-3, -3) @ GRID.scale(0.5))
    np.testing.assert_array_equal(read(content)[0], DRAWN)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (geojson(REGIONS, lambda x, y: (5 + x / 1e3, 40 + y / 1e3)), "outside the scene"),
        (geojson(REGIONS, properties=lambda name: {"crop": name, "owner": "a"}), "crop, owner.*class_field"),
        (
            geojson(REGIONS, properties=lambda name: {"class": None if name == "town" else name}),
            "Feature 2 .* no class",
        ),
        (geojson(REGIONS, crs=named("/etc/passwd")), "not an EPSG code"),
        (geojson(REGIONS, lambda x, y: (x, "y")), "damaged"),
        (geojson(REGIONS)[:-5], "cut short"),
        (geojson({}), "no feature"),
        (b'{"sea": [1, 2]}', "no GeoJSON"),
    ],
)
def test_bad_drawings(read, content, cause):
    with pytest.raises(BadInput, match=cause):
        read(content)


def test_test_labels_lie_apart_from_all_training_labels():
    training, test = split_apart(SPARSE)
    assert set(np.unique(training)) == set(np.unique(SPARSE))
    assert test.any()
    assert np.abs(np.argwhere(training)[:, None] - np.argwhere(test)).max(axis=2).min() > GAP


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
    [figure] = description["figures"]
    assert "separate" in figure["split"]
    assert figure["metrics"]["overall_accuracy"] > 0.9
    assert np.mean(classify(NEW_SCENE, model="mine") == LAYOUT) > 0.96


def test_one_point_for_each_class_is_enough_but_gives_no_figure(fit, classify):
    points = np.zeros_like(LAYOUT)
    points[20, 20], points[20, 70], points[70, 20] = 3, 40, 255
    description = fit(npy(points)).json()
    assert description["figures"] == []
    assert "too close together" in " ".join(description["notes"])
    assert np.mean(classify(NEW_SCENE, model="mine") == LAYOUT) > 0.9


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
    assert "at least two" in fit(npy(SPARSE * (SPARSE == 3))).json()["detail"]
    assert "one part 'labels'" in http.post("/v1/polsar/fit?name=mine", content=SCENE).json()["detail"]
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
