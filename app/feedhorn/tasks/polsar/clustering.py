"""A map without labels: H/alpha-Wishart clusters, found once for the whole scene."""

import math
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from feedhorn.bundles.bundle import Bundle
from feedhorn.core.arrays import Array, Floats
from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadBundle
from feedhorn.io.writers.label_map import LabelMap
from feedhorn.radar.scenes import wishart
from feedhorn.radar.scenes.polarimetry import span
from feedhorn.radar.scenes.speckle import Filter
from feedhorn.scenes.scene import Scene
from feedhorn.tasks.polsar.filtering import Filtered
from feedhorn.tasks.preprocessing import load_features

SAMPLE_PIXELS = 16_000


@dataclass(frozen=True)
class Clustering(Filter):
    name: ClassVar[str] = "h-alpha-wishart"


def cluster(bundle: Bundle, scene: Scene, workspace: Workspace) -> LabelMap:
    speckle, classes = load_features(bundle, [Clustering]), bundle.manifest.classes
    if len(classes) != len(wishart.MECHANISMS) * wishart.PER_ZONE:
        raise BadBundle(f"The classes of {bundle.name} do not fit the zones of the H/alpha plane.")
    filtered, new_map = Filtered(scene, speckle, workspace), partial(workspace.new_array, scene.shape, np.uint8)
    pixels = _sample(filtered)
    if not pixels.size:
        return LabelMap(new_map(), [], scene.georeference)
    centres, indexes = wishart.cluster(pixels)
    ids, discriminants = np.array([classes[index].id for index in indexes], np.uint8), wishart.discriminants(centres)
    labels = filtered.paint(lambda t3: ids[wishart.nearest(t3, *discriminants)] * (span(t3) > 0), new_map)
    return LabelMap(labels, [classes[index] for index in sorted(indexes)], scene.georeference)


def _sample(filtered: Filtered) -> Floats:
    """Matrices from all over the scene's data, however little of the scene that is."""
    rate = 8 * SAMPLE_PIXELS / math.prod(filtered.scene.shape)

    def draw(t3: Floats) -> tuple[Floats, Array]:
        positions = np.flatnonzero(span(t3) > 0)
        count = min(len(positions), max(int(rate * t3[0].size), 64))
        rows, columns = np.divmod(np.random.default_rng(0).choice(positions, count, replace=False), t3.shape[2])
        return t3[:, rows, columns], np.array(len(positions))

    pieces = filtered.survey(draw, progress=45)
    share = SAMPLE_PIXELS / max(sum(int(count) for _, count in pieces), 1)
    return np.hstack([pixels[:, : int(np.ceil(share * count))] for pixels, count in pieces])
