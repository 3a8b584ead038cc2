"""JAXA's yearly PALSAR mosaics: a file of amplitudes for each channel of a tile, and a mask."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput
from feedhorn.io.products.scenes.assembly import assemble
from feedhorn.io.products.scenes.product import Product, SceneRequest
from feedhorn.io.products.scenes.rasters import by_lower_name, is_raster, open_raster
from feedhorn.io.sources.files import File
from feedhorn.scenes.stored import StoredScene

NAME = re.compile(
    r"(?P<tile>(?:.*/)?[NS]\d\d[EW]\d{3}_(?P<year>\d\d|\d{4}))_(?P<layer>sl_[HV]{2}|mask|date|linci)(_\w+)?(\.\w+)?"
)
GAIN = 10 ** (-83 / 20)  # gamma nought in dB is 20 log10(value) - 83


def find(files: Sequence[File]) -> list[Product]:
    tiles: defaultdict[tuple[str, str], list[File]] = defaultdict(list)
    for file in files:
        if match := NAME.fullmatch(file.name):
            tiles[match["tile"], match["year"]].append(file)
    return [
        Product(tile, own, partial(_open, by_lower_name(own), f"20{year[-2:]}"))
        for (tile, year), own in tiles.items()
        if any("_sl_" in file.name for file in own)
    ]


def _open(by_name: Mapping[str, File], year: str, request: SceneRequest, workspace: Workspace) -> list[StoredScene]:
    layers = {
        match["layer"]: file
        for file in by_name.values()
        if is_raster(file, by_name) and (match := NAME.fullmatch(file.name))
    }
    channels = [open_raster(file, by_name) for layer, file in layers.items() if layer.startswith("sl_")]
    if not channels:
        raise BadInput("The mosaic's channels are raw files. Send the .hdr file of each with it.")
    [scene] = assemble(channels, request, workspace)
    if channels[0].dtype.kind == "f":  # floats have already been calibrated
        return [replace(scene, date=year)]
    mask = None
    if "mask" in layers and (raster := open_raster(layers["mask"], by_name)).shape == scene.shape:
        mask = raster.load([0], workspace)[0].values
    bands = [replace(band, gain=GAIN, scale="amplitude", mask=mask) for band in scene.bands]
    return [replace(scene, bands=bands, date=year)]
