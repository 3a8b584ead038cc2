"""One step of a job, in the process that a job worker keeps for them."""

import logging
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path

from pydantic import BaseModel

from feedhorn.bundles.bundle import MANIFEST, Snapshot
from feedhorn.bundles.manifest import Manifest
from feedhorn.core import logs
from feedhorn.core.workspace import Workspace
from feedhorn.errors import DISK_FULL, Conflict, DiskFull, FeedhornError, JobFailed, Stopped, Unavailable
from feedhorn.io.sources.files import LocalFile
from feedhorn.jobs.folder import Input, JobFolder, JobSpec, Outcome, publish
from feedhorn.jobs.replay import Pause, Replay
from feedhorn.runtime.engine import Engine
from feedhorn.settings import Settings
from feedhorn.tasks import all_tasks
from feedhorn.tasks.base import FileReply, Reply

logger = logging.getLogger(__name__)

_engine = cache(Engine)


def perform(settings: Settings, device: str, job_id: str, block: tuple[str, int] | None) -> Outcome:
    """What it raises, another attempt may mend. A fault of the job itself is its outcome."""
    folder, engine = JobFolder.of(settings, job_id), _engine(settings, device)
    if not folder.order_file.exists():
        raise Unavailable(f"{folder.directory} is missing. All workers must share one data folder.")
    order = folder.order()
    logs.request_id.set(order.request_id)
    with engine.workspace(lambda: not folder.work.exists()) as scratch:
        try:
            stages = Replay(folder, order.block_pixels, block, scratch)
            reply = _run(folder, order, engine, replace(scratch, stages=stages, tiler=order.tiler))
            return _keep(reply, folder, scratch)
        except Pause as pause:
            if pause.sweep and folder.work.exists():
                folder.announce(pause.sweep, scratch.new_path())
            return Outcome(sweep=pause.sweep)
        except Exception as error:
            if not folder.work.exists():
                return Outcome.of(Stopped("The job has ended."))
            if isinstance(error, OSError) and error.errno in DISK_FULL:
                return Outcome.of(DiskFull())
            if isinstance(error, OSError | MemoryError | Unavailable):
                raise
            if isinstance(error, FeedhornError):
                return Outcome.of(error)
            logger.exception("A step of job %s failed.", job_id)
            return Outcome.of(JobFailed("The job failed; the service's log has the reason."))


def _run(folder: JobFolder, order: JobSpec, engine: Engine, workspace: Workspace) -> Reply:
    operation = all_tasks()[order.task].operation(order.verb)
    for manifest in folder.work.glob(f"model/*/{MANIFEST}"):
        bundle = Snapshot.open(manifest.parent)
        engine = engine.pinned(_loaded_once(bundle.name, manifest.read_bytes(), bundle.content))
    files = [_unchanged(entry, folder) for entry in order.inputs]
    reply = operation.run(files, operation.options.model_validate(order.options), engine, workspace)
    for entry in order.inputs:
        _unchanged(entry, folder)
    return reply


@lru_cache(4)
def _loaded_once(name: str, manifest: bytes, weights: bytes) -> Snapshot:
    """The same object for the same content, so that its network stays loaded from step to step."""
    return Snapshot(Path(name), Manifest.model_validate_json(manifest), weights)


def _unchanged(entry: Input, folder: JobFolder) -> LocalFile:
    path = folder.directory / entry.path
    if entry.modified is not None:
        status = path.stat() if path.exists() else None
        if not status or (status.st_size, status.st_mtime_ns) != (entry.size, entry.modified):
            raise Conflict(f"{entry.name} changed or went after the job was accepted. Send the request again.")
    return LocalFile(entry.name, path, entry.part)


def _keep(reply: Reply, folder: JobFolder, scratch: Workspace) -> Outcome:
    if isinstance(reply, FileReply):
        path, outcome = reply.path, Outcome(format=reply.format, headers=dict(reply.headers))
    else:
        assert isinstance(reply, BaseModel)
        path, outcome = scratch.new_path(), Outcome(format="json")
        path.write_text(reply.model_dump_json(), "utf-8")
    scratch.threads.check()
    publish(path, folder.result)
    return outcome
