"""Turns a request into a job's folder."""

import hashlib
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from isal import isal_zlib

from feedhorn.bundles.bundle import Bundle
from feedhorn.bundles.writing import write_bundle
from feedhorn.core import logs
from feedhorn.core.caller import caller
from feedhorn.core.durable import flush
from feedhorn.core.workspace import Workspace
from feedhorn.io.sources.files import STORED_SCENE, LocalFile
from feedhorn.io.sources.remote import RemoteFile
from feedhorn.jobs.folder import Input, JobFolder, JobSpec
from feedhorn.runtime.engine import Engine
from feedhorn.tasks.base import Options, Task


def stage(
    task: Task,
    verb: str,
    options: Options,
    files: Sequence[LocalFile | RemoteFile],
    engine: Engine,
    workspace: Workspace,
    block_pixels: int,
    may_repeat: bool,
) -> JobFolder:
    """Build a job's folder in the workspace and flush it to disk: its spec, the uploads and a copy of the model."""
    staged = JobFolder(workspace.new_path())
    staged.work.mkdir(parents=True)
    if name := getattr(options, "model", None):
        bundle = engine.catalog.get(name, task.name)
        copy = staged.work / "model" / name
        copy.mkdir(parents=True)
        write_bundle(Bundle(copy, bundle.manifest), bundle.weights() if bundle.manifest.sha256 else None)
    inputs = [_store_input(file, staged, workspace) for file in files]
    request = task.name, verb, options.model_dump_json(exclude_defaults=True)
    spec = JobSpec(
        task=task.name,
        verb=verb,
        options=options.model_dump(mode="json"),
        inputs=inputs,
        tiler=workspace.tiler,
        block_pixels=block_pixels,
        request_id=logs.request_id.get(),
        fingerprint=_fingerprint(request, inputs, staged) if may_repeat else None,
        caller=caller.get(),
    )
    staged.spec_file.write_text(spec.model_dump_json(indent=2), "utf-8")
    flush(staged.directory)
    return staged


def _store_input(file: LocalFile | RemoteFile, staged: JobFolder, workspace: Workspace) -> Input:
    """Move an upload into the job's folder. A file from the operator's folders stays where it is."""
    if isinstance(file, RemoteFile):
        return _store_address(file, staged, workspace)
    status = file.path.stat()
    if file.path.parent != workspace.directory:
        path, modified = file.path, status.st_mtime_ns
    else:
        path, modified = file.path.rename(staged.work / file.path.name).relative_to(staged.directory), None
    return Input(name=file.name, part=file.part, path=str(path), size=status.st_size, modified=modified)


def _store_address(file: RemoteFile, staged: JobFolder, workspace: Workspace) -> Input:
    """Store a remote input's URL. It may be signed, so it is kept with the uploads and deleted when the job ends."""
    path = staged.work / workspace.new_path(".url").name
    path.touch(0o660)
    path.write_text(file.url.with_query(), "utf-8")
    relative, url = str(path.relative_to(staged.directory)), str(file.url)
    return Input(name=file.name, part=file.part, path=relative, size=file.size, url=url, tag=file.version.tag)


def _fingerprint(request: object, inputs: Sequence[Input], staged: JobFolder) -> str:
    contents = [(entry.part, entry.size, _identity(entry, staged)) for entry in inputs]
    return hashlib.sha256(repr((request, contents)).encode()).hexdigest()


def _identity(entry: Input, staged: JobFolder) -> object:
    if entry.url:
        return entry.url, entry.tag
    if entry.part == STORED_SCENE:
        return entry.name  # it has the scene's id, and a scene never changes
    return entry.path if entry.modified else _checksum(staged.directory / entry.path)


def _checksum(path: Path) -> int:
    """Return the file's CRC. It only tells one sender's requests apart, so it need not be cryptographic."""
    checksum = 0
    with path.open("rb") as file:
        for chunk in iter(partial(file.read, 2**20), b""):
            checksum = isal_zlib.crc32(chunk, checksum)
    return checksum
