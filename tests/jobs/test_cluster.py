"""Several machines: processes that share a real Postgres and a data folder."""

import subprocess
from contextlib import contextmanager

import psutil
import pytest

from harness.bodies import npy
from harness.postgres import TOOLS, postgres
from harness.servers import FEEDHORN, kill_all
from tests.support.scenes import T3, sized
from tests.support.service import ASYNC, environment, eventually, result, service, submit

pytestmark = pytest.mark.skipif(not TOOLS, reason="Postgres is not installed")

ROUTE = "/v1/polsar/classify?model=cnn6-flevoland&format=npy"
SCENE = npy(sized(800, 1250))


@contextmanager
def worker(folder, name, **settings):
    with (
        (folder / name).open("wb") as log,
        subprocess.Popen([FEEDHORN, "worker"], env=environment(folder, threads=1, **settings), stderr=log) as process,
    ):
        try:
            eventually(lambda: "takes steps" in (folder / name).read_text())
            yield psutil.Process(process.pid)
        finally:
            process.terminate()


def test_workers_share_a_scene_and_outlive_each_other_and_the_database(tmp_path):
    with (
        postgres() as database,
        service(tmp_path, database_url=database.url, job_workers=0, block_pixels=50_000) as http,
    ):
        location = submit(http, ROUTE, SCENE)
        expected = http.post(ROUTE, content=SCENE).content
        assert http.get(location).json()["status"] == "accepted"

        def workers_with_blocks():
            query = "select distinct executor_id from dbos.workflow_status where status = 'SUCCESS' and priority > 1"
            return subprocess.check_output([TOOLS / "psql", database.url, "-Atc", query]).split()

        with (
            worker(tmp_path, "first", database_url=database.url) as first,
            worker(tmp_path, "second", database_url=database.url),
        ):
            eventually(lambda: len(workers_with_blocks()) == 2)
            kill_all(first)  # it held the job itself, and a block
            database.kill()
            eventually(lambda: http.get("/readyz").status_code == 503)
            assert http.get(location).status_code == 503
            assert http.post(ROUTE, content=npy(T3), headers=ASYNC).status_code == 503
            assert http.post(ROUTE, content=npy(T3)).is_success
            database.start()
            assert result(http, location).content == expected
            assert "Taking over" in (tmp_path / "second").read_text() + (tmp_path / "log").read_text()
            assert http.get("/readyz").is_success
