"""Probes for an orchestrator."""

from typing import Literal

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from feedhorn.api.worker import worker_of

router = APIRouter(tags=["health"])


class Health(BaseModel):
    status: Literal["ok"] = "ok"


class Readiness(Health):
    device: str = Field(description="What the answering worker runs on: `cpu` or `cuda:N`.")
    threads: int
    models: list[str]


@router.get("/healthz")
async def health() -> Health:
    return Health()


@router.get("/readyz")
async def readiness(request: Request) -> Readiness:
    """A worker answers only once each of its models has run."""
    engine = worker_of(request).engine
    return Readiness(device=engine.device, threads=engine.threads.size, models=list(engine.catalog.bundles))
