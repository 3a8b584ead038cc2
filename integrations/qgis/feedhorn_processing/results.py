"""What a result's GeoTIFF says beside its values."""

from __future__ import annotations

from pathlib import Path

from osgeo import gdal
from qgis.core import QgsPalettedRasterRenderer, QgsRasterLayer
from qgis.PyQt.QtGui import QColor


def write_style(path: Path) -> None:
    """A map's class names and colours, in the .qml that QGIS loads with it. Bands keep QGIS's own stretch."""
    path.with_suffix(".qml").unlink(missing_ok=True)
    dataset = gdal.Open(str(path))
    band = dataset.GetRasterBand(1)
    if not (colours := band.GetColorTable()):
        return
    names = {int(key[6:]): name for key, name in band.GetMetadata().items() if key.startswith("CLASS_")}
    classes = [
        QgsPalettedRasterRenderer.Class(id_, QColor(*colours.GetColorEntry(id_)), names[id_]) for id_ in sorted(names)
    ]
    layer = QgsRasterLayer(str(path))
    layer.setRenderer(QgsPalettedRasterRenderer(layer.dataProvider(), 1, classes))
    layer.saveNamedStyle(str(path.with_suffix(".qml")))


def place_in_pixels(path: Path, column: int, row: int, width: int, height: int) -> None:
    """Write a world file that lays a result over a scene with no georeference, given its first pixel and their size."""
    terms = width, 0, 0, -height, (column + 0.5) * width, -(row + 0.5) * height
    path.with_suffix(".tfw").write_text("".join(f"{term}\n" for term in terms), "ascii")


def familiar_share(path: Path) -> float | None:
    share = gdal.Open(str(path)).GetMetadataItem("FAMILIAR_SHARE")
    return float(share) if share else None
