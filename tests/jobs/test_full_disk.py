"""Jobs on a small disk of their own."""

import os
import shutil
import subprocess
import time
from contextlib import suppress

import pytest

from harness.bodies import npy
from tests.support.scenes import sized
from tests.support.service import ASYNC, eventually, result, service, submit

ROUTE = "/v1/polsar/decompose?products=span,alpha&format=npy"
SCENE = npy(sized(500, 620))
FLOOR = 2**24


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    home = tmp_path_factory.mktemp("small disk")
    (disk := home / "data").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=128m", "tmpfs", disk], capture_output=True).returncode:
        pytest.skip("this user may not mount a tmpfs")
    try:
        with service(home, block_pixels=60_000, min_free_bytes=FLOOR) as http:
            yield http
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


def fill(disk, leaving):
    assert os.path.ismount(disk)
    with (disk / "filler").open("ab", buffering=0) as file, suppress(OSError):
        file.write(bytes(max(shutil.disk_usage(disk).free - leaving, 0)))


@pytest.mark.parametrize("leaving", [FLOOR // 2, 0])
def test_accepted_jobs_wait_for_room(api, leaving):
    expected = api.post(ROUTE, content=SCENE).content
    locations = [submit(api, ROUTE, SCENE) for _ in range(2)]
    eventually(lambda: api.get(locations[0]).json()["progress"])
    for _ in range(300):  # whatever the service frees is taken too
        fill(api.data, leaving)
        time.sleep(0.01)
    assert api.post(ROUTE, content=SCENE, headers=ASYNC).status_code in (503, 507)
    (api.data / "filler").unlink()
    for location in locations:
        assert result(api, location).content == expected
        api.delete(location)


def test_a_job_that_could_be_stored_but_not_run_is_refused(api):
    fill(api.data, FLOOR + 2 * len(SCENE))
    assert api.post(ROUTE, content=SCENE, headers=ASYNC).status_code == 507
    assert api.post(ROUTE, content=iter([SCENE]), headers=ASYNC).status_code == 507
    (api.data / "filler").unlink()
