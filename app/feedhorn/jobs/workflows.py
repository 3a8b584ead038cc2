"""A job as DBOS workflows: a parent that hands out steps, and a child for each step.

DBOS replays an interrupted parent against its record, so the order of its DBOS calls is part of the stored format.
"""

import logging
import sqlite3
from collections.abc import Callable
from typing import Any

from dbos import DBOS, DBOSPortableJSONSerializer, SetEnqueueOptions, WorkflowHandle
from dbos import error as dbos_error
from sqlalchemy import Engine, event
from sqlalchemy.engine import ExceptionContext

from feedhorn.errors import DiskFull, JobFailed
from feedhorn.jobs import database, room
from feedhorn.jobs.database import JOB, POLL_SECONDS, SMALL_JOB, STEP
from feedhorn.jobs.folder import JobFolder, Outcome
from feedhorn.settings import Settings

JOBS_AT_ONCE = 8  # for each worker and each queue; their steps take turns
STEP_RECOVERIES, JOB_RECOVERIES = 10, 1000  # a step that keeps killing its machine fails its job
MAX_SWEEPS = 20
SQLITE_DISK_ERRORS = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)

StoredOutcome = dict[str, Any]  # an `Outcome` as JSON

logger = logging.getLogger(__name__)


def launch(settings: Settings, worker_id: str, runner: Callable[..., Outcome] | None) -> None:
    """Start DBOS, creating its tables if need be. Without `runner`, this process takes no work."""

    @DBOS.workflow(name=STEP, max_recovery_attempts=STEP_RECOVERIES)
    def step(job_id: str, block: list[Any] | None) -> StoredOutcome:
        assert runner
        return runner(job_id, tuple(block) if block else None).model_dump(mode="json")

    @DBOS.workflow(name=JOB, max_recovery_attempts=JOB_RECOVERIES)
    def job(job_id: str) -> StoredOutcome:
        def enqueue_step(block: tuple[str, int] | None) -> WorkflowHandle[StoredOutcome]:
            with SetEnqueueOptions(priority=1 + (block[1] if block else 0)):  # a small job overtakes a large one
                return DBOS.enqueue_workflow(STEP, step, job_id, list(block) if block else None)

        outcome = _run_steps(enqueue_step)
        # The job waits here and not in a step, so that other jobs can finish and free their space.
        for pause in room.PAUSES:
            if outcome.kind != DiskFull.__name__:
                break
            logger.warning("Job %s waits for room in the data folder.", job_id)
            if not DBOS.run_step({"name": "wait"}, room.wait_for_room, settings, JobFolder.of(settings, job_id), pause):
                break
            outcome = _run_steps(enqueue_step)
        if outcome.sweep or not (outcome.error or outcome.format):
            outcome = Outcome.of(JobFailed("The workers cut the job into different blocks. They must run one release."))
        DBOS.run_step({"name": "tidy"}, JobFolder.of(settings, job_id).tidy)
        logger.info("Job %s %s", job_id, f"failed. {outcome.error}" if outcome.error else "succeeded.")
        return outcome.model_dump(mode="json")

    event.listen(Engine, "handle_error", _treat_full_disk_as_outage)
    DBOS(
        config={
            "name": database.APPLICATION,
            "application_version": database.VERSION,
            "executor_id": worker_id,
            "system_database_url": database.database_url(settings),
            "serializer": DBOSPortableJSONSerializer(),
            "sys_db_idle_transaction_timeout_sec": database.IDLE_TRANSACTION_SECONDS,
            "sys_db_pool_size": 5,
            "use_listen_notify": False,
            "log_level": "WARNING",
        }
    )
    DBOS.logger.handlers.clear()  # its lines go to our log
    DBOS.logger.propagate = True
    DBOS.logger.addFilter(_is_worth_logging)
    DBOS.listen_queues([JOB, SMALL_JOB, STEP] if runner else [])
    DBOS.launch()
    for queue in (JOB, SMALL_JOB):
        DBOS.register_queue(queue, worker_concurrency=JOBS_AT_ONCE, polling_interval_sec=POLL_SECONDS)
    DBOS.register_queue(STEP, worker_concurrency=1, polling_interval_sec=POLL_SECONDS)


def _run_steps(enqueue_step: Callable[[tuple[str, int] | None], WorkflowHandle[StoredOutcome]]) -> Outcome:
    for _ in range(MAX_SWEEPS):
        outcome = _wait_for(enqueue_step(None))
        if not outcome.sweep:
            break
        handles = [enqueue_step((outcome.sweep.name, index)) for index in range(outcome.sweep.blocks)]
        for handle in handles:
            if (block := _wait_for(handle)).error:
                DBOS.cancel_workflows([other.workflow_id for other in handles])
                return block
    return outcome


def _wait_for(handle: WorkflowHandle[StoredOutcome]) -> Outcome:
    try:
        return Outcome.model_validate(handle.get_result(polling_interval_sec=POLL_SECONDS))
    except dbos_error.DBOSAwaitedWorkflowMaxRecoveryAttemptsExceeded:
        return Outcome.of(JobFailed(f"{STEP_RECOVERIES} workers died while they ran one step of the job."))
    except dbos_error.DBOSAwaitedWorkflowCancelledError:
        return Outcome.of(JobFailed("The job was dismissed."))


def _treat_full_disk_as_outage(context: ExceptionContext) -> None:
    """Report SQLite's disk errors as a lost connection, which DBOS retries. Other errors would fail the workflow."""
    if getattr(context.original_exception, "sqlite_errorcode", 0) & 0xFF in SQLITE_DISK_ERRORS:
        context.is_disconnect = True


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """Filter out the errors that DBOS logs when a job is dismissed."""
    error = record.exc_info[1] if record.exc_info else None
    is_dismissal = isinstance(error, dbos_error.DBOSAwaitedWorkflowCancelledError)
    return not (is_dismissal or "no longer owned by this execution" in record.getMessage())
