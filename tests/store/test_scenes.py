"""Storing scenes: what they give, whose they are, and how long they stay."""

import json
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from feedhorn import Client
from feedhorn.core.blocked import BlockedPlanes
from feedhorn.core.tiles import blocks
from feedhorn.errors import Conflict, NotFound, TooLarge
from feedhorn.io.sources.memory import BufferFile
from feedhorn.scenes.scene import array_scene
from feedhorn.settings import Settings
from feedhorn.store.picture import picture
from feedhorn.store.scenes import SceneStore
from feedhorn.store.writing import name_of
from harness.bodies import geotiff, npy
from tests.support import fields
from tests.support import products as p
from tests.support.service import result, service, submit
from tests.support.stored import Stored, ok, region, regions

PLANES = fields.simulated(0)
STACK = {
    f"{date}_{channel}.tif": geotiff(fields.simulated(seed)[[plane]], transform=p.GRID, crs=p.UTM)
    for seed, date in enumerate(("20200101", "20200113"))
    for channel, plane in (("VV", 0), ("VH", 8))
}
AXES = st.tuples(st.integers(-40, 320), st.integers(0, 300)).map(lambda pair: slice(pair[0], sum(pair)))


@given(st.tuples(st.integers(1, 300), st.integers(1, 300)), st.tuples(AXES, AXES))
def test_blocks_give_any_window_as_a_plain_array_does(shape, window):
    values = np.arange(2 * np.prod(shape), dtype=np.float32).reshape(2, *shape)
    planes = BlockedPlanes(np.full(BlockedPlanes.layout(2, shape), np.nan, np.float32), shape)
    for part in blocks(shape, (50, 70), 5000):
        planes.write(part, values[:, *part])
    np.testing.assert_array_equal(planes.read(window), array_scene(values).read(window))


@pytest.mark.parametrize(
    ("body", "reading", "options"),
    [
        ({"scene.tif": geotiff(PLANES, transform=p.GRID, crs=p.UTM)}, {}, {}),
        ({"scene.npy": npy(PLANES)}, {}, {"looks": "2", "bbox": "5,5,30,40", "channels": "HH,HV"}),
        ({"scene.npy": npy(10 * np.log10(PLANES[[0, 8]]))}, {"channels": "VV,VH", "scale": "db"}, {}),
        (STACK, {"scale": "power"}, {"channels": "VH"}),
    ],
)
def test_a_stored_scene_gives_the_bytes_that_its_upload_gives(http, body, reading, options):
    scene, files = Stored.of(http, body, **reading), [("file", item) for item in body.items()]
    for verb in ("classify", "decompose"):
        uploaded = ok(http.post(f"/v1/polsar/{verb}", params=reading | options, files=files))
        assert ok(scene.post(verb, **options)).content == uploaded.content


def test_a_job_outlasts_its_scene_and_may_be_repeated(http, small):
    route, expected = f"/v1/polsar/classify?scene={small.id}", small.post("classify").content
    location, again = (submit(http, route, headers={"idempotency-key": small.id}) for _ in range(2))
    assert http.delete(small.url).status_code == 204
    assert (again, result(http, location).content) == (location, expected)
    assert {http.get(small.url).status_code, small.post("classify").status_code} == {404}


@pytest.mark.parametrize(
    ("options", "files", "status", "words"),
    [
        ({"matrix": "c3"}, None, 422, "settled when"),
        ({"path": "x"}, None, 422, "both"),
        ({}, {"file": npy(PLANES)}, 422, "both"),
        ({}, {"stored file": b"{}"}, 400, "Name each part"),
        ({"regions": "0"}, None, 422, "no option 'regions'"),
        ({"scene": "../models"}, None, 404, "no such scene"),
    ],
)
def test_a_request_that_contradicts_its_stored_scene_is_refused(small, options, files, status, words):
    response = small.post("classify", files, **options)
    assert (response.status_code, words in response.text) == (status, True)


def test_scenes_belong_to_a_key_outlast_a_restart_and_lose_no_update_between_workers(tmp_path):
    own, other = ({"authorization": f"Bearer {key}"} for key in ("a", "b"))
    settings = {"api_keys": "a,b", "job_workers": 0, "input_dirs": tmp_path}
    with service(tmp_path, workers=2, **settings) as http:
        http.headers.update(own)
        scene = Stored.of(http, npy(PLANES), name="mine")
        ok(scene.put(regions()))

        def add_point(number):
            with httpx.Client(base_url=http.base_url, headers=own, trust_env=False, timeout=60) as client:
                mine = Stored(client, scene.description)
                for _ in range(100):
                    document = mine.get("regions").json()
                    document["features"].append(region("sea", "Point", [number, 1]))
                    if (status := mine.put(document, document["revision"]).status_code) != 412:
                        break
            return status

        with ThreadPoolExecutor(6) as pool:
            assert set(pool.map(add_point, range(12))) == {200}
        routes = [("GET", route) for route in ("", "/regions", "/legend", "/tiles/0/0/0")] + [("DELETE", "")]
        for method, route in [*routes, ("POST", "/regions/read")]:
            assert http.request(method, scene.url + route, headers=other).status_code == 404
        assert http.put(f"{scene.url}/regions", json=regions(), headers=other | {"if-match": "0"}).status_code == 404
        assert http.post(f"/v1/scenes?scene={scene.id}", headers=other).status_code == 404
        assert http.post(f"/v1/scenes?path=data/scenes/{scene.id}/values.npy", headers=other).status_code == 403
        assert http.get("/v1/scenes", headers=other).json() == {"scenes": []}
    with service(tmp_path, **settings) as http:
        [kept] = http.get("/v1/scenes", headers=own).json()["scenes"]
        features = http.get(f"{scene.url}/regions", headers=own).json()["features"]
    assert (kept["name"], kept["regions"]) == ("mine", 12)
    assert sorted(feature["geometry"]["coordinates"][0] for feature in features) == list(range(12))


def test_use_renews_a_scene_and_an_unused_one_expires(tmp_path):
    def last_used(scene, seconds_ago):
        os.utime(tmp_path / "scenes" / scene.id / "used", (time.time() - seconds_ago,) * 2)

    with Client(data_dir=tmp_path, scene_ttl_seconds=1000) as client:
        used, unused = client.store_scene(PLANES), client.store_scene(PLANES)
        last_used(used, 990)
        last_used(unused, 1010)
        client.regions(used)
        [listed] = client.scenes()
        assert (listed.id, listed.expires.timestamp()) == (used.id, pytest.approx(time.time() + 1000, abs=60))
        with pytest.raises(NotFound, match="expired"):
            client.decompose(unused)
    SceneStore(Settings(data_dir=tmp_path, scene_ttl_seconds=1)).remove_expired()  # each scene has its own lifetime
    assert [path.name for path in (tmp_path / "scenes").glob("[!.]*")] == [used.id]


def test_a_scene_past_the_quota_is_refused_until_another_is_deleted(tmp_path):
    with Client(data_dir=tmp_path, scene_quota_bytes=int(1.5 * PLANES.nbytes)) as client:
        first = client.store_scene(PLANES)
        with pytest.raises(Conflict, match="FEEDHORN_SCENE_QUOTA_BYTES"):
            client.store_scene(PLANES)
        with pytest.raises(TooLarge, match="FEEDHORN_SCENE_QUOTA_BYTES"):
            client.store_scene(np.tile(PLANES, 2))
        assert client.store_scene(first, looks=2).height == 45
        client.delete_scene(first)
        assert client.store_scene(PLANES).bytes == pytest.approx(PLANES.nbytes, rel=0.01)


def test_a_scene_of_format_1_opens_and_one_of_a_later_format_is_left_alone(tmp_path):
    """The sample has 2 dates of 3 x 600 pixels. VV is (date + 1) * (column + 1) / 1000, and VH a tenth of that."""
    [sample] = (Path(__file__).parent / "stored").iterdir()
    folder, later = (shutil.copytree(sample, tmp_path / "scenes" / name) for name in (sample.name, 32 * "f"))
    (folder / "used").touch()
    (later / "scene.json").write_text(
        json.dumps(json.loads((later / "scene.json").read_text()) | {"format_version": 99})
    )
    with Client(data_dir=tmp_path) as client:
        [scene] = client.scenes()
        bands = client.decompose(scene, products="channels", window=1)
        model = client.fit(scene, client.regions(scene), "from-format-1")
    expected = np.outer([1, 0.1, 2, 0.2], np.arange(1, 601) / 1000)
    np.testing.assert_allclose(bands.values[:, 1], expected, rtol=1e-5)
    assert (bands.transform, bands.crs, scene.dates) == (p.GRID, p.UTM, ["2020-01-01", "2020-01-13"])
    assert [(entry.name, entry.code) for entry in model.classes] == [("dark", 7), ("bright", 9)]
    store = SceneStore(Settings(data_dir=tmp_path))
    with store.using(scene.id) as opened:
        means = [opened.dates(2, mean)[0].read(np.s_[0:1, 0:1])[0, 0, 0] for mean in ("arithmetic", "geometric")]
        rgba = picture(opened.dates()[1], np.s_[0:3, 0:600], opened.record.ranges)
    assert (rgba[1, 0, 0], rgba[1, -1, 0], rgba[..., 3].min()) == (0, 255, 255)
    assert means == pytest.approx([2.5e-3, 24**0.25 * 1e-3], rel=1e-5)
    store.remove_expired()
    assert later.exists()


@pytest.mark.parametrize(
    ("files", "name"),
    [
        (["site_2024.tif"], "site_2024"),
        (["site_VV.tif", "site_VH.tif"], "site"),
        (["S1A_IW_20141012.tif", "S1A_IW_20150116.tif"], "S1A_IW"),
        (["june/T11.bin", "june/T22.bin"], "june"),
    ],
)
def test_a_scene_is_named_by_the_whole_words_that_its_files_share(files, name):
    assert name_of([BufferFile(file, [b"x"]) for file in files]) == name
