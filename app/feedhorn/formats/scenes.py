"""Finds the quad-pol scene in a request's files."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from feedhorn.errors import BadInput, UnsupportedFormat
from feedhorn.formats.archive import open_archive
from feedhorn.formats.elements import Matrix
from feedhorn.formats.files import File, kind_of
from feedhorn.formats.geotiff import open_geotiff
from feedhorn.formats.npy import open_npy
from feedhorn.formats.polsarpro import element_of, open_polsarpro
from feedhorn.formats.scene import Scene
from feedhorn.formats.workspace import Workspace

READABLE = ("zip", "TIFF", "npy")
MAX_NESTING = 2
ACCEPTED = "Send a PolSARpro T3 or C3 folder (zipped, or its files as parts), a multi-band GeoTIFF or a .npy array."


def open_scene(
    files: Sequence[File], workspace: Workspace, matrix: Matrix | None = None, width: int | None = None
) -> Scene:
    """`matrix` tells what unnamed bands are, and `width` sizes raw bands that came with no header."""
    scene = _open(files, workspace, matrix, width, nesting=0)
    scene.check()
    return scene


def _open(files: Sequence[File], workspace: Workspace, matrix: Matrix | None, width: int | None, nesting: int) -> Scene:
    # A Mac adds a `._NAME` file of attributes for each real one.
    files = [file for file in files if not PurePosixPath(file.name).name.startswith("._")]
    alone = len(files) == 1 and kind_of(files[0]) in READABLE
    if not alone and any(element_of(file.name) for file in files):
        return open_polsarpro(files, workspace, matrix, width)
    file, kind = _only_scene_file(files)
    if kind == "TIFF":
        return open_geotiff(file, workspace, matrix)
    if kind == "npy":
        return open_npy(file, workspace, matrix or "t3")
    if nesting == MAX_NESTING:
        raise UnsupportedFormat(f"{file.name} is a zip inside {nesting} others. Send the innermost one.")
    with open_archive(file, workspace) as members:
        return _open(members, workspace, matrix, width, nesting + 1)


def _only_scene_file(files: Sequence[File]) -> tuple[File, str]:
    if not any(file.size for file in files):
        raise BadInput(f"The input is empty. {ACCEPTED}")
    kinds = [(file, kind_of(file)) for file in files]
    readable = [(file, kind) for file, kind in kinds if kind in READABLE]
    if len(readable) == 1:
        return readable[0]
    if readable:
        names = ", ".join(file.name for file, _ in readable[:5])
        raise BadInput(f"Several files could be the scene ({names}), and a request takes one. {ACCEPTED}")
    found = ", ".join(f"{file.name} ({f'a {kind} file' if kind else 'unknown format'})" for file, kind in kinds[:5])
    raise UnsupportedFormat(f"Found no PolSAR scene in {found}. {ACCEPTED}")
