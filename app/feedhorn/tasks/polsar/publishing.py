"""Writes a PolSAR network as a bundle, with what its training data looked like and a simulated sample."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import JsonValue

from feedhorn.bundles.bundle import Bundle
from feedhorn.bundles.manifest import Figure, Sample, Tiling
from feedhorn.bundles.provenance import Provenance
from feedhorn.bundles.writing import write_bundle
from feedhorn.core.arrays import Floats
from feedhorn.radar.scenes import familiarity
from feedhorn.radar.scenes.simulation import field_layout, speckled_scene
from feedhorn.radar.scenes.speckle import estimate_looks
from feedhorn.runtime.network import Network
from feedhorn.scenes.scene import Band, Scene
from feedhorn.tasks.polsar.classifier import Classifier, Features
from feedhorn.tasks.polsar.labelled_scene import LabelledScene
from feedhorn.tasks.polsar.reading import NAME
from feedhorn.tasks.preprocessing import describe_features

SAMPLE = Sample(input="sample.npy", output="sample-labels.npy")
SAMPLE_SIDE = 128
INPUT = "A quad-pol T3 or C3 matrix in linear power, calibrated and filtered like the training scene."
LIMITS = [
    "The model gives every pixel one of its classes, even cover that it never saw. It does not carry over to "
    "another sensor, band or season: for those, train on labels from such a scene.",
    "Pixels drawn at random from a label map lie next to training pixels, so figures on them overstate the accuracy "
    "on new ground.",
]


@dataclass(frozen=True)
class Trained:
    weights: bytes
    features: Features
    tiling: Tiling
    notes: Sequence[str]
    parameters: dict[str, JsonValue]

    def classifier(self, data: LabelledScene) -> Classifier:
        return Classifier(self.features, Network(self.weights), self.tiling, data.classes)

    def publish(
        self, directory: Path, recipe: str, data: LabelledScene, provenance: Provenance, figures: Sequence[Figure] = ()
    ) -> Bundle:
        means = data.means(familiarity.WINDOW)
        manifest = provenance.manifest(
            recipe,
            self.weights,
            data.classes,
            {**self.parameters, "labels": int(np.count_nonzero(data.training))},
            task=NAME,
            notes=[*self.notes, *LIMITS],
            input=INPUT,
            preprocessing=describe_features(self.features),
            tiling=self.tiling,
            familiar=familiarity.enclose(means).tolist(),
            figures=list(figures),
            sample=SAMPLE,
        )
        sample = _simulate_sample(data, means)
        np.save(directory / SAMPLE.input, sample)
        scene = Scene([Band(plane) for plane in sample], "t3")
        np.save(directory / SAMPLE.output, self.classifier(data).classify(scene, data.workspace).labels)
        write_bundle(bundle := Bundle(directory, manifest), self.weights)
        return bundle


def _simulate_sample(data: LabelledScene, means: Sequence[Floats]) -> Floats:
    """A field of each class. Only its mean matrix and the number of looks come from the training scene."""
    by_id = {entry.id: pixels.mean(axis=1) for entry, pixels in zip(data.classes, means, strict=True)}
    looks = estimate_looks(np.hstack(data.patches(32)))
    return speckled_scene(field_layout(list(by_id), SAMPLE_SIDE), by_id, looks, np.random.default_rng(0))
