"""SNAP's BEAM-DIMAP: NAME.dim, an XML document about the ENVI bands in NAME.data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self
from xml.etree import ElementTree

import numpy as np
from rasterio import Affine
from rasterio.crs import CRS

from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput
from feedhorn.io.containers import gdal
from feedhorn.io.containers.damage import reporting_damage
from feedhorn.io.containers.envi import Header
from feedhorn.io.containers.raster import Raster
from feedhorn.io.products.scenes.assembly import assemble
from feedhorn.io.products.scenes.names import date_in, layer_name
from feedhorn.io.products.scenes.product import Likelihood, Product, SceneRequest, base_name, folder_of, stem_of
from feedhorn.io.products.scenes.rasters import by_lower_name, header_of
from feedhorn.io.sources.files import File, in_memory
from feedhorn.scenes.georeference import Georeference
from feedhorn.scenes.stored import Band, StoredScene

MAX_BYTES = 2**26
NO_BANDS = "The .dim came without radar bands. Send it with its .data folder, holding intensities, a matrix or an SLC."
# the channel order of SNAP's C2 matrices; for VV and VH, the cross-polar channel comes first
C2_CHANNELS = (("VH", "VV"), ("HH", "HV"), ("HH", "VV"))


def find(files: Sequence[File]) -> list[Product]:
    products = []
    for document in (file for file in files if file.name.lower().endswith(".dim")):
        own = [file for file in files if file.name.startswith(f"{document.name[:-4]}.data/")]
        own = own or _sent_without_folder(document, files)
        has_layers = any(layer_name(stem_of(file.name)) for file in own)
        likelihood = partial(Likelihood, Likelihood.CERTAIN if has_layers else Likelihood.UNLIKELY)
        products.append(Product(document.name[:-4], [document, *own], partial(_open, document, own), likelihood))
    return products


def companions(path: Path) -> list[Path]:
    data = path.with_suffix(".data")
    return [data] if path.suffix == ".dim" and data.is_dir() else []


def _sent_without_folder(document: File, files: Sequence[File]) -> list[File]:
    """Return the files beside a .dim that it names, since a multipart upload often loses the .data folder."""
    beside = [file for file in files if folder_of(file.name) == folder_of(document.name)]
    if not any(file.name.lower().endswith(".img") for file in beside):
        return []
    root = Dimap.read(document).root
    names = {element.text for tag in ("BAND_NAME", "TIE_POINT_GRID_NAME") for element in root.iter(tag)}
    return [file for file in beside if file.name.lower().endswith((".img", ".hdr")) and stem_of(file.name) in names]


def _open(document: File, files: Sequence[File], request: SceneRequest, workspace: Workspace) -> list[StoredScene]:
    by_name = by_lower_name(files)
    bands = [file for file in files if file.name.lower().endswith(".img") and layer_name(stem_of(file.name))]
    if not bands:
        raise BadInput(NO_BANDS)
    dimap = Dimap.read(document)
    georeference, rasters = dimap.georeference(files), []
    for band in bands:
        if not (header := header_of(band, by_name)):
            raise BadInput(f"{band.name} came without its .hdr file. Send the whole .data folder.")
        rasters.append(dimap.describe(Header.read(header).raster(band, georeference)))
    return assemble(rasters, request, workspace, dimap.channels())


@dataclass(frozen=True)
class Dimap:
    """A parsed .dim document. Its paths are never opened: files are looked up by name among those that were sent."""

    name: str
    root: ElementTree.Element

    @classmethod
    def read(cls, file: File) -> Self:
        document = in_memory(file, MAX_BYTES, "for a .dim file. Send the .data folder alone.")
        with reporting_damage(document.name):
            return cls(document.name, ElementTree.fromstring(document.content))

    def describe(self, raster: Raster) -> Raster:
        """Return a one-band raster with the name, nodata value, unit and date that the document declares for it."""
        name = stem_of(raster.name)
        infos = self.root.iterfind("Image_Interpretation/Spectral_Band_Info")
        info = next((info for info in infos if info.findtext("BAND_NAME") == name), ElementTree.Element("none"))
        with reporting_damage(self.name):
            has_nodata = info.findtext("NO_DATA_VALUE_USED") == "true"
            nodata = float(info.findtext("NO_DATA_VALUE", "0")) if has_nodata else None

        def load(indexes: Sequence[int], workspace: Workspace) -> list[Band]:
            unit = info.findtext("PHYSICAL_UNIT", "")
            return [replace(band, nodata=nodata, unit=unit) for band in raster.load(indexes, workspace)]

        time = date_in(base_name(self.name)) or self.root.findtext("Production/PRODUCT_SCENE_RASTER_START_TIME", "")
        return replace(raster, band_names=[name], load=load, time=time)

    def channels(self) -> tuple[str, ...]:
        """Return the two channels of a C2, or an empty tuple if the metadata do not state two."""
        stated = {self.root.findtext(f".//MDATTR[@name='mds{number}_tx_rx_polar']") for number in (1, 2, 3)}
        return next((pair for pair in C2_CHANNELS if set(pair) == stated & {"HH", "HV", "VH", "VV"}), ())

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
        by_name = {base_name(file.name): file for file in files}
        if not all(f"{name}{suffix}" in by_name for name in names for suffix in (".hdr", ".img")):
            return None
        x, y = (Header.read(by_name[f"{name}.hdr"]).map(by_name[f"{name}.img"])[0] for name in names)
        grids = {info.findtext("TIE_POINT_GRID_NAME"): info for info in self.root.iter("Tie_Point_Grid_Info")}
        grid = grids[names[0]]
        rows, columns = (
            float(grid.findtext(f"OFFSET_{axis}", "")) + float(grid.findtext(f"STEP_{axis}", "")) * np.arange(size)
            for axis, size in zip("YX", x.shape, strict=True)
        )
        return Georeference.of_lattice(rows, columns, x, y)
