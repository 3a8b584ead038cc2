"""UAVSAR's polarimetric products: raw .mlc, .grd or .slc files, described by an .ann annotation."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np
from rasterio import Affine, warp
from rasterio.crs import CRS

from feedhorn.core.tiles import Shape
from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput
from feedhorn.io.containers import gdal
from feedhorn.io.containers.damage import reporting_damage
from feedhorn.io.containers.envi import Header
from feedhorn.io.products.scenes.element_files import choose_folder
from feedhorn.io.products.scenes.elements import POLARISATION, layer_name
from feedhorn.io.sources.files import File, read_text
from feedhorn.scenes.georeference import KNOTS, WGS84, Georeference
from feedhorn.scenes.scene import Scene, SceneRequest

SECTIONS = {"grd": "grd_pwr", "mlc": "mlc_pwr", "slc": "slc_mag"}  # of the annotation, by product
FIELD = re.compile(r"^([^;=(\n]+)(?:\([^)\n]*\)[ \t]*)?=([^;\n]*)", re.MULTILINE)  # key (unit) = value ; comment


@dataclass(frozen=True)
class _Annotation:
    name: str
    fields: dict[str, str]

    def number(self, key: str) -> float:
        try:
            return float(np.asarray_chkfinite(float(self.fields[key])))
        except (KeyError, ValueError):
            raise BadInput(f"{self.name} gives no number for `{key}`. Send the product's whole annotation.") from None


def product_of(file: File) -> str | None:
    path = PurePosixPath(file.name.lower())
    return path.suffix[1:] if path.suffix[1:] in SECTIONS and POLARISATION.search(path.stem) else None


def open_uavsar(files: Sequence[File], workspace: Workspace, request: SceneRequest) -> Scene:
    product = request.choose(sorted(set(filter(None, map(product_of, files)))), "the products")
    folder = choose_folder([file for file in files if product_of(file) == product], _layer_of, None)
    annotation, section = _annotation_of(folder.layers[0], files), SECTIONS[product]
    shape = int(annotation.number(f"{section}.set_rows")), int(annotation.number(f"{section}.set_cols"))
    workspace.check_shape(shape)
    complex_layers = {folder.files[index].name for index, part in folder.selection.sources if part}
    is_big_endian = annotation.fields.get("val_endi", "").startswith("BIG")
    bands = workspace.threads.map(
        lambda file: Header.plain(annotation.name, shape, file.name in complex_layers, is_big_endian).map(file),
        folder.layers,
    )
    georeference = _grid(annotation, section) if product == "grd" else _flight_track(annotation, section, shape)
    return folder.selection.scene(bands, georeference)


def _layer_of(file: File) -> str | None:
    return layer_name([*POLARISATION.finditer(PurePosixPath(file.name).stem)][-1][0])


def _annotation_of(layer: File, files: Sequence[File]) -> _Annotation:
    texts = {file.name: read_text(file) for file in files if file.name.lower().endswith(".ann")}
    if len(texts) > 1:
        texts = {name: text for name, text in texts.items() if PurePosixPath(layer.name).name in text}
    if not texts:
        raise BadInput(f"Nothing gives the size of {layer.name}. Send the product's .ann file with it.")
    name, text = texts.popitem()
    return _Annotation(name, {key.strip(): value.strip() for key, value in FIELD.findall(text)})


def _grid(annotation: _Annotation, section: str) -> Georeference:
    top, left, down, across = _spacing(annotation, section)
    return Georeference(WGS84, Affine(across, 0, left - across / 2, 0, down, top - down / 2))


def _flight_track(annotation: _Annotation, section: str, shape: Shape) -> Georeference:
    """Control points on level ground. The annotation's "corners" are the map's, and not those of the raster."""
    if "set_phdg" not in annotation.fields:
        return Georeference()
    start, near, along_step, range_step = _spacing(annotation, section)
    rows, columns = (np.linspace(0, size - 1, KNOTS) for size in shape)
    altitude = annotation.number("Global Average Altitude") - annotation.number("Global Average Terrain Height")
    ranges = near + range_step * columns
    if near > altitude:  # a slant range; older annotations give the distance from the track
        ranges = np.sqrt((ranges**2 - altitude**2).clip(0))
    side = -1 if annotation.fields.get("Look Direction", "Left").lower() == "left" else 1
    heading = np.exp(1j * np.radians(annotation.number("set_phdg")))
    offsets = heading * ((start + along_step * rows)[:, None] + 1j * side * ranges)  # north + i east of the peg
    with reporting_damage(annotation.name), gdal.environment():
        peg = CRS(proj="aeqd", lat_0=annotation.number("set_plat"), lon_0=annotation.number("set_plon"), datum="WGS84")
        x, y = np.reshape(warp.transform(peg, WGS84, offsets.imag.ravel(), offsets.real.ravel()), (2, KNOTS, KNOTS))
    return Georeference.of_lattice(rows + 0.5, columns + 0.5, x, y)


def _spacing(annotation: _Annotation, section: str) -> list[float]:
    """Where the centre of the first pixel lies, and the steps to the next row and column."""
    return [annotation.number(f"{section}.{key}") for key in ("row_addr", "col_addr", "row_mult", "col_mult")]
