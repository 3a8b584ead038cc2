"""One step of a job, in the process that a job worker keeps for them."""

import logging
from dataclasses import replace
from functools import cache, lru_cache, partial
from pathlib import Path

from pydantic import BaseModel

from feedhorn.bundles.bundle import MANIFEST, Snapshot
from feedhorn.bundles.manifest import Manifest
from feedhorn.core import logs
from feedhorn.core.caller import caller
from feedhorn.core.durable import publish
from feedhorn.core.stopping import stopping_when
from feedhorn.core.workspace import DECODED, Workspace
from feedhorn.errors import DISK_FULL, Conflict, DiskFull, FeedhornError, JobFailed, Stopped, Unavailable
from feedhorn.io.sources.files import File, LocalFile
from feedhorn.io.sources.remote import RemoteFile
from feedhorn.jobs.blocks import Blocks
from feedhorn.jobs.folder import Input, JobFolder, JobSpec, Outcome, Sweep
from feedhorn.pipeline.plan import Outputs, Plan, Staged
from feedhorn.runtime.engine import Engine
from feedhorn.settings import Settings
from feedhorn.tasks import all_tasks
from feedhorn.tasks.base import FileReply, Reply
from feedhorn.urls import Url

OPENED, SWEPT = 5, 90  # a job's progress in percent before its first stage and after its last

logger = logging.getLogger(__name__)

_engine = cache(Engine)


def perform(settings: Settings, device: str, job_id: str, block: tuple[str, int] | None) -> Outcome:
    """Compute `block`. Without one, advance the job until it needs a sweep of blocks or has its result.

    An exception means that a retry may succeed. A fault of the job itself is returned as the outcome.
    """
    folder, engine = JobFolder.of(settings, job_id), _engine(settings, device)
    if not folder.spec_file.exists():
        raise Unavailable(f"{folder.directory} is missing. All workers must share one data folder.")
    spec = folder.spec()
    logs.request_id.set(spec.request_id)
    caller.set(spec.caller)

    def has_ended() -> bool:
        try:
            folder.work.stat()  # `exists` would take a passing fault of shared storage for the job's end
        except FileNotFoundError:
            return True
        return False

    with engine.workspace(has_ended) as scratch, stopping_when(has_ended):
        try:
            workspace = replace(scratch, shared=folder.work, tiler=spec.tiler)
            files = _open_inputs(folder, spec, settings, workspace)
            plan = _plan(folder, spec, files, engine, workspace)
            reached = advance(plan, block, folder, spec.block_pixels, workspace)
            for entry in spec.inputs:
                _unchanged(entry, folder)
            return _store_outcome(reached, folder, workspace)
        except Exception as error:
            if has_ended():
                return Outcome.of(Stopped("The job has ended."))
            if isinstance(error, OSError) and error.errno in DISK_FULL:
                return Outcome.of(DiskFull())
            if isinstance(error, OSError | MemoryError | Unavailable):
                raise
            if isinstance(error, FeedhornError):
                return Outcome.of(error)
            logger.exception("A step of job %s failed.", job_id)
            return Outcome.of(JobFailed("The job failed; the service's log has the reason."))


def _open_inputs(folder: JobFolder, spec: JobSpec, settings: Settings, workspace: Workspace) -> list[File]:
    """Open a job's inputs. Remote ones open in parallel, with this worker's own allowed prefixes and credentials."""
    if not any(entry.url for entry in spec.inputs):
        return [_unchanged(entry, folder) for entry in spec.inputs]
    from feedhorn.io.sources.fetcher import Version, service_fetcher  # other jobs do without an HTTP client

    def open_(entry: Input) -> File:
        file = _unchanged(entry, folder)
        if not entry.url:
            return file
        url, version = Url.parse(file.read().decode()), Version(entry.size, entry.tag or "")
        return RemoteFile.open(entry.name, url, fetcher, workspace, version)

    fetcher = service_fetcher(settings)
    return list(fetcher.pool.map(open_, spec.inputs))


def _plan(folder: JobFolder, spec: JobSpec, files: list[File], engine: Engine, workspace: Workspace) -> Plan[Reply]:
    operation = all_tasks()[spec.task].operation(spec.verb)
    for manifest in folder.work.glob(f"model/*/{MANIFEST}"):
        bundle = Snapshot.open(manifest.parent)
        engine = engine.pinned(_loaded_once(bundle.name, manifest.read_bytes(), bundle.content))
    request = files, operation.options.model_validate(spec.options), engine, workspace
    if isinstance(operation.run, Staged):
        return operation.run.plan(*request)
    return Plan([], lambda _: operation.run(*request))


def advance(
    plan: Plan[Reply], block: tuple[str, int] | None, folder: JobFolder, block_pixels: int, workspace: Workspace
) -> Reply | Sweep | None:
    """Run a plan as far as one step can.

    With `block`, compute and store that block, and return None. Otherwise return the first sweep whose blocks are still
    missing, or the plan's reply if there is none. A stage that fits in one block is run in place.
    """
    stages = [Blocks(stage, folder, block_pixels) for stage in plan.stages]
    if block and block[0] not in (blocks.name for blocks in stages):  # an earlier release tiled the job differently
        return None
    outputs: Outputs = {}
    for number, blocks in enumerate(stages):
        stage = blocks.stage
        if block and block[0] == blocks.name:
            blocks.store(block[1], outputs, workspace)
            return None
        if blocks.count > 1 and not blocks.are_stored:
            start, end = (OPENED + (SWEPT - OPENED) * done // len(stages) for done in (number, number + 1))
            return None if block else Sweep(name=blocks.name, blocks=blocks.count, progress=(start, end))
        outputs_of = blocks.reader() if blocks.count > 1 else partial(stage.work, outputs)
        outputs |= stage.collect(outputs_of, workspace.threads)
    return plan.finish(outputs)


@lru_cache(4)
def _loaded_once(name: str, manifest: bytes, weights: bytes) -> Snapshot:
    """Return the same bundle for the same content, so that its network stays loaded from step to step."""
    return Snapshot(Path(name), Manifest.model_validate_json(manifest), weights)


def _unchanged(entry: Input, folder: JobFolder) -> LocalFile:
    path = folder.directory / entry.path
    if entry.modified is not None:
        status = path.stat() if path.exists() else None
        if not status or (status.st_size, status.st_mtime_ns) != (entry.size, entry.modified):
            raise Conflict(f"{entry.name} changed or was removed after the job was accepted. Send the request again.")
    return LocalFile(entry.name, path, entry.part)


def _store_outcome(reply: Reply | Sweep | None, folder: JobFolder, scratch: Workspace) -> Outcome:
    if reply is None:
        return Outcome()
    if isinstance(reply, Sweep):
        _share_decoded(folder, scratch)
        folder.announce(reply, scratch.new_path())
        return Outcome(sweep=reply)
    if isinstance(reply, FileReply):
        path, outcome = reply.path, Outcome(format=reply.format, headers=dict(reply.headers))
    else:
        assert isinstance(reply, BaseModel)
        path, outcome = scratch.new_path(), Outcome(format="json")
        path.write_text(reply.model_dump_json(), "utf-8")
    scratch.threads.check()
    publish(path, folder.result)
    return outcome


def _share_decoded(folder: JobFolder, scratch: Workspace) -> None:
    """Move the unpacked and decoded input into the job's folder, so that later steps can reuse it."""
    own, shared = scratch.directory / DECODED, folder.work / DECODED
    if own.exists() and not shared.exists():
        try:
            publish(own, shared)
        except OSError:
            if not shared.exists():  # otherwise a worker that was presumed dead published it first
                raise
