"""Scenes that a request names by their path on the server, or by their URLs."""

import os
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from feedhorn.core.workspace import Workspace
from feedhorn.errors import Forbidden, NotFound, TooLarge
from feedhorn.io.products.scenes.paths import scene_files
from feedhorn.io.sources.files import LocalFile
from feedhorn.io.sources.remote import RemoteFile, remote_files
from feedhorn.settings import Settings
from feedhorn.urls import Url

MAX_ENTRIES = 10_000


def files_at(given: str, settings: Settings) -> list[LocalFile]:
    """`given` is absolute, or relative to one of the folders. Links are followed only as far as those reach."""
    roots = [root.resolve() for root in settings.input_dirs]
    private = [settings.data_dir / name for name in ("jobs", "scratch", "jobs.sqlite")]  # other users' data

    def checked(path: Path) -> Path:
        real = Path(os.path.realpath(path))
        if not any(map(real.is_relative_to, roots)) or any(map(real.is_relative_to, private)):
            raise Forbidden("The path leads outside the folders that FEEDHORN_INPUT_DIRS allows. Upload the scene.")
        return real

    if not roots:
        raise Forbidden("This service reads no paths. Upload the scene, or set FEEDHORN_INPUT_DIRS.")
    try:
        path = next((root / given for root in roots if checked(root / given).exists()), None)
        if path is None:
            raise NotFound(f"There is nothing at {given!r} on the server.")
        if len(list(islice(path.rglob("*"), MAX_ENTRIES + 1))) > MAX_ENTRIES:
            raise TooLarge(f"The folder has more than {MAX_ENTRIES:,} entries. Name the folder of one scene.")
        files = [LocalFile(file.name, checked(file.path)) for file in scene_files(path) if file.path.is_file()]
        if not all(os.access(file.path, os.R_OK) for file in files):
            raise PermissionError
    except (OSError, ValueError) as error:
        raise Forbidden(f"The service cannot read {given[:200]!r}. Check the path and its permissions.") from error
    return files


def files_at_urls(given: Sequence[str], settings: Settings, workspace: Workspace) -> list[RemoteFile]:
    if not settings.input_urls:
        raise Forbidden("This service reads no URLs. Upload the scene, or set FEEDHORN_INPUT_URLS.")
    from feedhorn.io.sources.fetcher import service_fetcher  # other services do without an HTTP client

    return remote_files([Url.parse(text) for text in given], service_fetcher(settings), workspace)
