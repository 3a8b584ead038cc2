"""The routes for the regions that are kept with a stored scene."""

import asyncio
from functools import partial
from typing import Literal

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from feedhorn.api.lanes import Slot
from feedhorn.api.queries import NO_OPTIONS, openapi_parameters, parse_query
from feedhorn.api.replies import response_of
from feedhorn.api.routes.scenes import CHANGING, answer_about
from feedhorn.api.uploads import BINARY, declared_size, openapi_body, receive_files
from feedhorn.api.worker import worker_of
from feedhorn.core.workspace import Workspace
from feedhorn.errors import Unconditional
from feedhorn.io.labels.regions import MAX_BYTES, LoadedRegions, Regions, check_size, revision_of, with_revision
from feedhorn.io.sources.files import File, only_one
from feedhorn.store.folder import SceneFolder
from feedhorn.store.regions import read_regions, write_regions
from feedhorn.tasks.base import ENCODINGS, FileReply, Options
from feedhorn.tasks.polsar.fitting import PARTS
from feedhorn.tasks.polsar.labelling import FeatureOptions

FILE_FORMATS = {ENCODINGS[name].media_type: {"schema": BINARY} for name in ("geojson", "gpkg")}
TABLE = {"classes": PARTS["classes"]}
IF_MATCH = {
    "name": "If-Match",
    "in": "header",
    "required": True,
    "description": "The revision of the regions that these replace.",
    "schema": {"type": "string"},
}

router = APIRouter(prefix="/v1/scenes/{scene_id}/regions", tags=["scenes"])


class RegionOptions(Options):
    format: Literal["json", "geojson", "gpkg"] = Field(
        "json", description="`json` gives the regions in pixels. The others give a vector file in map coordinates."
    )


class Revision(BaseModel):
    revision: str


@router.get(
    "",
    response_model=Regions,
    responses={200: {"content": FILE_FORMATS}},
    openapi_extra={"parameters": openapi_parameters(RegionOptions)},
)
async def get_regions(request: Request, scene_id: str) -> Response:
    format_ = parse_query(request, RegionOptions).format

    def respond(folder: SceneFolder, workspace: Workspace) -> Response:
        if format_ != "json":
            return response_of(FileReply(write_regions(folder, format_, workspace), format_, CHANGING), "regions")
        content = folder.regions_file.read_bytes()
        headers = {"etag": f'"{revision_of(content)}"', **CHANGING}
        return Response(with_revision(content), headers=headers, media_type="application/json")

    return await answer_about(request, scene_id, respond)


@router.put(
    "",
    response_model=Revision,
    dependencies=NO_OPTIONS,
    openapi_extra={
        "parameters": [IF_MATCH],
        "requestBody": {
            "required": True,
            "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Regions"}}},
        },
    },
)
async def put_regions(request: Request, scene_id: str) -> Response:
    """Replace the scene's regions. If they have changed since the revision in If-Match, the reply is 412."""
    worker = worker_of(request)
    replaced = request.headers.get("if-match", "").removeprefix("W/").strip('"')
    if not replaced:
        raise Unconditional("Send the revision of the regions that these replace, in the header If-Match.")
    check_size(declared_size(request))

    def save(file: File, workspace: Workspace) -> str:
        with worker.scenes.using(scene_id) as folder:
            return folder.save_regions(Regions.parse(file.read()), replaced, workspace)

    async def answer(slot: Slot) -> Response:
        file = only_one(await receive_files(request, slot.workspace, MAX_BYTES, ()), "document")
        revision = await slot.run(partial(save, file, slot.workspace))
        response = response_of(Revision(revision=revision), "regions")
        response.headers["etag"] = f'"{revision}"'
        return response

    return await worker.lanes.in_thread_from_disk(request, answer)


@router.post(
    "/read",
    response_model=LoadedRegions,
    openapi_extra={
        "parameters": openapi_parameters(FeatureOptions),
        "requestBody": openapi_body(TABLE, (), has_path=False),
    },
)
async def read_vector_file(request: Request, scene_id: str) -> Response:
    """Send a vector file, as `fit` takes for its labels. The reply is its features as regions. Nothing is stored."""
    worker, options = worker_of(request), parse_query(request, FeatureOptions)
    await asyncio.to_thread(worker.scenes.get, scene_id)  # an unknown scene is refused before the upload

    def read(files: list[File], workspace: Workspace) -> Response:
        with worker.scenes.using(scene_id) as folder:
            regions = read_regions(folder, files, options, workspace)
        return Response(regions.model_dump_json(exclude_none=True), media_type="application/json")

    async def answer(slot: Slot) -> Response:
        files = await receive_files(request, slot.workspace, worker.settings.max_upload_bytes, TABLE)
        return await slot.run(partial(read, [*files], slot.workspace))

    return await worker.lanes.in_thread_from_disk(request, answer)
