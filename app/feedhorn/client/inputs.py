"""Converts the client's arguments to the files of a request."""

import csv
import io
import json
import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
from numpy.typing import ArrayLike

from feedhorn.bundles.archive import folder_in
from feedhorn.client import xarray_inputs
from feedhorn.core.arrays import Array
from feedhorn.errors import BadBundle, BadInput
from feedhorn.io.labels.paths import label_files
from feedhorn.io.labels.rasters import RASTER_KINDS
from feedhorn.io.labels.regions import Regions, revision_of
from feedhorn.io.products.scenes.paths import scene_files
from feedhorn.io.sources.files import LocalFile, kind_of
from feedhorn.io.sources.memory import BufferFile
from feedhorn.io.writers.encoding import npz_bytes
from feedhorn.store.description import SceneDescription
from feedhorn.tasks.folders import inputs_under
from feedhorn.urls import Url, is_url

Input = str | os.PathLike[str] | bytes | ArrayLike | Mapping[Any, Any]
Sendable = LocalFile | BufferFile


def one(given: Input) -> Sendable:
    """Convert a path, bytes, an array or a dict of arrays to one file."""
    if isinstance(given, str | os.PathLike):
        path = _existing(given)
        if path.is_dir():
            raise BadInput(f"{path} is a folder, and this takes one file.")
        return named_file(path)
    if isinstance(given, bytes):
        is_zip = given.startswith(b"PK") and b".npy" not in given[:200]  # an .npz is one input, and not a zip of many
        return BufferFile("bytes.zip" if is_zip else "bytes", [given])
    if isinstance(given, Mapping):
        return BufferFile("arrays", [npz_bytes(**{name: _array(values) for name, values in given.items()})])
    return BufferFile.of_array("array", _array(given))


def named_file(path: Path) -> LocalFile:
    return LocalFile(_printable(path.as_posix()), path)


def scene(given: Input | Sequence[Input]) -> list[Sendable | Url]:
    """Convert one scene to its files or URLs.

    A list holds the scene's files or URLs. A dict holds its layers by name, such as `T11`, `VV` or `VV_20200131`.
    """
    items = given if isinstance(given, list | tuple) else [given]
    if any(map(is_url, items)):
        if not all(map(is_url, items)):
            raise BadInput("A scene is either URLs or files. Give one kind.")
        return [Url.parse(str(item)) for item in items]
    if isinstance(given, str | os.PathLike):
        return [*scene_files(_existing(given))]
    if xarray_inputs.is_xarray(given):
        return [*xarray_inputs.scene_files(given)]
    if isinstance(given, Mapping):
        return [BufferFile.of_array(f"{name}.npy", _array(values)) for name, values in given.items()]
    if isinstance(given, list | tuple) and all(isinstance(item, str | os.PathLike) for item in given):
        return [*scene_files(*map(_existing, given))] if given else []
    return [one(given)]  # type: ignore[arg-type]


def scene_request(
    given: Input | Sequence[Input] | SceneDescription, labels: object = None
) -> tuple[list[Sendable | Url], dict[str, str]]:
    """Return the files of a scene, or the option that names a stored one. With `labels`, it may be several scenes."""
    if isinstance(given, SceneDescription):
        return [], {"scene": given.id}
    return scene(given) if labels is None else scenes(given, labels), {}


def label_request(
    given: Input | Sequence[Input] | Regions, table: Input | None
) -> tuple[list[Sendable], dict[str, str]]:
    """Return the files of labels and their classes, or the option that names a stored scene's regions."""
    tables = [] if table is None else [classes(table)]
    if isinstance(given, Regions):  # if they were changed and not saved, the service knows no such revision
        return tables, {"regions": revision_of(given.content())}
    return [*labels(given), *tables], {}


def as_text(options: Mapping[str, Any]) -> dict[str, str]:
    return {
        name: ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
        for name, value in options.items()
        if value is not None
    }


def scenes(given: Input | Sequence[Input], labels: object) -> list[Sendable | Url]:
    """Convert one scene, or a list of scenes, to files.

    Each scene of a list gets a folder, unless all are paths, which the service tells apart itself. A list of 2-D arrays
    is the layers of one scene, unless `labels` is a list of the same length.
    """
    if not isinstance(given, list | tuple) or all(map(_is_path, given)):
        return scene(given)
    if all(map(_is_plane, given)) and not (isinstance(labels, list | tuple) and len(labels) == len(given)):
        return scene(given)
    files: list[Sendable | Url] = []
    for number, one in enumerate(given, 1):
        for file in scene(one):
            if isinstance(file, Url):
                raise BadInput("Give the URLs of all scenes as one flat list, with no files or arrays in it.")
            files.append(replace(file, name=f"scene {number}/{file.name}"))
    return files


def echo(given: Input) -> Sendable:
    if isinstance(given, str | os.PathLike | bytes | Mapping):
        return one(given)
    return one({"narrowband" if np.ndim(given) == 1 else "wideband": given})


def many(given: Input | Sequence[Input], read: Callable[[Input], Sendable]) -> list[Sendable]:
    """Convert one input or many to files. An input that is held in memory is named by its index."""
    if isinstance(given, str | os.PathLike | bytes | Mapping):
        items: Any = [given]
    elif hasattr(given, "__array__"):  # a stack, unless the last axis is a picture's colours
        shape = np.shape(given)
        items = given if len(shape) > 3 or (len(shape) == 3 and shape[2] > 4) else [given]
    else:
        items = given
    files: list[Sendable] = []
    for index, item in enumerate(items):
        if isinstance(item, str | os.PathLike):
            files += map(named_file, inputs_under([_existing(item)]))
        else:
            file = read(item)
            files.append(replace(file, name=f"{index}{Path(file.name).suffix}"))
    if not files:
        raise BadInput("There is nothing to classify.")
    return files


def labels(given: Input | Sequence[Input]) -> list[Sendable]:
    """Convert labels to files.

    A Shapefile's path stands for all its files. A list holds those files, or a raster for each of several scenes.
    """
    if isinstance(given, str | os.PathLike):
        return [replace(file, name=_printable(file.name)) for file in label_files(_existing(given))]
    if isinstance(given, list | tuple) and given and all(map(_is_label_file, given)):
        files = [file for item in given for file in labels(item)]
        return files if any(kind_of(file) in RASTER_KINDS for file in files) else _without_repeats(files)
    if xarray_inputs.is_xarray(given):
        return [xarray_inputs.label_file(given)]
    features = getattr(given, "__geo_interface__", given)
    if not isinstance(features, Mapping):
        if np.ma.is_masked(given):  # 0 may be a class, so only NaN can stand for a masked value
            given = np.ma.asarray(given).astype(np.result_type(np.asarray(given), np.float32))
        return [replace(one(given), part="labels")]  # type: ignore[arg-type]
    if (crs := getattr(given, "crs", None)) is not None:  # a GeoDataFrame's `__geo_interface__` leaves out its CRS
        features = given.to_crs(4326).__geo_interface__ if crs.to_epsg() is None else features  # type: ignore[union-attr]
        features = {**features, "crs": {"properties": {"name": f"EPSG:{crs.to_epsg() or 4326}"}}}
    return [BufferFile("the GeoJSON", [json.dumps(features, default=_plain).encode()], "labels")]


def labels_as(given: Input | Sequence[Input], part: str) -> list[Sendable]:
    return [replace(file, part=part) for file in labels(given)]


def classes(given: Input) -> Sendable:
    if not isinstance(given, Mapping):
        return replace(one(given), part="classes")
    table = io.StringIO()
    csv.writer(table).writerows([("id", "name"), *given.items()])
    return BufferFile("the classes", [table.getvalue().encode()], "classes")


def model_name(file: Sendable) -> str:
    """Return the name of the folder in a zipped bundle, or of the zip if it has no folder."""
    with suppress(BadBundle, BadZipFile), ZipFile(getattr(file, "path", None) or io.BytesIO(file.read())) as archive:
        if name := folder_in(archive).name:
            return name
    return re.sub(r"[^A-Za-z0-9._-]+", "-", Path(file.name).stem)


def _is_path(given: object) -> bool:
    return isinstance(given, str | os.PathLike)


def _is_plane(given: Any) -> bool:
    return isinstance(given, np.ndarray) and given.ndim == 2


def _is_label_file(given: Any) -> bool:
    """Return whether an item of a list is a whole set of labels, rather than one row of a raster."""
    return isinstance(given, str | os.PathLike | bytes | Mapping) or getattr(given, "ndim", 0) > 1


def _without_repeats(files: Sequence[Sendable]) -> list[Sendable]:
    return list({file.path if isinstance(file, LocalFile) else id(file): file for file in files}.values())


def _printable(name: str) -> str:
    return os.fsencode(name).decode(errors="replace")


def _existing(given: Any) -> Path:
    if not (path := Path(given).expanduser()).exists():
        raise BadInput(f"There is no file or folder {path}.")
    return path


def _array(given: Any) -> Array:
    """Convert to an array of numbers. Masked values become NaN, or 0 in an array of integers."""
    if np.ma.isMaskedArray(given):
        given = given.filled(np.nan if given.dtype.kind in "fc" else 0)
    array = np.asarray(given)
    if array.dtype.kind not in "biufc":
        raise BadInput(f"A {type(given).__name__} of {array.dtype} cannot be read. Give a path or an array of numbers.")
    return array.view(np.uint8) if array.dtype == bool else array


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)
