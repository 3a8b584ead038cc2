"""ENVI headers, as PolSARpro and SNAP write them beside each raw band."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np
from rasterio.crs import CRS
from rasterio.errors import CRSError, RasterioError
from rasterio.io import MemoryFile

from feedhorn.errors import BadInput
from feedhorn.formats.files import File, read_text
from feedhorn.formats.georeference import Georeference
from feedhorn.radar.tiles import Shape

Value = TypeVar("Value")

FIELD = re.compile(r"^([^=\n]+)=[ \t]*(\{[^{}]*\}|.*)", re.MULTILINE)
DATA_TYPES = {"1": "u1", "2": "i2", "3": "i4", "4": "f4", "5": "f8", "12": "u2", "13": "u4"}
BYTE_ORDERS = {"0": "<", "1": ">"}
GEOREFERENCE_FIELDS = ("map info", "projection info", "coordinate system string", "geo points")
# What PolSARpro writes for a scene with no georeference: unit pixels at the origin of a UTM zone.
PLACEHOLDER = re.compile(r"\{UTM(,1(\.0*)?){2}(,0(\.0*)?){2}(,1(\.0*)?){2},", re.IGNORECASE)


@dataclass(frozen=True)
class Header:
    name: str
    fields: dict[str, str]

    @classmethod
    def read(cls, file: File) -> Self:
        fields = FIELD.findall(read_text(file))
        return cls(file.name, {key.strip().lower(): value.strip() for key, value in fields})

    @property
    def shape(self) -> Shape:
        return self._field("lines", int), self._field("samples", int)

    @property
    def dtype(self) -> np.dtype[np.generic]:
        order = self._field("byte order", BYTE_ORDERS.__getitem__, "0")
        return np.dtype(order + self._field("data type", DATA_TYPES.__getitem__, "4"))

    @property
    def offset(self) -> int:
        return self._field("header offset", lambda text: int(np.uint32(int(text))), "0")

    @property
    def nodata(self) -> float:
        return self._field("data ignore value", float, "0")

    @property
    def scaling(self) -> tuple[float, float]:
        return self._field("data gain values", float, "1"), self._field("data offset values", float, "0")

    @property
    def location(self) -> str:
        """The header's lines about georeference; empty where it has none."""
        fields = {key: self.fields[key] for key in GEOREFERENCE_FIELDS if key in self.fields}
        if PLACEHOLDER.match(fields.get("map info", "").replace(" ", "")):
            fields = {key: value for key, value in fields.items() if key == "geo points"}
        return "".join(f"{key} = {value}\n" for key, value in fields.items())

    def georeference(self) -> Georeference:
        """GDAL knows ENVI's projections and datums, so it is shown those lines alone, on a stand-in raster."""
        header = f"ENVI\nsamples = 2\nlines = 2\nbands = 1\ndata type = 1\n{self.location}"
        try:
            with MemoryFile(bytes(4), filename="band.img") as raster:
                folder = raster.name.split("/")[-2]
                with (
                    MemoryFile(header.encode(), dirname=folder, filename="band.hdr"),
                    raster.open(driver="ENVI") as data,
                ):
                    found = Georeference.of(data)
        except (RasterioError, CRSError, UnicodeDecodeError) as error:
            raise BadInput(f"The map info of {self.name} cannot be read. Correct it or remove it.") from error
        return replace(found, crs=found.crs or CRS.from_epsg(4326)) if found.gcps else found

    def _field(self, key: str, parse: Callable[[str], Value], default: str | None = None) -> Value:
        text = self.fields.get(key, default)
        if text is None:
            raise BadInput(f"{self.name} has no `{key}`. Send the whole ENVI header, or config.txt in its place.")
        try:
            return parse(text.strip("{} \n"))
        except (KeyError, ValueError, OverflowError):
            raise BadInput(
                f"{self.name} has `{key} = {text[:40]}`, which does not fit one band of real values."
            ) from None
