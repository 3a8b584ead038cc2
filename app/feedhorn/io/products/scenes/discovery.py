"""Finds the quad-pol scene in a request's files."""

from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath

from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput, UnsupportedFormat
from feedhorn.io.containers.npy import map_array
from feedhorn.io.products.scenes.arrays import open_matlab, open_npy
from feedhorn.io.products.scenes.element_files import choose_folder
from feedhorn.io.products.scenes.elements import layer_name
from feedhorn.io.products.scenes.geotiff import open_geotiff, read_layer
from feedhorn.io.products.scenes.nisar import open_nisar
from feedhorn.io.products.scenes.polsarpro import open_polsarpro, raw_layer_of
from feedhorn.io.products.scenes.uavsar import open_uavsar, product_of
from feedhorn.io.sources.archive import open_archive
from feedhorn.io.sources.files import File, FileT, InputGroup, LocalFile, kind_of, local_files
from feedhorn.scenes.georeference import Georeference
from feedhorn.scenes.scene import Band, Scene, SceneRequest

READERS: dict[str | None, Callable[[File, Workspace, SceneRequest], Scene]] = {
    "TIFF": open_geotiff,
    "npy": open_npy,
    "MATLAB": open_matlab,
    "HDF5": open_nisar,
}
READABLE = (*READERS, "zip")
MAX_NESTING = 2
ACCEPTED = (
    "Send a GeoTIFF, .npy, .mat or NISAR file; or, zipped or as parts, a PolSARpro folder, a SNAP .dim with its .data, "
    "UAVSAR files with their .ann, or a GeoTIFF for each element."
)


def open_scene(files: Sequence[File], workspace: Workspace, request: SceneRequest | None = None) -> Scene:
    request = request or SceneRequest()
    scene = _open(files, workspace, request, nesting=0)
    scene.check()
    return scene if request.looks == (1, 1) else scene.multilooked(request.looks, workspace)


def group_paths(paths: Sequence[Path]) -> list[InputGroup]:
    names = (group[0] if len(group) == 1 else group[0].parent for group in _grouped(paths))
    return [
        InputGroup(name.absolute() if name.is_dir() else name.absolute().with_suffix(""), local_files(group))
        for name, group in zip(names, _grouped(paths), strict=True)
    ]


def _grouped(paths: Sequence[Path]) -> list[list[Path]]:
    """Each path is a scene, unless they are the loose layers of one. A .dim or an .ann brings its bands."""
    if _are_layers([LocalFile(path.name, path) for path in paths if path.is_file()]):
        return [list(paths)]
    return [[scene, *_companions(scene)] for path in paths for scene in _scenes_in(path)]


def _are_layers(files: Sequence[File]) -> bool:
    return any(map(raw_layer_of, files)) or any(map(product_of, files)) or len(set(map(_layer_of, files)) - {None}) > 2


def _scenes_in(path: Path) -> list[Path]:
    """Of a folder that holds several, each. Otherwise the path itself."""
    entries = sorted(path.glob("[!.]*")) if path.is_dir() else []
    files = [LocalFile(entry.name, entry) for entry in entries if entry.is_file()]
    if _are_layers(files):
        return [path]
    products = [file.path for file in files if file.path.suffix == ".dim"]
    folders = [entry for entry in entries if entry.is_dir() and entry.with_suffix(".dim") not in products]
    products += [folder for folder in folders if _are_layers(local_files([folder]))]
    if len(products) == 1:  # other files beside it are its labels or its results
        return [path]
    found = products or [file.path for file, _ in _scene_files(files)]
    return found if len(found) > 1 else [path]


def _scene_files(files: Sequence[FileT]) -> list[tuple[FileT, str | None]]:
    readable = [(file, kind) for file in files if (kind := kind_of(file)) in READABLE]
    # A label map or some notes in a .mat file often lie beside a scene.
    return [(file, kind) for file, kind in readable if kind not in ("MATLAB", "HDF5")] or readable


def scene_files(path: Path) -> list[LocalFile]:
    return local_files([path, *_companions(path)])


def _companions(path: Path) -> list[Path]:
    if path.suffix == ".dim":
        return [folder for folder in [path.with_suffix(".data")] if folder.is_dir()]
    if path.suffix != ".ann":
        return []
    listed = path.read_text(errors="replace").split()
    return [other for other in sorted(path.parent.iterdir()) if other.name in listed and other != path]


def _open(files: Sequence[File], workspace: Workspace, request: SceneRequest, nesting: int) -> Scene:
    # A Mac adds a `._NAME` file of attributes for each real one.
    files = [file for file in files if not PurePosixPath(file.name).name.startswith("._")]
    if len(files) != 1 or kind_of(files[0]) not in READABLE:
        if any(map(raw_layer_of, files)):
            return open_polsarpro(files, workspace, request)
        if any(map(product_of, files)):
            return open_uavsar(files, workspace, request)
        if len(set(map(_layer_of, files)) - {None}) > 1:
            return _open_layers(files, workspace, request)
    file, kind = _only_scene_file(files)
    if kind in READERS:
        return READERS[kind](file, workspace, request)
    if nesting == MAX_NESTING:
        raise UnsupportedFormat(f"{file.name} is a zip inside {nesting} others. Send the innermost one.")
    with open_archive(file, workspace) as members:
        return _open(members, workspace, request, nesting + 1)


def _layer_of(file: File) -> str | None:
    name = layer_name(PurePosixPath(file.name).stem)
    is_overview = file.name.lower().endswith((".ovr", ".msk"))
    return name if name and not is_overview and kind_of(file) in ("TIFF", "npy") else None


def _open_layers(files: Sequence[File], workspace: Workspace, request: SceneRequest) -> Scene:
    """A GeoTIFF or an npy for each."""
    folder = choose_folder(files, _layer_of, request.matrix)

    def read(file: File) -> tuple[Band, Georeference]:
        if kind_of(file) == "TIFF":
            return read_layer(file, workspace)
        if (values := map_array(file)).ndim != 2:
            raise BadInput(f"{file.name} has the shape {values.shape}. Send one layer in each file.")
        workspace.check_shape(values.shape)
        return Band(values), Georeference()

    bands, places = zip(*workspace.threads.map(read, folder.layers), strict=True)
    names = (file.name for file in folder.layers)
    return folder.selection.scene(bands, Georeference.shared(dict(zip(names, places, strict=True))))


def _only_scene_file(files: Sequence[File]) -> tuple[File, str | None]:
    if not any(file.size for file in files):
        raise BadInput(f"The input is empty. {ACCEPTED}")
    readable = _scene_files(files)
    if len(readable) == 1:
        return readable[0]
    if readable:
        names = ", ".join(file.name for file, _ in readable[:5])
        raise BadInput(f"Several files could be the scene ({names}), and a request takes one. {ACCEPTED}")
    if any(b"<Dimap_Document" in file.head() for file in files):
        raise BadInput("The .dim came without quad-pol bands. Send it with its .data folder, holding a T3, C3 or SLC.")
    kinds = [(file, kind_of(file)) for file in files[:5]]
    found = ", ".join(f"{file.name} ({f'a {kind} file' if kind else 'unknown format'})" for file, kind in kinds)
    raise UnsupportedFormat(f"Found no PolSAR scene in {found}. {ACCEPTED}")
