"""How the service starts, or fails to."""

import os
import subprocess
import time
from pathlib import Path

from harness.servers import FEEDHORN, free_port, running
from tests.support.service import environment


def test_a_worker_that_fails_at_import_ends_the_service(tmp_path):
    (tmp_path / "fastapi_offline.py").write_text("raise OSError('a broken install')")
    variables = environment(tmp_path, port=free_port(), job_workers=0)
    variables["PYTHONPATH"] = os.pathsep.join([str(tmp_path), variables.get("PYTHONPATH", "")])
    ended = subprocess.run([FEEDHORN, "serve"], env=variables, capture_output=True, text=True, timeout=90)
    assert ended.returncode == 1
    assert ended.stderr.count("OSError: a broken install") == 1


def test_each_service_of_compose_keeps_its_host_name():
    compose = (Path(__file__).parents[2] / "docker-compose.yml").read_text()
    assert compose.count("<<: *service\n    hostname: ") == compose.count("<<: *service") > 0


def test_the_first_start_answers_and_fills_the_cache_of_compiled_loops(tmp_path):
    cache = tmp_path / "kernels"
    variables = environment(tmp_path, workers=1, job_workers=0) | {"NUMBA_CACHE_DIR": str(cache)}
    with running([FEEDHORN, "serve", "--port"], tmp_path / "log", variables) as server:
        sample = server.request("GET", "/v1/models/mstar-robust/sample")
        assert b'"label"' in server.request("POST", "/v1/chips/classify", sample)
        deadline = time.monotonic() + 300
        while not any(cache.rglob("polarimetry.*")):  # a loop for scenes, which no request has needed
            assert time.monotonic() < deadline
            time.sleep(0.2)
