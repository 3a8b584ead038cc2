"""Keys, origins, limits and overload."""

import re
import socket
import subprocess
import urllib.error
import urllib.request
from contextlib import ExitStack
from http.client import HTTPResponse

import numpy as np
import pytest

from feedhorn.errors import BadInput, DiskFull
from feedhorn.runtime.engine import open_engine
from feedhorn.settings import Settings
from harness.bodies import npy, zipped
from harness.servers import FEEDHORN
from tests.support.chips import CHIP
from tests.support.scenes import T3, sized
from tests.support.service import environment, eventually, scratch_files, service

CHIPS, SCENES, KEY = "/v1/chips/classify", "/v1/polsar/classify", "Authorization: Bearer s3cret\r\n"


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    with service(
        tmp_path_factory.mktemp("locked"), api_keys="s3cret,other", max_queue=2, max_unpacked_bytes="1MB"
    ) as http:
        yield http
    assert "s3cret" not in str(http.log())


def begin(http, route, length, headers=""):
    """A request whose body is yet to be sent."""
    connection = socket.create_connection(("127.0.0.1", http.server.port), timeout=20)
    connection.sendall(
        f"POST {route} HTTP/1.1\r\nHost: localhost\r\n{headers}Content-Length: {length}\r\n\r\n".encode()
    )
    return connection


def status_on(connection):
    with HTTPResponse(connection) as response:
        response.begin()
        return response.status


@pytest.mark.parametrize(
    "authorization", ["", "Bearer", "Bearer s3cre", "Bearer s3cret,other", "Basic s3cret", "s3cret"]
)
def test_a_wrong_key_gets_a_401(locked, authorization):
    for method, route in (
        ("POST", CHIPS),
        ("GET", "/v1/models"),
        ("GET", "/v1/jobs"),
        ("GET", "/metrics"),
        ("GET", "/x"),
    ):
        response = locked.request(method, route, content=npy(CHIP), headers={"authorization": authorization})
        assert (response.status_code, response.headers["www-authenticate"]) == (401, "Bearer")


def test_each_key_opens_from_anywhere(locked):
    for authorization in ("Bearer s3cret", "bearer other"):
        headers = {"authorization": authorization, "host": "radar.example", "origin": "https://app.example"}
        assert locked.post(CHIPS, content=npy(CHIP), headers=headers).is_success


def test_probes_and_pages_need_no_key_and_name_no_model(locked):
    for route in ("/healthz", "/", "/static/app.js", "/v2/health/ready", "/docs", "/openapi.json"):
        assert locked.get(route).is_success
    for link in re.findall(r'(?:src|href)="([^"]+)"', locked.get("/docs").text):
        assert locked.get(link).is_success
    assert locked.get("/readyz").json()["models"] == []
    assert locked.get("/static/../v1/models").status_code == 401


@pytest.mark.parametrize("headers", ["", "Connection: close\r\n", "Expect: 100-continue\r\n"])
def test_refusals_come_before_the_body(locked, headers):
    with begin(locked, SCENES, 10**9, headers) as anonymous, begin(locked, SCENES, 10**12, KEY + headers) as huge:
        assert (status_on(anonymous), status_on(huge)) == (401, 413)


def test_a_client_that_sends_all_before_it_listens_sees_the_refusal(locked):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with pytest.raises(urllib.error.HTTPError, match="401") as caught:
        opener.open(locked.server.url + SCENES, bytes(30_000_000))
    caught.value.close()


@pytest.mark.parametrize(("route", "length", "room"), [(SCENES, 10**7, 2), (CHIPS, 100, 16)])
def test_past_the_queue_comes_a_503_until_the_clients_leave(locked, route, length, room):
    def probe():
        body = npy(CHIP if route == CHIPS else T3)
        return locked.post(route, content=body, headers={"authorization": "Bearer other"})

    with ExitStack() as stack:
        for _ in range(room):
            stack.enter_context(begin(locked, route, length, KEY))
        # A probe may have held a place when one of them came.
        eventually(lambda: stack.enter_context(begin(locked, route, length, KEY)) and probe().status_code == 503, 5)
        assert probe().headers["retry-after"] == "1"
        assert locked.get("/healthz").is_success
    eventually(lambda: probe().is_success)


def test_a_zip_may_unpack_only_so_far(locked):
    body = zipped({"scene.npy": npy(np.zeros((9, 200, 200), np.float32))})
    response = locked.post(SCENES, content=body, headers={"authorization": "Bearer other"})
    assert (response.status_code, "UNPACKED" in response.text) == (413, True)


def test_the_disk_keeps_its_free_space(tmp_path):
    with open_engine(Settings(data_dir=tmp_path, min_free_bytes="1EB")) as engine, engine.workspace() as workspace:
        assert workspace.new_array((10, 10), np.uint8).size
        with pytest.raises(DiskFull):
            workspace.new_array((2000, 2000), np.uint8)


def test_work_for_a_client_that_left_is_dropped(http, server, data_dir):
    def processor_seconds():
        return sum(sum(process.cpu_times()[:2]) for process in server.process.children())

    body, http.server = npy(sized(2000, 2500)), server  # some 20 s of work
    with begin(http, f"{SCENES}?model=cnn6-flevoland", len(body)) as leaver:
        leaver.sendall(body)
        eventually(lambda: len(scratch_files(data_dir)) > 1)
        before = processor_seconds()
    eventually(lambda: not scratch_files(data_dir))
    assert processor_seconds() - before < 4
    eventually(lambda: 'route="/v1/polsar/classify",status="499"' in http.get("/metrics").text)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "localhost:8000", "origin": "http://localhost:8000"}, 200),
        ({"host": "[::1]:8000", "sec-fetch-site": "same-origin"}, 200),
        ({"host": socket.gethostname()}, 200),
        ({"origin": "https://page.example"}, 403),
        ({"origin": "null"}, 403),
        ({"host": "localhost:8000", "origin": "http://localhost:3000"}, 403),
        ({"sec-fetch-site": "cross-site"}, 403),
        ({"host": "page.example:8000", "origin": "http://page.example:8000", "sec-fetch-site": "same-origin"}, 403),
        ({"host": "localhost.page.example"}, 403),
        ({"host": "127.0.0.1.page.example"}, 403),
    ],
)
def test_without_keys_only_its_own_pages_may_use_it(http, headers, status):
    assert http.post(CHIPS, content=npy(CHIP), headers=headers).status_code == status
    assert http.get("/v1/models", headers=headers).status_code == status


def test_listening_beyond_loopback_without_keys_is_refused(tmp_path):
    command = [FEEDHORN, "serve", "--host", "0.0.0.0", "--port", "0"]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=60, env=environment(tmp_path))
    assert (ended.returncode, "FEEDHORN_API_KEYS" in ended.stderr) == (1, True)


@pytest.mark.parametrize(("name", "value"), [("API_KEYS", " , "), ("DATABASE_URL", "mysql://me:hunter2@localhost/x")])
def test_a_bad_secret_setting_is_refused_and_not_shown(monkeypatch, name, value):
    monkeypatch.setenv(f"FEEDHORN_{name}", value)
    with pytest.raises(BadInput, match=name.lower()) as caught:
        Settings.load()
    assert "hunter2" not in str(caught.value)
