"""The bundled PolSAR models."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import click

from feedhorn.bundles.bundle import Bundle
from feedhorn.bundles.catalog import BUNDLED
from feedhorn.bundles.colors import BLUE
from feedhorn.bundles.manifest import Figure
from feedhorn.bundles.provenance import Provenance
from feedhorn.bundles.writing import write_bundle
from feedhorn.runtime.engine import open_engine
from feedhorn.settings import Settings
from feedhorn.tasks.polsar.evaluating import evaluate
from feedhorn_training.polsar.recipes import cnn6, msr_unet, sf_cnn, t3_cnn, wishart
from feedhorn_training.shipped import UNSHIPPED, train

SCENES = {
    "flevoland": Provenance(
        description="15 crop and cover classes of the AIRSAR scene of Flevoland (L-band, unfiltered)",
        source="NASA/JPL AIRSAR T3 of Flevoland, 750 x 1024, with labels credited to Yu, Qin and Clausi "
        "(2012), both from the GitHub repository mqalkhatib/CV-MsAtViT.",
        terms="The repository states no terms of use.",
        simulated=False,
    ),
    "san_francisco": Provenance(
        description="5 cover classes of the AIRSAR scene of San Francisco (L-band, speckle-filtered)",
        source="NASA/JPL AIRSAR T3 of San Francisco, 900 x 1024, from the GitHub repository "
        "zjxi/PolSAR-Freeman-Algorithm, with labels by Liu, Jiao et al. (2022), from liuxuvip/PolSF.",
        terms="The scene's repository is under the MIT licence. The labels' authors ask to be cited.",
        simulated=False,
    ),
}
MODELS = {
    "msr-unet-san-francisco": (msr_unet.command, "san_francisco"),
    **{
        f"{recipe.command.name}-flevoland": (recipe.command, "flevoland")
        for recipe in (msr_unet, wishart, cnn6, sf_cnn, t3_cnn)
    },
}
COLORS = {
    "water": BLUE,
    "forest": "#14532d",
    "lucerne": "#2fd6a8",
    "grass": "#7fd12e",
    "rapeseed": "#ffe12b",
    "beet": "#8e1450",
    "potatoes": "#f57c00",
    "peas": "#d24ce0",
    "stem beans": "#808080",
    "bare soil": "#7a4a21",
    "wheat": "#e8c48a",
    "wheat 2": "#ff9ec7",
    "wheat 3": "#8f8f1a",
    "barley": "#f5f5f0",
    "buildings": "#d62020",
    "mountain": "#d9c9a3",
    "urban": "#d62020",
    "vegetation": "#3f9b3f",
}
SPLITS = (
    "This model learnt from a random 1% of the labelled pixels. Its test pixels lie next to those, so the first figure "
    "below overstates the accuracy on new ground. The second is the better guide. It comes from the same recipe, "
    "trained on the leftmost 30% of each class and tested on the pixels more than 8 pixels from those."
)
SPATIAL_STEPS = 1500  # the steps of the MSR-Unet that is trained only for the spatial split's figure


def build(name: str, data: Path) -> None:
    """Train on the scene's random split, and on its spatial split for the figure that stands beside it."""
    recipe, folder = MODELS[name]
    scene, provenance = data / "polsar" / folder, SCENES[folder]
    shorter = {"steps": SPATIAL_STEPS} if recipe is msr_unet.command else {}
    remark = ", the same recipe on spatial_train.png" + (f" for {SPATIAL_STEPS} steps" if shorter else "")
    spatial = _train(recipe, scene, "spatial", UNSHIPPED / f"{name}-spatial", provenance, **shorter)
    shipped = _train(recipe, scene, "random", BUNDLED / name, provenance)
    shipped.manifest.figures.extend(
        [
            _measure(shipped, scene, "random_test.png", provenance),
            _measure(spatial, scene, "spatial_test.png", provenance, remark),
        ]
    )
    shipped.manifest.notes.append(SPLITS)
    classes = shipped.manifest.classes
    classes[:] = [entry.model_copy(update={"color": COLORS[entry.name]}) for entry in classes]
    write_bundle(shipped, shipped.weights())


def _train(
    recipe: click.Command, scene: Path, split: str, directory: Path, provenance: Provenance, **own: int
) -> Bundle:
    """Train on all of a split's training labels. No fields are held out, since its test labels give the figures."""
    options = {"data": scene / "T3", "labels": scene / f"{split}_train.png", "validation": 0, **own}
    source = f"{provenance.source} Labels used: {split}_train.png."
    return train(recipe, directory, replace(provenance, source=source), options)


def _measure(bundle: Bundle, scene: Path, labels: str, provenance: Provenance, remark: str = "") -> Figure:
    with open_engine(Settings.load(models=bundle.directory, device="cpu")) as engine, engine.workspace() as workspace:
        confusion = evaluate(engine.model(bundle.name), scene / "T3", scene / labels, {}, workspace)
    return provenance.figure(labels + remark, confusion)


BUILDERS = {name: partial(build, name) for name in MODELS}
