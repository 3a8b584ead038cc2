"""Examples from a user's echoes: windows of them with a radar's faults, and foreign echoes for the same radar."""

from collections.abc import Iterator
from functools import partial
from itertools import count

import numpy as np
from numpy.random import Generator

from feedhorn.radar.echoes.echo import LIGHT_SPEED, Echo, Radar
from feedhorn.radar.echoes.features import EchoViews
from feedhorn_training.echoes.examples import NO_LABEL, Examples, Labels, gather
from feedhorn_training.echoes.faults import with_faults
from feedhorn_training.echoes.labelled_echoes import ByClass
from feedhorn_training.echoes.simulators.echoes import added, level, moved, noise, points

MAX_EACH = 8  # of the examples from one echo at a time
FOREIGN_SHARE, SNR_DB = 0.2, (0, 30)


def augment(echoes: ByClass, features: EchoViews, total: int, minutes: float | None, rng: Generator) -> Examples:
    """Make examples of each class in turn, going through its echoes in order."""
    classes = list(echoes.values())
    each = min(max(total // (len(classes) * max(map(len, classes))), 1), MAX_EACH)

    def jobs() -> Iterator[partial[Examples]]:
        for turn in count():
            for label, own in enumerate(classes):
                yield partial(_examples, own[turn % len(own)], (label, len(classes)), features, each, rng.spawn(1)[0])

    return gather(jobs(), each, total, minutes)


def windows(echoes: ByClass, features: EchoViews) -> Examples:
    """The first window of each echo, as it is."""
    pairs = [(echo, label) for label, own in enumerate(echoes.values()) for echo in own]
    return Examples.of([(features(echo), _labels(echo, label)) for echo, label in pairs])


def swinging_points(features: EchoViews, radar: Radar, frequencies: int, most: int, rng: Generator) -> Echo:
    """Up to `most` points within the views' range, which swing in step, each as far as it likes."""
    number, cycles = rng.integers(1, most + 1), rng.uniform(0.2, 3)
    phases = 2 * np.pi * (cycles * np.arange(features.pulses)[:, None] / features.pulses + rng.random())
    at_full_doppler = LIGHT_SPEED / radar.carrier * features.pulses / (8 * np.pi * cycles)
    swings = at_full_doppler * 10 ** rng.uniform(-1.5, 0.3) * rng.uniform(-1, 1, number)
    ranges = _reach(features) * rng.uniform(0.1, 1) * rng.uniform(-1, 1, number) + swings * np.sin(phases)
    return points(
        ranges, 10 ** rng.uniform(-1, 0, number) * np.exp(2j * np.pi * rng.random(number)), radar, frequencies
    )


def _examples(echo: Echo, labels: tuple[int, int], features: EchoViews, each: int, rng: Generator) -> Examples:
    """`labels` are the echo's own and that of a foreign one."""
    examples = []
    for _ in range(each):
        window, is_foreign = _window(echo, features.pulses, rng), rng.random() < FOREIGN_SHARE
        if is_foreign:
            window = _foreign(window, features, rng)
        window = moved(window, _reach(features) * rng.uniform(-0.1, 0.1))
        window = with_faults(window, rng.uniform(*SNR_DB) if rng.random() < 0.8 else np.inf, rng)
        examples.append((features(window), _labels(window, labels[is_foreign])))
    return Examples.of(examples)


def _window(echo: Echo, length: int, rng: Generator) -> Echo:
    """A random window. A record with few of them is at times joined end to start, to begin at any phase of motion."""
    wraps = echo.pulses < 2 * length and rng.random() < 0.5
    pulses = (rng.integers(echo.pulses if wraps else echo.pulses - length + 1) + np.arange(length)) % echo.pulses
    return echo.with_parts({part: samples[pulses] for part, samples in echo.parts.items()})


def _foreign(echo: Echo, features: EchoViews, rng: Generator) -> Echo:
    """An echo of no class with the same parts: noise, points, or the echo with points beside it."""
    chance, frequencies = rng.random(), 2 if echo.wideband is None else echo.wideband.shape[1]
    if chance < 0.1:
        return echo.with_parts({part: noise(samples.shape, rng) for part, samples in echo.parts.items()})
    if chance < 0.3:
        return added(echo, swinging_points(features, echo.radar, frequencies, 3, rng), 2 * level(echo))
    others = swinging_points(features, echo.radar, frequencies, int(rng.choice([3, 10])), rng)
    return echo.with_parts({part: others.parts[part] for part in echo.parts})


def _labels(echo: Echo, label: int) -> Labels:
    return NO_LABEL if echo.wideband is None else label, NO_LABEL if echo.narrowband is None else label


def _reach(features: EchoViews) -> float:
    """Half the views' extent in range, in metres."""
    return features.cells * LIGHT_SPEED / features.cell_rate / 4
