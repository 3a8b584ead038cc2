"""Rasterises features onto a scene's grid as class ids."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from rasterio import Affine, features

from feedhorn.core.arrays import Array, Labels
from feedhorn.core.tiles import Shape
from feedhorn.core.workspace import Workspace
from feedhorn.io.containers.vectors.helper import run_in_helper
from feedhorn.io.containers.vectors.layer import VectorLayer
from feedhorn.io.containers.vectors.placement import Coordinates, in_pixels
from feedhorn.scenes.georeference import Georeference

STRIP_PIXELS = 2**24
INSIDE_SHARE = 0.95  # a region with this much of its area in a larger one lies inside it


@dataclass(frozen=True)
class Coverage:
    """The indexes of the features that labelled no pixel, by reason, and whether all features are points."""

    outside: list[int]  # outside the scene
    covered: list[int]  # on the scene, but too small or hidden by other features
    is_points: bool


def burn(
    layer: VectorLayer,
    ids: Mapping[int, int],
    shape: Shape,
    place: Georeference,
    coordinates: Coordinates | None,
    workspace: Workspace,
) -> tuple[Labels, Coverage]:
    """Draw each feature with its class id, which `ids` gives by the feature's index.

    A feature inside another wins. Where features of two classes overlap otherwise, there is no label.
    """
    labels = workspace.new_array(shape, np.uint8, path := workspace.new_path().absolute())
    bare = replace(layer, ids=[], properties=[])
    return labels, run_in_helper(layer.name, _burn, bare, ids, shape, place, coordinates, path)


def _burn(
    layer: VectorLayer,
    ids: Mapping[int, int],
    shape: Shape,
    place: Georeference,
    coordinates: Coordinates | None,
    path: Path,
) -> Coverage:
    import shapely

    parts, owners = simple_parts(in_pixels(layer, shape, place, coordinates))
    classes = np.array([ids[owner] for owner in owners.tolist()], int)
    is_seen = draw(parts, classes, depths_of(parts), np.memmap(path, np.uint8, "r+", shape=shape))
    on_scene, seen = set(owners.tolist()), set(owners[is_seen].tolist())
    is_points = bool((shapely.get_dimensions(layer.geometries()) <= 0).all())
    return Coverage(sorted(ids.keys() - on_scene), sorted(on_scene - seen), is_points)


def simple_parts(geometries: Array) -> tuple[Array, Array]:
    """Split geometries into single points, lines and polygons, and return those with each one's source index."""
    import shapely

    parts, owners = shapely.get_parts(geometries, return_index=True)
    while (shapely.get_type_id(parts) >= shapely.GeometryType.MULTIPOINT).any():
        parts, indexes = shapely.get_parts(parts, return_index=True)
        owners = owners[indexes]
    is_kept = ~shapely.is_empty(parts)
    return parts[is_kept], owners[is_kept]


def depths_of(parts: Array) -> Array:
    """Count the larger polygons that each part lies inside."""
    import shapely

    valid, is_invalid = np.array(parts), ~shapely.is_valid(parts)
    valid[is_invalid] = shapely.make_valid(parts[is_invalid], method="structure")
    areas = shapely.area(valid)
    outer, inner = shapely.STRtree(shapely.point_on_surface(valid)).query(valid, "intersects")
    is_larger = INSIDE_SHARE * areas[outer] > areas[inner]
    outer, inner = outer[is_larger], inner[is_larger]
    shapely.prepare(valid[outer])
    is_inside = shapely.covers(valid[outer], valid[inner])
    is_unsure = ~is_inside & (areas[inner] > 0)
    shared = shapely.area(shapely.intersection(valid[outer[is_unsure]], valid[inner[is_unsure]]))
    is_inside[is_unsure] = shared >= INSIDE_SHARE * areas[inner[is_unsure]]
    return np.bincount(inner[is_inside], minlength=len(parts))


def draw(parts: Array, classes: Array, depths: Array, labels: Labels) -> Array:
    """Fill `labels`, and return whether each part shows in them."""
    import shapely

    # The last shape drawn wins. Both orders end with the innermost parts, and they differ where those disagree.
    indexes = np.arange(len(parts))
    orders = [np.lexsort((sign * indexes, sign * classes, depths)) for sign in (1, -1)]
    shapes = [json.loads(text) for text in shapely.to_geojson(parts)]
    _, tops, _, bottoms = shapely.bounds(parts).T
    class_of, is_seen = np.append(classes, 0).astype(np.uint8), np.zeros(len(parts) + 1, bool)  # -1 is no part
    step = max(STRIP_PIXELS // labels.shape[1], 1)
    for top in range(0, len(labels), step):
        strip = labels[top : top + step]
        if not (is_near := (bottoms >= top) & (tops <= top + step)).any():
            continue
        first, second = (
            features.rasterize(
                [(shapes[index], index) for index in order[is_near[order]].tolist()],
                strip.shape,
                fill=-1,
                transform=Affine.translation(0, top),
                dtype=np.int32,
            )
            for order in orders
        )
        strip[:] = class_of[first] * (class_of[first] == class_of[second])
        is_seen[first[strip > 0]] = is_seen[second[strip > 0]] = True
    return is_seen[:-1]
