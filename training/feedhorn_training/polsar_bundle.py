"""Turns a trained PolSAR network into a bundle, with its validation figure and a simulated sample."""

import numpy as np
from pydantic import JsonValue

from feedhorn.bundles.catalog import Bundle
from feedhorn.bundles.manifest import Sample, Tiling
from feedhorn.formats.scene import Band, Scene
from feedhorn.formats.workspace import Workspace
from feedhorn.radar.arrays import Floats
from feedhorn.radar.features import LogCoherence
from feedhorn.runtime.engine import Model
from feedhorn.runtime.network import Network
from feedhorn.tasks.polsar import TASK
from feedhorn.tasks.polsar.classifier import Classifier
from feedhorn_training.bundling import write_bundle
from feedhorn_training.datasets.labelled_scene import LabelledScene
from feedhorn_training.run import Run
from feedhorn_training.simulators.polsar import estimate_looks, field_layout, speckled_scene

SAMPLE = Sample(input="sample.npy", output="sample-labels.npy")
SAMPLE_SIDE = 128
INPUT = "A quad-pol T3 or C3 matrix in linear power, calibrated and filtered like the training scene."
LIMITS = [
    "The model gives every pixel one of its classes, even cover that it never saw. It does not carry over to "
    "another sensor, band or season: for those, train on labels from such a scene.",
    "Pixels drawn at random from a label map lie next to training pixels, so figures on them, the validation figure "
    "included, overstate the accuracy on new ground.",
]


def publish(
    run: Run,
    data: LabelledScene,
    workspace: Workspace,
    *,
    weights: bytes,
    features: LogCoherence,
    tiling: Tiling,
    method: str,
    parameters: dict[str, JsonValue],
) -> None:
    manifest = run.manifest(
        weights,
        features,
        data.classes,
        {**parameters, **run.schedule.parameters},
        task=TASK.name,
        notes=[method, *LIMITS],
        input=INPUT,
        tiling=tiling,
        figures=[],
        sample=SAMPLE,
    )
    with run.destination.staging() as directory:
        classifier = Classifier.of(Model(Bundle(directory, manifest), Network(weights)))
        if data.validation.any():
            confusion = classifier.compare(data.scene, data.validation, workspace)
            manifest.figures.append(run.provenance.figure("validation, from the training labels", confusion))
        sample = _simulate_sample(data, run.schedule.seed)
        np.save(directory / SAMPLE.input, sample)
        np.save(
            directory / SAMPLE.output, classifier.classify(Scene([Band(plane) for plane in sample], "t3"), workspace)
        )
        write_bundle(Bundle(directory, manifest), weights)


def _simulate_sample(data: LabelledScene, seed: int) -> Floats:
    """A field of each class. Only its mean matrix and the number of looks come from the training scene."""
    means = {class_id: pixels.mean(axis=1) for class_id, pixels in data.pixels.items()}
    looks = estimate_looks(np.hstack(data.patches(32)))
    return speckled_scene(field_layout(list(means), SAMPLE_SIDE), means, looks, np.random.default_rng(seed))
