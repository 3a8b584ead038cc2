"""The bundled echo model, measured on fresh simulated echoes at the paper's test elevations."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator

from feedhorn.bundles.bundle import Bundle
from feedhorn.bundles.catalog import BUNDLED
from feedhorn.bundles.manifest import Figure
from feedhorn.bundles.provenance import Provenance
from feedhorn.bundles.writing import write_bundle
from feedhorn.io.products.echoes.echo import PARTS
from feedhorn.radar.echoes.echo import Echo
from feedhorn.runtime.engine import Model
from feedhorn.runtime.network import Network
from feedhorn.tasks.classes import UNKNOWN
from feedhorn.tasks.echoes.recognizer import Recognizer, recognizer_of
from feedhorn_training.echoes import recipe
from feedhorn_training.echoes.simulators.bodies import CLASSES, Body, Cone, arc, frustum, lines, spheroid
from feedhorn_training.echoes.simulators.diffraction import ACROSS, ALONG
from feedhorn_training.echoes.simulators.echoes import (
    PAPER_ANGLE,
    PAPER_TEST,
    Signature,
    moved,
    noise_alone,
    noisy,
    paper_motions,
    paper_set,
)
from feedhorn_training.echoes.simulators.effects import HELD_OUT, Effect
from feedhorn_training.echoes.sources import SIMULATED_DATA
from feedhorn_training.shipped import train

PROVENANCE = Provenance(
    description="4 generic precessing shapes or unknown; trained and tested on simulated echoes alone",
    source=SIMULATED_DATA,
    terms="No outside data was used.",
    simulated=True,
)
KEPT_CNNS = (
    "That other model is the echo-fusion of Feedhorn 0.1.0. It was trained for 12,000 steps on 768,000 echoes by "
    "physical optics, of the same shapes and elevations and of other shapes."
)
TEST_SEED, BODIES = 2630, 55  # the number of bodies of each kind, where a condition varies the body
EACH_CLASS, EACH_EFFECT = 605, 100  # echoes of each class under a condition, and with an effect
# The CNNs of the three views are kept as they are, so starting from the bundle itself makes the same model again.
OPTIONS = {"steps": 8000, "examples": 107136, "start": BUNDLED / "echo-fusion"}

Labelled = Iterable[tuple[str, Echo]]


def build(_: Path) -> None:
    bundle = train(recipe.command, BUNDLED / "echo-fusion", PROVENANCE, OPTIONS)
    bundle.manifest.notes.append(KEPT_CNNS)
    add_figures(bundle)


def add_figures(bundle: Bundle) -> None:
    recognizer = recognizer_of(Model(bundle, Network(bundle.weights())))
    bundle.manifest.figures.extend(measure(recognizer, *item) for item in conditions(np.random.default_rng(TEST_SEED)))
    write_bundle(bundle, bundle.weights())


def measure(recognizer: Recognizer, condition: str, echoes: Labelled) -> Figure:
    """Score the model by its label, so that `unknown` for a known body counts as an error."""
    truth, labels = np.array([(name, recognizer.classify(echo, "").label) for name, echo in echoes]).T
    right, unknown = labels == truth, labels == UNKNOWN
    metrics = {"overall_accuracy": right, "labelled_unknown": unknown, "wrong_class": ~right & ~unknown}
    rounded = {name: round(float(which.mean()), 5) for name, which in metrics.items()}
    return Figure(split=f"26 to 30 degrees, {condition}", samples=len(truth), simulated=True, metrics=rounded)


def conditions(rng: Generator) -> Iterator[tuple[str, Labelled]]:
    def recorded_at(snr_db: float, echoes: Labelled, parts: Sequence[str] = PARTS) -> Labelled:
        recorded = ((name, noisy(echo, snr_db, rng)) for name, echo in echoes)
        return ((name, echo.with_parts({part: echo.parts[part] for part in parts})) for name, echo in recorded)

    clean = list(paper_set(PAPER_TEST, rng))
    for snr_db in (0, 10, 20):
        yield f"{snr_db} dB", recorded_at(snr_db, clean)
        yield from ((f"{snr_db} dB, {part} alone", recorded_at(snr_db, clean, [part])) for part in PARTS)
    gains = 10 ** rng.uniform(-6, 6, len(clean)) * np.exp(2j * np.pi * rng.random(len(clean)))
    displaced = ((name, moved(echo, rng.uniform(-1, 1), gain)) for (name, echo), gain in zip(clean, gains, strict=True))
    yield "10 dB, up to 1 m off centre, any gain and phase", recorded_at(10, displaced)
    yield "10 dB, another class's precession", recorded_at(10, _classes(lambda cone: cone.body, rng, own_motion=False))
    yield (
        "10 dB, up to 10% larger or smaller",
        recorded_at(10, _classes(lambda cone: cone.scaled(rng.uniform(0.9, 1.1)).body, rng, bodies=BODIES)),
    )
    along = _classes(partial(_diffracting, ALONG), rng)
    yield "10 dB, with edge diffraction, the field along the edges", recorded_at(10, along)
    across = list(_classes(partial(_diffracting, ACROSS), rng))
    for snr_db in (0, 5, 10, 20):
        yield f"{snr_db} dB, with edge diffraction, the field across the edges", recorded_at(snr_db, across)
    for kind, effect in HELD_OUT.items():
        changed = list(with_effect(effect, PAPER_TEST, EACH_EFFECT, rng))
        yield from ((f"{snr_db} dB, not trained on: {kind}", recorded_at(snr_db, changed)) for snr_db in (0, 10, 20))
    yield "noise alone", ((UNKNOWN, noise_alone(rng)) for _ in clean)
    for kind, shape in OTHER_SHAPES.items():
        echoes = [(UNKNOWN, echo) for _ in range(BODIES) for echo in _precessing(shape(rng), [*CLASSES], 11, rng)]
        yield f"0 to 20 dB, {kind}", ((name, noisy(echo, rng.uniform(0, 20), rng)) for name, echo in echoes)


def with_effect(effect: Effect, elevations: range, each: int, rng: Generator) -> Labelled:
    for name, cone in CLASSES.items():
        motions = list(paper_motions(name, elevations, rng))
        yield from ((name, effect(cone, motions[index], rng)) for index in rng.permutation(len(motions))[:each])


def _classes(body: Callable[[Cone], Body], rng: Generator, own_motion: bool = True, bodies: int = 1) -> Labelled:
    for name, cone in CLASSES.items():
        motion_classes = [other for other in CLASSES if (other == name) == own_motion]
        for _ in range(bodies):
            yield from ((name, echo) for echo in _precessing(body(cone), motion_classes, EACH_CLASS // bodies, rng))


def _precessing(body: Body, motion_classes: list[str], count: int, rng: Generator) -> list[Echo]:
    """Simulate echoes in the precessions that the paper gives to any of `motion_classes`."""
    motions = [motion for name in motion_classes for motion in paper_motions(name, PAPER_TEST, rng)]
    signature = Signature(body, PAPER_TEST[0] - PAPER_ANGLE, PAPER_TEST[-1] + PAPER_ANGLE)
    return [signature.echo(motions[index]) for index in rng.choice(len(motions), count, replace=False)]


def _diffracting(polarisation: float, cone: Cone) -> Body:
    return replace(cone.body, polarisation=polarisation)


def _sphere(rng: Generator) -> Body:
    radius = rng.uniform(0.1, 0.6)
    return spheroid(2 * radius, radius, rng.uniform(-0.6, 0.6))


def _cylinder(rng: Generator) -> Body:
    length, radius = rng.uniform(0.5, 2.5), rng.uniform(0.15, 0.5)
    return frustum(length, radius, radius)


def _capsule(rng: Generator) -> Body:
    half, radius = rng.uniform(0.3, 1), rng.uniform(0.1, 0.4)
    front, back = arc(-half, radius, radius, 0, np.pi / 2), arc(half, radius, radius, np.pi / 2, np.pi)
    return Body([front, *lines(1j * radius - half, 1j * radius + half), back])


def _spindle(rng: Generator) -> Body:
    """Two sharp cones, base to base."""
    front, back, radius = rng.uniform([0.3, 0.3, 0.15], [1.5, 1.5, 0.5])
    return Body(lines(-front, 1j * radius, back))


OTHER_SHAPES: dict[str, Callable[[Generator], Body]] = {
    "spheres": _sphere,
    "cylinders": _cylinder,
    "capsules, a kind not trained on": _capsule,
    "double cones, a kind not trained on": _spindle,
}
BUILDERS = {"echo-fusion": build}
