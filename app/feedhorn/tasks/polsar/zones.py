"""A class for each of a user's features, such as parcels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from feedhorn.core.arrays import Array
from feedhorn.core.workspace import Workspace
from feedhorn.io.containers.vectors.helper import run_in_helper
from feedhorn.io.containers.vectors.layer import VectorLayer
from feedhorn.io.containers.vectors.opening import read_layer
from feedhorn.io.containers.vectors.outlines import outline
from feedhorn.io.containers.vectors.placement import Coordinates
from feedhorn.io.sources.files import File
from feedhorn.io.writers.features import free_name
from feedhorn.io.writers.label_map import LabelMap
from feedhorn.radar.scenes.zonal import Outlines, tally
from feedhorn.scenes.scene import Scene

LAYER_NAME = "zones"
ADDED = ("predicted_class", "predicted_share", "confidence")
DECIMALS = 4


@dataclass(frozen=True)
class Zones:
    layer: VectorLayer
    outlines: Outlines

    @classmethod
    def read(
        cls,
        files: Sequence[File],
        layer_name: str | None,
        coordinates: Coordinates | None,
        scene: Scene,
        workspace: Workspace,
    ) -> Self:
        layer = read_layer(files, layer_name, workspace)
        bare = replace(layer, ids=[], properties=[])
        outlines, crs = run_in_helper(layer.name, outline, bare, scene.shape, scene.georeference, coordinates)
        return cls(replace(layer, crs=crs), outlines)

    def classified(self, label_map: LabelMap) -> VectorLayer:
        """Return the features with the `ADDED` properties. The map's `layer`, if it has one, must be its confidence."""
        legend, confidence = label_map.legend, label_map.layer.values[0] if label_map.layer else None
        ids = np.array([entry.id for entry in legend], np.uint8)
        counts, sums = tally(self.outlines, label_map.labels, ids, confidence)

        def prediction(by_class: Array, pixels: int, total: float) -> dict[str, Any]:
            if not pixels:
                return dict.fromkeys(ADDED)
            best = int(by_class.argmax())
            share = round(int(by_class[best]) / pixels, DECIMALS)
            mean = None if confidence is None else round(total / pixels, DECIMALS)
            return dict(zip(ADDED, (legend[best].name, share, mean), strict=True))

        predictions = map(prediction, counts, counts.sum(axis=1).tolist(), sums.tolist(), strict=True)
        renamed = self._renamed()
        properties = [
            {renamed.get(key, key): value for key, value in own.items()} | added
            for own, added in zip(self.layer.properties, predictions, strict=True)
        ]
        return replace(self.layer, name=LAYER_NAME, properties=properties)

    def _renamed(self) -> dict[str, str]:
        """Return new names for the features' own properties that clash with the added ones."""
        keys = {key for properties in self.layer.properties for key in properties}
        renamed: dict[str, str] = {}
        for key in sorted(key for key in keys if key.casefold() in ADDED):
            renamed[key] = free_name(f"{key}_original", [*keys, *renamed.values()])
        return renamed
