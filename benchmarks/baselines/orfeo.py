"""Orfeo ToolBox's random forest and majority filter, from Debian's `otb-bin`. Its features are made for it, untimed."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import rasterio

from feedhorn.core.arrays import Floats, Labels

TREES, TRAINING_PIXELS, MAJORITY_RADIUS = 50, 6000, 4
CRS, GRID = "EPSG:32631", rasterio.Affine(10, 0, 300_000, 0, -10, 5_800_000)


def is_installed() -> bool:
    return bool(shutil.which("otbcli_ImageClassifier"))


class Orfeo:
    """Learns from (bands, H, W) features and labels of their top left part. Its files go to `folder`."""

    def __init__(self, features: Floats, labels: Labels, folder: Path) -> None:
        self._image, self._points, self._model, self._map = (
            str(folder / name) for name in ("features.tif", "points.json", "forest", "map.tif")
        )
        count, height, width = features.shape
        with rasterio.open(self._image, "w", "GTiff", width, height, count, CRS, GRID, "float32") as image:
            image.write(features)
        codes, rng = np.unique(labels[labels > 0]).tolist(), np.random.default_rng(0)
        points = [
            {
                "type": "Feature",
                "properties": {"code": code},
                "geometry": {"type": "Point", "coordinates": GRID * (column + 0.5, row + 0.5)},
            }
            for code in codes
            for row, column in rng.permutation(np.argwhere(labels == code))[: TRAINING_PIXELS // len(codes)].tolist()
        ]
        layer = {"type": "FeatureCollection", "crs": {"type": "name", "properties": {"name": CRS}}, "features": points}
        Path(self._points).write_text(json.dumps(layer), "utf-8")

    def train(self) -> None:
        files = ["-io.il", self._image, "-io.vd", self._points, "-io.out", self._model]
        forest = ["-classifier", "rf", "-classifier.rf.nbtrees", str(TREES)]
        _run("TrainImagesClassifier", *files, "-sample.vfn", "code", "-sample.vtr", "0", *forest)

    def classify(self) -> None:
        _run("ImageClassifier", "-in", self._image, "-model", self._model, "-out", self._map, "uint8")
        files = ["-io.in", self._map, "-io.out", f"{self._map}.tif"]
        _run("ClassificationMapRegularization", *files, "-ip.radius", str(MAJORITY_RADIUS))


def _run(application: str, *arguments: str) -> None:
    subprocess.run([f"otbcli_{application}", *arguments], check=True, capture_output=True)
