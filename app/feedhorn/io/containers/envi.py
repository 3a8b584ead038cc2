"""Raw rasters with ENVI headers, as ENVI, PolSARpro and SNAP write them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from rasterio.errors import CRSError, RasterioError
from rasterio.io import MemoryFile

from feedhorn.core.arrays import Array
from feedhorn.core.tiles import Shape
from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput
from feedhorn.io.containers.raster import Raster
from feedhorn.io.sources.files import File, read_text
from feedhorn.scenes.georeference import WGS84, Georeference
from feedhorn.scenes.stored import Band

FIELD = re.compile(r"^([^=\n]+)=[ \t]*(\{[^{}]*\}|.*)", re.MULTILINE)
DATA_TYPES = {"1": "u1", "2": "i2", "3": "i4", "4": "f4", "5": "f8", "6": "c8", "9": "c16", "12": "u2", "13": "u4"}
BYTE_ORDERS = {"0": "<", "1": ">"}
INTERLEAVES = {"bsq": (0, 1, 2), "bil": (1, 0, 2), "bip": (1, 2, 0)}  # the stored order of bands, rows and columns
MAX_BANDS = 4096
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

    @classmethod
    def plain(cls, source: str, shape: Shape, is_complex: bool = False, is_big_endian: bool = False) -> Self:
        """Make the header of one single-precision band. `source` names what gave its size, for error messages."""
        fields = {
            "lines": str(shape[0]),
            "samples": str(shape[1]),
            "data type": "6" if is_complex else "4",
            "byte order": "1" if is_big_endian else "0",
        }
        return cls(source, fields)

    @property
    def shape(self) -> Shape:
        return self._field("lines", int), self._field("samples", int)

    @property
    def dtype(self) -> np.dtype[np.generic]:
        order = self._field("byte order", BYTE_ORDERS.__getitem__, "0")
        return np.dtype(order + self._field("data type", DATA_TYPES.__getitem__, "4"))

    @property
    def offset(self) -> int:
        return self._field("header offset", _integer_in(range(2**32)), "0")

    @property
    def nodata(self) -> float:
        return self._field("data ignore value", float, "0")

    @property
    def count(self) -> int:
        """The number of bands."""
        return self._field("bands", _integer_in(range(1, MAX_BANDS + 1)), "1")

    @property
    def location(self) -> str:
        """The header's georeference lines, or an empty string if it has none."""
        fields = {key: self.fields[key] for key in GEOREFERENCE_FIELDS if key in self.fields}
        if PLACEHOLDER.match(fields.get("map info", "").replace(" ", "")):
            fields = {key: value for key, value in fields.items() if key == "geo points"}
        return "".join(f"{key} = {value}\n" for key, value in fields.items())

    def check_size(self, file: File) -> None:
        height, width = self.shape
        expected = self.offset + self.count * height * width * self.dtype.itemsize
        if file.size != expected:
            raise BadInput(
                f"{file.name} is too {'short' if file.size < expected else 'long'}: it has {file.size:,} bytes, and "
                f"{self.count} band(s) of {height} x {width} {self.dtype.name} values ({self.name}) take {expected:,}. "
                "Copy the file again, or correct the size."
            )

    def map(self, file: File) -> Array:
        """Memory-map the file's values as (bands, rows, columns)."""
        self.check_size(file)
        axes = self._field("interleave", lambda text: INTERLEAVES[text.lower()], "bsq")
        stored_shape = tuple((self.count, *self.shape)[axis] for axis in axes)
        values = np.memmap(file.fetch(), self.dtype, "r", self.offset, stored_shape)
        return np.asarray(values).transpose(np.argsort(axes))

    def raster(self, file: File, georeference: Georeference | None = None) -> Raster:
        def load(indexes: Sequence[int], _: Workspace) -> list[Band]:
            values = self.map(file)
            gains = self._for_each_band("data gain values", float, "1")
            offsets = self._for_each_band("data offset values", float, "0")
            return [Band(values[index], self.nodata, gains[index], offsets[index]) for index in indexes]

        if georeference is None:
            georeference = self.georeference() if self.location else Georeference()
        names = self._for_each_band("band names", str.strip, "")
        return Raster(
            file.name, self.shape, self.dtype, names, load, georeference, self.fields.get("acquisition time", "")
        )

    def georeference(self) -> Georeference:
        """Have GDAL, which knows ENVI's projections and datums, parse the georeference lines on a dummy raster."""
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
        return replace(found, crs=found.crs or WGS84) if found.gcps else found

    def _for_each_band[Value](self, key: str, parse: Callable[[str], Value], default: str) -> list[Value]:
        values = self._field(key, lambda text: [parse(item) for item in text.split(",")], default)
        return values if len(values) == self.count else [parse(default)] * self.count

    def _field[Value](self, key: str, parse: Callable[[str], Value], default: str | None = None) -> Value:
        text = self.fields.get(key, default)
        if text is None:
            raise BadInput(f"{self.name} has no `{key}`. Send the whole ENVI header, or config.txt in its place.")
        try:
            return parse(text.strip("{} \n"))
        except KeyError, ValueError:
            raise BadInput(f"{self.name} has `{key} = {text[:40]}`, which is not valid for a numeric raster.") from None


def header_names(name: str) -> list[str]:
    """Return the names that the header of the raster `name` may have."""
    return [f"{name}.hdr", re.sub(r"\.\w*$", "", name) + ".hdr"]


def _integer_in(allowed: range) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if int(text) not in allowed:
            raise ValueError("out of range")
        return int(text)

    return parse
