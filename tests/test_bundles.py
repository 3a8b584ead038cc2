"""Stored bundles open, and a broken one harms no other."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from feedhorn.api.worker import Worker
from feedhorn.bundles.catalog import BUNDLED, Catalog
from feedhorn.formats.files import local_files
from feedhorn.runtime.engine import open_engine
from feedhorn.settings import Settings
from feedhorn.tasks import task_of
from tests.scenes import BUNDLE

STORED = Path(__file__).parent / "stored_bundles"  # one for each format version, never to be edited


@pytest.mark.parametrize("name", sorted(path.name for path in STORED.iterdir()))
def test_a_bundle_of_each_format_version_gives_its_stored_output(name):
    with open_engine(Settings(models=STORED)) as engine, engine.workspace() as workspace:
        bundle = engine.catalog.get(name)
        predict = task_of(bundle).predict
        options = predict.options.parse({"model": name, "format": "npy"})
        labels = np.load(predict.run(local_files([bundle.sample]), options, engine, workspace).path)
    assert np.mean(labels == np.load(bundle.directory / bundle.manifest.sample.output)) > 0.999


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
