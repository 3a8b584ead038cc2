"""Clients with their default settings."""

import gzip
import json
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from harness.bodies import npy
from tests.support.chips import CHIP
from tests.support.scenes import MODEL, sized

CHIPS = "/v1/chips/classify"
JAVA_SOURCE = Path(__file__).parents[1] / "support/Post.java"


@pytest.mark.skipif(not shutil.which("javac"), reason="there is no JDK")
def test_the_http_client_of_java_can_post(server, http, tmp_path):
    (chip := tmp_path / "chip").write_bytes(npy(CHIP))
    replies = subprocess.check_output(["java", JAVA_SOURCE, server.url + CHIPS, chip], timeout=120)
    assert [*map(json.loads, replies.splitlines())] == [http.post(CHIPS, content=npy(CHIP)).json()] * 2


@pytest.mark.skipif(not shutil.which("curl"), reason="there is no curl")
@pytest.mark.parametrize("upload", [["--data-binary", "@scene"], ["-F", "file=@scene"], ["-X", "POST", "-T", "-"]])
def test_curl_can_post_while_it_offers_http_2(server, post, tmp_path, upload):
    (tmp_path / "scene").write_bytes(scene := npy(sized(200, 200)))
    url = f"{server.url}/v1/polsar/classify?model={MODEL}&format=npy"
    command = ["curl", "--silent", "--http2", "--noproxy", "*", *upload, url]
    assert subprocess.check_output(command, cwd=tmp_path, input=scene, timeout=60) == post(scene).content


def test_offers_may_follow_each_other_on_one_connection(server):
    body = npy(CHIP)
    head = f"POST {CHIPS} HTTP/1.1\r\nHost: localhost\r\nUpgrade: h2c\r\nContent-Length: {len(body)}\r\nConnection: "
    with socket.create_connection(("127.0.0.1", server.port), timeout=20) as connection:
        connection.sendall(b"".join(f"{head}{last}\r\n\r\n".encode() + body for last in ("upgrade", "upgrade, close")))
        with connection.makefile("rb") as replies:
            assert replies.read().count(b"HTTP/1.1 200") == 2


@pytest.mark.parametrize(("route", "status"), [(CHIPS, 415), ("/v2/models/mstar-robust/infer", 400)])
def test_a_content_encoding_is_refused_by_name(http, route, status):
    response = http.post(route, content=gzip.compress(npy(CHIP)), headers={"content-encoding": "gzip"})
    assert (response.status_code, "Content-Encoding 'gzip'" in response.text) == (status, True)
