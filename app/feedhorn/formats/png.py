"""PNG pictures."""

from itertools import chain
from pathlib import Path

from PIL import Image

from feedhorn.formats.label_map import NODATA, LabelMap


def write_png(label_map: LabelMap, path: Path) -> None:
    """A palette picture whose pixel values are the class ids, with nodata transparent."""
    height, width = label_map.labels.shape
    picture = Image.frombuffer("P", (width, height), label_map.labels, "raw", "P", 0, 1)
    picture.putpalette(list(chain.from_iterable(label_map.palette())))
    picture.save(path, "PNG", compress_level=1, transparency=NODATA)
