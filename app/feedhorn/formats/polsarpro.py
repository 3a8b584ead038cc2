"""PolSARpro folders: a raw file for each matrix element, described by ENVI headers, config.txt or both."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

import numpy as np

from feedhorn.errors import BadInput
from feedhorn.formats.elements import ELEMENT_NAME, Matrix, element_name, element_names, matrix_of
from feedhorn.formats.envi import Header
from feedhorn.formats.files import File, read_text
from feedhorn.formats.georeference import Georeference
from feedhorn.formats.scene import Band, Scene
from feedhorn.formats.workspace import Workspace
from feedhorn.radar.tiles import Shape

MASK = "mask_valid_pixels.bin"


def element_of(name: str) -> str | None:
    """The matrix element that a raw file of this name holds, if any."""
    path = PurePosixPath(name)
    return element_name(ELEMENT_NAME.fullmatch(path.stem)) if path.suffix.lower() in (".bin", ".img") else None


@dataclass
class _Folder:
    files: dict[str, File] = field(default_factory=dict)  # by lower-case name
    elements: dict[str, File] = field(default_factory=dict)

    def header_of(self, file: File) -> Header | None:
        path = PurePosixPath(file.name.lower())
        found = self.files.get(f"{path.name}.hdr") or self.files.get(f"{path.stem}.hdr")
        return Header.read(found) if found else None


def open_polsarpro(files: Sequence[File], workspace: Workspace, matrix: Matrix | None, width: int | None) -> Scene:
    folder, matrix = _choose_folder(files, matrix)
    raw_files = [folder.elements[name] for name in element_names(matrix)]
    own_headers = [folder.header_of(file) for file in raw_files]
    headers = [header for header in own_headers if header]
    shared = headers[0] if headers else _implied_header(folder, raw_files, width)
    workspace.check_shape(shared.shape)
    layouts = [(file, header or shared) for file, header in zip(raw_files, own_headers, strict=True)]
    for file, header in layouts:
        _check_size(file, header, shared)
    if mask := folder.files.get(MASK):
        layouts.append((mask, folder.header_of(mask) or _float32_header(shared.name, shared.shape)))
        _check_size(*layouts[-1], shared)
    georeference = _georeference(folder, headers)
    bands = workspace.threads.map(lambda layout: _map_band(*layout), layouts)
    return Scene(bands[:9], matrix, georeference, bands[9].values if mask else None)


def _choose_folder(files: Sequence[File], wanted: Matrix | None) -> tuple[_Folder, Matrix]:
    """The one folder that holds a whole matrix. PolSARpro keeps other products in folders beside it."""
    folders: defaultdict[str, _Folder] = defaultdict(_Folder)
    for file in files:
        parent, _, name = file.name.rpartition("/")
        folders[parent].files[name.lower()] = file
        if (element := element_of(name)) and folders[parent].elements.setdefault(element, file) is not file:
            raise BadInput(f"{element} is there twice ({file.name}). Send one scene in a request.")
    whole, refusals = {}, []
    for parent, folder in sorted(folders.items(), key=lambda item: -len(item[1].elements)):
        try:
            whole[parent] = matrix_of(folder.elements, wanted)
        except BadInput as refusal:
            refusals.append(refusal)
    if not whole:
        raise refusals[0]
    chosen = [parent for parent, matrix in whole.items() if matrix == wanted] or list(whole)
    if len(chosen) > 1:
        raise BadInput(
            f"The input holds several scenes ({', '.join(parent or '.' for parent in chosen[:5])}). "
            "Send one, or choose between a T3 and a C3 with matrix=t3 or matrix=c3."
        )
    return folders[chosen[0]], whole[chosen[0]]


def _implied_header(folder: _Folder, raw_files: list[File], width: int | None) -> Header:
    """Without ENVI headers, bands are little-endian float32 of the size that config.txt or the caller gives."""
    if config := folder.files.get("config.txt"):
        text = read_text(config)
        rows, columns = (re.search(rf"{key}\s+(\d{{1,12}})\b", text, re.IGNORECASE) for key in ("Nrow", "Ncol"))
        if not (rows and columns):
            raise BadInput(f"{config.name} does not give Nrow and Ncol. Correct it, or send the .hdr files.")
        return _float32_header(config.name, (int(rows[1]), int(columns[1])))
    if width is None:
        raise BadInput(
            "Nothing gives the scene's size: there is no config.txt and no .hdr header. "
            "Send one of them, or give the number of columns as width=N."
        )
    return _float32_header(f"width={width}", (max(max(file.size for file in raw_files) // (4 * width), 1), width))


def _float32_header(source: str, shape: Shape) -> Header:
    return Header(source, {"lines": str(shape[0]), "samples": str(shape[1])})


def _check_size(file: File, header: Header, shared: Header) -> None:
    height, width = header.shape
    if header.shape != shared.shape:
        raise BadInput(
            f"The bands differ in size: {header.name} gives {height} x {width} pixels and {shared.name} "
            f"{shared.shape[0]} x {shared.shape[1]}. Send the bands of one scene."
        )
    expected = header.offset + height * width * header.dtype.itemsize
    if file.size != expected:
        raise BadInput(
            f"{file.name} is too {'short' if file.size < expected else 'long'}: it has {file.size:,} bytes, and "
            f"{height} x {width} {header.dtype.name} values ({header.name}) take {expected:,}. "
            "Copy the file again, or correct the size."
        )


def _map_band(file: File, header: Header) -> Band:
    values = np.memmap(file.fetch(), header.dtype, "r", header.offset, header.shape)
    return Band(np.asarray(values), header.nodata, *header.scaling)


def _georeference(folder: _Folder, headers: list[Header]) -> Georeference:
    """Often only T11's header has the real one, and the others a placeholder."""
    if not any(header.location for header in headers) and (config := folder.files.get("config_mapinfo.txt")):
        headers = [Header.read(config)]
    distinct: dict[str, Header] = {}
    for header in headers:
        if header.location:
            distinct.setdefault(header.location, header)
    found = [header.georeference() for header in distinct.values()]
    if len({georeference.transform for georeference in found}) > 1:
        names = " and ".join(header.name for header in distinct.values())
        raise BadInput(f"The bands lie in different places: compare `map info` in {names}. Send those of one scene.")
    return found[0] if found else Georeference()
