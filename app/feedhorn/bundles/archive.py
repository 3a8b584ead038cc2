"""A bundle as a zip, in which it moves to another server."""

import io
import re
import shutil
import stat
from pathlib import Path, PurePosixPath
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from feedhorn.bundles.bundle import CARD, MANIFEST, WEIGHTS, Bundle
from feedhorn.bundles.card import write_card
from feedhorn.errors import BadBundle, TooLarge, Unavailable

MAX_BYTES = 2**28  # of a zip, and of all that it holds
MAX_MANIFEST_BYTES = 2**24
OUTSIDE = re.compile(r"^/|^[A-Za-z]:|\\|(^|/)\.\.(/|$)")


def pack(bundle: Bundle) -> bytes:
    """A zip of one folder, named after the model, with the card and the files that the manifest names."""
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
    """Fill the empty `directory` with the manifest, the files that it names, and a new card. Other members stay out."""
    with ZipFile(path) as archive:
        _check_members(archive.infolist())
        members, folder = {entry.filename: entry for entry in archive.infolist()}, folder_in(archive)

        def extract(name: str, max_bytes: int = MAX_BYTES) -> None:
            if not (entry := members.get(str(folder / name))):
                raise BadBundle(f"It has no {name}.")
            check_size(name, entry.file_size, max_bytes)
            with archive.open(entry) as source, (directory / name).open("xb") as target:
                shutil.copyfileobj(source, target)  # which ends at the size that the zip declares

        extract(MANIFEST, MAX_MANIFEST_BYTES)
        bundle = Bundle.open(directory)
        sample = bundle.manifest.sample
        if len({name.lower() for name in (MANIFEST, WEIGHTS, CARD, sample.input, sample.output)}) < 5:
            raise BadBundle("Its sample's input and output must be files of their own.")
        for name in _named_files(bundle):
            extract(name)
    write_card(bundle, directory / CARD)
    return bundle


def folder_in(archive: ZipFile) -> PurePosixPath:
    """The folder that holds the manifest, which may be the zip's top."""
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
        if OUTSIDE.search(entry.filename):
            raise BadBundle(f"Its member {entry.filename!r} is a path that may lead out of the zip.")
