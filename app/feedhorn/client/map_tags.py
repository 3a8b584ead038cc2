"""The classes that a map's GeoTIFF states, and the sidecar in which older releases of GDAL and QGIS look for them."""

import json
from pathlib import Path

import rasterio

from feedhorn.bundles.manifest import Class
from feedhorn.io.containers import gdal
from feedhorn.io.writers.class_names import sidecar


def classes_of(dataset: rasterio.DatasetReader) -> list[Class]:
    """Read the classes from a map's tags. Any other raster has none."""
    tags = dataset.tags(1)
    ids = sorted(int(key.removeprefix("CLASS_")) for key in tags if key.startswith("CLASS_"))
    colours = dataset.colormap(1) if ids else {}
    return [
        Class(
            id=id_,
            name=tags[f"CLASS_{id_}"],
            color=f"#{bytes(colours[id_][:3]).hex()}",
            code=json.loads(tags.get(f"CODE_{id_}", str(id_))),
        )
        for id_ in ids
    ]


def update_sidecar(path: Path) -> None:
    """Remove any old .aux.xml beside the GeoTIFF at `path`, and write a new one if the GeoTIFF is a map."""
    with gdal.open_raster(path, "GTiff", path.name) as dataset:
        classes = classes_of(dataset)
    beside = path.with_name(f"{path.name}.aux.xml")
    beside.unlink(missing_ok=True)
    if classes:
        beside.write_bytes(sidecar(classes))
