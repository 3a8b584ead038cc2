"""Scenes that a request names by their path on the server, by their URLs, or by their id in the store."""

import asyncio
import os
import stat
from collections.abc import Collection, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from fastapi import Request

from feedhorn.api.lanes import Slot
from feedhorn.api.queries import REPEATABLE
from feedhorn.api.uploads import receive_files
from feedhorn.api.worker import worker_of
from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput, Forbidden, NotFound, TooLarge
from feedhorn.io.products.scenes.paths import scene_files
from feedhorn.io.sources.files import MAIN_PART, LocalFile
from feedhorn.io.sources.remote import RemoteFile, remote_files
from feedhorn.settings import Settings
from feedhorn.urls import Url

MAX_ENTRIES = 10_000
SOURCES = {
    "path": "In place of an upload, the scene's file or folder on the server, if its operator allows that.",
    "url": "In place of an upload, a GeoTIFF's https:// or s3:// address, if the operator allows it. "
    "Repeat it for each channel or date.",
    "scene": "In place of an upload, the id of a stored scene.",
}
REGIONS = {"regions": "To use a stored scene's regions in place of `labels`, give their current revision."}


def source_parameters(parts: Collection[str]) -> list[dict[str, Any]]:
    """Describe for OpenAPI the parameters that can replace an upload, for a route that also takes `parts`."""
    text = {"type": "string"}
    return [
        {
            "name": name,
            "in": "query",
            "description": description,
            "schema": {"type": "array", "items": text} if name in REPEATABLE else text,
        }
        for name, description in (SOURCES | REGIONS if "labels" in parts else SOURCES).items()
    ]


async def receive_scene(request: Request, slot: Slot, parts: Collection[str]) -> list[LocalFile | RemoteFile]:
    """Return the files of the scene that the request names, if any, followed by the uploaded files."""
    worker, query = worker_of(request), request.query_params
    given = [name for name in SOURCES if name in query]
    if len(given) > 1:
        raise BadInput(f"The request has both {given[0]}= and {given[1]}=. Send one of them.")
    if "regions" in query and given != ["scene"]:
        raise BadInput("regions= refers to the regions of a stored scene. Give scene= too, or send labels.")
    named: Sequence[LocalFile | RemoteFile] = []
    if "path" in query:
        named = await asyncio.to_thread(files_at, query["path"], worker.settings)
    if "scene" in query:
        named = await asyncio.to_thread(worker.scenes.files, query["scene"], query.get("regions"), slot.workspace)
    uploaded = await receive_files(request, slot.workspace, worker.settings.max_upload_bytes, parts)
    if not given:
        return [*uploaded]
    if any(file.part == MAIN_PART and file.size for file in uploaded):
        raise BadInput("The request both names a scene and uploads one. Send one of them.")
    if "url" in query:
        named = await slot.run(partial(files_at_urls, query.getlist("url"), worker.settings, slot.workspace))
    return [*named, *(file for file in uploaded if file.part != MAIN_PART)]


def files_at(given: str, settings: Settings) -> list[LocalFile]:
    """Return the files of the scene at a path that is absolute, or relative to one of the input folders.

    A link is followed only if its target is inside those folders.
    """
    roots = [root.resolve() for root in settings.input_dirs]
    private = [settings.data_dir / name for name in ("jobs", "scenes", "scratch", "jobs.sqlite")]  # other users' data

    def checked(path: Path) -> Path:
        real = Path(os.path.realpath(path))
        if not any(map(real.is_relative_to, roots)) or any(map(real.is_relative_to, private)):
            raise Forbidden("The path leads outside the folders that FEEDHORN_INPUT_DIRS allows. Upload the scene.")
        return real

    if not roots:
        raise Forbidden("This service reads no paths. Upload the scene, or set FEEDHORN_INPUT_DIRS.")
    try:
        path = next((root / given for root in roots if _file_mode(checked(root / given))), None)
        if path is None:
            raise NotFound(f"There is nothing at {given[:200]!r} on the server.")
        if len(list(islice(path.rglob("*"), MAX_ENTRIES + 1))) > MAX_ENTRIES:
            raise TooLarge(f"The folder has more than {MAX_ENTRIES:,} entries. Name the folder of one scene.")
        regular = (file for file in scene_files(path) if stat.S_ISREG(_file_mode(file.path)))
        files = [LocalFile(file.name, checked(file.path)) for file in regular]
        if not all(os.access(file.path, os.R_OK) for file in files):
            raise PermissionError
    except (OSError, ValueError) as error:
        raise Forbidden(f"The service cannot read {given[:200]!r}. Check the path and its permissions.") from error
    return files


def _file_mode(path: Path) -> int:
    """Return a path's mode, or 0 if nothing is there. Unlike `Path.exists`, this raises if permission is lacking."""
    try:
        return path.stat().st_mode
    except PermissionError:
        raise
    except OSError:
        return 0


def files_at_urls(given: Sequence[str], settings: Settings, workspace: Workspace) -> list[RemoteFile]:
    if not settings.input_urls:
        raise Forbidden("This service reads no URLs. Upload the scene, or set FEEDHORN_INPUT_URLS.")
    from feedhorn.io.sources.fetcher import service_fetcher  # a service that reads no URLs needs no HTTP client

    return remote_files([Url.parse(text) for text in given], service_fetcher(settings), workspace)
