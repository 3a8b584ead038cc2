"""SNAP's BEAM-DIMAP: NAME.dim, an XML document about the ENVI bands in NAME.data."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Self
from xml.etree import ElementTree

import numpy as np
from rasterio import Affine
from rasterio.crs import CRS

from feedhorn.io.containers import gdal
from feedhorn.io.containers.damage import reporting_damage
from feedhorn.io.containers.envi import Header
from feedhorn.io.sources.files import File, in_memory
from feedhorn.scenes.georeference import Georeference

MAX_BYTES = 2**26


@dataclass(frozen=True)
class Dimap:
    """The paths in it are never opened: files are sought by name among those sent."""

    name: str
    root: ElementTree.Element

    @classmethod
    def beside(cls, band: File, files: Sequence[File]) -> Self | None:
        documents = [file for file in files if file.name.lower().endswith(".dim")]
        if len(documents) > 1:
            documents = [file for file in documents if band.name.startswith(f"{file.name[:-4]}.data/")]
        if not documents:
            return None
        document = in_memory(documents[0], MAX_BYTES, "for a .dim file. Send the .data folder alone.")
        with reporting_damage(document.name):
            return cls(document.name, ElementTree.fromstring(document.content))

    def nodata(self, band: File) -> float | None:
        for info in self.root.iterfind("Image_Interpretation/Spectral_Band_Info[NO_DATA_VALUE_USED='true']"):
            if info.findtext("BAND_NAME") == PurePosixPath(band.name).stem:
                with reporting_damage(self.name):
                    return float(info.findtext("NO_DATA_VALUE", "0"))
        return None

    def georeference(self, files: Sequence[File]) -> Georeference | None:
        wkt = self.root.findtext("Coordinate_Reference_System/WKT")
        matrix = self.root.findtext("Geoposition/IMAGE_TO_MODEL_TRANSFORM")
        with reporting_damage(self.name), gdal.environment():
            if not (wkt and matrix):
                return self._tie_points(files)
            a, d, b, e, c, f = map(float, matrix.split(","))  # column by column
            return Georeference(CRS.from_wkt(wkt.strip()), Affine(a, b, c, d, e, f))

    def _tie_points(self, files: Sequence[File]) -> Georeference | None:
        names = [self.root.findtext(f".//Geoposition_Points/TIE_POINT_GRID_NAME_{axis}") for axis in ("LON", "LAT")]
        own = sorted(files, key=lambda file: file.name.startswith(f"{self.name[:-4]}.data/"))
        by_name = {PurePosixPath(file.name).name: file for file in own}
        if not all(f"{name}{suffix}" in by_name for name in names for suffix in (".hdr", ".img")):
            return None
        x, y = (Header.read(by_name[f"{name}.hdr"]).map(by_name[f"{name}.img"]).values for name in names)
        grids = {info.findtext("TIE_POINT_GRID_NAME"): info for info in self.root.iter("Tie_Point_Grid_Info")}
        grid = grids[names[0]]
        rows, columns = (
            float(grid.findtext(f"OFFSET_{axis}", "")) + float(grid.findtext(f"STEP_{axis}", "")) * np.arange(size)
            for axis, size in zip("YX", x.shape, strict=True)
        )
        return Georeference.of_lattice(rows, columns, x, y)
