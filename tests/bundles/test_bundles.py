"""Stored bundles open, and a broken one harms no other."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from feedhorn.api.worker import Worker
from feedhorn.bundles.catalog import BUNDLED, Catalog
from feedhorn.client import Client
from feedhorn.io.sources.files import local_files
from feedhorn.settings import Settings
from feedhorn.tasks import task_of
from tests.support.samples import check_sample_reply, sample_options
from tests.support.scenes import BUNDLE

STORED = Path(__file__).parent / "stored"  # for each format version and preprocessing, never to be edited


@pytest.mark.parametrize("name", sorted(path.name for path in STORED.iterdir()))
def test_a_bundle_of_each_format_version_gives_its_stored_output(name):
    bundle = Catalog(STORED).get(name)
    task = task_of(bundle)
    with (
        Client(models=STORED) as client,
        client.send(task.name, task.predict.verb, local_files([bundle.sample]), sample_options(bundle)) as answer,
    ):
        check_sample_reply(bundle, answer.content.read())


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"sha256": "0" * 64}, "does not match"),
        ({"format_version": 99}, "format_version"),
        ({"task": "sonar"}, "sonar"),
        ({"loader": "os.system"}, "loader"),
        ({"sample": {"input": "../manifest.json", "output": "x"}}, "sample"),
        ({"preprocessing": {"name": "os.system", "parameters": {}}}, "log-coherence"),
        (
            {"preprocessing": {"name": "log-coherence", "parameters": {"window": -2, "reference_powers": [1] * 3}}},
            "odd",
        ),
        ({"classes": [{"id": 1, "name": "all", "color": "#000000"}]}, "do not fit"),
    ],
)
def test_a_broken_bundle_is_reported_and_the_rest_serve(tmp_path, caplog, change, reason):
    for name in ("broken", "sound"):
        shutil.copytree(BUNDLE.directory, tmp_path / name)
    (tmp_path / "broken/manifest.json").write_text(json.dumps(BUNDLE.manifest.model_dump() | change))
    with closing(Worker(Settings(models=tmp_path), "cpu")) as worker:
        worker.warm_up()
        assert list(worker.engine.catalog.bundles) == [*Catalog().bundles, "sound"]
    assert "broken is left out" in caplog.text
    assert reason in caplog.text


def test_the_bundled_models_fit_their_budget():
    assert sum(path.stat().st_size for path in BUNDLED.glob("*/*")) < 40e6
