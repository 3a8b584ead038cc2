"""Scenes in GeoTIFF, ENVI and .npy files: all layers in one file, or one in each."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial

import numpy as np

from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput
from feedhorn.io.containers.envi import Header, header_names
from feedhorn.io.containers.npy import map_array
from feedhorn.io.containers.raster import Raster, array_raster
from feedhorn.io.containers.sidecars import sidecar_names, with_sidecars
from feedhorn.io.containers.tiff import MAX_BANDS, open_tiff
from feedhorn.io.products.scenes.arrays import open_array
from feedhorn.io.products.scenes.assembly import assemble, file_label, named_layers
from feedhorn.io.products.scenes.names import date_in, layer_name, without_layer
from feedhorn.io.products.scenes.product import (
    Likelihood,
    Product,
    SceneRequest,
    base_name,
    folder_of,
    stem_of,
    without_suffix,
)
from feedhorn.io.products.scenes.selection import form_of
from feedhorn.io.sources.files import File, kind_of
from feedhorn.scenes.stored import StoredScene

SIDECARS = (".hdr", ".ovr", ".msk", ".xml", ".sta", ".png", ".bmp", ".jpg", ".txt", ".kmz", ".prj", ".tfw")


def find(files: Sequence[File]) -> list[Product]:
    by_name = by_lower_name(files)
    rasters = [file for file in files if is_raster(file, by_name)]
    groups: defaultdict[object, list[File]] = defaultdict(list)
    for number, file in enumerate(rasters):
        label = file_label(file.name)
        groups[(_home(file), date_in(label)) if layer_name(label) else number].append(file)
    return [_product(own, by_name) for group in groups.values() for own in _without_repeats(group)]


def by_lower_name(files: Sequence[File]) -> dict[str, File]:
    return {file.name.lower(): file for file in files}


def companion_names(name: str) -> list[str]:
    """Return the names that headers and sidecars of the raster `name` may have."""
    return [*header_names(name), *sidecar_names(name)]


def header_of(file: File, by_name: Mapping[str, File]) -> File | None:
    return next(filter(None, map(by_name.get, header_names(file.name.lower()))), None)


def is_raster(file: File, by_name: Mapping[str, File]) -> bool:
    if len(by_name) > 1 and file.name.lower().endswith(SIDECARS):
        return False
    kind = kind_of(file)
    return kind in ("TIFF", "npy") or (kind is None and header_of(file, by_name) not in (None, file))


def open_raster(file: File, by_name: Mapping[str, File]) -> Raster:
    kind = kind_of(file)
    if kind == "TIFF":
        return with_sidecars(open_tiff(file), by_name)
    if kind != "npy" and (header := header_of(file, by_name)):
        return Header.read(header).raster(file)
    values = map_array(file)
    # an .aux.xml implies that bands come first
    if values.ndim == 3 and 0 < len(values) <= MAX_BANDS and _has_aux(file, by_name):
        return with_sidecars(array_raster(file.name, list(values)), by_name)
    if values.ndim != 2:
        raise BadInput(f"{file.name} has the shape {values.shape}. Send one layer in each file.")
    return with_sidecars(array_raster(file.name, [values]), by_name)


def _has_aux(file: File, by_name: Mapping[str, File]) -> bool:
    return f"{file.name.lower()}.aux.xml" in by_name


def _home(file: File) -> str:
    """Return the file's folder, or its parent if the folder is named after a channel."""
    folder = folder_of(file.name)
    return folder_of(folder) if len(layer_name(base_name(folder), whole=True) or "") == 2 else folder


def _without_repeats(files: list[File]) -> list[list[File]]:
    """Return the files as one product, or if a layer repeats, as several, split by the rest of their names."""
    if len({layer_name(file_label(file.name)) for file in files}) == len(files):
        return [files]
    by_rest: defaultdict[str, list[File]] = defaultdict(list)
    for file in files:
        by_rest[without_layer(file_label(file.name))].append(file)
    return list(by_rest.values())


def _product(files: list[File], by_name: Mapping[str, File]) -> Product:
    @cache
    def rasters() -> list[Raster]:
        return [open_raster(file, by_name) for file in files]

    def open_(request: SceneRequest, workspace: Workspace) -> list[StoredScene]:
        return assemble(rasters(), request, workspace)

    first = files[0]
    beside = (name for file in files for name in companion_names(file.name.lower()))
    all_files = [*files, *filter(None, map(by_name.get, dict.fromkeys(beside)))]
    if len(files) > 1:
        rest = without_layer(stem_of(first.name))
        name = "/".join(filter(None, (_home(first), rest)))
        form = form_of(str(layer_name(file_label(file.name))) for file in files)
        return Product(name, all_files, open_, partial(_likelihood, rasters), form)
    is_bare = kind_of(first) == "npy" and not _has_aux(first, by_name)
    if is_bare and not (layer_name(file_label(first.name)) and map_array(first).ndim == 2):
        return Product(without_suffix(first.name), files, partial(_open_npy, first), partial(_npy_likelihood, first))
    return Product(without_suffix(first.name), all_files, open_, partial(_likelihood, rasters))


def _likelihood(opened: Callable[[], list[Raster]]) -> Likelihood:
    """Judge rasters by their type and band names.

    Pictures and maps are 8-bit. Angles, heights and masks have a single band, and decompositions have other band names.
    """
    rasters = opened()
    if rasters[0].dtype == np.uint8:
        return Likelihood.UNLIKELY
    if named_layers(rasters):
        return Likelihood.CERTAIN
    names = rasters[0].band_names
    has_other_names = len({name.rstrip("0123456789") for name in names}) > 1
    return Likelihood.POSSIBLE if len(names) == 1 or has_other_names else Likelihood.CERTAIN


def _open_npy(file: File, request: SceneRequest, workspace: Workspace) -> list[StoredScene]:
    return open_array(file.name, map_array(file), request, workspace)


def _npy_likelihood(file: File) -> Likelihood:
    array = map_array(file)
    if array.dtype == np.uint8:
        return Likelihood.UNLIKELY
    return Likelihood.CERTAIN if array.ndim > 2 else Likelihood.POSSIBLE
