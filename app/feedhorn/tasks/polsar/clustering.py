"""A map without labels: H/alpha-Wishart clusters, found once for the whole scene."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from feedhorn.bundles.bundle import Bundle
from feedhorn.errors import BadBundle
from feedhorn.formats.label_map import LabelMap
from feedhorn.formats.scene import Scene
from feedhorn.formats.workspace import Workspace
from feedhorn.radar import wishart
from feedhorn.radar.arrays import Floats
from feedhorn.radar.polarimetry import span
from feedhorn.radar.speckle import Filter
from feedhorn.radar.tiles import Window
from feedhorn.tasks.polsar.filtering import map_filtered
from feedhorn.tasks.preprocessing import load_features

SAMPLE_PIXELS = 16_000


@dataclass(frozen=True)
class Clustering(Filter):
    name: ClassVar[str] = "h-alpha-wishart"


def cluster(bundle: Bundle, scene: Scene, workspace: Workspace) -> LabelMap:
    speckle, classes = load_features(bundle, [Clustering]), bundle.manifest.classes
    if len(classes) != len(wishart.MECHANISMS) * wishart.PER_ZONE:
        raise BadBundle(f"The classes of {bundle.name} do not fit the zones of the H/alpha plane.")
    labels = workspace.new_array(scene.shape, np.uint8)
    pixels = _sample(scene, speckle, workspace)
    if not pixels.size:
        return LabelMap(labels, [], scene.georeference)
    centres, indexes = wishart.cluster(pixels)
    ids, discriminants = np.array([classes[index].id for index in indexes], np.uint8), wishart.discriminants(centres)

    def fill(window: Window, t3: Floats) -> None:
        labels[window] = ids[wishart.nearest(t3, *discriminants)] * (span(t3) > 0)

    map_filtered(scene, speckle, workspace, fill)
    return LabelMap(labels, [classes[index] for index in sorted(indexes)], scene.georeference)


def _sample(scene: Scene, speckle: Filter, workspace: Workspace) -> Floats:
    """Filtered matrices from all over the scene's data, however little of the scene that is."""
    rate = 8 * SAMPLE_PIXELS / (scene.shape[0] * scene.shape[1])

    def draw(_: Window, t3: Floats) -> tuple[Floats, int]:
        positions = np.flatnonzero(span(t3) > 0)
        count = min(len(positions), max(int(rate * t3[0].size), 64))
        rows, columns = np.divmod(np.random.default_rng(0).choice(positions, count, replace=False), t3.shape[2])
        return t3[:, rows, columns], len(positions)

    pieces = map_filtered(scene, speckle, workspace, draw)
    share = SAMPLE_PIXELS / max(sum(count for _, count in pieces), 1)
    return np.hstack([pixels[:, : int(np.ceil(share * count))] for pixels, count in pieces])
