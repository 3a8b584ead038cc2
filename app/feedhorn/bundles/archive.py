"""Packs a bundle into a zip and unpacks it, to move a model between servers."""

import io
import re
import shutil
import stat
from pathlib import Path, PurePosixPath
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from feedhorn.bundles.bundle import CARD, MANIFEST, WEIGHTS, Bundle
from feedhorn.bundles.card import write_card
from feedhorn.errors import BadBundle, TooLarge, Unavailable

MAX_BYTES = 2**28  # the limit for a zip, and for its unpacked content
MAX_MANIFEST_BYTES = 2**24
ESCAPING_PATH = re.compile(r"^/|^[A-Za-z]:|\\|(^|/)\.\.(/|$)")


def pack(bundle: Bundle) -> bytes:
    """Return a zip with one folder, named after the model, that holds the manifest, its files and the card."""
    files = {MANIFEST: (bundle.manifest.model_dump_json(indent=2) + "\n").encode()}
    try:
        for name in _named_files(bundle):
            files[name] = bundle.weights() if name == WEIGHTS else (bundle.directory / name).read_bytes()
        if (card := bundle.directory / CARD).exists():
            files[CARD] = card.read_bytes()
    except FileNotFoundError:
        raise Unavailable(f"{bundle.name} is being replaced. Try again shortly.") from None
    with ZipFile(content := io.BytesIO(), "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in files.items():
            archive.writestr(f"{bundle.name}/{name}", data)
    return content.getvalue()


def unpack(path: Path, directory: Path) -> Bundle:
    """Extract the manifest and the files that it names into the empty `directory`, and write a new card there."""
    with ZipFile(path) as archive:
        _check_members(archive.infolist())
        members, folder = {entry.filename: entry for entry in archive.infolist()}, folder_in(archive)

        def extract(name: str, max_bytes: int = MAX_BYTES) -> None:
            if not (entry := members.get(str(folder / name))):
                raise BadBundle(f"It has no {name}.")
            check_size(name, entry.file_size, max_bytes)
            with archive.open(entry) as source, (directory / name).open("xb") as target:
                shutil.copyfileobj(source, target)  # zipfile stops at the declared size

        extract(MANIFEST, MAX_MANIFEST_BYTES)
        bundle = Bundle.open(directory)
        sample = bundle.manifest.sample
        names = [name.lower() for name in (MANIFEST, WEIGHTS, CARD, sample.input, sample.output)]
        if len(set(names)) < len(names):
            raise BadBundle("Its sample input and output must each have a file name that no other file has.")
        for name in _named_files(bundle):
            extract(name)
    write_card(bundle, directory / CARD)
    return bundle


def folder_in(archive: ZipFile) -> PurePosixPath:
    """Return the zip's folder that holds the manifest, which may be its root."""
    folders = [path.parent for path in map(PurePosixPath, archive.namelist()) if path.name == MANIFEST]
    if len(folders) != 1:
        raise BadBundle(f"It has {len(folders)} files called {MANIFEST}, where a bundle has one.")
    return folders[0]


def check_size(name: str, size: int, max_bytes: int = MAX_BYTES) -> None:
    if size > max_bytes:
        raise TooLarge(
            f"{name} has {size:,} bytes, above the limit of {max_bytes:,} for an import. "
            "Copy the bundle's folder into the server's --models folder instead."
        )


def _named_files(bundle: Bundle) -> list[str]:
    sample = [bundle.manifest.sample.input, bundle.manifest.sample.output]
    return [WEIGHTS, *sample] if bundle.manifest.sha256 else sample


def _check_members(entries: list[ZipInfo]) -> None:
    check_size("The unpacked bundle", sum(entry.file_size for entry in entries))
    for entry in entries:
        if stat.S_ISLNK(entry.external_attr >> 16):
            raise BadBundle(f"Its member {entry.filename!r} is a link.")
        if ESCAPING_PATH.search(entry.filename):
            raise BadBundle(f"Its member {entry.filename!r} is a path that may lead out of the zip.")
