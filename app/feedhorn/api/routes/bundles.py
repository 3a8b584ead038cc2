"""The routes by which a model moves between servers, as a zip."""

import asyncio
from functools import partial

from fastapi import APIRouter, Request, Response

from feedhorn.api.lanes import Slot
from feedhorn.api.queries import NO_OPTIONS, openapi_parameters, parse_query
from feedhorn.api.replies import response_of
from feedhorn.api.uploads import BINARY, declared_size, openapi_body, receive_files
from feedhorn.api.worker import worker_of
from feedhorn.bundles import archive
from feedhorn.io.sources.files import only_one
from feedhorn.tasks.base import ModelDescription
from feedhorn.tasks.importing import ImportOptions, check_name, import_bundle

router = APIRouter(prefix="/v1/models", tags=["models"])


@router.get(
    "/{name}/bundle",
    response_class=Response,
    responses={200: {"content": {"application/zip": {"schema": BINARY}}}},
    dependencies=NO_OPTIONS,
)
async def export_model(request: Request, name: str) -> Response:
    """Get the model as a zip, which `PUT /v1/models/NAME` takes on another server."""
    worker = worker_of(request)
    bundle = worker.engine.catalog.get(name)

    async def answer(slot: Slot) -> Response:
        await request.receive()  # consume the empty body, or `run` would take it for a disconnect
        content = await slot.run(partial(archive.pack, bundle))
        headers = {"content-disposition": f'attachment; filename="{bundle.name}.zip"'}
        return Response(content, headers=headers, media_type="application/zip")

    return await worker.lanes.in_thread_from_disk(request, answer)


@router.put(
    "/{name}",
    status_code=201,
    response_model=ModelDescription,
    openapi_extra={
        "parameters": openapi_parameters(ImportOptions),
        "requestBody": openapi_body({}, (), has_path=False),
    },
)
async def import_model(request: Request, name: str) -> Response:
    """Send a bundle as a zip. It is checked and tried on its sample, and then served and kept like a fitted model."""
    worker, overwrite = worker_of(request), parse_query(request, ImportOptions).overwrite
    archive.check_size("The zip", declared_size(request))
    await asyncio.to_thread(check_name, name, overwrite, worker.engine)

    async def answer(slot: Slot) -> Response:
        max_bytes = min(archive.MAX_BYTES, worker.settings.max_upload_bytes)
        file = only_one(await receive_files(request, slot.workspace, max_bytes, ()), "zip")
        work = partial(import_bundle, file, name, overwrite, worker.engine, slot.workspace)
        return response_of(await slot.run(work), name)

    return await worker.lanes.in_thread_from_disk(request, answer)
