"""Sentinel-1's raw SAFE products, which are recognised only to be refused."""

import re
from collections.abc import Sequence
from functools import partial
from typing import NoReturn

from feedhorn.errors import BadInput
from feedhorn.io.products.scenes.product import Product, base_name, folder_of, without_suffix
from feedhorn.io.sources.files import File

MEASUREMENT = re.compile(r"s1[a-d]-\w{2,3}-(grd|slc)-[hv]{2}-[\w-]+-\d{3}(-cog)?\.tiff")


def find(files: Sequence[File]) -> list[Product]:
    folders = [folder_of(file.name) for file in files if base_name(file.name).lower() == "manifest.safe"]
    groups = {
        folder: [file for file in files if not folder or file.name.startswith(f"{folder}/")] for folder in folders
    }
    if not groups and (loose := [file for file in files if MEASUREMENT.fullmatch(base_name(file.name))]):
        groups = {loose[0].name: loose}
    return [Product(without_suffix(name), own, partial(_refuse, name)) for name, own in groups.items()]


def _refuse(name: str, *_: object) -> NoReturn:
    raise BadInput(
        f"{name or 'The input'} belongs to a raw Sentinel-1 SAFE product, which is neither calibrated nor "
        "terrain-corrected. Send an analysis-ready scene: OPERA RTC or HyP3 RTC from ASF, an export from Earth Engine, "
        "or what SNAP makes of this product with Calibration and Terrain Correction."
    )
