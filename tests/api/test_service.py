"""The server process: catalog, health, concurrency, limits and supervision."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import numpy as np
import psutil
import pytest
from fastapi.openapi.models import OpenAPI

from feedhorn.bundles.catalog import Catalog
from feedhorn.core.threads import ThreadPool
from feedhorn.runtime.engine import open_engine
from feedhorn.settings import Settings
from harness.bodies import npy
from harness.products import mat_73
from harness.servers import FEEDHORN, running
from tests.support.chips import CHIP
from tests.support.samples import check_sample_reply, sample_options
from tests.support.scenes import MODEL, T3, sized
from tests.support.service import eventually, scratch_files

ROUTE = f"/v1/polsar/classify?model={MODEL}"


def test_health(http):
    assert http.get("/healthz").json() == {"status": "ok"}
    assert http.get("/readyz").json() == {
        "status": "ok",
        "device": "cpu",
        "threads": 2,
        "models": [*Catalog().bundles],
        "rejected": {},
    }


@pytest.mark.parametrize("name", Catalog().bundles)
def test_each_model_is_described_and_reproduces_its_sample(http, name):
    description = http.get(f"/v1/models/{name}").json()
    assert description in http.get("/v1/models").json()["models"]
    bundle, sample = Catalog().get(name), http.get(f"/v1/models/{name}/sample").content
    check_sample_reply(bundle, http.post(description["route"], content=sample, params=sample_options(bundle)).content)


def test_model_routes_refuse_unknown_names_and_options(http):
    assert http.get("/v1/models/nope/sample").status_code == 404
    assert http.get("/v1/models?task=polsar").status_code == 422


def test_openapi_is_typed(http):
    spec = http.get("/openapi.json").json()
    OpenAPI.model_validate(spec)
    operation = spec["paths"]["/v1/polsar/classify"]["post"]
    parameters = {parameter["name"]: parameter for parameter in operation["parameters"]}
    assert parameters["model"]["schema"]["default"] == "clusters"
    assert parameters["format"]["schema"]["enum"] == ["geotiff", "png", "npy", "json", "geojson", "gpkg", "csv"]
    assert operation["responses"]["200"]["content"]["application/json"]["schema"]["$ref"].endswith("/Legend")
    assert "application/problem+json" in operation["responses"]["4XX"]["content"]


@pytest.mark.parametrize("page", ["/", "/docs"])
def test_the_pages_load_only_from_the_service(http, page):
    links = re.findall(r'(?:src|href)="((?!data:|#)[^"]+)"', http.get(page).text)
    assert links
    for link in links:
        assert re.match(r"/?[\w-]+(/|$)", link)
        assert http.get(link).status_code == 200


def test_concurrent_requests_get_their_own_maps(classify):
    bodies = [npy(np.roll(sized(300 + index, 500), 17 * index, axis=2)) for index in range(12)]
    with ThreadPoolExecutor(len(bodies)) as pool:
        together = list(pool.map(classify, bodies))
    for body, labels in zip(bodies, together, strict=True):
        np.testing.assert_array_equal(labels, classify(body))


def test_health_and_a_small_scene_are_answered_while_a_large_one_runs(http, classify, data_dir):
    body = npy(sized(2000, 2000))
    with ThreadPoolExecutor(1) as pool:
        large = pool.submit(classify, body)
        eventually(lambda: len(scratch_files(data_dir)) > 1)  # the upload, and now the map being filled
        assert http.get("/healthz").is_success
        assert classify(npy(T3)).all()
        assert not large.done()
        assert large.result().all()


def test_no_upload_is_left_on_disk(server, post, data_dir):
    post(npy(T3))
    post(npy(-T3))
    eventually(lambda: not scratch_files(data_dir))
    with socket.create_connection(("127.0.0.1", server.port)) as leaver:
        leaver.sendall(
            f"POST {ROUTE} HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000000\r\n\r\n".encode() + bytes(3000000)
        )
        eventually(lambda: scratch_files(data_dir))
    eventually(lambda: not scratch_files(data_dir))


def test_what_a_killed_process_left_is_removed_and_a_live_one_keeps_its_own(tmp_path):
    leave = "from feedhorn.core.scratch import *; (Scratch(Path('scratch')).directory / 'upload').touch()"
    with open_engine(Settings(data_dir=tmp_path)) as engine, engine.workspace() as workspace:
        (workspace.directory / "live").touch()
        subprocess.run([sys.executable, "-c", leave], cwd=tmp_path, check=True)
        assert sorted(scratch_files(tmp_path)) == ["live", "upload"]
        with open_engine(Settings(data_dir=tmp_path)):
            assert scratch_files(tmp_path) == ["live"]


def test_a_failure_stops_the_remaining_tiles():
    pool, started = ThreadPool(2), []

    def work(index):
        started.append(index)
        raise ValueError(index)

    with pytest.raises(ValueError, match="0"):
        pool.map(work, range(100))
    pool.close()
    assert len(started) <= 3


def test_limits_and_the_replacement_of_a_dead_worker(tmp_path):
    limits = {"FEEDHORN_MAX_UPLOAD_BYTES": "400kB", "FEEDHORN_MAX_PIXELS": "100", "FEEDHORN_WORKERS": "2"}
    log = tmp_path / "log"

    def workers():
        return [int(pid) for pid in re.findall(r"Worker (\d+) serves .* on cpu", log.read_text())]

    with (
        running(
            [FEEDHORN, "serve", "--port"], log, os.environ | limits | {"FEEDHORN_DATA_DIR": str(tmp_path)}
        ) as server,
        httpx.Client(base_url=server.url, trust_env=False, timeout=60) as http,
    ):
        for content in (npy(T3), iter([npy(T3)])):
            assert "400,000 bytes" in http.post(ROUTE, content=content).json()["detail"]
        assert http.post(ROUTE, content=npy(sized(10, 11))).status_code == 413
        eventually(lambda: len(workers()) == 2)
        os.kill(workers()[0], signal.SIGSTOP)
        time.sleep(1)  # the worst moment to die: while the supervisor waits for its answer
        os.kill(workers()[0], signal.SIGKILL)
        eventually(lambda: len(workers()) == 3)
        assert json.loads(server.request("POST", f"{ROUTE}&format=json", npy(sized(10, 10))))["width"] == 10


def test_a_busy_port_is_a_failure(server):
    result = subprocess.run([FEEDHORN, "serve", "--port", str(server.port)], capture_output=True, text=True, timeout=60)
    assert result.returncode != 0
    assert "in use" in result.stderr


def test_the_readme_call_gives_a_map(server, tmp_path):
    readme = (Path(__file__).parents[2] / "README.md").read_text()
    commands = next(block for block in re.findall(r"```sh\n(.*?)```", readme, re.DOTALL) if "/sample" in block)
    subprocess.run(["sh", "-ec", commands.replace("http://127.0.0.1:8000", server.url)], cwd=tmp_path, check=True)
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux spreads connections")
def test_a_pool_of_connections_is_spread_over_the_workers(tmp_path):
    log = tmp_path / "log"

    def fewest_of_a_worker(status):
        workers = [psutil.Process(int(pid)) for pid in re.findall(r"Worker (\d+) serves", log.read_text())]
        counts = [sum(item.status == status for item in worker.net_connections()) for worker in workers]
        return min(counts) if len(counts) == 2 else 0

    with running([FEEDHORN, "serve", "--workers", "2", "--access-log", "--port"], log) as server, ExitStack() as stack:
        eventually(lambda: fewest_of_a_worker(psutil.CONN_LISTEN) == 2)
        for _ in range(90):
            stack.enter_context(socket.create_connection(("127.0.0.1", server.port)))
        eventually(lambda: fewest_of_a_worker(psutil.CONN_ESTABLISHED) > 10)
        assert "GET /readyz" in log.read_text()


def test_the_helper_that_reads_mat_files_ends_with_the_server(tmp_path):
    with running([FEEDHORN, "serve", "--workers", "1", "--port"], tmp_path / "log") as server:
        server.request("POST", "/v1/chips/classify", mat_73(chip=CHIP))
        processes = server.process.children(recursive=True)

    def has_ended(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() == psutil.STATUS_ZOMBIE
        return True

    eventually(lambda: all(map(has_ended, processes)))
