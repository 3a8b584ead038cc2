"""The bundle of `h-alpha-wishart`, which is a method and a legend, with nothing trained."""

from pathlib import Path

import numpy as np

from feedhorn.bundles.bundle import Bundle
from feedhorn.bundles.catalog import BUNDLED
from feedhorn.bundles.classes import new_class
from feedhorn.bundles.provenance import Provenance
from feedhorn.bundles.writing import Destination, write_bundle
from feedhorn.radar.scenes.simulation import field_layout, speckled_scene
from feedhorn.radar.scenes.wishart import MECHANISMS, MOST
from feedhorn.runtime.engine import open_engine
from feedhorn.scenes.scene import array_scene
from feedhorn.settings import Settings
from feedhorn.tasks.polsar import TASK
from feedhorn.tasks.polsar.clustering import SAMPLE_PIXELS, Clustering, cluster
from feedhorn.tasks.polsar.publishing import SAMPLE
from feedhorn.tasks.preprocessing import describe_features

CLUSTERING = Clustering(window=5)
PROVENANCE = Provenance(
    description="Clusters of any quad-pol scene, named by scattering mechanism; needs no labels",
    source="None: the clusters come from the scene that is sent.",
    terms="No outside data was used.",
    simulated=False,
)
NOTES = [
    f"H/alpha-Wishart clustering (Lee et al. 1999). After a 5 x 5 boxcar, about {SAMPLE_PIXELS:,} pixels from all over "
    "the scene start in the eight zones of the entropy/alpha plane, each split into three by power. They move to "
    f"their nearest Wishart centre, and clusters that differ only by speckle merge, until at most {MOST} are left. "
    "Every pixel then goes to its nearest centre.",
    "A cluster is named by the zone in which its centre ends. Where several end in one, the brighter ones take the ids "
    "8 and 16 above the zone's. A map's legend lists only the clusters found.",
    "A mechanism is no land cover, and the clusters depend on the scene: a crop of it may be divided in another way.",
]
RANKS = ("", ", brighter", ", brightest")
# Blue for surfaces, green for volumes and red for double bounces, as in a Pauli picture; lighter where brighter.
COLORS = (
    *("#0b2a8a", "#7a6a00", "#8f0d0d", "#1f6fb5", "#1b6e2a", "#c2410c", "#4d7c0f", "#86198f"),
    *("#3f5fe0", "#c9b400", "#e02424", "#38b0d8", "#34b04a", "#fb8a3c", "#8fce1e", "#d03fd8"),
    *("#9db0ff", "#f5e960", "#ff9191", "#a5e8f0", "#98e6a0", "#fdc9a0", "#d4f27e", "#f0a8f5"),
)
SAMPLE_DIAGONALS = {1: (1, 0.03, 0.01), 2: (0.1, 2, 0.03), 3: (0.5, 0.25, 0.25), 4: (0.3, 0.08, 0.03)}


def build(_: Path) -> None:
    names = [mechanism + rank for rank in RANKS for mechanism in MECHANISMS]
    manifest = PROVENANCE.manifest(
        Clustering.name,
        None,
        [new_class(number, *entry) for number, entry in enumerate(zip(names, COLORS, strict=True), 1)],
        {"window": CLUSTERING.window},
        task=TASK.name,
        notes=NOTES,
        input="Any quad-pol scene in linear power. The gain is free.",
        preprocessing=describe_features(CLUSTERING),
        figures=[],
        sample=SAMPLE,
    )
    means = {key: np.array([a, 0, 0, 0, 0, b, 0, 0, c]) for key, (a, b, c) in SAMPLE_DIAGONALS.items()}
    sample = speckled_scene(field_layout(list(means), 96), means, 4, np.random.default_rng(0))
    with (
        open_engine(Settings.load(device="cpu")) as engine,
        engine.workspace() as workspace,
        Destination(BUNDLED, Clustering.name, overwrite=True).staging() as directory,
    ):
        bundle, scene = Bundle(directory, manifest), array_scene(sample)
        np.save(directory / SAMPLE.input, sample)
        np.save(directory / SAMPLE.output, cluster(bundle, scene, workspace).run(workspace).labels)
        write_bundle(bundle, None)


BUILDERS = {Clustering.name: build}
