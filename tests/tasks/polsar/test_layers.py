"""How sure a model is, and where the ground is unlike its labels."""

from pathlib import Path

import numpy as np
import pytest

from feedhorn.bundles.bundle import Bundle
from feedhorn.bundles.catalog import Catalog
from feedhorn.radar.labelling import best_classes, enlarged
from feedhorn.tasks.polsar.classifier import Classifier
from harness.bodies import npy
from tests.support.fields import LAYOUT, SPARSE, simulated
from tests.support.scenes import in_memory

STORED = Path(__file__).parents[2] / "bundles/stored"
BUNDLES = [*Catalog().bundles.values(), *map(Bundle.open, sorted(STORED.iterdir()))]
TRAINED = [bundle for bundle in BUNDLES if bundle.manifest.task == "polsar" and bundle.manifest.sha256]


@pytest.fixture(scope="module")
def model(http):
    files = {"file": npy(simulated(seed=1)), "labels": npy(SPARSE)}
    assert http.post("/v1/polsar/fit?name=layers", files=files).status_code == 201
    yield "layers"
    http.delete("/v1/models/layers")


@pytest.mark.parametrize("bundle", TRAINED, ids=lambda bundle: bundle.name)
def test_probabilities_agree_with_the_map(engine, workspace, bundle):
    if bundle.sample.suffix != ".npy":
        pytest.skip("its sample is no bare T3")
    planes, classifier = np.load(bundle.sample), Classifier.of(engine.load(bundle))
    planes[:, :9, :20] = 0
    found = {
        layer: classifier.plan(in_memory(planes), workspace, layer=layer).run(workspace)
        for layer in ("probabilities", "confidence")
    }
    labels, probabilities = found["confidence"].labels, found["probabilities"].layer.values
    np.testing.assert_array_equal(np.isnan(probabilities).any(axis=0), labels == 0)
    np.testing.assert_allclose(probabilities[:, labels > 0].sum(axis=0), 1, rtol=1e-5)
    np.testing.assert_array_equal(found["confidence"].layer.values[0], probabilities.max(axis=0))
    assert np.mean((classifier.class_ids[probabilities.argmax(axis=0)] == labels)[labels > 0]) > 0.999


def test_the_least_confident_fifth_holds_most_errors(model, classify):
    body = npy(simulated(seed=2, looks=1))
    wrong, [confidence] = classify(body, model=model) != LAYOUT, classify(body, model=model, layer="confidence")
    assert wrong[confidence > np.quantile(confidence, 0.2)].sum() < wrong.sum() / 2


def test_familiarity_shows_ground_that_no_label_is_like(model, classify):
    planes = simulated(seed=2)
    planes[:, 10:35, 10:35] *= 30
    [familiarity] = classify(npy(planes), model=model, layer="familiarity")
    assert familiarity[15:30, 15:30].max() < 0.05
    assert 0.5 < np.median(familiarity[50:, 50:]) <= 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"model": "h-alpha-wishart", "layer": "confidence"}, "is unsupervised"),
        ({"layer": "confidence", "format": "json"}, "is a raster"),
        ({"layer": "probabilities", "format": "png"}, "a band for each class"),
    ],
)
def test_refusals(post, options, cause):
    assert cause in post(npy(simulated(seed=2)), **options).json()["detail"]


@pytest.mark.parametrize("stride", [1, 2, 4])
def test_enlarged_scores_choose_as_the_labels_do(stride):
    scores, ids = np.random.default_rng(0).random((5, 20, 30), np.float32), np.arange(5, dtype=np.uint8)
    labels = best_classes(scores, stride, (slice(0, 20 * stride), slice(0, 30 * stride)), ids)
    np.testing.assert_array_equal(enlarged(scores, stride).argmax(axis=0), labels)
