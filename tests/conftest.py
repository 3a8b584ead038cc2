import os
from pathlib import Path

import httpx
import pytest
from hypothesis import settings

from feedhorn.io.sources.memory import BufferFile
from feedhorn.runtime.engine import open_engine
from feedhorn.settings import Settings
from feedhorn.tasks.polsar.reading import SceneOptions
from harness.servers import FEEDHORN, running
from tests.support import scenes

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def data_dir(tmp_path_factory):
    """Tests neither read the developer's settings and credentials nor write to their data folder."""
    folder = tmp_path_factory.mktemp("data")
    with pytest.MonkeyPatch.context() as patch:
        for name in Settings.model_fields:
            patch.delenv(f"FEEDHORN_{name.upper()}", raising=False)
        patch.setenv("FEEDHORN_DATA_DIR", str(folder))
        patch.setenv("FEEDHORN_DEVICE", "cpu")
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
            patch.setenv(name, os.devnull)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("no_proxy", "*")
        yield folder


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("FEEDHORN_TEST_DATA"):
        pytest.skip("FEEDHORN_TEST_DATA does not name the folder of public data sets")
    return Path(os.environ["FEEDHORN_TEST_DATA"])


@pytest.fixture(scope="session")
def server(data_dir, tmp_path_factory):
    log = tmp_path_factory.mktemp("server") / "log"
    with running([FEEDHORN, "serve", "--workers", "1", "--threads", "2", "--port"], log) as server:
        yield server
    assert "Traceback" not in log.read_text()


@pytest.fixture(scope="session")
def http(server):
    with httpx.Client(base_url=server.url, timeout=120, trust_env=False) as client:
        yield client


def _poster(http, route, **defaults):
    """Posts bytes as the raw body, or a dict of names and bytes as parts."""

    def post(body, **options):
        files = [("file", item) for item in body.items()] if isinstance(body, dict) else None
        return http.post(route, params=defaults | options, files=files, content=None if files else body)

    return post


@pytest.fixture(scope="session")
def post(http):
    return _poster(http, "/v1/polsar/classify", model=scenes.MODEL, format="npy")


@pytest.fixture(scope="session")
def decompose(http):
    return _poster(http, "/v1/polsar/decompose", format="npy")


@pytest.fixture(scope="session")
def classify(post):
    def classify(body, **options):
        response = post(body, **options)
        assert response.status_code == 200, response.text
        return scenes.load(response.content)

    return classify


@pytest.fixture(scope="session")
def classify_chip(http):
    def classify_chip(content, **options):
        response = http.post("/v1/chips/classify", content=content, params=options)
        assert response.status_code == 200, response.text
        [result] = response.json()["results"]
        return result

    return classify_chip


@pytest.fixture
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def engine(data_dir):
    with open_engine(Settings(threads=2)) as engine:
        yield engine


@pytest.fixture
def workspace(engine):
    with engine.workspace() as workspace:
        yield workspace


@pytest.fixture
def opened(workspace):
    """Opens bytes, or a dict of names and bytes, as a scene in this process."""

    def opened(body, **options):
        named = body if isinstance(body, dict) else {"body": body}
        files = [BufferFile(name, [content]).within(workspace) for name, content in named.items()]
        return SceneOptions.parse(options).open(files, workspace)

    return opened
