"""Probes and metrics, for an orchestrator."""

import shutil
from contextlib import suppress
from typing import Literal

from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel, Field

from feedhorn.api import metrics
from feedhorn.api.worker import worker_of
from feedhorn.errors import Unavailable
from feedhorn.jobs.heartbeat import is_beating

router = APIRouter(tags=["health"])


class Health(BaseModel):
    status: Literal["ok"] = "ok"


class Readiness(Health):
    device: str = Field(description="The device of the worker that answered: `cpu` or `cuda:N`.")
    threads: int
    models: list[str] = Field(
        description="The models served. This and `rejected` are empty unless the caller has access."
    )
    rejected: dict[str, str] = Field(description="The bundles on disk that are broken, each with the reason.")


@router.get("/healthz")
async def health() -> Health:
    return Health()


@router.get("/readyz")
async def readiness(request: Request) -> Readiness:
    """Answer 200 if the job database and the data folder respond, and the folder has enough free space."""
    worker, may_see = worker_of(request), "owner" in request.scope
    engine, settings = worker.engine, worker.settings
    if worker.jobs_ready and not is_beating(worker.jobs_ready):
        raise Unavailable("Jobs cannot be accepted: their database or the data folder does not answer.")
    if shutil.disk_usage(settings.data_dir).free < settings.min_free_bytes:
        raise Unavailable("The data folder has less free space than FEEDHORN_MIN_FREE_BYTES.")
    models = list(engine.catalog.bundles) if may_see else []
    rejected = engine.catalog.rejected if may_see else {}
    return Readiness(device=engine.device, threads=engine.threads.size, models=models, rejected=rejected)


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(request: Request) -> bytes:
    """Get Prometheus metrics, summed over this server's workers. The counts of jobs cover all machines."""
    worker = worker_of(request)
    catalog = worker.engine.catalog
    gauges: dict[str, tuple[str, float]] = {
        "models": ("Models served.", len(catalog.bundles)),
        "models_rejected": ("Bundles that are broken.", len(catalog.rejected)),
        "disk_free_bytes": ("Free space of the data folder.", shutil.disk_usage(worker.settings.data_dir).free),
    }
    with suppress(Unavailable):
        for status, count in worker.jobs.count_unfinished().items():
            gauges[f"jobs_{status}"] = f"Jobs that are {status}.", count
    return metrics.report(gauges)
