"""`feedhorn.Client`, in this process and on a server, and the manual's examples."""

import io
import json
import os
import re
import socket
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
import rasterio
from PIL import Image

import feedhorn
from feedhorn import errors
from feedhorn.client import remote
from harness.bodies import geotiff, npy, zipped
from tests.support import echoes, fields, isar
from tests.support import products as p
from tests.support.chips import CHIP, picture, probabilities, simulated
from tests.support.commands import write
from tests.support.scenes import MODEL, NAMES, T3, folder, load
from tests.support.service import eventually, service

pytestmark = pytest.mark.usefixtures("in_empty_folder")


@pytest.fixture(scope="module", params=["here", "on a server"])
def client(request, server):
    with feedhorn.Client(None if request.param == "here" else server.url) as client:
        yield client


def shown(result):
    return np.array(Image.open(io.BytesIO(result._repr_png_())))


def test_a_scene_in_any_form_gives_the_map_of_the_route(client, classify):
    write(folder(), "T3")
    expected = classify(npy(T3))
    arrays = [T3, np.moveaxis(T3, 0, -1), np.asfortranarray(T3), T3.astype(">f8"), dict(zip(NAMES, T3, strict=True))]
    for scene in ("T3", Path("T3"), list(Path("T3").iterdir()), npy(T3), *arrays):
        np.testing.assert_array_equal(client.classify_scene(scene, model=MODEL).labels, expected)
    assert not client.classify_scene(np.ma.masked_array(T3, np.indices(T3.shape)[1] < 9)).labels[:9].any()


def test_a_map_knows_its_place_and_legend_and_saves_as_the_route_would(client, post):
    found = client.classify_scene(body := geotiff(T3, transform=p.GRID, crs=p.UTM), model=MODEL)
    assert (found.crs, found.transform) == (p.UTM, p.GRID)
    assert json.loads(found.save("out/map.json").read_text()) == post(body, format="json").json()
    with rasterio.open(found.save("map.TIFF")) as dataset:
        np.testing.assert_array_equal(dataset.read(1), shown(found))
    assert "water" in found._repr_html_()
    with pytest.raises(errors.BadInput, match=r"\.tif"):
        found.save("map.jpg")


def test_decompose(client, decompose):
    bands = client.decompose(T3, products=["pauli", "alpha"], window=3)
    np.testing.assert_array_equal(bands.values, load(decompose(npy(T3), products="pauli,alpha", window=3).content))
    np.testing.assert_array_equal(bands["alpha"], bands.values[3])
    assert shown(bands).shape == (*T3.shape[1:], 4)


def test_fit(client):
    drawn = json.loads(fields.geojson({"<b>": fields.REGIONS["sea"], "town": fields.REGIONS["town"]}))
    assert [entry.name for entry in client.fit(fields.simulated(0), drawn, "by-client").classes] == ["<b>", "town"]
    assert "&lt;b&gt;" in client.classify_scene(fields.simulated(1), model="by-client")._repr_html_()
    with pytest.raises(errors.Conflict):
        client.fit(fields.simulated(0), fields.SPARSE, "by-client")
    names = {3: "sea, calm", 40: "town", 255: "forêt"}
    model = client.fit(fields.simulated(0), fields.SPARSE, "by-client", names, overwrite=True)
    assert {entry.id: entry.name for entry in model.classes} == names
    assert model in client.models()
    client.delete_model("by-client")
    with pytest.raises(errors.UnknownModel):
        client.model("by-client")


def test_chips(client, classify_chip):
    stack = np.stack([simulated(seed) for seed in range(3)])
    write({f'chips/{index} "é".png': picture(chip, "PNG") for index, chip in enumerate(stack)} | {"chips/a.txt": b""})
    expected = [probabilities(classify_chip(npy(chip))) for chip in stack]
    for given in (stack, list(stack), zipped({f"{index}.npy": npy(chip) for index, chip in enumerate(stack)}), "chips"):
        found = client.classify_chips(given)
        np.testing.assert_allclose([list(result.probabilities.values()) for result in found], expected, atol=1e-5)
    assert (found[1].name, found._repr_html_().count("<img")) == ('chips/1 "é".png', 3)
    assert len(found.save("all.csv").read_text().splitlines()) == 4
    many = client.classify_chips([CHIP] * 200 + [-1.0 * CHIP])
    assert (len(many), many[200].name, "negative" in many[200].error) == (201, "200", True)
    with pytest.raises(errors.BadInput, match="negative"):
        client.classify_chips(-1.0 * CHIP)


def test_echoes(client):
    echo = echoes.simulated()
    assert client.classify_echoes([echo, echo["wideband"]]).labels == ["round_cone"] * 2
    assert client.classify_echoes(echo["narrowband"])[0].views == ["jtf"]
    for kind, axes in (("hrrp", "time_s range_m"), ("jtf", "time_s doppler_hz"), ("rid", "doppler_hz range_m")):
        view = client.view_echo(echo, kind=kind)
        assert (list(view.axes), view.amplitude.shape) == (axes.split(), tuple(map(len, view.axes.values())))
        assert shown(view).any()


def test_isar(client):
    mask = client.segment(isar.COMPLEX)
    assert isar.mean_iou(mask.labels, isar.MASK) > 0.7
    assert mask.parts.areas["body"] == np.sum(mask.labels == 1)
    assert (mask.parts.input, mask.parts.familiar) == ("image", True)
    assert shown(mask).shape == isar.MASK.shape
    image = client.form_image(np.ones((32, 48), complex), focus=False)
    assert np.unravel_index(shown(image).argmax(), (512, 512)) == pytest.approx((256, 256), abs=8)
    assert client.segment(image, input="image").labels.shape == (32, 48)


def test_failures_are_of_the_same_kinds_in_both_places(client):
    for kind, call in (
        (errors.UnknownModel, lambda: client.classify_scene(T3, model="nope")),
        (errors.UnsupportedFormat, lambda: client.classify_scene(b"text")),
        (errors.BadInput, lambda: client.classify_scene(T3, colour="red")),
        (errors.BadInput, lambda: client.classify_scene("absent")),
        (errors.BadInput, lambda: client.classify_chips([])),
        (errors.BadInput, lambda: client.segment(None)),
    ):
        with pytest.raises(kind):
            call()


def test_keys_jobs_and_overload(tmp_path, monkeypatch, classify):
    monkeypatch.setattr(remote, "JOB_BYTES", 1000)
    with service(tmp_path, api_keys="k", max_queue=1) as http, feedhorn.Client(http.server.url, "k") as client:
        http.headers["authorization"] = "Bearer k"
        with feedhorn.Client(http.server.url) as stranger, pytest.raises(errors.Unauthorized, match="FEEDHORN_API_KEY"):
            stranger.classify_scene(T3)
        with socket.create_connection(("127.0.0.1", http.server.port)) as hog:
            hog.sendall(b"POST /v1/isar/image HTTP/1.1\r\nHost: localhost\r\n")
            hog.sendall(b"Authorization: Bearer k\r\nContent-Length: 9\r\n\r\n")
            eventually(lambda: "feedhorn_queue 1" in http.get("/metrics").text)
            threading.Timer(1, hog.close).start()
            np.testing.assert_array_equal(client.classify_scene(T3, model=MODEL).labels, classify(npy(T3)))
        assert 'status="503"' in http.get("/metrics").text
        assert [job["status"] for job in http.get("/v1/jobs").json()["jobs"]] == ["dismissed"]
        with pytest.raises(errors.BadInput, match="negative"):
            client.classify_scene(-T3)


@pytest.mark.parametrize(("language", "command"), [("sh", ["sh", "-ec"]), ("python", [sys.executable, "-c"])])
def test_the_examples_of_the_manual_run(server, language, command):
    manual = (Path(__file__).parents[2] / "docs/clients.md").read_text()
    blocks = re.findall(rf"```{language}\n(.*?)```", manual, re.DOTALL)
    script = "\n".join(blocks).replace("127.0.0.1:8000", f"127.0.0.1:{server.port}")
    subprocess.run([*command, script], check=True, env=os.environ | {"NO_PROXY": "127.0.0.1"})
    with rasterio.open("map.tif") as dataset:
        assert dataset.read().all()
