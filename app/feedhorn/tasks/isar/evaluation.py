"""Measures a segmenter on a folder of images and masks."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from feedhorn.core.arrays import Array, Labels
from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput
from feedhorn.io.labels.rasters import read_mask
from feedhorn.io.sources.files import LocalFile, local_files
from feedhorn.radar.accuracy import Confusion
from feedhorn.radar.isar.masks import NAMES, PANEL
from feedhorn.runtime.engine import Model
from feedhorn.tasks.folders import without_strays
from feedhorn.tasks.isar.reading import InputOptions
from feedhorn.tasks.isar.segmenter import segmenter_of

Pair = tuple[Path, Path]


def evaluate(
    model: Model, data: Path, labels: Path | None, given: Mapping[str, str], workspace: Workspace
) -> Confusion:
    options, segmenter = InputOptions.parse(given), segmenter_of(model)

    def count(pair: Pair) -> Array:
        image, truth = read_pair(pair, options)
        return count_pixels(truth, segmenter.segment(image))

    return overlaps(workspace.threads.map(count, pairs(data, labels)))


def pairs(data: Path, labels: Path | None) -> list[Pair]:
    """Each image with the mask of the same name: from `data/images` and `data/masks`, or `data` and `labels`."""
    if data.is_file() and labels:
        return [(data, labels)]
    folders = data / "images" if (data / "images").is_dir() or not labels else data, labels or data / "masks"
    if not all(folder.is_dir() for folder in folders):
        raise BadInput(f"{data} must hold the folders images and masks. Or give the masks' folder as --labels.")
    images, masks = map(_by_name, folders)
    if not images or (unpaired := images.keys() - masks.keys()):
        lacking = f"none for {', '.join(sorted(unpaired)[:10])}" if images else f"{folders[0]} has no image"
        raise BadInput(f"Each image needs a mask of its name in {folders[1]}: {lacking}.")
    return [(image, masks[name]) for name, image in images.items()]


def read_pair(pair: Pair, options: InputOptions) -> tuple[Array, Labels]:
    file = LocalFile(str(pair[0]), pair[0])
    image = options.image(options.matrix(file), file.name)
    mask = read_mask(LocalFile(pair[1].name, pair[1]), image.shape)
    if mask.max() > PANEL:
        raise BadInput(f"{pair[1]} holds {mask.max()}. A mask has 0 for background, 1 for body and 2 for solar panel.")
    return image, mask


def count_pixels(truth: Labels, found: Labels) -> Array:
    return Confusion.of(NAMES, truth.ravel(), found.ravel()).counts


def overlaps(counts: Iterable[Array]) -> Confusion:
    """With intersection over union, leaving out the background: over all pixels, and as the mean over the images."""
    each = np.array(list(counts))
    common = each.diagonal(axis1=1, axis2=2)[:, 1:]
    either = (each.sum(1) + each.sum(2))[:, 1:] - common
    present = either.sum(0) > 0
    pooled = common.sum(0)[present] / either.sum(0)[present]
    by_image = (common / np.maximum(either, 1)).sum(0)[present] / (either > 0).sum(0)[present]
    figures = {f"{name}_iou": float(iou) for name, iou in zip(np.array(NAMES[1:])[present], pooled, strict=True)}
    if figures:
        figures |= {"mean_iou": float(pooled.mean()), "mean_iou_by_image": float(by_image.mean())}
    return Confusion(NAMES, each.sum(0), images=len(each), overlaps=figures)


def _by_name(folder: Path) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for file in without_strays(local_files([folder])):
        if (other := found.setdefault(file.name.removesuffix(file.path.suffix), file.path)) != file.path:
            raise BadInput(f"{other} and {file.path} differ only in their suffix. Keep one.")
    return found
