"""The jobs of all machines: their records in the database, and their folders."""

import hashlib
import re
import shutil
import time
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from dbos import DBOSClient, DBOSPortableJSONSerializer, WorkflowStatus
from filelock import FileLock
from sqlalchemy.exc import SQLAlchemyError

from feedhorn.core.durable import publish
from feedhorn.errors import BadInput, Conflict, Gone, JobFailed, NotFound, Unavailable
from feedhorn.jobs import database, room
from feedhorn.jobs.database import FINISHED, JOB, SMALL_JOB, UNFINISHED
from feedhorn.jobs.folder import JobFolder, Outcome
from feedhorn.jobs.status import Job, Status
from feedhorn.settings import Settings

ID = re.compile("[0-9a-f]{32}")
SMALL_BYTES_PER_PIXEL = 8  # a job is small if its input has at most this many bytes for each pixel of a block
ORPHAN_SECONDS = 3600  # a job's folder without a database record is kept at least this long


class Jobs:
    """Submits, finds and removes jobs. `owner` identifies an API key, and a job is visible only to its owner."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._lifetime = timedelta(seconds=settings.job_ttl_seconds)
        self._directory = settings.data_dir / "jobs"
        self._directory.mkdir(0o700, parents=True, exist_ok=True)
        self._lock = FileLock(self._directory / ".lock")  # held to add a job or to remove one
        self._client = DBOSClient(
            system_database_url=database.database_url(settings),
            application_name=database.APPLICATION,
            serializer=DBOSPortableJSONSerializer(),
            system_database_pool_size=3,
            sys_db_idle_transaction_timeout_sec=database.IDLE_TRANSACTION_SECONDS,
            retry_connection_errors=False,
            lazy=True,
        )

    def reserve(self, owner: str, idempotency_key: str | None, upload_bytes: int) -> tuple[str, bool]:
        """Return the job's id and whether it exists already. A full queue or disk is refused before the upload."""
        seed = f"{owner} {idempotency_key}" if idempotency_key else uuid.uuid4().hex
        job_id = hashlib.sha256(seed.encode()).hexdigest()[:32]
        exists = bool(self._records(workflow_ids=[job_id]))
        if not exists:
            self._check_admission(upload_bytes, unwritten=upload_bytes)
        return job_id, exists

    def submit(self, job_id: str, owner: str, staged: JobFolder) -> Job:
        folder = self.folder(job_id)
        with self._lock, _database_errors():
            self._remove_if_expired(job_id)
            if not self._records(workflow_ids=[job_id]):
                self._check_admission(staged.spec().uploaded_bytes)
                shutil.rmtree(folder.directory, ignore_errors=True)  # left by an attempt that was never accepted
                publish(staged.directory, folder.directory)
                names = {"workflow_name": JOB, "queue_name": self._queue_for(folder), "app_version": database.VERSION}
                self._client.enqueue({**names, "workflow_id": job_id, "authenticated_user": owner}, job_id)  # type: ignore[typeddict-item]
            elif not staged.spec().repeats(folder.spec()):
                raise BadInput("This Idempotency-Key was used for another request. Use a new key for each.")
        return self.get(job_id, owner)

    def get(self, job_id: str, owner: str) -> Job:
        return self._find(job_id, owner)[0]

    def newest(self, owner: str, limit: int, offset: int) -> list[Job]:
        records = self._records(user=owner, limit=limit, offset=offset, sort_desc=True, load_output=True)
        return [job for record in records if (job := self._describe(record))]

    def outcome(self, job_id: str, owner: str) -> tuple[Job, Outcome]:
        """Return a successful job and its outcome. For a failed job, raise the job's error."""
        job, record = self._find(job_id, owner)
        if job.status == "dismissed":
            raise Gone("The job was dismissed, and has no result.")
        if not job.finished:
            raise Conflict(f"The job is {job.status}, at {job.progress}%. Ask again when its status is successful.")
        outcome = _outcome_of(record)
        outcome.raise_error()
        return job, outcome

    def dismiss(self, job_id: str, owner: str) -> Job:
        if not self.get(job_id, owner).finished:
            with _database_errors():
                self._client.cancel_workflow(job_id, cancel_children=True)
        self.folder(job_id).dismiss()
        return self.get(job_id, owner)

    def folder(self, job_id: str) -> JobFolder:
        return JobFolder.of(self._settings, job_id)

    def count_unfinished(self) -> dict[Status, int]:
        counts = Counter(record.status for record in self._records(status=UNFINISHED))
        return {"accepted": counts["ENQUEUED"], "running": counts["PENDING"]}

    def busy_workers(self) -> set[str]:
        return {str(record.executor_id) for record in self._records(name=None, status="PENDING")}

    def remove_expired(self) -> None:
        for record in self._records(status=FINISHED, end_time=(datetime.now(UTC) - self._lifetime).isoformat()):
            with self._lock:
                self._remove_if_expired(record.workflow_id)
        oldest = time.time() - max(self._settings.job_ttl_seconds, ORPHAN_SECONDS)
        for path in self._directory.glob("[!.]*"):
            with suppress(FileNotFoundError):
                if ID.fullmatch(path.name) and path.stat().st_mtime < oldest:
                    with self._lock:
                        if not self._records(workflow_ids=[path.name]):
                            shutil.rmtree(path)

    def close(self) -> None:
        self._client.destroy()

    def _check_admission(self, upload_bytes: int, unwritten: int = 0) -> None:
        unfinished = self._records(status=UNFINISHED)
        if len(unfinished) >= self._settings.max_jobs:
            raise Unavailable(f"{self._settings.max_jobs:,} jobs are unfinished, which is the limit. Try again later.")
        uploads = [upload_bytes]
        for record in unfinished:
            with suppress(FileNotFoundError):
                uploads.append(self.folder(record.workflow_id).spec().uploaded_bytes)
        room.check_admission(self._settings, uploads, unwritten)

    def _remove_if_expired(self, job_id: str) -> None:
        for record in self._records(workflow_ids=[job_id]):
            if self._has_expired(record):
                shutil.rmtree(self.folder(job_id).directory, ignore_errors=True)
                with _database_errors():
                    self._client.delete_workflow(job_id, delete_children=True)

    def _queue_for(self, folder: JobFolder) -> str:
        size = sum(entry.size for entry in folder.spec().inputs)
        return SMALL_JOB if size <= SMALL_BYTES_PER_PIXEL * self._settings.block_pixels else JOB

    def _has_expired(self, record: WorkflowStatus) -> bool:
        finished = _finish_time(record)
        return finished is not None and finished + self._lifetime < datetime.now(UTC)

    def _find(self, job_id: str, owner: str) -> tuple[Job, WorkflowStatus]:
        if ID.fullmatch(job_id):
            for record in self._records(workflow_ids=[job_id], user=owner, load_output=True):
                if job := self._describe(record):
                    return job, record
        raise NotFound(
            f"There is no such job. Jobs are removed {self._lifetime} (hours:minutes:seconds) after they end."
        )

    def _describe(self, record: WorkflowStatus) -> Job | None:
        folder, finished = self.folder(record.workflow_id), _finish_time(record)
        if self._has_expired(record) or not folder.spec_file.exists():
            return None
        spec, error, progress = folder.spec(), None, folder.progress()
        status: Status = "accepted" if record.status == "ENQUEUED" and not progress else "running"
        if record.status == "CANCELLED" or folder.is_dismissed():
            status = "dismissed"
        elif finished:
            error = _outcome_of(record).error
            status = "failed" if error else "successful"
        if status == "successful":
            progress = 100
        elif folder.result.exists():
            progress = 99
        return Job(
            id=record.workflow_id,
            status=status,
            progress=progress or 0,
            route=f"/v1/{spec.task}/{spec.verb}",
            model=spec.options.get("model"),
            created=datetime.fromtimestamp((record.created_at or 0) / 1000, UTC),
            finished=finished,
            expires=finished + self._lifetime if finished else None,
            error=error,
        )

    def _records(self, **filters: Any) -> list[WorkflowStatus]:
        with _database_errors():
            return self._client.list_workflows(**{"name": JOB, "load_input": False, "load_output": False, **filters})


def _finish_time(record: WorkflowStatus) -> datetime | None:
    if record.status not in FINISHED:
        return None
    return datetime.fromtimestamp((record.completed_at or record.updated_at or 0) / 1000, UTC)


def _outcome_of(record: WorkflowStatus) -> Outcome:
    if record.status == "SUCCESS":
        return Outcome.model_validate(record.output)
    return Outcome.of(JobFailed("The job failed; the service's log has the reason."))


@contextmanager
def _database_errors() -> Iterator[None]:
    """Report a failure of the database as `Unavailable`."""
    try:
        yield
    except SQLAlchemyError as error:
        raise Unavailable("The job database does not answer. Try again shortly.") from error
