"""The echo commands of `feedhorn-train`, and the figures of the model that it shipped."""

import json
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import torch

from feedhorn.bundles.bundle import Bundle
from feedhorn.tasks.echoes.recognizer import recognizer_of
from feedhorn_training.echoes.networks import RHO, sparsity_penalty
from feedhorn_training.shipped.echoes import conditions, measure
from tests.support.commands import feedhorn, feedhorn_train
from tests.support.echoes import MODEL

pytestmark = pytest.mark.usefixtures("in_empty_folder")


@pytest.mark.parametrize("suffix", ["npz", "mat"])
def test_simulated_files_can_be_evaluated(suffix):
    feedhorn_train("simulate-echoes", "--count", 5, "--elevations", 22, 23, "--format", suffix)
    report = json.loads(feedhorn("evaluate", MODEL, "--data", "echoes", "--json").stdout)
    assert (report["samples"], report["overall_accuracy"]) == (20, 1)
    assert "not empty" in feedhorn_train("simulate-echoes", status=1).output


def test_the_recipe_writes_a_bundle_that_has_learnt_and_serves():
    feedhorn_train("echo-fusion", "--steps", 120, "--batch-size", 32, "--name", "mine")
    bundle = Bundle.open(Path("bundles/mine"))
    assert bundle.manifest.training.simulated
    assert bundle.manifest.figures[0].metrics["overall_accuracy"] > 0.5
    feedhorn("predict", "mine", bundle.sample, "--models", "bundles", "-o", "out.json")
    found, stored = (
        json.loads(path.read_text()) for path in (Path("out.json"), bundle.directory / "sample-result.json")
    )
    assert found["results"][0]["probabilities"] == pytest.approx(stored["results"][0]["probabilities"], abs=1e-4)


def test_the_tables_have_every_method_beside_the_papers_figure():
    rows = [
        line.strip("| ").split(" | ")
        for line in feedhorn_train("echo-tables", "--snr", 20, "--epochs", 2).stdout.splitlines()[4:]
    ]
    assert [name for name, _ in rows] == ["JTF", "HRRP", "RID", "Concatenation", "Addition", "Sparse autoencoder"]
    assert rows[-1][1].endswith("(97.64)")
    assert min(float(cell.split()[0]) for _, cell in rows) > 60


def test_the_sparsity_penalty_is_the_kullback_leibler_divergence():
    expected = RHO * np.log(RHO / 0.5) + (1 - RHO) * np.log((1 - RHO) / 0.5)
    assert sparsity_penalty(torch.tensor([RHO, 0.5, 0.5])).item() == pytest.approx(2 * expected)


def test_the_cards_first_figure_holds_on_other_noise(engine):
    model = engine.model(MODEL)
    [condition] = islice(conditions(np.random.default_rng(0)), 1)
    found = measure(recognizer_of(model), *condition)
    [stated] = [figure for figure in model.bundle.manifest.figures if figure.split == found.split]
    assert found.metrics == pytest.approx(stated.metrics, abs=0.01)
