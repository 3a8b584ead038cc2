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
from feedhorn.tasks.folders import only_inputs
from feedhorn.tasks.isar.reading import InputOptions
from feedhorn.tasks.isar.segmenter import segmenter_of

Pair = tuple[Path, Path]


def evaluate(
    model: Model, data: Path, labels: Path | None, given: Mapping[str, str], workspace: Workspace
) -> Confusion:
    options, segmenter = InputOptions.parse(given), segmenter_of(model)

    def count(pair: Pair) -> Array:
        image, truth = read_pair(pair, options)
        return count_pixels(truth, segmenter.segment(image).mask)

    return overlaps(workspace.threads.map(count, pairs(data, labels)))


def pairs(data: Path, labels: Path | None) -> list[Pair]:
    """Pair each image with the mask of the same name, from `data/images` and `data/masks`, or `data` and `labels`."""
    if data.is_file() and labels:
        return [(data, labels)]
    image_folder = data / "images" if (data / "images").is_dir() or not labels else data
    mask_folder = labels or data / "masks"
    if not (image_folder.is_dir() and mask_folder.is_dir()):
        raise BadInput(f"{data} must hold the folders images and masks. Or give the masks' folder as --labels.")
    images, masks = _by_name(image_folder), _by_name(mask_folder)
    unpaired = sorted(images.keys() - masks.keys())
    if unpaired or not images:
        lacking = f"none for {', '.join(unpaired[:10])}" if images else f"{image_folder} has no image"
        raise BadInput(f"Each image needs a mask of the same name in {mask_folder}: {lacking}.")
    return [(image, masks[name]) for name, image in images.items()]


def read_pair(pair: Pair, options: InputOptions) -> tuple[Array, Labels]:
    file = LocalFile(str(pair[0]), pair[0])
    image = options.picture(file).amplitudes
    mask = read_mask(LocalFile(pair[1].name, pair[1]), image.shape)
    if mask.max() > PANEL:
        raise BadInput(f"{pair[1]} holds {mask.max()}. A mask has 0 for background, 1 for body and 2 for solar panel.")
    return image, mask


def count_pixels(truth: Labels, found: Labels) -> Array:
    return Confusion.of(NAMES, truth.ravel(), found.ravel()).counts


def overlaps(counts: Iterable[Array]) -> Confusion:
    """Sum the images' confusion matrices, and add the intersection over union (IoU) of each class but the background.

    The IoU is given over all pixels, and as a mean in which each image counts alike.
    """
    each = np.array(list(counts))
    intersection = each.diagonal(axis1=1, axis2=2)[:, 1:]
    union = (each.sum(1) + each.sum(2))[:, 1:] - intersection
    present = union.sum(0) > 0
    pooled = intersection.sum(0)[present] / union.sum(0)[present]
    by_image = (intersection / np.maximum(union, 1)).sum(0)[present] / (union > 0).sum(0)[present]
    figures = {f"{name}_iou": float(iou) for name, iou in zip(np.array(NAMES[1:])[present], pooled, strict=True)}
    if figures:
        figures |= {"mean_iou": float(pooled.mean()), "mean_iou_by_image": float(by_image.mean())}
    return Confusion(NAMES, each.sum(0), images=len(each), overlaps=figures)


def _by_name(folder: Path) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for file in only_inputs(local_files([folder])):
        other = found.setdefault(file.name.removesuffix(file.path.suffix), file.path)
        if other != file.path:
            raise BadInput(f"{other} and {file.path} differ only in their suffix. Keep one.")
    return found
