"""Writes simulated ISAR images of satellites, with their masks."""

import math
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import click
import numpy as np
from joblib import Parallel, delayed
from numpy.random import Generator
from PIL import Image
from tqdm import tqdm

from feedhorn.core.console import EXISTING
from feedhorn.core.threads import default_cores
from feedhorn.io.writers.masks import grey, mask_png
from feedhorn.radar.isar.masks import PALETTE
from feedhorn_training.common.output_folder import new_folder
from feedhorn_training.isar.simulators.images import Scene, imprecise, simulate
from feedhorn_training.isar.simulators.satellites import FAMILIES, SET_LAYOUTS, Satellite, from_mesh
from feedhorn_training.isar.simulators.scattering import MODELS

TRAINING_FAMILIES = (*SET_LAYOUTS, "assembly")
TRAINING_SCATTERING = ("rough", "rough", "sparse")
GROUP_SIZE, SHEET_IMAGES = 100, 32


@click.command("simulate-isar", context_settings={"show_default": True})
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default="isar", help="The folder to create.")
@click.option("--count", type=click.IntRange(1), default=100, help="How many images to write.")
@click.option("--family", "families", type=click.Choice(list(FAMILIES)), multiple=True, default=TRAINING_FAMILIES)
@click.option(
    "--mesh", type=EXISTING, help="A 3-D model to image in place of the families, in any format that trimesh reads."
)
@click.option(
    "--panels",
    type=re.compile,
    metavar="REGEX",
    default="solar|panel",
    help="Matches the names of the mesh's solar panels.",
)
@click.option("--scattering", type=click.Choice(list(MODELS)), multiple=True, default=TRAINING_SCATTERING)
@click.option("--echoes", is_flag=True, help="Write each image's echo too.")
@click.option("--seed", type=click.IntRange(0), default=0)
def command(
    out: Path,
    count: int,
    families: Sequence[str],
    mesh: Path | None,
    panels: re.Pattern[str],
    scattering: Sequence[str],
    echoes: bool,
    seed: int,
) -> None:
    """Write simulated images of satellites, exact and imprecise masks, and a contact sheet.

    A --family or --scattering may be repeated, and each image takes one of them at random.
    """
    satellite = partial(_fixed_satellite, from_mesh(mesh, panels)) if mesh else partial(_random_satellite, families)
    new_folder(out)
    for name in ("images", "masks", "imprecise"):
        (out / name).mkdir()
    if echoes:
        (out / "echoes").mkdir()
    scene = partial(_scene, satellite, scattering, seed)
    groups = [range(start, min(start + GROUP_SIZE, count)) for start in range(0, count, GROUP_SIZE)]
    parallel = Parallel(min(default_cores(), len(groups)), return_as="generator")
    with tqdm(total=count, unit="image") as progress:
        for written in parallel(delayed(_write)(scene, group, out, echoes) for group in groups):
            progress.update(written)
    _contact_sheet([scene(index)[0] for index in range(min(count, SHEET_IMAGES))]).save(out / "sheet.png")
    click.echo(f"Wrote {out}. Measure a model on it with: feedhorn evaluate isar-pix2pix --data {out}")


def _fixed_satellite(satellite: Satellite, _: Generator) -> Satellite:
    return satellite


def _random_satellite(families: Sequence[str], rng: Generator) -> Satellite:
    return FAMILIES[rng.choice(families)](rng)


def _scene(
    satellite: Callable[[Generator], Satellite], scattering: Sequence[str], seed: int, index: int
) -> tuple[Scene, Generator]:
    rng = np.random.default_rng([seed, index])
    return simulate(satellite(rng), rng.choice(scattering), rng), rng


def _write(scene_of: Callable[[int], tuple[Scene, Generator]], indices: range, out: Path, echoes: bool) -> int:
    for index in indices:
        scene, rng = scene_of(index)
        amplitude = np.abs(scene.image)
        np.save(out / f"images/{index:05}.npy", (amplitude * (1e4 / amplitude.max())).astype(np.float16))
        for folder, mask in (("masks", scene.mask), ("imprecise", imprecise(scene.mask, rng))):
            (out / f"{folder}/{index:05}.png").write_bytes(mask_png(mask))
        if echoes:
            np.save(out / f"echoes/{index:05}.npy", scene.echo)
    return len(indices)


def _contact_sheet(scenes: Sequence[Scene]) -> Image.Image:
    """Draw four images to a row, each beside its mask."""
    pairs = [
        Image.fromarray(np.hstack([np.dstack([grey(np.abs(scene.image))] * 3), PALETTE[scene.mask]]))
        for scene in scenes
    ]
    width, height = pairs[0].size
    sheet = Image.new("RGB", (4 * width, math.ceil(len(pairs) / 4) * height))
    for index, pair in enumerate(pairs):
        sheet.paste(pair, (index % 4 * width, index // 4 * height))
    return sheet
