"""The client's results for a scene. Each is read from the service's GeoTIFF, and displays itself in a notebook."""

import base64
import html
import io
import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from feedhorn.client.map_tags import classes_of, update_sidecar
from feedhorn.client.saving import Target, save
from feedhorn.client.xarray_grid import GRID_MAPPING, coordinates_of
from feedhorn.client.xarray_inputs import grid_coordinates
from feedhorn.core.arrays import Array, Floats, Labels
from feedhorn.io.containers import gdal
from feedhorn.io.sources.files import MemoryFile
from feedhorn.io.writers.band_picture import band_colours
from feedhorn.io.writers.encoding import npy_bytes, png_bytes
from feedhorn.io.writers.label_map import NODATA, LabelMap
from feedhorn.io.writers.png import label_picture, write_png
from feedhorn.radar.scenes.decompositions import stretch_of
from feedhorn.scenes.georeference import Georeference
from feedhorn.tasks.polsar.legend import Legend, summarise

if TYPE_CHECKING:
    from xarray import DataArray

SHOWN_SIDE = 1200


class _Raster:
    def __init__(self, geotiff: bytes, scene: object = None) -> None:
        """Read the GeoTIFF. `scene` is the input, whose coordinates `to_xarray` reuses."""
        self._geotiff, self._source_grid = geotiff, grid_coordinates(scene)
        with gdal.open_content(MemoryFile("the reply", geotiff), "GTiff") as dataset:
            self._values: Array = dataset.read()
            self._names, self._tags = dataset.descriptions, dataset.tags() | dataset.tags(1)
            self._classes = classes_of(dataset)
            self._place = Georeference.of(dataset)
        self.crs, self.transform = self._place.crs, self._place.transform

    @property
    def _shown(self) -> Array:
        step = math.ceil(max(self._values.shape[1:]) / SHOWN_SIDE)
        return self._values[:, ::step, ::step]

    def _save(self, target: Target, encoders: Mapping[str, Callable[[], bytes | str]]) -> Path:
        path = save(target, {".tif": lambda: self._geotiff, **encoders})
        if path.suffix.lower() in (".tif", ".tiff"):
            update_sidecar(path)
        return path

    def _as_xarray(self) -> DataArray:
        """Wrap the values, bands first, without copying them."""
        import xarray

        coordinates = coordinates_of(self._place, self._values.shape[1:], self._source_grid)
        array = xarray.DataArray(self._values, {"band": list(self._names), **coordinates}, ("band", "y", "x"))
        if GRID_MAPPING in coordinates:
            array.encoding["grid_mapping"] = GRID_MAPPING
        return array


class SceneMap(_Raster):
    @property
    def labels(self) -> Labels:
        """Class ids, with 0 for nodata."""
        return np.asarray(self._values[0])

    @cached_property
    def legend(self) -> Legend:
        """Each class's name, colour and area, and the familiar share."""
        return summarise(self._map(self.labels), self._tags["MODEL"])

    def save(self, path: Target) -> Path:
        """Save the map as .tif, .png or .npy, or its legend as .json.

        A GeoTIFF gets an .aux.xml beside it, from which any release of QGIS takes the classes' names.
        """
        return self._save(
            path,
            {
                ".png": self._png,
                ".npy": lambda: npy_bytes(self.labels),
                ".json": lambda: self.legend.model_dump_json(indent=2),
            },
        )

    def to_xarray(self) -> DataArray:
        """Return the labels with their coordinates and CRS, and the classes as CF flags."""
        array = self._as_xarray().isel(band=0, drop=True)
        array.name = "classes"
        array.attrs = {
            "_FillValue": np.uint8(NODATA),
            "model": self._tags["MODEL"],
            "flag_values": np.array([entry.id for entry in self._classes], np.uint8),
            "flag_meanings": " ".join("_".join(entry.name.split()) for entry in self._classes),
            "flag_colors": " ".join(entry.color for entry in self._classes),
        }
        return array

    def __repr__(self) -> str:
        return "SceneMap({} x {} pixels by {})".format(*self.labels.shape, self._tags["MODEL"])

    def _repr_png_(self) -> bytes:
        return png_bytes(label_picture(self._map(self._shown[0].copy())))

    def _repr_html_(self) -> str:
        entries = (
            f'<span style="color:{entry.color}">&#9632;</span>&nbsp;{html.escape(entry.name)} {entry.share:.1%}'
            for entry in self.legend.classes
        )
        familiar = self.legend.familiar_share
        note = "" if familiar is None else f"<br>{familiar:.0%} of the scene resembles the model's training data."
        picture = base64.b64encode(self._repr_png_()).decode()
        return f'<img src="data:image/png;base64,{picture}"><p>{" &emsp;".join(entries)}{note}</p>'

    def _map(self, labels: Labels) -> LabelMap:
        familiar = self._tags.get("FAMILIAR_SHARE")
        return LabelMap(labels, self._classes, self._place, familiar and float(familiar))

    def _png(self) -> bytes:
        notes = {"MODEL": self.legend.model, "LEGEND": self.legend.model_dump_json(ensure_ascii=True)}
        write_png(replace(self._map(self.labels), notes=notes), content := io.BytesIO())
        return content.getvalue()


class Bands(_Raster):
    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self._names)

    @property
    def values(self) -> Floats:
        """The (bands, rows, columns) values, with NaN for nodata."""
        return self._values

    def __getitem__(self, name: str) -> Floats:
        return dict(zip(self.names, self.values, strict=True))[name]  # type: ignore[no-any-return]

    def save(self, path: Target) -> Path:
        encoders = {".npy": lambda: npy_bytes(self.values), ".png": lambda: self._picture(self.values)}
        return self._save(path, encoders)

    def to_xarray(self) -> DataArray:
        """Return the values with their coordinates and CRS. The coordinate `band` holds the names."""
        array = self._as_xarray()
        array.attrs = {"_FillValue": np.float32(np.nan), "long_name": self.names}
        return array

    def __repr__(self) -> str:
        return "{}({}; {} x {} pixels)".format(type(self).__name__, ", ".join(self.names), *self.values.shape[1:])

    def _repr_png_(self) -> bytes:
        return self._picture(self._shown)

    def _picture(self, values: Floats) -> bytes:
        """Draw the first three bands in colour, or the first in grey if there are fewer."""
        count = 3 if len(values) >= 3 else 1
        colours_of = band_colours(values[:count], [stretch_of(name) for name in self.names[:count]])
        return png_bytes(Image.fromarray(colours_of((slice(None), slice(None)))))


class Scores(Bands):
    """The confidence, the familiarity, or each class's probability. A picture has 0 in black and 1 in white."""

    def _repr_html_(self) -> str:
        step = math.ceil(math.sqrt(len(self.names)))  # so that all the pictures together are as large as one
        figures = "".join(
            f'<figure style="margin:0"><img src="data:image/png;base64,{base64.b64encode(_grey(band)).decode()}">'
            f"<figcaption>{html.escape(name)}</figcaption></figure>"
            for name, band in zip(self.names, self._shown[:, ::step, ::step], strict=True)
        )
        return f'<div style="display:flex;flex-wrap:wrap;gap:1em">{figures}</div><p>Black is 0, and white is 1.</p>'

    def _picture(self, values: Floats) -> bytes:
        """Draw the highest value at each pixel in grey."""
        return _grey(values.max(axis=0))


def _grey(shares: Floats) -> bytes:
    return png_bytes(Image.fromarray(band_colours(shares[None], [(0, 1)])((slice(None), slice(None)))))
