"""Finds the scenes at the paths that a user names."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from feedhorn.io.containers.envi import header_names
from feedhorn.io.products.scenes import dimap, uavsar
from feedhorn.io.products.scenes.discovery import find_products, likelihood_of
from feedhorn.io.products.scenes.product import Likelihood, without_suffix
from feedhorn.io.products.scenes.rasters import companion_names
from feedhorn.io.sources.files import InputGroup, LocalFile, local_files

ARCHIVE_SUFFIXES = (".zip", ".npz", ".tar", ".gz", ".tgz")


def scene_files(*paths: Path) -> list[LocalFile]:
    """Return the files at `paths` and their companions, such as headers, named relative to a common folder."""
    absolute = [_absolute(path) for path in paths]
    root = _root(absolute)
    found = local_files(own for path in absolute for own in (path, *_companions(path)))
    return [LocalFile(_name(path.relative_to(root)), path) for path in dict.fromkeys(file.path for file in found)]


def group_paths(paths: Sequence[Path]) -> list[InputGroup]:
    """Group paths into one request for each product. A folder that holds a single product names it."""
    absolute = [_absolute(path) for path in paths]
    groups = []
    for folder in (path for path in absolute if path.is_dir() and path.with_suffix(".dim") not in absolute):
        groups += _folder_groups(folder)
    if loose := [path for path in absolute if not path.is_dir()]:
        groups += _loose_groups(loose)
    return groups


def one_stack(paths: Sequence[Path]) -> InputGroup:
    """Group all the paths into one request, named after the single path or their common folder."""
    absolute = [_absolute(path) for path in paths]
    name = Path(os.path.commonpath(absolute))
    return InputGroup(name if name.is_dir() else name.with_suffix(""), scene_files(*absolute))


def _folder_groups(folder: Path) -> list[InputGroup]:
    files = scene_files(folder)
    groups = _likeliest(_groups(files, folder.parent))
    if len(groups) < 2:
        return [InputGroup(folder, groups[0].files if groups else files)]
    entries = [folder.joinpath(*group.name.relative_to(folder).parts[:1]) for group in groups]
    return [
        replace(group, name=entry) if entries.count(entry) == 1 else group
        for group, entry in zip(groups, entries, strict=True)
    ]


def _likeliest(found: Sequence[tuple[Likelihood, InputGroup]]) -> list[InputGroup]:
    best = max((likelihood for likelihood, _ in found), default=None)
    return [group for likelihood, group in found if likelihood == best]


def _loose_groups(paths: Sequence[Path]) -> list[InputGroup]:
    """Group files that were named one by one.

    Each gets a result or an error. But if several belong to one product, as with `T3/*`, they are taken for a whole
    folder's files, and those that are not scenes are ignored.
    """
    found, named = _groups(scene_files(*paths), _root(paths)), set(paths)
    if any(sum(file.path in named for file in group.files) > 1 for _, group in found):
        return _likeliest(found)
    owners = {file.path: group for _, group in found for file in group.files}
    return [owners.get(path) or InputGroup(path.with_suffix(""), scene_files(path)) for path in dict.fromkeys(paths)]


def _groups(files: Sequence[LocalFile], root: Path) -> list[tuple[Likelihood, InputGroup]]:
    """Group files by product. An archive counts as one scene, and is not opened."""
    by_id = {id(file): file for file in files}
    archives = [file for file in files if file.name.lower().endswith(ARCHIVE_SUFFIXES)]
    groups = [
        (Likelihood.CERTAIN, InputGroup(root / without_suffix(file.name).removesuffix(".tar"), [file]))
        for file in archives
    ]
    for product in find_products([file for file in files if file not in archives]):
        groups.append((likelihood_of(product), InputGroup(root / product.name, [by_id[id(f)] for f in product.files])))
    return sorted(groups, key=lambda item: item[1].name)


def _companions(path: Path) -> list[Path]:
    if path.is_dir():
        return []
    if path.suffix == ".hdr":
        beside = [other for other in sorted(path.parent.iterdir()) if path.name in header_names(other.name)]
    else:
        beside = [path.with_name(name) for name in companion_names(path.name)]
    return [*dimap.companions(path), *uavsar.companions(path), *filter(Path.is_file, beside)]


def _root(paths: Sequence[Path]) -> Path:
    return Path(os.path.commonpath([path.parent for path in paths]))


def _absolute(path: Path) -> Path:
    """Make a path absolute without following links, since a link's own name may tell its layer."""
    return Path(os.path.normpath(path.absolute()))


def _name(path: Path) -> str:
    return os.fsencode(path.as_posix()).decode(errors="replace")
