"""Jobs on one machine, in blocks far smaller than usual."""

import hashlib
import io
import os
import shutil
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import psutil
import pytest
from rasterio import Affine
from rasterio.control import GroundControlPoint

from feedhorn.bundles.catalog import Catalog
from feedhorn.radar.scenes.polarimetry import to_matrices
from harness.bodies import geotiff, mat, npy, zipped
from harness.products import mat_73
from harness.servers import kill_all
from tests.support.commands import write
from tests.support.scenes import BUNDLE, MODEL, NAMES, SAMPLE, T3, covariance, folder, load, sized
from tests.support.service import ASYNC, eventually, result, service, submit

CLASSIFY = "/v1/polsar/classify"
SLOW = f"{CLASSIFY}?model=cnn6-flevoland&format=npy"
SCENE = sized(500, 620)
SCENE[:, :40, :50] = 0
LARGE = npy(sized(800, 1000))
MASK = np.tri(500, 620, 300, np.uint8) * 255
POINTS = [GroundControlPoint(row, column, 5 + column / 1e4, 52 - row / 1e4) for row, column in ((0, 0), (0, 9), (9, 0))]
CHANNELS = np.random.default_rng(0).standard_normal((4, 500, 1240), np.float32).view(np.complex64)
FORMS = {
    "npy": lambda: npy(np.asfortranarray(SCENE)),
    "zip": lambda: zipped(folder(covariance(SCENE), "C", ">f8", offset=7)),
    "GeoTIFF": lambda: geotiff(SCENE, mask=MASK, crs="EPSG:32631", transform=Affine(10, 1, 6e5, 1, -10, 58e5)),
    "control points": lambda: geotiff(SCENE / 2, scales=[2] * 9, nodata=np.nan, gcps=POINTS, crs="EPSG:4326"),
    "mat": lambda: mat(False, T=to_matrices(SCENE)),
    "mat 7.3": lambda: mat_73(T=np.moveaxis(SCENE, 0, -1)),
    "channels": lambda: npy(CHANNELS),
    "packed mat": lambda: mat(T=to_matrices(SCENE)),
    "stack": lambda: zipped({f"2020-0{month}-01.tif": geotiff(SCENE * month, NAMES) for month in (1, 2)}),
}
STORED = Path(__file__).parent / "stored"  # a data folder for each format version, never to be edited


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("jobs 100%?")
    for name in ("models", "scenes"):
        (home / name).mkdir()
    return home


@pytest.fixture(scope="module")
def api(home):
    keys = {"api_keys": "first, second", "input_dirs": home / "scenes", "models": home / "models"}
    with service(home, block_pixels=60_000, max_jobs=4, **keys) as http:
        http.headers["authorization"] = "Bearer first"
        yield http
    assert "Traceback" not in str(http.log())


def files_of_job(http, location):
    return sorted(path.name for path in http.data.glob(f"jobs/{Path(location).name}/*"))


def progress(http, location):
    return http.get(location).json()["progress"]


def at_work(http, location):
    eventually(lambda: progress(http, location) > 5)


def check_like_direct(http, route, body):
    direct, by_job = http.post(route, content=body), result(http, submit(http, route, body))
    assert (by_job.status_code, by_job.content) == (200, direct.content)
    for name in ("content-type", "content-disposition", "feedhorn-familiar-share", "feedhorn-bands"):
        assert by_job.headers.get(name) == direct.headers.get(name) or "json" in route


@pytest.mark.parametrize("form", FORMS)
def test_a_job_gives_the_bytes_of_a_request_in_each_format(api, form):
    check_like_direct(api, "/v1/polsar/decompose?products=span,alpha", FORMS[form]())


@pytest.mark.parametrize("query", ["", f"model={MODEL}", f"model={MODEL}&format=json", "format=png&looks=2x1"])
def test_a_job_gives_the_map_of_a_request(api, query):
    check_like_direct(api, f"{CLASSIFY}?{query}", FORMS["GeoTIFF"]())


def test_a_job_reports_its_progress_and_leaves_only_its_result(api):
    response = api.post(SLOW, content=LARGE, headers={"prefer": "wait=5, Respond-Async"})
    assert (response.status_code, response.headers["preference-applied"]) == (202, "respond-async")
    location, seen = response.headers["location"], [response.json()]
    assert api.get(f"{location}/result").status_code == 409
    small = submit(api, CLASSIFY, npy(T3))
    assert result(api, small).is_success
    assert not api.get(location).json()["finished"]
    eventually(lambda: seen.append(api.get(location).json()) or seen[-1]["finished"])
    steps = [job["progress"] for job in seen]
    assert steps == sorted(steps)
    assert len(set(steps)) > 4
    assert (seen[-1]["status"], steps[-1], seen[-1]["model"]) == ("successful", 100, "cnn6-flevoland")
    assert files_of_job(api, location) == ["order.json", "result"]
    assert api.get("/v1/jobs?limit=2").json()["jobs"] == [api.get(small).json(), seen[-1]]
    assert api.delete(location).json()["status"] == "dismissed"
    assert api.get(f"{location}/result").status_code == 410


def test_a_bad_scene_fails_its_job_with_the_refusal_of_a_request(api):
    location, direct = submit(api, CLASSIFY, npy(-T3)), api.post(CLASSIFY, content=npy(-T3))
    assert result(api, location).json() == direct.json()
    assert api.get(location).json().items() >= {"status": "failed", "error": direct.json()["detail"]}.items()
    assert api.post(f"{CLASSIFY}?model=nope", content=npy(T3), headers=ASYNC).status_code == 404


def test_a_job_exists_only_for_its_key(api):
    location, other = submit(api, CLASSIFY, npy(T3), {"idempotency-key": "k"}), {"authorization": "Bearer second"}
    assert result(api, location).is_success
    for method, route in (("GET", location), ("GET", f"{location}/result"), ("DELETE", location)):
        assert api.request(method, route, headers=other).status_code == 404
    assert api.get("/v1/jobs", headers=other).json() == {"jobs": []}
    assert submit(api, CLASSIFY, npy(T3), {"idempotency-key": "k", **other}) != location


def test_a_repeated_request_is_one_job(api):
    key = {"idempotency-key": "again"}
    with ThreadPoolExecutor(4) as pool:
        [location] = set(pool.map(lambda _: submit(api, CLASSIFY, npy(T3), key), range(4)))
    assert result(api, location).is_success
    assert submit(api, CLASSIFY, npy(T3), key) == location
    for route, body in ((CLASSIFY, npy(2 * T3)), (f"{CLASSIFY}?format=png", npy(T3))):
        assert "another request" in api.post(route, content=body, headers=ASYNC | key).json()["detail"]


def test_the_same_bytes_under_other_names_are_another_request(api):
    key = {"idempotency-key": "names"}
    t3, c3 = ([("file", item) for item in folder(T3, letter).items()] for letter in "TC")
    assert result(api, location := submit(api, CLASSIFY, headers=key, files=t3)).is_success
    assert submit(api, CLASSIFY, headers=key, files=t3) == location
    assert "another request" in api.post(CLASSIFY, files=c3, headers=ASYNC | key).json()["detail"]


def test_a_full_queue_is_a_503_and_dismissing_frees_it(api):
    locations = [submit(api, SLOW, LARGE) for _ in range(4)]
    refusal = api.post(SLOW, content=LARGE, headers=ASYNC)
    assert (refusal.status_code, refusal.headers["retry-after"]) == (503, "1")
    assert "feedhorn_jobs_running" in api.get("/metrics").text
    at_work(api, locations[0])
    for location in locations:
        assert api.delete(location).json()["status"] == "dismissed"
    assert result(api, submit(api, CLASSIFY, npy(T3))).is_success
    for location in locations:
        assert files_of_job(api, location) == ["dismissed", "order.json"]


def test_a_fit_can_be_a_job(api):
    files = {"file": npy(SAMPLE), "labels": (BUNDLE.directory / "sample-labels.npy").read_bytes()}
    route, key = "/v1/polsar/fit?name=by-job", {"idempotency-key": "fit"}
    location = submit(api, route, headers=key, files=files)
    assert result(api, location).json() == api.get("/v1/models/by-job").json()
    assert submit(api, route, headers=key, files=files) == location


@pytest.mark.parametrize("way", ["request", "job", "import"])
def test_all_may_use_a_model_and_only_its_maker_may_change_it(api, way):
    files = {"file": npy(SAMPLE), "labels": (BUNDLE.directory / "sample-labels.npy").read_bytes()}
    fit, model = f"/v1/polsar/fit?name=of-{way}&overwrite=true", f"/v1/models/of-{way}"
    bundle, other = api.get("/v1/models/wishart-flevoland/bundle").content, {"authorization": "Bearer second"}
    if way == "job":
        assert result(api, submit(api, fit, files=files)).is_success
    else:
        assert (api.put(model, content=bundle) if way == "import" else api.post(fit, files=files)).is_success
    assert api.post(f"{CLASSIFY}?model=of-{way}", content=npy(SAMPLE), headers=other).is_success
    assert api.post(fit, files=files, headers=other).status_code == 403
    assert api.post(fit, files=files, headers=other | ASYNC).status_code == 403
    assert api.put(f"{model}?overwrite=true", content=bundle, headers=other).status_code == 403
    assert api.delete(model, headers=other).status_code == 403
    with ZipFile(io.BytesIO(api.get(f"{model}/bundle").content)) as exported:
        public = b"".join([api.get(model).content, *map(exported.read, exported.namelist())])
    assert hashlib.sha256(b"first").hexdigest().encode() not in public
    assert api.delete(model).status_code == 204


def test_any_key_may_change_a_model_that_has_no_maker(api):
    shutil.copytree(BUNDLE.directory, api.data / "models/ownerless")
    assert api.delete("/v1/models/ownerless", headers={"authorization": "Bearer second"}).status_code == 204


def test_a_job_keeps_the_model_that_it_was_given(api, home):
    route = f"{CLASSIFY}?model=mine&format=npy"
    shutil.copytree(Catalog().get("cnn6-flevoland").directory, home / "models/mine")
    location = submit(api, route, LARGE)
    shutil.copytree(Catalog().get("msr-unet-san-francisco").directory, home / "models/mine", dirs_exist_ok=True)
    eventually(lambda: len(api.get("/v1/models/mine").json()["classes"]) == 5)
    assert not api.get(location).json()["finished"]
    assert result(api, location).content == api.post(SLOW, content=LARGE).content


def test_a_block_that_always_crashes_fails_its_own_job_alone(api):
    doomed, other = submit(api, SLOW, LARGE), submit(api, CLASSIFY, npy(SCENE))

    def crash_on_it():
        for process in api.server.process.children(recursive=True):
            with suppress(psutil.Error, OSError):
                if process.nice() > os.nice(0) and Path(doomed).name in Path(f"/proc/{process.pid}/maps").read_text():
                    process.kill()
        return api.get(doomed).json()["finished"]

    eventually(crash_on_it, 150)
    assert "crashed" in api.get(doomed).json()["error"]
    assert result(api, other).content == api.post(CLASSIFY, content=npy(SCENE)).content


def test_a_scene_may_be_named_by_a_path_in_the_allowed_folders(api, home):
    write({**folder(SCENE)}, home / "scenes/T3")
    write({"secret.npy": npy(T3), "scenes-too/a.npy": npy(T3)}, home)
    expected = api.post(CLASSIFY, content=npy(SCENE)).content
    for path in ("T3", home / "scenes/T3"):
        assert api.post(CLASSIFY, params={"path": str(path)}).content == expected
    assert result(api, submit(api, f"{CLASSIFY}?path=T3")).content == expected
    assert len(list(home.glob("scenes/T3/*"))) == 19
    (home / "scenes/linked").mkdir()
    (home / "scenes/linked/a.npy").symlink_to(home / "secret.npy")
    for path in ("../secret.npy", "../absent", home / "scenes-too/a.npy", "linked", "linked/a.npy", "a\0"):
        assert api.post(CLASSIFY, params={"path": str(path)}).status_code == 403
    for path in ("absent", "a" * 5000):
        assert api.post(CLASSIFY, params={"path": path}).status_code == 404
    assert api.post(f"{CLASSIFY}?path=T3", content=npy(T3)).status_code == 422


def test_a_named_scene_that_changes_fails_its_job(api, home):
    (home / "scenes/large.npy").write_bytes(LARGE)
    at_work(api, location := submit(api, f"{SLOW}&path=large.npy"))
    os.utime(home / "scenes/large.npy", (1, 1))
    assert "changed" in result(api, location).json()["detail"]


def test_no_path_is_read_by_default(http):
    assert http.post(CLASSIFY, params={"path": str(BUNDLE.sample)}).status_code == 403


def test_a_job_resumes_from_its_blocks_after_all_is_killed_and_then_expires(tmp_path):
    with service(tmp_path, block_pixels=60_000) as http:
        expected = http.post(SLOW, content=LARGE).content
        at_work(http, location := submit(http, SLOW, LARGE))
        kill_all(http.server.process)
    kept = tmp_path / "block"
    kept.hardlink_to(next(http.data.glob("jobs/*/work/*.npz")))  # were it done again, this would be its only name
    with service(tmp_path, job_ttl_seconds=3) as http:
        assert eventually(lambda: (links := kept.stat().st_nlink) and progress(http, location) > 40 and links) == 2
        assert result(http, location).content == expected
        time.sleep(3)
        assert http.get(location).status_code == 404
        eventually(lambda: not list(http.data.glob("jobs/*/order.json")))


@pytest.mark.parametrize("version", sorted(path.name for path in STORED.glob("*")))
def test_stored_jobs_give_their_results_or_go_on(tmp_path, version):
    """One was finished, one had done some of its blocks, and one was waiting."""
    shutil.copytree(STORED / version / "jobs", tmp_path / "data/jobs")
    with closing(sqlite3.connect(tmp_path / "data/jobs.sqlite")) as database:
        database.executescript((STORED / version / "jobs.sql").read_text())
    with service(tmp_path, job_ttl_seconds=10**10) as http:
        jobs = http.get("/v1/jobs").json()["jobs"]
        assert len(jobs) == 3
        for job in jobs:
            found = load(result(http, f"/v1/jobs/{job['id']}").content)
            np.testing.assert_array_equal(found, np.load(STORED / version / "expected.npy"))
