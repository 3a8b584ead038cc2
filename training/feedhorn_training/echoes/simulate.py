"""Writes simulated echoes to try the service with."""

from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np
from numpy.random import Generator
from tqdm import tqdm

from feedhorn.io.products.echoes.echo import write_echo
from feedhorn.radar.echoes.echo import Echo
from feedhorn_training.common.output_folder import new_folder
from feedhorn_training.echoes.simulators.bodies import CLASSES
from feedhorn_training.echoes.simulators.echoes import PAPER_ANGLE, PULSES, Signature, noisy, paper_motions

PAPER_COUNT = 1210
ELEVATION = click.IntRange(0, 180)


@click.command("simulate-echoes", context_settings={"show_default": True})
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default="echoes", help="A new folder.")
@click.option("--count", type=click.IntRange(1), default=10, help=f"Of each class. The paper's set is {PAPER_COUNT}.")
@click.option("--elevations", type=(ELEVATION, ELEVATION), default=(21, 30), help="The first and last, in degrees.")
@click.option("--snr", type=click.FloatRange(min=-100), default=10, help="In decibels for each sample, or inf.")
@click.option("--pulses", type=click.IntRange(1, 100_000), default=PULSES, help="At 200 a second.")
@click.option("--format", "suffix", type=click.Choice(["npz", "mat"]), default="npz")
@click.option("--seed", type=click.IntRange(0), default=0)
def command(
    out: Path, count: int, elevations: tuple[int, int], snr: float, pulses: int, suffix: str, seed: int
) -> None:
    """Write simulated echoes of the four shapes, in a folder for each, with the paper's precessions."""
    new_folder(out)
    rng, span = np.random.default_rng(seed), range(min(elevations), max(elevations) + 1)
    for name in CLASSES:
        (out / name).mkdir()
        for index, echo in enumerate(tqdm(_echoes(name, span, count, pulses, rng), name, count, disable=None)):
            write_echo(noisy(echo, snr, rng), out / name / f"{index:04}.{suffix}")
    click.echo(f"Wrote {out}. Measure a model on it with: feedhorn evaluate echo-fusion --data {out}")


def _echoes(name: str, elevations: range, count: int, pulses: int, rng: Generator) -> Iterator[Echo]:
    """A class's echoes in random order, using every precession once before any is repeated."""
    signature = Signature(CLASSES[name].body, elevations[0] - PAPER_ANGLE, elevations[-1] + PAPER_ANGLE)
    while count > 0:
        motions = list(paper_motions(name, elevations, rng))
        yield from (signature.echo(motions[index], pulses) for index in rng.permutation(len(motions))[:count])
        count -= len(motions)
