"""A stored scene's regions, and fitting to them."""

import numpy as np
import pytest

from harness.bodies import npy
from tests.support import fields
from tests.support.stored import COLORS, Stored, ok, region, regions

DRAWN = regions(
    region("sea", "Polygon", [[[-9, -9], [40, 4], [40, 40], [4, 40]]]),  # open, and over the scene's corner
    region("town", "LineString", [[55, 10], [80, 30]], radius=4),
    region("forêt", "Point", [20.25, 70.25]),
    region("forêt", "Point", [10, 60], radius=3),
)


def test_polygons_strokes_and_clicks_fit_a_model_that_can_be_refitted_and_deleted(http, small):
    model = small.fit(DRAWN, "drawn")
    ids = {entry["name"]: entry["id"] for entry in model["classes"]}
    labels = small.array("classify", model="drawn", version=model["version"])
    assert labels[[20, 20, 70], [20, 70, 20]].tolist() == [ids[name] for name in fields.REGIONS]
    assert all(COLORS[entry["name"]] == entry["color"] for entry in model["classes"])
    origin = {"scene": small.id, "regions": small.get("regions").json()["revision"]}
    assert (model["training"]["parameters"].items() >= origin.items(), model["deletable"]) == (True, True)
    assert small.post("evaluate", model="drawn", regions=origin["regions"]).json()["overall_accuracy"] > 0.95

    refitted = small.fit(DRAWN | {"features": DRAWN["features"][:2]}, "drawn")
    assert http.get("/v1/models/drawn").json()["version"] == refitted["version"] != model["version"]
    stale = {"model": "drawn", "version": model["version"]}
    refusals = [
        small.post("classify", **stale),
        small.get("legend", **stale),
        small.get("tiles/0/0/0", layer="classes", **stale),
        small.post("fit", name="drawn", overwrite=True, regions=origin["regions"]),
    ]
    assert [response.status_code for response in refusals] == [412] * 4
    assert len(np.unique(small.tile(0, 0, 0, layer="classes", model="drawn"))) == 2
    ok(http.delete("/v1/models/drawn"))
    assert small.get("tiles/0/0/0", layer="classes", model="drawn").status_code == 404
    assert not http.get("/v1/models/clusters").json()["deletable"]


@pytest.mark.parametrize("format_", ["geojson", "gpkg"])
@pytest.mark.parametrize("is_placed", [True, False])
def test_the_download_loads_back_in_place(http, small, is_placed, format_):
    """Small shapes with fractions, on a scene with no georeference, could be taken for degrees."""
    scene = small if is_placed else Stored.of(http, npy(fields.simulated(0)))
    document = regions(region("sea", "Point", [3.25, 7.75]), region("town", "LineString", [[60.25, 5.125], [61, 6]]))
    document["classes"][1]["code"] = 3301010101
    ok(scene.put(document))
    loaded = ok(http.post(f"{scene.url}/regions/read", content=scene.get("regions", format=format_).content)).json()
    assert loaded["features"] == [{"type": "Feature", **feature} for feature in document["features"]]
    assert loaded["classes"] == [document["classes"][0] | {"code": 1}, document["classes"][1]]


def test_the_download_fits_the_same_model(small):
    model = small.fit(DRAWN, "from-regions")
    labels = {"labels": small.get("regions", format="gpkg").content}
    assert ok(small.post("fit", labels, name="from-download")).json()["sha256"] == model["sha256"]


def test_reading_a_file_stores_nothing_and_tells_what_it_leaves_out(http, small):
    content = fields.geojson(fields.REGIONS | {"sea": [fields.box(4, 4, 40, 40), fields.box(500, 4, 540, 40)]})
    loaded = http.post(f"{small.url}/regions/read?coordinates=pixel", content=content).json()
    assert (len(loaded["features"]), "outside the scene (feature 2)" in loaded["notes"][0]) == (3, True)
    assert small.get("regions").json()["features"] == []


def test_a_write_needs_the_present_revision_and_may_be_repeated(http, small):
    first = small.get("regions").headers["etag"]
    assert http.put(f"{small.url}/regions", json=DRAWN).status_code == 428
    statuses = [small.put(document, f"W/{first}").status_code for document in (DRAWN, DRAWN, regions())]
    assert (statuses, http.get(small.url).json()["regions"]) == ([200, 200, 412], 4)


@pytest.mark.parametrize(
    ("document", "status", "words"),
    [
        (regions(region("ice", "Point", [1, 1])), 422, "region 1 is not in"),
        (regions(region("sea", "Point", [1e12, 1])), 422, "features.0.geometry"),
        (regions(region("sea", "Polygon", [[[1, 1], [2, 2]]])), 422, "at least 3"),
        ({"classes": [{"name": name, "color": "#000000"} for name in "aA"], "features": []}, 422, "same name"),
        (regions(*[region("sea", "Point", [1, 1])] * 20_001), 413, "20,000 regions"),
    ],
)
def test_bad_regions_are_refused_and_the_stored_ones_stay(http, small, document, status, words):
    ok(small.put(DRAWN))
    response = small.put(document)
    assert (response.status_code, words in response.text, http.get(small.url).json()["regions"]) == (status, True, 4)


@pytest.mark.parametrize(
    ("features", "options", "words"),
    [
        ([], {}, "no regions yet"),
        (DRAWN["features"][:1], {}, "at least two"),
        (DRAWN["features"], {"looks": "2"}, "whole scene"),
        (DRAWN["features"], {"bbox": "500000,5799500,501000,5800000"}, "whole scene"),
    ],
)
def test_a_fit_that_cannot_be_says_why(small, features, options, words):
    revision = small.put(regions(*features)).json()["revision"]
    response = small.post("fit", regions=revision, name="never", **options)
    assert (response.status_code, words in response.text) == (422, True)
