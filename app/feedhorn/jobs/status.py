"""A job's status document."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

Status = Literal["accepted", "running", "successful", "failed", "dismissed"]


class Job(BaseModel):
    id: str
    status: Status
    progress: int = Field(ge=0, le=100, description="In percent.")
    route: str = Field(description="Where the request was posted.")
    model: str | None
    created: datetime
    finished: datetime | None
    expires: datetime | None = Field(description="When the job and its result are removed.")
    error: str | None = Field(description="Why it failed.")


class JobList(BaseModel):
    jobs: list[Job] = Field(description="The newest first.")
