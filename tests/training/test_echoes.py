"""The echo commands of `feedhorn-train`, and the figures of the model that it shipped."""

import json
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch

from feedhorn.bundles.bundle import Bundle
from feedhorn.radar.echoes.features import EchoViews
from feedhorn.tasks.echoes.recognizer import recognizer_of
from feedhorn_training.echoes.examples import reversal
from feedhorn_training.echoes.networks import RHO, EchoNet, JoinedFeatures, ViewFeatures, sparsity_penalty
from feedhorn_training.echoes.simulators.bodies import CLASSES
from feedhorn_training.echoes.simulators.diffraction import ACROSS
from feedhorn_training.echoes.simulators.echoes import PAPER_TEST, TIMES, Signature, added, noisy, points
from feedhorn_training.echoes.simulators.effects import DEVELOPMENT, HELD_OUT
from feedhorn_training.echoes.trends import Trends
from feedhorn_training.shipped.echoes import conditions, measure, with_effect
from tests.support.commands import feedhorn, feedhorn_train
from tests.support.echoes import MODEL, MOTION, signature

pytestmark = pytest.mark.usefixtures("in_empty_folder")


@pytest.mark.parametrize("suffix", ["npz", "mat"])
def test_simulated_files_can_be_evaluated(suffix):
    feedhorn_train("simulate-echoes", "--count", 5, "--elevations", 22, 23, "--format", suffix)
    report = json.loads(feedhorn("evaluate", MODEL, "--data", "echoes", "--json").stdout)
    assert (report["samples"], report["overall_accuracy"]) == (20, 1)
    assert "not empty" in feedhorn_train("simulate-echoes", status=1).output


def view_weights(bundle):
    tensors = onnx.load_from_string(bundle.weights()).graph.initializer
    return {tensor.name: tensor.raw_data for tensor in tensors if tensor.name.startswith("joined.cnns")}


def test_the_recipe_writes_a_bundle_that_has_learnt_and_serves(engine):
    start = engine.model(MODEL).bundle
    feedhorn_train("echo-fusion", "--start", start.directory, "--steps", 100, "--examples", 1000, "--name", "mine")
    bundle = Bundle.open(Path("bundles/mine"))
    assert view_weights(bundle) == view_weights(start) != {}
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


@pytest.mark.parametrize("cells", [19, 39, 80, 200])
def test_bfloat16_gives_each_views_features(cells):
    features = EchoViews(cells=cells)
    cnns, rows = ViewFeatures(features.shapes), torch.rand(16, features.width, generator=torch.manual_seed(0))
    with torch.autocast("cpu", torch.bfloat16):
        rounded = cnns(rows)
    torch.testing.assert_close(rounded.float(), cnns(rows), atol=0.3, rtol=0)


def test_reversal_gives_the_views_of_the_echo_played_backwards():
    features, echo = EchoViews(), signature("flat_cone").echo(MOTION, 100)
    backwards = features(echo.with_parts({part: samples[::-1] for part, samples in echo.parts.items()}))
    error = np.abs(features(echo)[:, reversal(features)] - backwards).mean()
    assert error < 0.15 * np.abs(features(echo) - backwards).mean()  # the Doppler windows lie one pulse apart


@pytest.mark.parametrize("growth", [-0.2, 0, 0.2])
def test_trends_give_the_slope_of_a_return_against_the_strongest_ones_range(growth):
    features, swing = EchoViews(), np.sin(4 * np.pi * TIMES)[:, None]
    nose, edge = points(0.03 * swing, np.ones(1)), points(np.full_like(swing, 1.17), np.full(1, 0.5))
    edge = edge.with_parts({"wideband": edge.wideband * np.sqrt(1 + growth * swing, dtype=np.float32)})
    [trends] = Trends(features.cells)(torch.from_numpy(features(added(edge, nose))))
    assert trends[4, 60].item() / 4 == pytest.approx(growth / np.sqrt(2), abs=0.02)


def test_a_flat_base_with_the_field_across_its_rim_is_not_taken_for_a_round_one(engine):
    recognizer, rng = recognizer_of(engine.model(MODEL)), np.random.default_rng(0)
    across = Signature(replace(CLASSES["flat_cone"].body, polarisation=ACROSS), 23, 33)
    motions = [replace(MOTION, elevation=28, angle=4.5, phase=phase) for phase in range(30)]
    labels = [recognizer.classify(noisy(across.echo(motion), 10, rng), "").label for motion in motions]
    assert set(labels) <= {"flat_cone", "unknown"}


def test_the_cards_first_figure_holds_on_other_noise(engine):
    model = engine.model(MODEL)
    [condition] = islice(conditions(np.random.default_rng(0)), 1)
    found = measure(recognizer_of(model), *condition)
    [stated] = [figure for figure in model.bundle.manifest.figures if figure.split == found.split]
    assert found.metrics == pytest.approx(stated.metrics, abs=0.01)


@pytest.mark.parametrize(
    ("shares", "wideband", "unknown"),
    [
        ([0.95, 0.05, 0], True, False),
        ([0.85, 0.15, 0], True, True),
        ([0.55, 0.45, 0], False, False),
        ([0.4, 0.1, 0.5], False, True),
    ],
)
def test_doubt_between_classes_is_novelty_only_with_the_wideband_part(shares, wideband, unknown):
    features = EchoViews()
    joined, rows = JoinedFeatures(ViewFeatures(features.shapes)), torch.ones(1, features.width)
    rows[:, : np.prod(features.shapes["hrrp"])] = wideband
    [scores] = EchoNet(joined, lambda _: torch.tensor([shares]).log(), caution=9).eval()(rows).tolist()
    assert scores[:2] == pytest.approx(np.divide(shares[:2], sum(shares[:2])))
    assert (scores[2] > 0.5) == unknown


def test_effects_that_it_was_not_trained_on_seldom_give_a_wrong_class(engine):
    recognizer, rng, figures = recognizer_of(engine.model(MODEL)), np.random.default_rng(0), []
    for kind, effect in {**DEVELOPMENT, **HELD_OUT}.items():
        if kind not in ("a coarse grid of points", "a blunt rim", "a mesh of flat facets"):  # slow to simulate
            echoes = [(name, noisy(echo, 10, rng)) for name, echo in with_effect(effect, PAPER_TEST, 12, rng)]
            figures.append(measure(recognizer, kind, echoes).metrics)
    assert np.mean([figure["wrong_class"] for figure in figures]) <= 0.05
    assert np.mean([figure["overall_accuracy"] for figure in figures]) > 0.6
