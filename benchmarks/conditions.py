"""The scenes and labels on which land-cover maps are compared. Label maps hold 0 where there is no label."""

import json
from collections import defaultdict
from pathlib import Path

import numpy as np
import rasterio
import scipy
from numpy.random import Generator

from feedhorn.core.arrays import Array, Floats, Labels

FIELD_SIDES = (6, 50)
CANAL_WIDTH, CANAL_SPACING = 4, 110
TRAINING_SHARE, GAP = 0.4, 8  # of a mosaic's width, and the pixels between that part and the test part
FIELD_LIMIT = 120
SERIES_NODATA = -32768


def draw_points(labels: Labels, per_class: int, rng: Generator) -> tuple[Labels, Labels]:
    """A few random pixels of each class to train on, and all the others to test on."""
    training = np.zeros_like(labels)
    for class_id in np.unique(labels[labels > 0]):
        positions = np.flatnonzero(labels == class_id)
        training.flat[rng.choice(positions, min(per_class, len(positions)), replace=False)] = class_id
    return training, labels * (training == 0)


def draw_polygons(labels: Labels, counts: tuple[int, int], rng: Generator, side: int = 25) -> tuple[Labels, Labels]:
    """Squares in a few fields of each class to train on, from `counts[0]` to `counts[1]`, and other fields to test on.

    A region of one class is cut into fields every `FIELD_LIMIT` pixels, so that a sea or a city has several.
    """
    rows, columns = np.indices(labels.shape)
    blocks = rows // FIELD_LIMIT * labels.shape[1] + columns // FIELD_LIMIT
    training, test = np.zeros_like(labels), labels.copy()
    for class_id in np.unique(labels[labels > 0]):
        regions, _ = scipy.ndimage.label(labels == class_id)
        is_large = np.bincount(regions.ravel())[regions] > FIELD_LIMIT**2
        fields = np.where(regions > 0, regions.astype(np.int64) * labels.size + blocks * is_large, 0)
        for _ in range(rng.integers(*counts, endpoint=True)):
            if len(free := np.argwhere(test == class_id)):
                row, column = free[rng.choice(len(free))]
                field = fields == fields[row, column]
                training[field & (np.maximum(abs(rows - row), abs(columns - column)) <= side // 2)] = class_id
                test[field] = 0
    return training, test * (scipy.ndimage.maximum_filter(training, 2 * GAP + 1) == 0)


def small_fields(
    planes: Floats, labels: Labels, water: int, degrees: float, rng: Generator, side: int = 512
) -> tuple[Floats, Labels, Labels]:
    """Planes, training labels and test labels of a mosaic of rectangles crossed by canals, turned by `degrees`.

    Each rectangle holds random pixels of one class of the scene, and only the canals hold `water`. The training labels
    are the interiors of the fields and canals on the left. Every pixel on the right is a test label, borders included.
    """
    rows, columns = np.indices((side, side)) - side / 2 + 0.5
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    down = (rows * cosine - columns * sine + side).astype(int)
    across = (rows * sine + columns * cosine + side).astype(int)
    crops = np.setdiff1d(labels, [0, water])
    plan = np.zeros((2 * side, 2 * side), np.uint8)
    strips = _cuts(2 * side, rng)
    for strip in np.unique(strips):
        fields = _cuts(2 * side, rng)
        plan[strips == strip] = rng.choice(crops, fields.max() + 1)[fields]
    is_canal = np.arange(2 * side) % CANAL_SPACING < CANAL_WIDTH
    plan[is_canal] = plan[:, is_canal] = water
    truth = plan[down, across]

    mosaic = np.empty((len(planes), side, side), np.float32)
    for class_id in np.unique(truth):
        pool = planes[:, labels == class_id]
        mosaic[:, truth == class_id] = pool[:, rng.integers(pool.shape[1], size=np.sum(truth == class_id))]
    is_interior = scipy.ndimage.minimum_filter(truth, 3) == scipy.ndimage.maximum_filter(truth, 3)
    beyond = np.arange(side) - TRAINING_SHARE * side
    return mosaic, truth * (is_interior & (beyond < 0)), truth * (beyond >= GAP)


def flood_chips(folder: Path) -> dict[str, tuple[Floats, Labels]]:
    """VV and VH powers, and labels of 1 for dry and 2 for water, of the Sen1Floods11 chips that have both classes."""
    chips = {}
    for path in sorted(folder.glob("*_S1Hand.tif")):
        with rasterio.open(path) as scene, rasterio.open(str(path).replace("S1Hand", "LabelHand")) as drawn:
            decibels, labels = scene.read(), drawn.read(1) + 1
        has_data = np.isfinite(decibels).all(axis=0)
        labels = (labels * has_data).astype(np.uint8)
        if (labels == 1).any() and (labels == 2).any():
            chips[path.name.split("_")[0]] = np.where(has_data, 10 ** (decibels / 10), 0).astype(np.float32), labels
    return chips


def forest_series(folder: Path, periods: int) -> tuple[Floats, Labels, Labels]:
    """Mean VV and VH powers over so many runs of consecutive dates, and the training and test points."""
    by_date = defaultdict(list)
    for path in sorted((folder / "scenes").glob("*.tif")):
        with rasterio.open(path) as scene:
            values, transform = scene.read(), scene.transform
        by_date[path.name.split("_")[4][:8]].append(np.where(values == SERIES_NODATA, 0, 10 ** (values / 1000)))
    dates = np.array([_mean_of_data(np.array(by_date[date])) for date in sorted(by_date)])
    planes = np.concatenate([_mean_of_data(run) for run in np.array_split(dates, periods)]).astype(np.float32)

    parts = [json.loads((folder / f"{part}.geojson").read_text())["features"] for part in ("train", "test")]
    names = sorted({point["properties"]["class"] for point in parts[0]})
    labels = np.zeros((2, *planes.shape[1:]), np.uint8)
    for part, points in zip(labels, parts, strict=True):
        for point in points:
            position = rasterio.transform.rowcol(transform, *point["geometry"]["coordinates"])
            part[position] = names.index(point["properties"]["class"]) + 1
    return planes, labels[0], labels[1]


def accuracy(mapped: Labels, test: Labels) -> float:
    return float(np.mean(mapped[test > 0] == test[test > 0]))


def purity(clusters: Labels, labels: Labels) -> float:
    """The accuracy if each cluster were named after its commonest class."""
    counts = np.zeros((256, 256), int)
    np.add.at(counts, (clusters[labels > 0], labels[labels > 0]), 1)
    return float(counts.max(axis=1).sum() / counts.sum())


def _cuts(length: int, rng: Generator) -> Array:
    """For each pixel along a line, the number of its field."""
    return np.repeat(np.arange(length), rng.integers(*FIELD_SIDES, length, endpoint=True))[:length]


def _mean_of_data(powers: Array) -> Array:
    return np.asarray(powers.sum(axis=0) / np.maximum((powers > 0).sum(axis=0), 1))
