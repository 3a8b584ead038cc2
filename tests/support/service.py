"""Servers with settings of their own, and waiting on them."""

import json
import os
import time
from contextlib import contextmanager

import httpx

from harness.servers import FEEDHORN, running

ASYNC = {"prefer": "respond-async"}


def environment(folder, **settings):
    given = {"data_dir": folder / "data", "workers": 1, "threads": 2, **settings}
    return os.environ | {f"FEEDHORN_{name.upper()}": str(value) for name, value in given.items()}


@contextmanager
def service(folder, **settings):
    """A client, which also has the `server`, its `data` folder and its `log`."""
    with (
        running([FEEDHORN, "serve", "--port"], folder / "log", environment(folder, **settings)) as server,
        httpx.Client(base_url=server.url, timeout=120, trust_env=False) as http,
    ):
        http.server, http.data = server, folder / "data"
        http.log = lambda: [json.loads(line) for line in (folder / "log").read_text().splitlines()]
        yield http


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.08)
    return found


def scratch_files(data_dir):
    """Unlike `Path.glob`, this passes over folders that vanish while it looks."""
    return [name for _, _, names in os.walk(data_dir / "scratch") for name in names if not name.endswith(".lock")]


def submit(http, route, body=None, headers=None, **arguments):
    response = http.post(route, content=body, headers=ASYNC | (headers or {}), **arguments)
    assert response.status_code == 202, response.text
    return response.headers["location"]


def result(http, location):
    eventually(lambda: http.get(location).json().get("finished"))
    return http.get(f"{location}/result")
