"""The client's result for zones, and for a map as polygons."""

import html
import json
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from feedhorn.client.saving import Target, save
from feedhorn.io.containers.vectors import geojson, ogr
from feedhorn.io.containers.vectors.helper import run_in_helper
from feedhorn.io.containers.vectors.layer import VectorLayer
from feedhorn.io.writers import polygons
from feedhorn.io.writers.features import FEATURE_FORMATS, write_layer
from feedhorn.scenes.georeference import WGS84
from feedhorn.tasks.polsar import zones

SHOWN_FEATURES = 20


class Features:
    """Vector features, with a dict in `properties` for each.

    `GeoDataFrame.from_features(features, features.crs)` converts them for GeoPandas.
    """

    def __init__(self, layer: VectorLayer, keeps_crs: bool) -> None:
        self._layer, self._keeps_crs = layer, keeps_crs
        self.properties, self.crs = layer.properties, layer.crs

    @classmethod
    def of_zones(cls, content: bytes) -> Self:
        """Read classified zones from the GeoJSON that the service returns."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "zones.geojson")
            path.write_bytes(content)
            layer = run_in_helper(path.name, geojson.read_geojson, zones.LAYER_NAME, path)
        names_crs = b'"crs"' in content[: content.index(b'"features"')]
        return cls(layer if names_crs else replace(layer, crs=WGS84), keeps_crs=True)

    @classmethod
    def of_polygons(cls, content: bytes) -> Self:
        """Read a map's polygons from the GeoPackage that the service returns."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "map.gpkg")
            path.write_bytes(content)
            return cls(run_in_helper(path.name, ogr.read_geopackage, polygons.LAYER_NAME, path, None), keeps_crs=False)

    def save(self, path: Target) -> Path:
        return save(path, {f".{name}": partial(self._encode, name, self._keeps_crs) for name in FEATURE_FORMATS})

    @property
    def __geo_interface__(self) -> dict[str, Any]:
        """The features as GeoJSON, in the coordinates of `crs`."""
        return dict(json.loads(self._encode("geojson", keeps_crs=True, layer=replace(self._layer, crs=None))))

    def __len__(self) -> int:
        return len(self.properties)

    def __repr__(self) -> str:
        return f"Features({len(self):,} in {self.crs or 'no coordinate system'})"

    def _repr_html_(self) -> str:
        shown = self.properties[:SHOWN_FEATURES]
        keys = list(dict.fromkeys(key for properties in shown for key in properties))
        head = "".join(f"<th>{html.escape(key)}</th>" for key in keys)
        rows = ("".join(f"<td>{html.escape(str(row.get(key)))}</td>" for key in keys) for row in shown)
        return f"<table><tr>{head}</tr><tr>{'</tr><tr>'.join(rows)}</tr></table><p>{len(self):,} features</p>"

    def _encode(self, format_: str, keeps_crs: bool, layer: VectorLayer | None = None) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"features.{format_}")
            run_in_helper(path.name, write_layer, layer or self._layer, format_, path, keeps_crs)
            return path.read_bytes()
