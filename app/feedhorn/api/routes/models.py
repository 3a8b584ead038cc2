"""The routes that list, describe and delete models."""

from fastapi import APIRouter, Request
from fastapi.responses import FileResponse
from pydantic import BaseModel

from feedhorn.api.queries import NO_OPTIONS
from feedhorn.api.uploads import BINARY
from feedhorn.api.worker import worker_of
from feedhorn.errors import Unavailable
from feedhorn.tasks import task_of
from feedhorn.tasks.base import ModelDescription


class ModelList(BaseModel):
    models: list[ModelDescription]


router = APIRouter(prefix="/v1/models", tags=["models"], dependencies=NO_OPTIONS)


@router.get("")
async def list_models(request: Request) -> ModelList:
    catalog = worker_of(request).engine.catalog
    return ModelList(models=[task_of(bundle).describe(bundle, catalog) for bundle in catalog.bundles.values()])


@router.get("/{name}")
async def describe_model(request: Request, name: str) -> ModelDescription:
    catalog = worker_of(request).engine.catalog
    bundle = catalog.get(name)
    return task_of(bundle).describe(bundle, catalog)


@router.get(
    "/{name}/sample",
    response_class=FileResponse,
    responses={200: {"content": {"application/octet-stream": {"schema": BINARY}}}},
)
async def get_sample(request: Request, name: str) -> FileResponse:
    """Get a small simulated input to try the model on."""
    sample = worker_of(request).engine.catalog.get(name).sample
    if not sample.exists():
        raise Unavailable(f"{name} is being replaced. Try again shortly.")
    return FileResponse(sample, media_type="application/octet-stream", filename=f"{name}-{sample.name}")


@router.delete("/{name}", status_code=204)
def delete_model(request: Request, name: str) -> None:
    """Delete a fitted or imported model. Only the key that made it may do so."""
    worker_of(request).engine.catalog.delete(name)
