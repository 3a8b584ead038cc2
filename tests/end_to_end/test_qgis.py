"""The plugin's zip, in a headless QGIS, against a live service."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import httpx
import numpy as np
import pytest
import rasterio
from rasterio import warp

from harness.bodies import geotiff, npy
from harness.products import dimap
from tests.support import fields
from tests.support import products as p
from tests.support.commands import write
from tests.support.scenes import MODEL, NAMES, T3, folder, sized
from tests.support.service import service
from tests.support.stored import Stored, ok, region, regions

ROOT, PYTHON = Path(__file__).parents[2], os.environ.get("QGIS_PYTHON", "/usr/bin/python3")
HAS_QGIS = shutil.which(PYTHON) and not subprocess.run([PYTHON, "-Ic", "import qgis"], capture_output=True).returncode

pytestmark = [
    pytest.mark.skipif(not HAS_QGIS, reason="QGIS is not installed"),
    pytest.mark.usefixtures("in_empty_folder"),
]


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    settings = {"api_keys": "s3cret,other", "block_pixels": 100_000, "scene_quota_bytes": "120MB"}
    with service(tmp_path_factory.mktemp("qgis"), **settings) as http:
        http.headers["authorization"] = "Bearer s3cret"
        yield http


@pytest.fixture(scope="module")
def qgis(api, tmp_path_factory):
    home = tmp_path_factory.mktemp("profile")
    subprocess.run(["make", "-s", "qgis-plugin", f"PLUGIN={home}/plugin.zip"], cwd=ROOT, check=True)
    shutil.unpack_archive(home / "plugin.zip", home)
    (home / "password").write_text("of the test's store")

    def run(*runs, key="s3cret", profile=home):
        environment = {"HOME": str(profile), "QT_QPA_PLATFORM": "offscreen", "LC_ALL": "C.UTF-8", "PATH": os.defpath}
        environment |= {"FEEDHORN_URL": api.server.url, "FEEDHORN_API_KEY": key}
        environment["QGIS_AUTH_PASSWORD_FILE"] = str(home / "password")
        runs = [(name, {"OUTPUT": f"{Path.cwd()}/{index}.tif", **given}) for index, (name, given) in enumerate(runs)]
        command = [PYTHON, "-I", ROOT / "tests/support/in_qgis.py", home, json.dumps(runs)]
        ended = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=200)
        assert len(ended.stdout.splitlines()) == len(runs), ended.stderr
        return list(map(json.loads, ended.stdout.splitlines()))

    return run


def read(report):
    assert "OUTPUT" in report, report
    with rasterio.open(report["OUTPUT"]) as dataset:
        return dataset.read()


def test_one_band_stands_for_its_scene_and_the_map_has_class_names(qgis, classify):
    write(folder(), "T3")
    write({f"flight_{name}.tif": geotiff(plane[None]) for name, plane in zip(NAMES, T3, strict=True)}, "tiffs")
    write({"scène.npy": npy(T3), "T3/entropy.bin": b"", "tiffs/other_T11.tif": b"", "whole_HH_HV.tif": geotiff(T3)})
    scenes = [{"INPUT": "T3/T22.bin"}, {"FILE": "T3"}, {"INPUT": "tiffs/flight_T12_real.tif"}, {"FILE": "scène.npy"}]
    for report in qgis(*[("classify", {"MODEL": MODEL, **scene}) for scene in [*scenes, {"INPUT": "whole_HH_HV.tif"}]]):
        np.testing.assert_array_equal(read(report)[0], classify(npy(T3)))
        assert (len(report["classes"]), report["classes"]["water"] > 0) == (15, True)
        assert "resembles" in report["log"]


def test_products_of_several_files_decompose(qgis):
    write(dimap(dict(zip(NAMES, p.T3, strict=True)), p.DIMAP_GRID) | (uavsar := p.uavsar("grd")))
    files = ["scene.dim", "scene.data/T11.img", next(name for name in uavsar if name.endswith(".grd"))]
    for report in qgis(*[("decompose", {"FILE": file, "PRODUCTS": [3, 1], "WINDOW": 1}) for file in files]):
        np.testing.assert_allclose(read(report)[0], p.T3[[0, 5, 8]].sum(0), rtol=1e-3)
        assert (report["bands"], report["classes"]) == (4, {})


def test_polygons_in_another_system_or_in_pixels_fit_a_model(qgis):
    def in_degrees(x, y):
        return np.ravel(warp.transform(p.UTM, "EPSG:4326", *np.transpose([p.GRID @ (x, y)]))).tolist()

    scene, properties = fields.simulated(0), lambda name: {"cover": name}
    write({"placed.tif": geotiff(scene, transform=p.GRID, crs=p.UTM), "plain.tif": geotiff(scene)})
    write({"placed.json": fields.geojson(fields.REGIONS, in_degrees, properties)})
    write({"plain.json": fields.geojson(fields.REGIONS, lambda x, y: (x, -y), properties)})
    runs = [
        {"INPUT": f"{name}.tif", "LABELS": f"{name}.json", "FIELD": "cover", "NAME": name}
        for name in ("placed", "plain")
    ]
    *reports, again = qgis(*[("fit", run) for run in (*runs, runs[0])])
    for report in reports:
        assert read(report)[0, [20, 20, 70], [20, 70, 20]].tolist() == [
            report["classes"][name] for name in fields.REGIONS
        ]
        assert report["ACCURACY"] is None
        assert "each class has a single field" in report["log"]
    assert "exists" in again["log"]


def test_progress_shows_and_cancelling_dismisses_the_job(qgis, api):
    write({"large.npy": npy(sized(1500, 1500))})
    [report] = qgis(("classify", {"FILE": "large.npy", "MODEL": "cnn6-flevoland", "cancel above": 30}))
    assert len(report["progress"]) > 10
    assert report["progress"] == sorted(report["progress"])
    assert not Path("0.tif").exists()
    assert api.get("/v1/jobs").json()["jobs"][0].items() >= {"status": "dismissed", "model": "cnn6-flevoland"}.items()


def test_failures_are_told_in_words(qgis):
    write({"dual.tif": geotiff(T3[:4]), "quad.tif": (content := geotiff(T3))})
    bad, clash = qgis(("classify", {"INPUT": "dual.tif"}), ("classify", {"INPUT": "quad.tif", "OUTPUT": "quad.tif"}))
    assert ("dual-pol" in bad["log"], bad["succeeded"]) == (True, False)
    assert ("overwritten" in clash["log"], Path("quad.tif").read_bytes()) == (True, content)
    assert "valid key" in qgis(("classify", {"INPUT": "dual.tif"}), key="wrong")[0]["log"]


def test_the_key_moves_to_the_authentication_store_and_serves_a_later_start(qgis, api, tmp_path):
    write({"scene.npy": npy(T3)})
    runs = [("connect", {"URL": api.server.url, "key": key}) for key in ("wrong", "s3cret")]
    plain = {"FILE": "scene.npy", "setting": ["Processing/Configuration/FEEDHORN_API_KEY", "s3cret"]}
    earlier, refused, accepted = qgis(("classify", plain), *runs, key="", profile=tmp_path)
    assert earlier["succeeded"]  # with the key where an earlier release left it
    assert ("valid key" in refused["log"], MODEL in accepted["log"]) == (True, True)
    assert qgis(("classify", {"FILE": "scene.npy"}), key="", profile=tmp_path)[0]["succeeded"]
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and b"s3cret" in path.read_bytes()]


def test_a_dual_pol_stack_is_stored_once_for_a_map_zones_and_a_report(qgis, api):
    for seed, date in enumerate(("20200101", "20200113")):
        planes = fields.simulated(seed)
        for channel, plane in (("VV", planes[0]), ("VH", planes[8])):
            write({f"{date}/s1_{channel}.tif": geotiff(plane[None], [channel], transform=p.GRID, crs=p.UTM)})
    crs = {"type": "name", "properties": {"name": "EPSG:32631"}}
    write({"fields.json": fields.geojson(fields.REGIONS, lambda x, y: p.GRID @ (x, y), crs=crs)})
    scene = {"INPUT": "20200101/s1_VH.tif", "DATES": ["20200113/s1_VV.tif"], "SCALE": 1}
    (west, north), (east, south) = (
        warp.transform_geom(p.UTM, "EPSG:4326", {"type": "Point", "coordinates": p.GRID @ corner})["coordinates"]
        for corner in ((30.5, 20.5), (69.5, 59.5))
    )
    before = len(api.get("/v1/scenes").json()["scenes"])
    fitted, part, zones, report = qgis(
        ("fit", {**scene, "LABELS": "fields.json", "NAME": "stack", "CONFIDENCE": "sure.tif"}),
        ("classify", {**scene, "MODEL": "stack", "EXTENT": f"{west},{east},{south},{north} [EPSG:4326]"}),
        ("zones", {**scene, "MODEL": "stack", "ZONES": "fields.json", "OUTPUT": "zones.gpkg"}),
        ("report", {**scene, "MODEL": "stack", "LABELS": "fields.json", "OUTPUT": "report.html"}),
    )
    stored, *others = api.get("/v1/scenes").json()["scenes"]
    assert (len(others), stored["id"], stored["channels"]) == (before, report["SCENE_ID"], ["VV", "VH"])
    assert stored["dates"] == ["2020-01-01", "2020-01-13"]
    np.testing.assert_array_equal(read(part), read(fitted)[:, 20:60, 30:70])
    assert 0.8 < read({"OUTPUT": fitted["CONFIDENCE"]}).mean() <= 1
    found = [feature["properties"] for feature in zones["features"]]
    assert [(zone["class"], zone["predicted_class"]) for zone in found] == [(name, name) for name in fields.REGIONS]
    assert "forêt" in Path(report["OUTPUT"]).read_text()


def test_a_part_of_an_unplaced_scene_lies_over_it_and_a_deleted_scene_is_sent_again(qgis, api):
    write({"plain.tif": geotiff(fields.simulated(0))})
    whole, part = qgis(
        ("decompose", {"INPUT": "plain.tif"}), ("decompose", {"INPUT": "plain.tif", "EXTENT": "10,50,-40,-5"})
    )
    np.testing.assert_allclose(read(part), read(whole)[:, 5:40, 10:50], atol=1e-3)
    assert part["extent"] == [10, -40, 50, -5]
    api.delete(f"/v1/scenes/{whole['SCENE_ID']}").raise_for_status()
    [again] = qgis(("decompose", {"INPUT": "plain.tif"}))
    assert ("uploaded again" in again["log"], again["succeeded"]) == (True, True)


def test_labels_and_the_area_keep_their_place_on_a_multilooked_scene_with_no_grid(qgis):
    write(
        {"plain.tif": geotiff(fields.simulated(0)), "plain.json": fields.geojson(fields.REGIONS, lambda x, y: (x, -y))}
    )
    given = {"INPUT": "plain.tif", "LABELS": "plain.json", "OPTIONS": "looks=3x2", "EXTENT": "10,90,-90,-6"}
    [fitted] = qgis(("fit", {**given, "NAME": "multilooked"}))
    assert (fitted["extent"], read(fitted).shape) == ([10, -90, 90, -6], (1, 28, 40))
    assert read(fitted)[0, [5, 5, 22], [5, 30, 5]].tolist() == [fitted["classes"][name] for name in fields.REGIONS]


def test_a_full_quota_costs_only_the_plugins_own_scenes_that_have_no_regions(qgis, api):
    """Three of these scenes fill the quota."""
    write({f"{name}.npy": (content := npy(sized(900, 1024))) for name in ("labelled", "spare", "new")})
    run = {"PRODUCTS": [3], "EXTENT": "0,9,-9,0"}
    labelled, _ = qgis(*[("decompose", {"FILE": f"{name}.npy", **run}) for name in ("labelled", "spare")], key="other")
    with httpx.Client(
        base_url=api.base_url, headers={"authorization": "Bearer other"}, trust_env=False, timeout=60
    ) as http:
        ok(Stored(http, {"id": labelled["SCENE_ID"]}).put(regions(region("sea", "Point", [1, 1]))))
        Stored.of(http, content, name="from elsewhere")
        [new] = qgis(("decompose", {"FILE": "new.npy", **run}), key="other")
        names = [scene["name"] for scene in http.get("/v1/scenes").json()["scenes"]]
    assert (names, "copy of spare" in new["log"]) == (["new", "from elsewhere", "labelled"], True)
