"""The protocol's routes."""

import re
from importlib.metadata import version
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Depends, Request, Response
from pydantic import BaseModel, Field

from feedhorn.api.protocol.inference import Call
from feedhorn.api.protocol.messages import VERSION, Inference
from feedhorn.api.queries import no_options
from feedhorn.api.routes import health
from feedhorn.api.uploads import receive_files
from feedhorn.api.worker import Turn, take_turn, worker_of
from feedhorn.bundles.bundle import Bundle
from feedhorn.errors import BadRequest, UnknownModel
from feedhorn.tasks import task_of
from feedhorn.tasks.tensors import CLASSES, Tensor

INFER = re.compile(rf"/v2/models/([^/]+)(?:/versions/{VERSION})?/infer")
INFER_TEMPLATE = "/v2/models/{name}/infer"


class Failure(BaseModel):
    error: str


class ServerMetadata(BaseModel):
    name: str = "feedhorn"
    version: str
    extensions: list[str] = ["binary_tensor_data"]


class ModelMetadata(BaseModel):
    name: str
    versions: list[str] = [VERSION]
    platform: str = "feedhorn"
    inputs: list[Tensor]
    outputs: list[Tensor]
    classes: dict[int, str] = Field(description="Names by id, in the order of `probabilities`.")


def _body_schema() -> dict[str, Any]:
    """With its parts in place, since OpenAPI would look for them elsewhere."""
    schema = Inference.model_json_schema()
    parts, fields = schema.pop("$defs"), schema["properties"]
    fields["inputs"]["items"], fields["outputs"]["anyOf"][0]["items"] = parts["Input"], parts["Wanted"]
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}


router = APIRouter(
    prefix="/v2",
    tags=["Open Inference Protocol"],
    dependencies=[Depends(no_options)],
    responses={status: {"model": Failure, "description": "A failure"} for status in ("4XX", "5XX")},
)


@router.get("")
async def server_metadata() -> ServerMetadata:
    return ServerMetadata(version=version("feedhorn"))


@router.get("/health/live")
async def server_live() -> dict[str, bool]:
    return {"live": True}


@router.get("/health/ready")
async def server_ready(request: Request) -> dict[str, bool]:
    await health.readiness(request)
    return {"ready": True}


@router.get("/models/{name}")
@router.get("/models/{name}/versions/{version}", include_in_schema=False)
async def model_metadata(request: Request, name: str) -> ModelMetadata:
    bundle = _bundle(request, name)
    signature, classes = task_of(bundle).signature(bundle.manifest), bundle.manifest.classes
    outputs = [
        Tensor(tensor.name, tensor.datatype, tuple(len(classes) if size == CLASSES else size for size in tensor.shape))
        for tensor in signature.outputs
    ]
    names = {entry.id: entry.name for entry in classes}
    return ModelMetadata(name=name, inputs=list(signature.inputs), outputs=outputs, classes=names)


@router.get("/models/{name}/ready")
@router.get("/models/{name}/versions/{version}/ready", include_in_schema=False)
async def model_ready(request: Request, name: str) -> dict[str, str | bool]:
    return {"name": _bundle(request, name).name, "ready": True}


@router.post("/models/{name}/infer", openapi_extra=_body_schema())
@router.post("/models/{name}/versions/{version}/infer", include_in_schema=False)
async def infer(request: Request, name: str, turn: Annotated[Turn, Depends(take_turn)]) -> Response:
    """Send raw chips, T3 planes, echoes or images, as the model's metadata describes them."""
    worker = worker_of(request)
    _bundle(request, name)
    files = await receive_files(request, turn.workspace, worker.settings.max_upload_bytes, ())
    if len(files) != 1 or not files[0].size:
        raise BadRequest("The body is no inference request. Send JSON with `inputs`.")

    def run() -> Response:
        body = np.memmap(files[0].path, mode="r").data
        return Call.parse(worker.engine, name, body, request.scope["header_map"]).run(turn.workspace)

    return await turn.run(run)


def _bundle(request: Request, name: str) -> Bundle:
    if request.path_params.get("version", VERSION) != VERSION:
        raise UnknownModel(f"Each model has only the version {VERSION}.")
    return worker_of(request).engine.catalog.get(name)
