"""What the client gives for a PolSAR scene. Each is read from the service's GeoTIFF, and shows in a notebook."""

import base64
import html
import math
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

from feedhorn.bundles.manifest import Class
from feedhorn.client.saving import Target, save
from feedhorn.core.arrays import Array, Floats, Labels
from feedhorn.io.containers import gdal
from feedhorn.io.sources.files import MemoryFile
from feedhorn.io.writers.band_picture import band_colours
from feedhorn.io.writers.encoding import npy_bytes, png_bytes
from feedhorn.io.writers.label_map import LabelMap
from feedhorn.io.writers.png import label_picture
from feedhorn.radar.scenes.decompositions import stretch_of
from feedhorn.scenes.georeference import Georeference
from feedhorn.tasks.polsar.legend import Legend, summarise

SHOWN_SIDE = 1200


class _Raster:
    def __init__(self, geotiff: bytes) -> None:
        self._geotiff = geotiff
        with gdal.open_content(MemoryFile("the reply", geotiff), "GTiff") as dataset:
            self._values: Array = dataset.read()
            self._names, self._tags = dataset.descriptions, dataset.tags() | dataset.tags(1)
            self._colours = dataset.colormap(1) if dataset.dtypes[0] == "uint8" else {}
            self._place = Georeference.of(dataset)
        self.crs, self.transform = self._place.crs, self._place.transform

    @property
    def _shown(self) -> Array:
        step = math.ceil(max(self._values.shape[1:]) / SHOWN_SIDE)
        return self._values[:, ::step, ::step]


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
        return save(
            path,
            {
                ".tif": lambda: self._geotiff,
                ".png": lambda: png_bytes(label_picture(self._map(self.labels))),
                ".npy": lambda: npy_bytes(self.labels),
                ".json": lambda: self.legend.model_dump_json(indent=2),
            },
        )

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
        names = {int(key[6:]): name for key, name in self._tags.items() if key.startswith("CLASS_")}
        classes = [
            Class(id=id_, name=names[id_], color=f"#{bytes(self._colours[id_][:3]).hex()}") for id_ in sorted(names)
        ]
        familiar = self._tags.get("FAMILIAR_SHARE")
        return LabelMap(labels, classes, self._place, familiar and float(familiar))


class Bands(_Raster):
    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self._names)

    @property
    def values(self) -> Floats:
        """Bands first, with NaN for nodata."""
        return self._values

    def __getitem__(self, name: str) -> Floats:
        return dict(zip(self.names, self.values, strict=True))[name]  # type: ignore[no-any-return]

    def save(self, path: Target) -> Path:
        encoders = {".npy": lambda: npy_bytes(self.values), ".png": lambda: self._picture(self.values)}
        return save(path, {".tif": lambda: self._geotiff, **encoders})

    def __repr__(self) -> str:
        return "Bands({}; {} x {} pixels)".format(", ".join(self.names), *self.values.shape[1:])

    def _repr_png_(self) -> bytes:
        return self._picture(self._shown)

    def _picture(self, values: Floats) -> bytes:
        """Of the first three bands, or the first."""
        count = 3 if len(values) >= 3 else 1
        colours_of = band_colours(values[:count], [stretch_of(name) for name in self.names[:count]])
        return png_bytes(Image.fromarray(colours_of((slice(None), slice(None)))))
