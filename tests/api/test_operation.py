"""Metrics, logs, bundles that change, and stopping."""

import gc
import re
import shutil
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from feedhorn.bundles import catalog
from feedhorn.bundles.catalog import BUNDLED
from feedhorn.runtime.engine import open_engine
from feedhorn.settings import Settings
from feedhorn.tasks.trial import try_out
from harness.bodies import npy
from tests.support.chips import CHIP
from tests.support.scenes import T3, load, sized
from tests.support.service import eventually, result, scratch_files, service, submit

CHIPS, FRESH = "/v1/chips/classify", {"connection": "close"}


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    home = tmp_path_factory.mktemp("operation")
    (home / "models").mkdir()
    with service(home, workers=2, models=home / "models") as http:
        http.models = home / "models"
        eventually(lambda: len(pids(http, "Worker")) == 2)
        yield http


def pids(http, kind):
    return [line["pid"] for line in http.log() if re.match(rf"{kind} \d+.* (serves|takes)", line["message"])]


def metric(http, name, **labels):
    samples = (
        sample for family in text_string_to_metric_families(http.get("/metrics").text) for sample in family.samples
    )
    return sum(
        item.value for item in samples if item.name == f"feedhorn_{name}" and labels.items() <= item.labels.items()
    )


def test_metrics_are_summed_over_workers_dead_or_alive(api):
    for _ in range(40):
        api.post(CHIPS, content=npy(CHIP), headers=FRESH)
    api.get("/v1/models/made-up-name")
    eventually(lambda: any("made-up-name" in line["message"] for line in api.log()))
    psutil.Process(pids(api, "Worker")[0]).kill()
    eventually(lambda: len(pids(api, "Worker")) == 3)
    with httpx.Client(base_url=api.base_url, trust_env=False) as fresh:
        assert metric(fresh, "requests_total", route=CHIPS, status="200") == 40
        assert metric(fresh, "request_seconds_count", route=CHIPS) == 40
        assert metric(fresh, "requests_total", route="/v1/models/{name}", status="404") == 1
        assert metric(fresh, "workers") == 2


def test_a_dead_job_worker_is_replaced(api):
    psutil.Process(pids(api, "Job worker")[0]).kill()
    assert result(api, submit(api, "/v1/polsar/classify", npy(T3))).is_success


def test_the_log_is_json_with_request_ids(api):
    given = api.post("/v1/polsar/classify", content=npy(T3), headers={"x-request-id": "trace-7"})
    made = api.get("/v1/models/a%0Ab", headers={"x-request-id": 'not "plain"'})
    assert given.headers["x-request-id"] == "trace-7"
    assert re.fullmatch("[0-9a-f]{16}", made.headers["x-request-id"])
    for response, method, status in ((given, "POST", 200), (made, "GET", 404)):
        wanted = {"request_id": response.headers["x-request-id"], "level": "INFO", "method": method, "status": status}
        eventually(lambda wanted=wanted: any(line.items() >= wanted.items() for line in api.log()), 10)


def test_bundles_come_and_change_without_a_failed_request(api):
    mine, replies, done = api.models / "mine", [], threading.Event()

    def classes():
        return len(
            api.post(f"{CHIPS}?model=mine", content=npy(CHIP), headers=FRESH).json()["results"][0]["probabilities"]
        )

    def keep_asking():
        while not done.wait(0.01):
            replies.append(classes())

    shutil.copytree(BUNDLED / "mstar3-cnn", mine)
    with ThreadPoolExecutor(1) as pool:
        asking = pool.submit(keep_asking)
        try:
            eventually(lambda: len(replies) > 10 or asking.done())
            (mine / "model.onnx").write_bytes(b"half a copy")
            eventually(lambda: "does not match" in api.get("/readyz").json()["rejected"].get("mine", ""))
            assert any("mine stays as it was" in line["message"] for line in api.log())
            shutil.rmtree(mine)
            shutil.copytree(BUNDLED / "mstar-robust", mine)
            eventually(lambda: replies[-20:] == [10] * 20 or asking.done())
        finally:
            done.set()
        asking.result()
    assert set(replies) == {3, 10}


def test_a_model_that_is_replaced_or_removed_is_freed(tmp_path, monkeypatch):
    monkeypatch.setattr(catalog, "GONE_SECONDS", 0)
    shutil.copytree(BUNDLED / "mstar3-cnn", tmp_path / "mstar-robust")
    with open_engine(Settings(models=tmp_path)) as engine:
        try_out(engine, engine.catalog.get("mstar-robust"))
        network = weakref.ref(engine.model("mstar-robust").network)
        shutil.rmtree(tmp_path / "mstar-robust")
        assert engine.catalog.refresh()
        gc.collect()
        assert network() is None
        assert len(engine.catalog.get("mstar-robust").manifest.classes) == 10


def test_sigterm_lets_requests_finish_and_ends_every_process(tmp_path):
    route, body = "/v1/polsar/classify?model=cnn6-flevoland&format=npy", npy(sized(700, 1000))
    with service(tmp_path) as http, ThreadPoolExecutor(1) as pool:
        reply = pool.submit(http.post, route, content=body)
        eventually(lambda: len(scratch_files(http.data)) > 1)
        processes = http.server.process.children(recursive=True)
        http.server.process.terminate()
        assert load(reply.result().content).all()
        assert http.server.process.wait(60) == 0
    eventually(lambda: not any(item.is_running() and item.status() != psutil.STATUS_ZOMBIE for item in processes))
    assert not list((http.data / "scratch").iterdir())
