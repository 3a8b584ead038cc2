"""The routes that store, list and delete scenes, and that give their tiles and legends."""

import asyncio
from collections.abc import Callable
from functools import partial

from fastapi import APIRouter, Request, Response

from feedhorn.api.lanes import Slot
from feedhorn.api.named_scenes import SOURCES, receive_scene, source_parameters
from feedhorn.api.queries import NO_OPTIONS, openapi_parameters, parse_query
from feedhorn.api.replies import response_of
from feedhorn.api.uploads import BINARY, openapi_body
from feedhorn.api.worker import worker_of
from feedhorn.core.workspace import Workspace
from feedhorn.errors import NotFound
from feedhorn.store.description import SceneDescription, SceneList
from feedhorn.store.folder import SceneFolder
from feedhorn.store.maps import SceneLegend, SceneMaps
from feedhorn.store.tiles import TileOptions, render_tile
from feedhorn.store.writing import StoreOptions
from feedhorn.tasks.base import ENCODINGS
from feedhorn.tasks.polsar.mapping import MapOptions

UNCHANGING = {"cache-control": "private, max-age=3600, immutable", "vary": "Authorization"}
CHANGING = {"cache-control": "no-store"}

router = APIRouter(prefix="/v1/scenes", tags=["scenes"])


@router.post(
    "",
    status_code=201,
    response_model=SceneDescription,
    openapi_extra={
        "parameters": [*openapi_parameters(StoreOptions), *source_parameters(())],
        "requestBody": openapi_body({}, (), has_path=True),
    },
)
async def store_scene(request: Request) -> Response:
    """Store a scene, sent as for `classify`. It belongs to the request's key, and expires if it goes unused."""
    worker, options = worker_of(request), parse_query(request, StoreOptions, besides=tuple(SOURCES))
    await asyncio.to_thread(worker.scenes.check_room)

    async def answer(slot: Slot) -> Response:
        files = await receive_scene(request, slot, ())
        scene = await slot.run(partial(worker.scenes.add, files, options, slot.workspace))
        return Response(scene.model_dump_json(), 201, {"location": f"{router.prefix}/{scene.id}"}, "application/json")

    return await worker.lanes.in_thread_from_disk(request, answer)


@router.get("", dependencies=NO_OPTIONS)
def list_scenes(request: Request) -> SceneList:
    """List the scenes of the request's key, the most recently used first."""
    return SceneList(scenes=worker_of(request).scenes.all())


@router.get("/{scene_id}", dependencies=NO_OPTIONS)
def describe_scene(request: Request, scene_id: str) -> SceneDescription:
    return worker_of(request).scenes.get(scene_id)


@router.delete("/{scene_id}", status_code=204, dependencies=NO_OPTIONS)
def delete_scene(request: Request, scene_id: str) -> None:
    """Delete the scene and its regions. Models that were fitted on it stay, and its jobs finish."""
    worker_of(request).scenes.delete(scene_id)


@router.get(
    "/{scene_id}/tiles/{level}/{x}/{y}",
    response_class=Response,
    responses={200: {"content": {ENCODINGS[name].media_type: {"schema": BINARY} for name in ("png", "npy")}}},
    openapi_extra={"parameters": openapi_parameters(TileOptions)},
)
async def get_tile(request: Request, scene_id: str, level: str, x: str, y: str) -> Response:
    """Get one tile of the scene's picture, or of a model's map.

    Level 0 has the full resolution, and each further level halves it. `x` counts tiles from the left, and `y` from the
    top. At levels below the scene's `exact_levels`, a map's tiles hold the same pixels as `classify` gives. At the
    other levels they are previews.
    """
    options, engine = parse_query(request, TileOptions), worker_of(request).engine
    if not all(text.isdecimal() and len(text) < 10 for text in (level, x, y)):
        raise NotFound("A tile's address is LEVEL/X/Y, in whole numbers from 0.")

    def render(folder: SceneFolder, workspace: Workspace) -> Response:
        content = render_tile(folder, int(level), int(x), int(y), options, engine, workspace)
        headers = UNCHANGING if options.layer == "picture" or options.version else CHANGING
        return Response(content, headers=headers, media_type=ENCODINGS[options.format].media_type)

    return await answer_about(request, scene_id, render)


@router.get(
    "/{scene_id}/legend", response_model=SceneLegend, openapi_extra={"parameters": openapi_parameters(MapOptions)}
)
async def get_legend(request: Request, scene_id: str) -> Response:
    """Get the classes of a model's map with their areas, and the familiar share.

    For a large scene these are estimates.
    """
    options, engine = parse_query(request, MapOptions), worker_of(request).engine

    def summarise(folder: SceneFolder, workspace: Workspace) -> Response:
        options.check_layer("classes", engine)
        return response_of(SceneMaps(folder, options, engine, workspace).legend(), "legend")

    return await answer_about(request, scene_id, summarise)


async def answer_about(request: Request, scene_id: str, work: Callable[[SceneFolder, Workspace], Response]) -> Response:
    """Answer a request that has no body, in a thread, from the caller's scene."""
    worker = worker_of(request)

    def run(workspace: Workspace) -> Response:
        with worker.scenes.using(scene_id) as folder:
            return work(folder, workspace)

    async def answer(slot: Slot) -> Response:
        await request.receive()  # consume the empty body, or `run` would take it for a disconnect
        return await slot.run(partial(run, slot.workspace))

    return await worker.lanes.in_thread_from_disk(request, answer)
