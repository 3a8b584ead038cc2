"""SNAP's GeoTIFF, which keeps its band names in a DIMAP document that GDAL's GeoTIFF driver does not show."""

import re
from pathlib import Path

from tifffile import TiffFile

DIMAP_TAG = 65000
BAND_NAME = re.compile(r"<BAND_NAME>([^<]*)<")


def band_names(path: Path, count: int) -> tuple[str, ...]:
    """Return the names of the file's `count` bands, or empty strings if its document does not name that many."""
    bands = [band.partition("</Spectral_Band_Info>")[0] for band in _dimap(path).split("<Spectral_Band_Info>")[1:]]
    if len(bands) != count:  # a virtual band is a formula, and need not be stored
        bands = [band for band in bands if "<VIRTUAL_BAND>true<" not in band]
    names = [name for band in bands for name in BAND_NAME.findall(band)]
    return tuple(names) if len(names) == count else ("",) * count


def _dimap(path: Path) -> str:
    try:
        with TiffFile(path) as tiff:
            return str(tiff.pages.first.tags.valueof(DIMAP_TAG, ""))
    except Exception:  # tifffile raises many kinds of error, and GDAL will report the damage when it reads the pixels
        return ""
