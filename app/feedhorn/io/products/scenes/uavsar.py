"""UAVSAR's polarimetric products: raw .mlc, .grd or .slc files, described by an .ann annotation."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from rasterio import Affine, warp
from rasterio.crs import CRS

from feedhorn.core.tiles import Shape
from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput
from feedhorn.io.containers import gdal
from feedhorn.io.containers.damage import reporting_damage
from feedhorn.io.containers.envi import Header
from feedhorn.io.products.scenes.assembly import assemble
from feedhorn.io.products.scenes.names import POLARISATION, without_layer
from feedhorn.io.products.scenes.product import Product, SceneRequest, base_name, folder_of, stem_of
from feedhorn.io.products.scenes.selection import is_power
from feedhorn.io.sources.files import File, read_text
from feedhorn.scenes.georeference import KNOTS, WGS84, Georeference
from feedhorn.scenes.stored import StoredScene

SECTIONS = {"grd": "grd_pwr", "mlc": "mlc_pwr", "slc": "slc_mag"}  # each product's section of the annotation
SEGMENT = re.compile(r"_s(\d+_\d+x\d+)\.slc$")  # a stack's files name their segment and looks
FLIGHT_DATE = re.compile(r"_(\d{6})_[LP]\d{3}")
# a stack's names for these fields
PEG = {"Peg Latitude": "set_plat", "Peg Longitude": "set_plon", "Peg Heading": "set_phdg"}
FIELD = re.compile(r"^([^;=(\n]+)(?:\([^)\n]*\)[ \t]*)?=([^;\n]*)", re.MULTILINE)  # key (unit) = value ; comment


@dataclass(frozen=True)
class _Annotation:
    name: str
    fields: dict[str, str]

    def number(self, key: str) -> float:
        try:
            return float(np.asarray_chkfinite(float(self.fields[key])))
        except KeyError, ValueError:
            raise BadInput(f"{self.name} gives no number for `{key}`. Send the product's whole annotation.") from None


def find(files: Sequence[File]) -> list[Product]:
    """Group files by flight: their names differ only in the channels. Its .grd, .mlc and .slc are one product."""
    flights: defaultdict[str, list[File]] = defaultdict(list)
    for file in filter(_kind_of, files):
        start, end = _layer_in(file).span()
        stem = stem_of(file.name)
        flights["/".join(filter(None, (folder_of(file.name), stem[:start] + stem[end:])))].append(file)
    annotations = [file for file in files if file.name.lower().endswith(".ann")]
    return [Product(name, [*own, *annotations], partial(_open, own, annotations)) for name, own in flights.items()]


def companions(path: Path) -> list[Path]:
    if path.suffix != ".ann":
        return []
    listed, flight = path.read_text(errors="replace").split(), without_layer(path.stem)
    return [
        other
        for other in sorted(path.parent.iterdir())
        if other.name in listed
        or (
            other.suffix in (".ann", ".slc")
            and without_layer(SEGMENT.sub("", other.name).removesuffix(".ann")) == flight
        )
    ]


def _kind_of(file: File) -> str | None:
    suffix = file.name.lower().rpartition(".")[2]
    return suffix if suffix in SECTIONS and POLARISATION.search(stem_of(file.name)) else None


def _layer_in(file: File) -> re.Match[str]:
    return [*POLARISATION.finditer(stem_of(file.name))][-1]


def _open(
    files: Sequence[File], annotations: Sequence[File], request: SceneRequest, workspace: Workspace
) -> list[StoredScene]:
    kind = request.choose(sorted({str(_kind_of(file)) for file in files}), "the products")
    files = [file for file in files if _kind_of(file) == kind]
    segment = SEGMENT.search(files[0].name)
    section = f"slc_{segment[1]}_mag" if segment else SECTIONS[kind]
    annotation = _annotation_of(files[0], annotations)
    shape = int(annotation.number(f"{section}.set_rows")), int(annotation.number(f"{section}.set_cols"))
    workspace.check_shape(shape)
    georeference = _grid(annotation, section) if kind == "grd" else _flight_track(annotation, section, shape)
    is_big_endian = annotation.fields.get("val_endi", "").startswith("BIG")
    rasters = []
    for file in files:
        term, flown = _layer_in(file)["term"].upper(), FLIGHT_DATE.search(file.name)
        raster = Header.plain(annotation.name, shape, not is_power(term), is_big_endian).raster(file, georeference)
        rasters.append(replace(raster, band_names=[term], time=f"20{flown[1]}" if flown else ""))
    return assemble(rasters, replace(request, variable=None), workspace)


def _annotation_of(layer: File, files: Sequence[File]) -> _Annotation:
    texts = {file.name: read_text(file) for file in files}
    if len(texts) > 1:
        texts = {
            name: text
            for name, text in texts.items()
            if base_name(layer.name) in text or _is_named_after(layer.name, name)
        }
    if not texts:
        raise BadInput(f"The size of {layer.name} is unknown. Send the product's .ann file with it.")
    name, text = texts.popitem()
    return _Annotation(name, {PEG.get(key.strip(), key.strip()): value.strip() for key, value in FIELD.findall(text)})


def _is_named_after(layer: str, annotation: str) -> bool:
    """Return whether `layer` is a segment of the stack's channel that `annotation` describes."""
    return base_name(layer).startswith(f"{stem_of(annotation)}_s")


def _grid(annotation: _Annotation, section: str) -> Georeference:
    top, left, down, across = _spacing(annotation, section)
    return Georeference(WGS84, Affine(across, 0, left - across / 2, 0, down, top - down / 2))


def _flight_track(annotation: _Annotation, section: str, shape: Shape) -> Georeference:
    """Compute control points on level ground. The annotation's "corners" are those of the map, not of the raster."""
    if not {"set_phdg", f"{section}.row_addr"} <= annotation.fields.keys():
        return Georeference()
    start, near, along_step, range_step = _spacing(annotation, section)
    rows, columns = (np.linspace(0, size - 1, KNOTS) for size in shape)
    altitude = annotation.number("Global Average Altitude") - annotation.number("Global Average Terrain Height")
    if near < altitude:  # older annotations give the first pixel's distance from the track; the step is slant in all
        near = math.hypot(near, altitude)
    ranges = np.sqrt(((near + range_step * columns) ** 2 - altitude**2).clip(0))
    side = -1 if annotation.fields.get("Look Direction", "Left").lower() == "left" else 1
    heading = np.exp(1j * np.radians(annotation.number("set_phdg")))
    offsets = heading * ((start + along_step * rows)[:, None] + 1j * side * ranges)  # north + i east of the peg
    with reporting_damage(annotation.name), gdal.environment():
        peg = CRS(proj="aeqd", lat_0=annotation.number("set_plat"), lon_0=annotation.number("set_plon"), datum="WGS84")
        x, y = np.reshape(warp.transform(peg, WGS84, offsets.imag.ravel(), offsets.real.ravel()), (2, KNOTS, KNOTS))
    return Georeference.of_lattice(rows + 0.5, columns + 0.5, x, y)


def _spacing(annotation: _Annotation, section: str) -> list[float]:
    """Return the position of the first pixel's centre, and the steps to the next row and column."""
    return [annotation.number(f"{section}.{key}") for key in ("row_addr", "col_addr", "row_mult", "col_mult")]
