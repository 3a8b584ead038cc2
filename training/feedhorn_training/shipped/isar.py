"""The bundled ISAR model and its baselines, trained and measured on simulated images."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import click
import numpy as np
import torch
from numpy.random import Generator
from pydantic import JsonValue

from feedhorn.bundles.bundle import Bundle
from feedhorn.bundles.catalog import BUNDLED
from feedhorn.bundles.manifest import Figure
from feedhorn.bundles.provenance import Provenance
from feedhorn.bundles.writing import Destination, write_bundle
from feedhorn.core.arrays import Floats
from feedhorn.radar.isar.masks import BODY, NAMES, PANEL
from feedhorn.runtime.engine import Model
from feedhorn.runtime.network import Network
from feedhorn.tasks.isar.evaluation import count_pixels, overlaps, pairs, read_pair
from feedhorn.tasks.isar.reading import InputOptions
from feedhorn.tasks.isar.segmenter import Segmenter, segmenter_of
from feedhorn_training.common.export import fused_float16, restored
from feedhorn_training.common.loop import choose_device
from feedhorn_training.common.run import Run
from feedhorn_training.isar import examples, recipe, simulate
from feedhorn_training.isar.displays import in_decibels, in_linear
from feedhorn_training.isar.masked_images import MaskedImages, compact
from feedhorn_training.isar.networks import NoveltyUNet, UNet
from feedhorn_training.isar.simulators.others import LEFT_OUT_OTHERS
from feedhorn_training.isar.simulators.satellites import LEFT_OUT, SET_LAYOUTS
from feedhorn_training.shipped import UNSHIPPED, train

PROVENANCE = Provenance(
    description="A satellite's body and solar panels in an ISAR image; trained and tested on simulated images alone",
    source="Images formed from simulated echoes of eight families of generic satellites, at random attitudes and under "
    "five scattering models, with exact masks. In the last of three stages, a fifth show generic aircraft, ships and "
    "debris instead. The model has seen no measured image.",
    terms="No outside data was used in training.",
    simulated=True,
)
NOVELTY = (
    "The generator's weights are the mean of those after the second and the third stage of training. The model "
    "averages its scores for the image and for the image rotated by 180 degrees. It marks a target that does not look "
    "like a satellite as unfamiliar, and lowers the confidence of its parts. It misses many such targets, and most of "
    "those of a kind that it has never seen."
)
IMAGES = UNSHIPPED / "isar-images"  # kept, since they take long to simulate
EARLY_SCATTERING = 7 * ["rough"] + 4 * ["sparse"] + ["filled"]
LAST_IMAGES, LAST_SCHEDULE = 6000, replace(recipe.SCHEDULE, steps=1200, learning_rate=0.0003)
COMPARED_STEPS = 1200
CALIBRATION_IMAGES, MARKED_SHARE = 1000, 0.05  # the share of new satellites that the limit of novelty is set to mark
NEW = "new satellites of the six families"
DISPLAYS: dict[str, Callable[[Floats], Floats]] = {
    "8 bits over 40 dB": partial(in_decibels, depth_db=40),
    "8 bits, linear up to the peak": in_linear,
}


def build(data: Path) -> None:
    """Train on the set layouts, then on assemblies too, and last on all the kinds of target and of scattering."""
    first = _stage("first", SET_LAYOUTS, count=36_000, seed=1, options={"steps": 20_000})
    options = {"start": first.directory, "steps": 18_000, "learning-rate": 0.0008}
    second = _stage("second", [*SET_LAYOUTS, *["assembly"] * 4], count=30_000, seed=2, options=options)
    second.manifest.training.parameters["first_stage"] = first.manifest.training.parameters
    device = choose_device(os.environ.get("FEEDHORN_DEVICE", "auto"))
    run = Run("pix2pix", Destination(BUNDLED, "isar-pix2pix", overwrite=True), LAST_SCHEDULE, PROVENANCE, device)
    finish(last_stage(second, last_images(), run), second, run, data)


def last_images() -> MaskedImages:
    drawn = _drawn(examples.example, LAST_IMAGES, 4)
    compacted = ((*compact(image, mask, recipe.FEATURES.side), is_other) for image, mask, is_other in drawn)
    return MaskedImages(*zip(*compacted, strict=True))


def last_stage(start: Bundle, images: MaskedImages, run: Run) -> NoveltyUNet:
    torch.manual_seed(run.schedule.seed)
    network = fused_float16(NoveltyUNet())
    network.load_state_dict(restored(UNet(), start.weights()).state_dict(), strict=False)
    recipe.train(run, network, "pix2pix", start.directory, images, lambda: None)
    return averaged(network, start)


def averaged(network: NoveltyUNet, start: Bundle) -> NoveltyUNet:
    """Move the generator's weights halfway back to those it started from, so that it forgets less."""
    weights = network.cpu().state_dict()
    for name, earlier in restored(UNet(), start.weights()).state_dict().items():
        weights[name].lerp_(earlier, 0.5)
    return network


def finish(network: NoveltyUNet, start: Bundle, run: Run, data: Path) -> None:
    """Export the network, set its limit of novelty on new satellites of the training mix, and measure it."""
    weights, difference = recipe.exported(network)
    segmenter = Segmenter(recipe.FEATURES, Network(weights), unknown_above=0)
    novelty = [segmenter.segment(image).novelty for image, _ in _drawn(examples.satellite, CALIBRATION_IMAGES, 20)]
    limit = round(float(np.quantile(novelty, 1 - MARKED_SHARE)), 3)
    parameters: dict[str, JsonValue] = {"method": "pix2pix", "images": LAST_IMAGES, "onnx_difference": difference}
    parameters["second_stage"] = start.manifest.training.parameters
    notes = [recipe.METHODS["pix2pix"][2], recipe.OUTLINES, NOVELTY]
    recipe.write(run, weights, parameters, notes=notes, figures=[], unknown_above=limit)
    bundle = Bundle.open(run.destination.directory)
    bundle.manifest.figures.extend(figures(bundle, data))
    write_bundle(bundle, weights)


def compare(_: Path) -> None:
    """Test the paper's claim: train each method on exact and on imprecise masks, and score it on exact ones."""
    images, test = _simulated("compared", *_flags(family=SET_LAYOUTS), count=5000, seed=3), _new_satellites()
    for method in recipe.METHODS:
        for masks in ("masks", "imprecise"):
            options = {"method": method, "labels": images / masks, "steps": COMPARED_STEPS, "validation": 0}
            bundle = train(
                recipe.command, UNSHIPPED / f"isar-{method}-{masks}", PROVENANCE, {"data": images, **options}
            )
            click.echo(f"{method} on {masks}: {measure(_segmenter(bundle), NEW, test).metrics}")


def figures(bundle: Bundle, data: Path) -> Iterator[Figure]:
    segmenter = _segmenter(bundle)
    yield measure(segmenter, NEW, _new_satellites())
    for name, display in DISPLAYS.items():
        yield measure(segmenter, f"the same as {name}", _new_satellites(), display)
    truss = _simulated(LEFT_OUT, count=400, seed=11, family=LEFT_OUT)
    yield measure(segmenter, f"the family left out, {LEFT_OUT}", truss)
    facets = _simulated("facets", *_flags(family=SET_LAYOUTS), count=400, seed=12, scattering="facets")
    yield measure(segmenter, "the scattering model left out, facets", facets)
    for name in ("aura", "aqua"):
        meshes = _simulated(name, count=200, seed=13, mesh=data / f"meshes/{name}.glb")
        yield measure(segmenter, f"NASA's mesh of {name.capitalize()}", meshes)
    others = {"new aircraft, ships and debris": examples.other}
    others |= {f"a kind left out, {kind.__name__}": partial(examples.other, kinds=[kind]) for kind in LEFT_OUT_OTHERS}
    for split, draw in others.items():
        marked = [segmenter.segment(image).familiar is False for image, _ in _drawn(draw, 200, 14)]
        yield Figure(split=split, samples=len(marked), simulated=True, metrics={"unfamiliar": float(np.mean(marked))})


def measure(segmenter: Segmenter, split: str, folder: Path, display: Callable[[Floats], Floats] = np.asarray) -> Figure:
    """Measure the IoU, the share of targets marked as unfamiliar, and the parts' confidence and precision."""
    counts, marked, parts = [], [], []
    for pair in pairs(folder, None):
        image, mask = read_pair(pair, InputOptions.parse({}))
        found = segmenter.segment(display(image))
        counts.append(count_pixels(mask, found.mask))
        marked.append(found.familiar is False)
        for part in (BODY, PANEL):
            if (stated := found.confidence[NAMES[part]]) is not None:
                parts.append((stated, np.mean(mask[found.mask == part] == part)))
    confidence, precision = np.transpose(parts)
    means = {"unfamiliar": marked, "confidence": confidence, "precision": precision}
    means["confidence_error"] = np.abs(confidence - precision)
    figure = PROVENANCE.figure(split, overlaps(counts))
    figure.metrics.update({name: round(float(np.mean(values)), 5) for name, values in means.items()})
    return figure


def _segmenter(bundle: Bundle) -> Segmenter:
    return segmenter_of(Model(bundle, Network(bundle.weights())))


def _stage(name: str, families: Sequence[str], count: int, seed: int, options: Mapping[str, object]) -> Bundle:
    images = _simulated(name, *_flags(family=families, scattering=EARLY_SCATTERING), count=count, seed=seed)
    given = {"data": images, "validation": 0, **options}
    return train(recipe.command, UNSHIPPED / f"isar-{name}-stage", PROVENANCE, given)


def _drawn[Example](draw: Callable[[Generator], Example], count: int, seed: int) -> Iterator[Example]:
    return (draw(np.random.default_rng([seed, index])) for index in range(count))


def _new_satellites() -> Path:
    return _simulated("new", *_flags(family=SET_LAYOUTS), count=1000, seed=10)


def _flags(**choices: Sequence[str]) -> list[str]:
    return [f"--{key}={value}" for key, values in choices.items() for value in values]


def _simulated(name: str, *flags: str, **options: object) -> Path:
    if not (IMAGES / name / "sheet.png").exists():
        arguments = [f"--{key}={value}" for key, value in {"out": IMAGES / name, **options}.items()]
        simulate.command.main([*flags, *arguments], standalone_mode=False)
    return IMAGES / name


BUILDERS = {"isar-pix2pix": build, "isar-comparison": compare}
