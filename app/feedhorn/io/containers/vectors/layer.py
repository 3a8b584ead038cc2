"""A layer of features, and the limits on its size."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from rasterio.crs import CRS

from feedhorn.core.arrays import Array
from feedhorn.errors import BadInput, TooLarge

MAX_FEATURES, MAX_VERTICES = 200_000, 4_000_000


@dataclass(frozen=True)
class VectorLayer:
    """Every feature of a file, unchanged and in the file's order."""

    name: str  # the file's name
    ids: list[Any]  # a GeoPackage's feature ids, or GeoJSON's `id` members; else None
    properties: list[dict[str, Any]]
    wkb: list[bytes | None]  # None for a feature without a geometry
    crs: CRS | None

    def geometries(self) -> Array:
        """Parse the geometries with shapely. Work on a user's geometries in `run_in_helper`, since it can take long."""
        import shapely

        return np.asarray(shapely.from_wkb(np.array(self.wkb, object), on_invalid="fix"))


def check_size(name: str, features: int = 0, vertices: int = 0) -> None:
    if features > MAX_FEATURES:
        raise TooLarge(f"{name} has {features:,} features, above the limit of {MAX_FEATURES:,}. Cut it to the scene.")
    if vertices > MAX_VERTICES:
        raise TooLarge(f"{name} has more vertices than the limit of {MAX_VERTICES:,}. Simplify it.")


def choose_layer(source: str, names: list[str], wanted: str | None) -> str:
    """Return the `wanted` layer's name, or the only name if none is wanted."""
    if not names:
        raise BadInput(f"{source} has no table of features. Export the layer as a GeoPackage of its own.")
    if len(chosen := [name for name in names if wanted in (None, name)]) != 1:
        raise BadInput(f"{source} has the layers {', '.join(names[:20])}. Choose one with layer_name=NAME.")
    return chosen[0]
