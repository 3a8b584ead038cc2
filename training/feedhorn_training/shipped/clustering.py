"""The bundles of `clusters` and `h-alpha-wishart`. Each is a method and a legend, with nothing trained."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from feedhorn.bundles.bundle import Bundle
from feedhorn.bundles.catalog import BUNDLED
from feedhorn.bundles.classes import new_class
from feedhorn.bundles.manifest import Class, Preprocessing
from feedhorn.bundles.provenance import Provenance
from feedhorn.bundles.writing import Destination, write_bundle
from feedhorn.core.workspace import Workspace
from feedhorn.io.writers.label_map import LabelMap
from feedhorn.pipeline.plan import Plan
from feedhorn.radar.scenes import clusters, mechanisms
from feedhorn.radar.scenes.simulation import field_layout, speckled_scene
from feedhorn.runtime.engine import open_engine
from feedhorn.scenes.scene import Scene, array_scene
from feedhorn.settings import Settings
from feedhorn.tasks.polsar import TASK
from feedhorn.tasks.polsar.cluster_legend import MECHANISM_COLORS, cluster_classes
from feedhorn.tasks.polsar.clustering import K_MEANS, WISHART_PIXELS, WishartClustering, k_means_plan, wishart_plan
from feedhorn.tasks.polsar.mapping import CLUSTERS
from feedhorn.tasks.polsar.publishing import SAMPLE
from feedhorn.tasks.preprocessing import describe_features

LIMIT = "A cluster is no land cover, and the clusters depend on the scene: another scene's have other ids."
K_MEANS_NOTES = [
    f"k-means on each pixel's log powers and coherences, averaged within its field. {clusters.SAMPLE_PIXELS:,} pixels "
    "from all over the scene place the centres, with brightness weighted down, since it changes with slope and "
    f"incidence. There are {CLUSTERS} clusters unless the option `clusters` says otherwise.",
    "Clusters are numbered from dark to bright. A map's legend names each by its median powers, and for a quad-pol "
    "scene by the scattering mechanism that two thirds of its pixels share.",
    LIMIT,
]
WISHART_NOTES = [
    f"H/alpha-Wishart clustering (Lee et al. 1999). After a 5 x 5 boxcar, about {WISHART_PIXELS:,} pixels from all "
    "over the scene start in the zones of the entropy/alpha plane, and move to their nearest Wishart centre. The "
    f"largest clusters are split by power until there are at most {mechanisms.MOST}.",
    "Each pixel stays within the mechanism of its own zone (Lee et al. 2004), so a cluster's name is true of all its "
    "pixels. A mechanism's clusters are numbered from dark to bright. A map's legend lists only those found.",
    LIMIT,
]
SAMPLE_DIAGONALS = {1: (1, 0.03, 0.01), 2: (0.1, 2, 0.03), 3: (0.5, 0.25, 0.25), 4: (0.3, 0.08, 0.03)}


def build_clusters(_: Path) -> None:
    _write(
        "clusters",
        "Clusters of any SAR scene, which follow its fields; needs no labels",
        "Any scene: a quad-pol or dual-pol matrix or intensities, of one date or several.",
        K_MEANS_NOTES,
        Preprocessing(name=K_MEANS, parameters={}),
        cluster_classes([f"cluster {number}" for number in range(1, CLUSTERS + 1)]),
        lambda _, scene, workspace: k_means_plan(scene, CLUSTERS, workspace),
    )


def build_wishart(_: Path) -> None:
    classes = [
        new_class(int(mechanisms.cluster_id(index, rank)), f"{name} {rank + 1}", color)
        for index, name in enumerate(mechanisms.MECHANISMS)
        for rank, color in enumerate(MECHANISM_COLORS[name].split())
    ]
    _write(
        WishartClustering.name,
        "Clusters of a quad-pol scene, named by scattering mechanism; needs no labels",
        "Any quad-pol scene. The gain is free.",
        WISHART_NOTES,
        describe_features(WishartClustering(window=mechanisms.WINDOW)),
        classes,
        wishart_plan,
    )


def _write(
    name: str,
    description: str,
    input_: str,
    notes: list[str],
    preprocessing: Preprocessing,
    classes: list[Class],
    plan: Callable[[Bundle, Scene, Workspace], Plan[LabelMap]],
) -> None:
    source = "None: the clusters come from the scene that is sent."
    manifest = Provenance(description, source, "No outside data was used.", simulated=False).manifest(
        name,
        None,
        classes,
        {"clusters": min(len(classes), CLUSTERS)},
        task=TASK.name,
        notes=notes,
        input=input_,
        preprocessing=preprocessing,
        figures=[],
        sample=SAMPLE,
    )
    means = {key: np.array([a, 0, 0, 0, 0, b, 0, 0, c]) for key, (a, b, c) in SAMPLE_DIAGONALS.items()}
    sample = speckled_scene(field_layout(list(means), 96), means, 4, np.random.default_rng(0))
    with (
        open_engine(Settings.load(device="cpu")) as engine,
        engine.workspace() as workspace,
        Destination(BUNDLED, name, overwrite=True).staging() as directory,
    ):
        bundle = Bundle(directory, manifest)
        np.save(directory / SAMPLE.input, sample)
        np.save(directory / SAMPLE.output, plan(bundle, array_scene(sample), workspace).run(workspace).labels)
        write_bundle(bundle, None)


BUILDERS = {"clusters": build_clusters, WishartClustering.name: build_wishart}
