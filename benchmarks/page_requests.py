"""The requests with which the web page shows a stored scene and refits its map, timed without a browser."""

import math
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from typing import Any

import httpx
import numpy as np
import scipy

from feedhorn.core.arrays import Array

VIEW = 8, 5  # tiles across and down, which cover 2048 x 1280 pixels
TILES_AT_ONCE = 4
BRUSH_RADIUS = 5


class OpenScene:
    """`labels` has the classes of the scene's top left corner, from 1, and the scene mirrors that over and over."""

    def __init__(self, http: httpx.Client, description: dict[str, Any], labels: Array) -> None:
        self._http, self.description = http, description
        self._route, self._rng = f"/v1/scenes/{description['id']}", np.random.default_rng(0)
        self._revision = self._call("GET", f"{self._route}/regions").json()["revision"]
        self._labels, self._regions = labels, list[dict[str, Any]]()
        self._classes = np.unique(labels[labels > 0]).tolist()

    def paint(self, dabs: int) -> None:
        """Add so many dabs of the brush for each class, anywhere on the scene."""
        tile, shape = np.array(self._labels.shape), np.array([self.description["height"], self.description["width"]])
        for class_id in self._classes:
            inner = np.argwhere(scipy.ndimage.minimum_filter(self._labels == class_id, 2 * BRUSH_RADIUS + 1))
            places, copies = self._rng.choice(inner, dabs), self._rng.integers(shape // tile, size=(dabs, 2))
            for row, column in (copies * tile + np.where(copies % 2, tile - 1 - places, places)).tolist():
                properties = {"class": str(class_id), "radius": BRUSH_RADIUS}
                geometry = {"type": "Point", "coordinates": [column + 0.5, row + 0.5]}
                self._regions.append({"properties": properties, "geometry": geometry})

    def look(self, level: int, **options: str) -> float:
        """Return the seconds until all tiles of a view are here. Each view lies at a random place."""
        start = time.perf_counter()
        with ThreadPoolExecutor(TILES_AT_ONCE) as pool:
            list(pool.map(lambda route: self._call("GET", route, params=options), self._tiles(level)))
        return time.perf_counter() - start

    def refit(self, level: int) -> tuple[float, float]:
        """Save the regions. Return the seconds until the model is fitted, and until its map of a view is here."""
        start, name = time.perf_counter(), self.description["id"]
        classes = [{"name": str(class_id), "color": f"#0000{class_id:02x}"} for class_id in self._classes]
        document, headers = {"classes": classes, "features": self._regions}, {"if-match": self._revision}
        self._revision = self._call("PUT", f"{self._route}/regions", json=document, headers=headers).json()["revision"]
        options = {"scene": name, "regions": self._revision, "name": name, "overwrite": True}
        model = {"model": name, "version": self._call("POST", "/v1/polsar/fit", params=options).json()["version"]}
        fitted = time.perf_counter() - start
        self._call("GET", f"/v1/models/{name}")
        self._call("GET", f"{self._route}/legend", params=model)
        self.look(level, layer="classes", **model)
        return fitted, time.perf_counter() - start

    def _tiles(self, level: int) -> Iterator[str]:
        ranges = []
        for axis, count in zip(("width", "height"), VIEW, strict=True):
            tiles = math.ceil(self.description[axis] / (self.description["tile_size"] << level))
            first = self._rng.integers(max(tiles - count, 0) + 1)
            ranges.append(range(first, min(first + count, tiles)))
        return (f"{self._route}/tiles/{level}/{x}/{y}" for x, y in product(*ranges))

    def _call(self, method: str, route: str, **arguments: Any) -> httpx.Response:
        return self._http.request(method, route, **arguments).raise_for_status()
