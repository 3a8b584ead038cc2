"""The routes that list, poll, fetch and dismiss jobs, and the submission of a request as a job."""

from collections.abc import Callable

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from pydantic import Field

from feedhorn.api.queries import NO_OPTIONS, openapi_parameters, parse_query
from feedhorn.api.replies import response_of
from feedhorn.api.uploads import declared_size
from feedhorn.api.worker import worker_of
from feedhorn.errors import BadInput
from feedhorn.jobs.folder import JobFolder
from feedhorn.jobs.status import Job, JobList
from feedhorn.tasks.base import FileReply, Options

MAX_KEY_LENGTH = 255
ASYNC_PARAMETERS = [
    {"name": name, "in": "header", "description": description, "schema": {"type": "string"}}
    for name, description in {
        "Prefer": "`respond-async` makes the request a job: the reply is 202, with the job's address in `Location`.",
        "Idempotency-Key": "Repeating a job's request with the same key returns the first job, not a new one.",
    }.items()
]

router = APIRouter(prefix="/v1/jobs", tags=["jobs"])


class Page(Options):
    limit: int = Field(100, ge=1, le=1000, description="The most jobs to list.")
    offset: int = Field(0, ge=0, le=10**9, description="How many of the newest jobs to skip.")


@router.get("", openapi_extra={"parameters": openapi_parameters(Page)})
def list_jobs(request: Request) -> JobList:
    """List the jobs that were made with the request's key, newest first."""
    page = parse_query(request, Page)
    return JobList(jobs=worker_of(request).jobs.newest(request.scope["owner"], page.limit, page.offset))


@router.get("/{job_id}", dependencies=NO_OPTIONS)
def get_job(request: Request, job_id: str) -> Job:
    return worker_of(request).jobs.get(job_id, request.scope["owner"])


@router.get(
    "/{job_id}/result", response_class=Response, responses={200: {"content": {"*/*": {}}}}, dependencies=NO_OPTIONS
)
def get_result(request: Request, job_id: str) -> Response:
    """Get the response that the request would have had without a job, even if that is an error."""
    jobs = worker_of(request).jobs
    job, outcome = jobs.outcome(job_id, request.scope["owner"])
    reply = FileReply(jobs.folder(job_id).result, str(outcome.format), outcome.headers)
    return response_of(reply, job.model or job.route.rpartition("/")[2])


@router.delete("/{job_id}", dependencies=NO_OPTIONS)
def dismiss_job(request: Request, job_id: str) -> Job:
    """Stop the job if it is unfinished, and remove its input and its result."""
    return worker_of(request).jobs.dismiss(job_id, request.scope["owner"])


def wants_job(request: Request) -> bool:
    preferences = ",".join(request.headers.getlist("prefer")).lower().replace(";", ",").split(",")
    return "respond-async" in map(str.strip, preferences)


class Reservation:
    """A request's place in the queue of jobs, reserved before its upload. The constructor and `accept` block."""

    def __init__(self, request: Request) -> None:
        self._jobs, self._owner = worker_of(request).jobs, request.scope["owner"]
        self._key = request.headers.get("idempotency-key")
        if self._key is not None and not 0 < len(self._key) <= MAX_KEY_LENGTH:
            raise BadInput(f"An Idempotency-Key must have 1 to {MAX_KEY_LENGTH} characters. Use a new UUID each time.")
        self._id, self.is_repeat = self._jobs.reserve(self._owner, self._key, declared_size(request))

    def accept(self, stage: Callable[..., JobFolder]) -> Response:
        """Submit the job whose files `stage` stores, and return the 202."""
        job = self._jobs.submit(self._id, self._owner, stage(may_repeat=bool(self._key)))
        headers = {"location": f"{router.prefix}/{job.id}", "preference-applied": "respond-async"}
        return JSONResponse(job.model_dump(mode="json"), 202, headers)
