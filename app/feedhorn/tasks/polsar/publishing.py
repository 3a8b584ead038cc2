"""Writes a scene network as a bundle, with what its training data looked like and a simulated sample."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import numpy as np
from pydantic import JsonValue

from feedhorn.bundles.bundle import Bundle
from feedhorn.bundles.manifest import Sample, Tiling
from feedhorn.bundles.provenance import Provenance
from feedhorn.bundles.writing import write_bundle
from feedhorn.core.arrays import Floats
from feedhorn.radar.accuracy import Confusion
from feedhorn.radar.scenes import familiarity
from feedhorn.radar.scenes.polarimetry import QUAD_POL, UNKNOWN_CHANNELS, Polarimetry
from feedhorn.radar.scenes.simulation import field_layout, speckled_scene
from feedhorn.radar.scenes.speckle import estimate_looks
from feedhorn.runtime.network import Network
from feedhorn.scenes.scene import Scene, array_scene
from feedhorn.scenes.stack import split_periods, stacked
from feedhorn.tasks.polsar.assessment import SPLIT, assess
from feedhorn.tasks.polsar.classifier import Classifier, Features
from feedhorn.tasks.polsar.labelled_scene import LabelledScene
from feedhorn.tasks.polsar.reading import NAME
from feedhorn.tasks.preprocessing import describe_features

SAMPLE = Sample(input="sample.npy", output="sample-labels.npy")
NAMED_SAMPLE = Sample(input="sample.npz", output="sample-labels.npy")
SAMPLE_SIDE, STACK_SAMPLE_SIDE = 128, 48
LIMIT = (
    "The model gives every pixel one of its classes, even cover that it never saw. It does not carry over to "
    "another sensor, band or season: for those, train on labels from such a scene."
)


@dataclass(frozen=True)
class Trained:
    weights: bytes
    features: Features
    tiling: Tiling
    notes: Sequence[str]
    parameters: dict[str, JsonValue]
    is_smoothed: bool = False

    def classifier(self, data: LabelledScene) -> Classifier:
        return Classifier(
            self.features, Network(self.weights), self.tiling, data.classes, self.is_smoothed, len(data.scene.by_date)
        )

    def publish(
        self,
        directory: Path,
        recipe: str,
        data: LabelledScene,
        provenance: Provenance,
        held_out: Confusion | None = None,
    ) -> Bundle:
        """Write the bundle into `directory`. `held_out` is the result on fields that were left out of training."""
        means, polarimetry, dates = data.means(familiarity.WINDOW), data.scene.polarimetry, data.scene.dates
        sample = SAMPLE if polarimetry == QUAD_POL else NAMED_SAMPLE
        manifest = provenance.manifest(
            recipe,
            self.weights,
            data.classes,
            {**self.parameters, "labels": int(np.count_nonzero(data.training))},
            task=NAME,
            notes=[*data.remarks, *self.notes, LIMIT],
            input=_describe_input(data.scene),
            channels=list(polarimetry.channels),
            dates=dates or None,
            preprocessing=describe_features(self.features),
            tiling=self.tiling,
            familiar=familiarity.enclose(means, polarimetry).tolist(),
            accuracy=assess(held_out) if held_out else None,
            figures=[provenance.figure(SPLIT, held_out)] if held_out and held_out.samples else [],
            smoothing="edge-aware" if self.is_smoothed else None,
            sample=sample,
        )
        simulated = _simulate_dates(data, means)
        _save_sample(simulated, data.scene, directory / sample.input)
        scene = stacked([array_scene(planes, polarimetry.one_period) for planes in simulated], polarimetry.periods)
        np.save(directory / sample.output, self.classifier(data).classify(scene, data.workspace).labels)
        write_bundle(bundle := Bundle(directory, manifest), self.weights)
        return bundle


def _describe_input(scene: Scene) -> str:
    held = str(scene.polarimetry)
    series = (
        f" on {len(scene.dates)} dates, like those from {scene.dates[0]} to {scene.dates[-1]}" if scene.dates else ""
    )
    return f"{held[0].upper()}{held[1:]}{series}, calibrated and filtered like the training scene."


def _simulate_dates(data: LabelledScene, means: Sequence[Floats]) -> list[Floats]:
    """Simulate a field of each class on each date, using only the training scene's class means and looks."""
    polarimetry, count, rng = data.scene.polarimetry, len(data.scene.by_date), np.random.default_rng(0)
    looks = estimate_looks(np.hstack(data.patches(32)))
    layout = field_layout([entry.id for entry in data.classes], SAMPLE_SIDE if count == 1 else STACK_SAMPLE_SIDE)
    dates = []
    for period, run in enumerate(split_periods(count, polarimetry.periods)):
        by_id = {
            entry.id: pixels.mean(axis=1).reshape(polarimetry.periods, -1)[period]
            for entry, pixels in zip(data.classes, means, strict=True)
        }
        dates += [speckled_scene(layout, by_id, max(looks // len(run), 1), rng, polarimetry) for _ in run]
    return dates


def _save_sample(dates: Sequence[Floats], scene: Scene, path: Path) -> None:
    """Save the sample: one T3 as a bare array, and anything else with layer names and, for a stack, made-up dates."""
    if scene.polarimetry == QUAD_POL:
        np.save(path, dates[0])
        return
    layers = {}
    for number, planes in enumerate(dates):
        ending = f"_{date(2000, 1, 1) + timedelta(days=number):%Y%m%d}" if len(dates) > 1 else ""
        for name, plane in zip(_layer_names(scene.polarimetry), planes, strict=True):
            layers[name + ending] = plane
    np.savez(path, allow_pickle=False, **layers)


def _layer_names(polarimetry: Polarimetry) -> Sequence[str]:
    """Return layer names from which the readers can tell the channels and the scale."""
    if polarimetry.kind == "intensities":
        return [f"{channel}_power" for channel in polarimetry.channels]
    if polarimetry.kind == "c2" and polarimetry.channels != UNKNOWN_CHANNELS:
        first, second = polarimetry.channels
        return [2 * first, f"{first}{second}_real", f"{first}{second}_imag", 2 * second]
    return polarimetry.names
