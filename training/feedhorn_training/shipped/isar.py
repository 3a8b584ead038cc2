"""The bundled ISAR model and its baselines, trained and measured on simulated images."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import click
import numpy as np

from feedhorn.bundles.bundle import Bundle
from feedhorn.bundles.catalog import BUNDLED
from feedhorn.bundles.manifest import Figure
from feedhorn.bundles.provenance import Provenance
from feedhorn.bundles.writing import write_bundle
from feedhorn.core.arrays import Floats
from feedhorn.runtime.engine import Model
from feedhorn.runtime.network import Network
from feedhorn.tasks.isar.evaluation import count_pixels, overlaps, pairs, read_pair
from feedhorn.tasks.isar.reading import InputOptions
from feedhorn.tasks.isar.segmenter import segmenter_of
from feedhorn_training.isar import recipe, simulate
from feedhorn_training.isar.displays import in_decibels, in_linear
from feedhorn_training.isar.simulators.satellites import FAMILIES, LEFT_OUT
from feedhorn_training.shipped import UNSHIPPED, train

PROVENANCE = Provenance(
    description="A satellite's body and solar panels in an ISAR image; trained and tested on simulated images alone",
    source="Images formed from simulated echoes of six families of generic satellites, and in a second stage also of "
    "random assemblies, at random attitudes and under three scattering models, with exact masks. "
    "The model has seen no measured image.",
    terms="No outside data was used in training.",
    simulated=True,
)
IMAGES = UNSHIPPED / "isar-images"  # kept, since they take long to simulate
STEPS, LATER_STEPS, COMPARED_STEPS = 20_000, 18_000, 1200
SET_LAYOUTS = [name for name in FAMILIES if name not in (LEFT_OUT, "assembly")]
SCATTERING = 7 * ["rough"] + 4 * ["sparse"] + ["filled"]
NEW = "new satellites of the six families"
DISPLAYS: dict[str, Callable[[Floats], Floats]] = {
    "8 bits over 40 dB": partial(in_decibels, depth_db=40),
    "8 bits, linear up to the peak": in_linear,
}


def build(data: Path) -> None:
    first = _train(UNSHIPPED / "isar-first-stage", training_images(), steps=STEPS, validation=0)
    finish(first.directory, data)


def finish(start: Path, data: Path) -> None:
    """Train the second stage, on new images in which two satellites in five have no set layout, and measure it."""
    families = [*SET_LAYOUTS, *["assembly"] * 4]
    images = _simulated("varied", *_flags(family=families, scattering=SCATTERING), count=30_000, seed=2)
    options = {"start": start, "steps": LATER_STEPS, "learning-rate": 0.0008, "validation": 0}
    bundle = _train(BUNDLED / "isar-pix2pix", images, **options)
    bundle.manifest.training.parameters["first_stage"] = Bundle.open(start).manifest.training.parameters
    bundle.manifest.figures.extend(figures(bundle, data))
    write_bundle(bundle, bundle.weights())


def compare(_: Path) -> None:
    """Test the paper's claim: train each method on exact and on imprecise masks, and score it on exact ones."""
    images, test = _simulated("compared", *_flags(family=SET_LAYOUTS), count=5000, seed=3), _new_satellites()
    for method in recipe.METHODS:
        for masks in ("masks", "imprecise"):
            options = {"method": method, "labels": images / masks, "steps": COMPARED_STEPS, "validation": 0}
            bundle = _train(UNSHIPPED / f"isar-{method}-{masks}", images, **options)
            click.echo(f"{method} on {masks}: {measure(bundle, NEW, test).metrics}")


def training_images() -> Path:
    return _simulated("training", *_flags(family=SET_LAYOUTS, scattering=SCATTERING), count=36_000, seed=1)


def figures(bundle: Bundle, data: Path) -> Iterator[Figure]:
    yield measure(bundle, NEW, _new_satellites())
    for name, display in DISPLAYS.items():
        yield measure(bundle, f"the same as {name}", _new_satellites(), display)
    yield measure(bundle, f"the family left out, {LEFT_OUT}", _simulated(LEFT_OUT, count=400, seed=11, family=LEFT_OUT))
    facets = _simulated("facets", *_flags(family=SET_LAYOUTS), count=400, seed=12, scattering="facets")
    yield measure(bundle, "the scattering model left out, facets", facets)
    for name in ("aura", "aqua"):
        meshes = _simulated(name, count=200, seed=13, mesh=data / f"meshes/{name}.glb")
        yield measure(bundle, f"NASA's mesh of {name.capitalize()}", meshes)


def measure(bundle: Bundle, split: str, folder: Path, display: Callable[[Floats], Floats] = np.asarray) -> Figure:
    segmenter = segmenter_of(Model(bundle, Network(bundle.weights())))
    read = (read_pair(pair, InputOptions.parse({})) for pair in pairs(folder, None))
    counts = [count_pixels(mask, segmenter.segment(display(image))) for image, mask in read]
    return PROVENANCE.figure(split, overlaps(counts))


def _new_satellites() -> Path:
    return _simulated("new", *_flags(family=SET_LAYOUTS), count=1000, seed=10)


def _flags(**choices: Sequence[str]) -> list[str]:
    return [f"--{key}={value}" for key, values in choices.items() for value in values]


def _simulated(name: str, *flags: str, **options: object) -> Path:
    if not (IMAGES / name / "sheet.png").exists():
        arguments = [f"--{key}={value}" for key, value in {"out": IMAGES / name, **options}.items()]
        simulate.command.main([*flags, *arguments], standalone_mode=False)
    return IMAGES / name


def _train(directory: Path, images: Path, **options: object) -> Bundle:
    return train(recipe.command, directory, PROVENANCE, {"data": images, **options})


BUILDERS = {"isar-pix2pix": build, "isar-comparison": compare}
