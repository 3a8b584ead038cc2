"""PNG pictures."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from PIL import Image
from PIL.PngImagePlugin import PngInfo

from feedhorn.core.arrays import Labels
from feedhorn.io.writers.label_map import NODATA, LabelMap


def label_picture(label_map: LabelMap) -> Image.Image:
    return palette_picture(label_map.labels, label_map.palette())


def palette_picture(labels: Labels, palette: Sequence[Sequence[int]]) -> Image.Image:
    """Return a palette picture whose pixel values are the class ids, with nodata transparent."""
    height, width = labels.shape
    picture = Image.frombuffer("P", (width, height), labels, "raw", "P", 0, 1)
    picture.putpalette(list(chain.from_iterable(palette)))
    picture.info["transparency"] = NODATA
    return picture


def write_png(label_map: LabelMap, path: Path | BinaryIO) -> None:
    tags = PngInfo()
    for key, value in label_map.tags.items():
        tags.add_text(key, value)
    label_picture(label_map).save(path, "PNG", compress_level=1, pnginfo=tags)


def write_colours(rgba: Labels, path: Path) -> None:
    height, width, _ = rgba.shape
    Image.frombuffer("RGBA", (width, height), rgba, "raw", "RGBA", 0, 1).save(path, "PNG", compress_level=1)
