"""Regions on a large scene, drawn only within some square cells of its grid. Call it through `run_in_helper`."""

import json
import math
from collections.abc import Mapping

import numpy as np
from rasterio import Affine, features

from feedhorn.core.arrays import Array, Labels
from feedhorn.core.tiles import Shape
from feedhorn.io.containers.vectors.layer import VectorLayer
from feedhorn.io.labels.burning import depths_of, draw, simple_parts


def touched_cells(layer: VectorLayer, ids: Mapping[int, int], shape: Shape, side: int) -> tuple[Array, Array]:
    """Return the class, row and column of the cells that each class touches, and of one cell in each region."""
    import shapely

    parts, classes = _parts(layer, ids)
    grid, cells = [math.ceil(size / side) for size in shape], []
    for class_id in np.unique(classes):
        shapes = list(map(json.loads, shapely.to_geojson(parts[classes == class_id])))
        touched = features.rasterize(shapes, grid, transform=Affine.scale(side), all_touched=True, dtype=np.uint8)
        cells.append(np.insert(np.argwhere(touched), 0, class_id, axis=1))
    anchors = (shapely.get_coordinates(shapely.point_on_surface(parts))[:, ::-1] // side).astype(int)
    is_on_scene = ((anchors >= 0) & (anchors < grid)).all(axis=1)
    return np.concatenate(cells), np.column_stack([classes, anchors])[is_on_scene]


def burn_cells(layer: VectorLayer, ids: Mapping[int, int], cells: Array, side: int) -> Labels:
    """Return the (cells, side, side) labels of the cells at these rows and columns, as `burn` would draw them."""
    import shapely

    parts, classes = _parts(layer, ids)
    corners, pitch = side * cells[:, ::-1], side + 4  # with a margin, so that no cut shows
    boxes = shapely.box(*(corners - 1).T, *(corners + side + 1).T)
    places, sources = shapely.STRtree(parts).query(boxes, "intersects")
    pieces, owners = simple_parts(shapely.intersection(parts[sources], boxes[places]))
    places, sources = places[owners], sources[owners]
    points, piece_of = shapely.get_coordinates(pieces, return_index=True)
    moves = np.column_stack([np.zeros_like(places), pitch * places]) + 2 - corners[places]
    labels = np.zeros((len(cells) * pitch, pitch), np.uint8)
    draw(shapely.set_coordinates(pieces, points + moves[piece_of]), classes[sources], depths_of(parts)[sources], labels)
    return labels.reshape(-1, pitch, pitch)[:, 2:-2, 2:-2]


def _parts(layer: VectorLayer, ids: Mapping[int, int]) -> tuple[Array, Array]:
    """Split the features into valid single parts, and give the class of each."""
    import shapely

    parts, owners = simple_parts(shapely.make_valid(layer.geometries(), method="structure"))
    return parts, np.array([ids[owner] for owner in owners.tolist()], int)
