"""How the service starts, or fails to."""

import os
import subprocess
from pathlib import Path

from harness.servers import FEEDHORN, free_port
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
