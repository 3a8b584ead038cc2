"""`url=` as a request, as a job and through the client, from a web server and from S3."""

import numpy as np
import pytest

from feedhorn import Client
from feedhorn.client import inputs
from feedhorn.errors import BadInput, Forbidden, NotFound
from harness.bodies import npy
from tests.support import dual_pol
from tests.support.fields import SPARSE
from tests.support.object_stores import ACCESS_KEY, MINIO, SECRET_KEY, minio, web_server
from tests.support.service import result, service, submit

CLASSIFY = "/v1/polsar/classify"
FILES = dual_pol.layer_tiffs("S1 é+_{}.tif", np.tile(dual_pol.powers(), (1, 6, 7)), tiled=True)
SIGNATURE = "signature=hushed%2Fword&expires=1"

needs_minio = pytest.mark.skipif(not MINIO, reason="MinIO is not installed")


@pytest.fixture(scope="module")
def web():
    with web_server() as server:
        server.query = SIGNATURE
        yield server


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    """The AWS settings lead to it while it runs."""
    if not MINIO:
        yield None
        return
    with minio(tmp_path_factory.mktemp("minio")) as s3, pytest.MonkeyPatch.context() as patch:
        s3.create_bucket(Bucket="scenes")
        for name, content in FILES.items():
            s3.put_object(Bucket="scenes", Key=f"open/{name}", Body=content)
        for name, value in s3.environment.items():
            patch.setenv(name, value)
        yield s3


@pytest.fixture(scope="module")
def api(tmp_path_factory, web, s3):
    prefixes = [f"{web.url}/data", *(["s3://scenes/open/", f"{s3.meta.endpoint_url}/scenes/open"] if s3 else [])]
    settings = {"input_urls": ",".join(prefixes), "block_pixels": 150_000, "access_log": 1}
    with service(tmp_path_factory.mktemp("urls"), **settings) as http:
        yield http
        shown = str([http.log(), http.get("/metrics").text, http.get("/v1/jobs").text]).encode()
    stored = b"".join(path.read_bytes() for path in http.data.rglob("*") if path.is_file())
    assert b"Traceback" not in shown
    for secret in ("hushed", "X-Amz-Signature", ACCESS_KEY, SECRET_KEY):
        assert secret.encode() not in shown
        assert secret.encode() not in stored


@pytest.fixture(scope="module")
def expected(api):
    response = api.post(CLASSIFY, files=[("file", item) for item in FILES.items()])
    assert response.status_code == 200, response.text
    return response.content


def signed(web, files):
    return [f"{url}?{SIGNATURE}" for url in web.put(files)]


@pytest.mark.parametrize("source", ["web", *(pytest.param(name, marks=needs_minio) for name in ("s3", "presigned"))])
def test_a_request_a_job_and_the_client_give_the_map_of_an_upload(api, web, s3, expected, source):
    urls = signed(web, FILES) if source == "web" else [f"s3://scenes/open/{name}" for name in FILES]
    if source == "presigned":
        urls = [s3.generate_presigned_url("get_object", {"Bucket": "scenes", "Key": f"open/{name}"}) for name in FILES]
    assert api.post(CLASSIFY, params={"url": urls}).content == expected
    assert result(api, submit(api, CLASSIFY, params={"url": urls})).content == expected
    for server in (api.server.url, None):
        with Client(server) as client, client.send("polsar", "classify", inputs.scene(urls), {}) as reply:
            assert reply.content.read() == expected


def test_a_fit_takes_urls_beside_uploaded_labels(api, web):
    [url] = signed(web, {"small.tif": dual_pol.tiff(dual_pol.powers())})
    with Client(api.server.url) as client:
        assert client.fit(url, SPARSE, "by-url").name == "by-url"
        with pytest.raises(BadInput, match="either URLs or files"):
            client.classify_scene([url, "a.tif"])


def test_a_job_fails_if_its_object_changes_and_a_repeat_is_the_same_job(api, web):
    urls = signed(web, files := {f"changing/{name}": content for name, content in FILES.items()})
    web.delay = 0.2
    first, again = (submit(api, CLASSIFY, headers={"idempotency-key": "a"}, params={"url": urls}) for _ in range(2))
    web.put(dict.fromkeys(files, FILES["S1 é+_VH.tif"] + b"\0"))
    web.delay = 0
    response = result(api, first)
    assert (again, response.status_code) == (first, 409)
    assert "changed or was removed" in response.text


def test_refusals_show_no_signature(api, web):
    [url] = signed(web, {"a.tif": b"II*\0" + bytes(99)})
    with web_server() as other:
        cases = [
            (422, {"url": url}, None),
            (422, {"url": url}, npy(dual_pol.powers())),
            (422, {"url": url, "path": "a"}, None),
            (422, {"url": url.replace("//", "//hushed:hushed@")}, None),
            (404, {"url": url.replace("a.tif", "b.tif")}, None),
            (403, {"url": url.replace("expires=1", "expires=0")}, None),
            (403, {"url": url.replace(web.url, other.url)}, None),
            (424, {"url": url}, None),
        ]
        for status, options, body in cases:
            web.faults += [418] if status == 424 else []
            response = api.post(CLASSIFY, params=options, content=body)
            assert (response.status_code, "hushed" in response.text) == (status, False), response.text
    assert not other.requests


def test_no_url_is_read_by_default(http):
    with web_server() as web:
        assert http.post(CLASSIFY, params={"url": web.put(FILES)}).status_code == 403
    assert not web.requests


@needs_minio
def test_s3_refusals(api, monkeypatch):
    for url, status in {"s3://scenes/open/absent.tif": 404, "s3://scenes/open-not/a.tif": 403}.items():
        assert api.post(CLASSIFY, params={"url": url}).status_code == status
    with Client() as client:
        with pytest.raises(NotFound):
            client.classify_scene("s3://absent/a.tif")
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
        with pytest.raises(Forbidden, match="credentials"):
            client.classify_scene("s3://scenes/open/S1 é+_VV.tif")
