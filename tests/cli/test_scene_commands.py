"""`feedhorn fit` and `feedhorn decompose`, and the layers of `feedhorn predict`."""

from pathlib import Path

import numpy as np
import pytest
import rasterio

from harness.bodies import npy
from tests.support import fields
from tests.support.commands import feedhorn, write

pytestmark = pytest.mark.usefixtures("in_empty_folder")


@pytest.fixture(params=["here", "on a server"])
def place(request, server):
    return [] if request.param == "here" else ["--server", server.url]


def test_fit_to_a_raster_for_each_scene_and_predict_each_layer(place, http):
    for seed, (folder, ids) in enumerate({"a": (3, 40), "b": (3, 255)}.items()):
        labels = fields.SPARSE * np.isin(fields.SPARSE, ids)
        write({"scene.npy": npy(fields.simulated(seed)), "labels.npy": npy(labels)}, folder)
    write({"a/classes.csv": b"id,name\n3,sea\n40,town\n255,wood\n"})
    labels = ["--labels", "a/labels.npy", "--labels", "b/labels.npy"]
    printed = feedhorn("fit", "by-command", "a/scene.npy", "b/scene.npy", *labels, *place).stdout
    assert printed.startswith(http.get("/v1/models/by-command").json()["accuracy"]["summary"])
    assert "255  wood" in printed
    for layer in ("classes", "confidence"):
        feedhorn("predict", "by-command", "a/scene.npy", "-O", f"layer={layer}", *place)
    assert {path.name for path in Path().glob("*.tif")} == {"scene-by-command.tif", "scene-by-command-confidence.tif"}
    feedhorn("predict", "by-command", "a/scene.npy", "-o", "map.tif", *place)
    assert "<Category>town</Category>" in Path("map.tif.aux.xml").read_text()
    feedhorn("predict", "by-command", "a/scene.npy", "-o", "map.tif", "-O", "layer=confidence", *place)
    assert not Path("map.tif.aux.xml").exists()
    http.delete("/v1/models/by-command")


def test_decompose(place):
    write({"a.npy": npy(fields.simulated(0)), "bad.npy": npy(np.ones(3))})
    assert "bad.npy" in feedhorn("decompose", "a.npy", "bad.npy", *place, status=1).stderr
    feedhorn("decompose", "a.npy", "-O", "products=span,alpha", *place)
    feedhorn("decompose", "a.npy", "-O", "products=pauli", "-o", "pauli.png", *place)
    with rasterio.open("a-span-alpha.tif") as dataset:
        assert dataset.descriptions == ("span", "alpha")
    assert Path("a-decomposed.tif").exists()
    assert Path("pauli.png").read_bytes().startswith(b"\x89PNG")
