"""The service under a path behind nginx, and for pages of other origins."""

import re
import shutil
import subprocess
from contextlib import suppress

import httpx
import pytest

import feedhorn
from feedhorn.errors import BadInput
from feedhorn.settings import Settings
from harness.bodies import npy
from harness.servers import free_port
from tests.support.chips import CHIP
from tests.support.scenes import T3
from tests.support.service import eventually, result, service, submit

NGINX = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
CONFIGURATION = """
daemon off; master_process off; pid nginx.pid; events {}
http {
    access_log off;
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
    server {
        listen 127.0.0.1:%d;
        location /radar/ {
            proxy_pass %s/;
            proxy_http_version 1.1;
            proxy_set_header Host $http_host;
            proxy_request_buffering off;
            client_max_body_size 0;
        }
    }
}
"""
CHIPS, FRIEND = "/v1/chips/classify", "https://maps.example.org"


@pytest.fixture(scope="module")
def direct(tmp_path_factory):
    with service(tmp_path_factory.mktemp("proxied"), root_path="/radar/", cors_origins=FRIEND) as http:
        yield http


@pytest.fixture(scope="module")
def proxy(direct, tmp_path_factory):
    if not NGINX:
        pytest.skip("there is no nginx")
    folder, port = tmp_path_factory.mktemp("nginx"), free_port()
    (folder / "nginx.conf").write_text(CONFIGURATION % (port, direct.server.url))

    def answers():
        with suppress(httpx.ConnectError):
            return http.get("/radar/healthz").is_success

    with (
        subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as http,
    ):
        try:
            eventually(answers, 20)
            yield http
        finally:
            process.terminate()


@pytest.mark.parametrize("page", ["/radar/", "/radar/docs"])
def test_all_that_a_page_names_loads_through_the_proxy(proxy, page):
    response = proxy.get(page)
    links = re.findall(r"""(?:href=|src=|url: )["']((?!data:|#)[^"']+)""", response.text)
    assert len(links) > 3
    for link in links:
        assert proxy.get(response.url.join(link)).status_code == 200, link


def test_addresses_in_replies_lead_through_the_proxy(proxy):
    assert proxy.get("/radar/openapi.json").json()["servers"] == [{"url": "/radar"}]
    assert result(proxy, submit(proxy, "/radar/v1/polsar/classify", npy(T3))).status_code == 200
    assert proxy.get("/radar/v1/models/", follow_redirects=True).status_code == 200
    assert "error" in proxy.get("/radar/v2/models/absent").json()
    with feedhorn.Client(str(proxy.base_url.join("/radar"))) as client:
        assert client.models()


@pytest.mark.parametrize("prefix", ["", "/radar"])
def test_a_proxy_may_keep_the_prefix_or_strip_it(direct, prefix):
    assert direct.post(prefix + CHIPS, content=npy(CHIP)).status_code == 200
    assert direct.get(f"{prefix}/healthz", headers={"host": "unknown.example"}).status_code == 200


def test_only_listed_origins_may_use_the_service(direct, http):
    asking = {"access-control-request-method": "POST", "access-control-request-headers": "authorization, prefer"}
    for api, origin, is_allowed in ((direct, FRIEND, True), (direct, f"{FRIEND}.evil", False), (http, FRIEND, False)):
        headers = {"origin": origin, "sec-fetch-site": "cross-site"}
        replies = api.options(CHIPS, headers=headers | asking), api.post(CHIPS, content=npy(CHIP), headers=headers)
        for reply in replies:
            assert reply.is_success == is_allowed
            assert reply.headers.get("access-control-allow-origin") == (origin if is_allowed else None)
    assert direct.post(CHIPS, headers={"origin": FRIEND}).headers["access-control-expose-headers"] == "*"


@pytest.mark.parametrize("given", [{"cors_origins": "*"}, {"cors_origins": f"{FRIEND}/a"}, {"root_path": "radar"}])
def test_a_bad_origin_or_root_path_is_refused(given):
    with pytest.raises(BadInput):
        Settings.load(**given)
