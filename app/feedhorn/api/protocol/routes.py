"""The routes of the Open Inference Protocol, under /v2."""

from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from feedhorn.api.protocol.inference import answer_inference
from feedhorn.api.protocol.messages import VERSION, InferenceRequest
from feedhorn.api.queries import NO_OPTIONS, no_options
from feedhorn.api.routes import health
from feedhorn.api.worker import worker_of
from feedhorn.bundles.bundle import Bundle
from feedhorn.errors import UnknownModel
from feedhorn.tasks import task_of
from feedhorn.tasks.tensors import CLASSES, Tensor

NAME_PARAMETER = {"name": "name", "in": "path", "required": True, "schema": {"type": "string"}}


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
    classes: dict[int, str] = Field(description="The name of each class by its id, in the order of `probabilities`.")


def _body_schema() -> dict[str, Any]:
    """Describe the inference request for OpenAPI, with definitions inlined, since `$defs` would not resolve there."""
    schema = InferenceRequest.model_json_schema()
    definitions, fields = schema.pop("$defs"), schema["properties"]
    fields["inputs"]["items"] = definitions["RequestInput"]
    fields["outputs"]["anyOf"][0]["items"] = definitions["RequestOutput"]
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}


_SHARED: dict[str, Any] = {
    "prefix": "/v2",
    "tags": ["Open Inference Protocol"],
    "responses": {status: {"model": Failure, "description": "A failure"} for status in ("4XX", "5XX")},
}
router = APIRouter(dependencies=NO_OPTIONS, **_SHARED)
inference_router = APIRouter(**_SHARED)  # its endpoint needs no dependency, so that it can be called directly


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


@inference_router.post("/models/{name}/infer", openapi_extra={"parameters": [NAME_PARAMETER], **_body_schema()})
@inference_router.post("/models/{name}/versions/{version}/infer", include_in_schema=False)
async def infer(request: Request) -> Response:
    """Send raw chips, T3 planes, echoes or images, as the model's metadata describes them."""
    await no_options(request)
    return await answer_inference(request, _bundle(request, request.path_params["name"]))


def _bundle(request: Request, name: str) -> Bundle:
    if request.path_params.get("version", VERSION) != VERSION:
        raise UnknownModel(f"Each model has only the version {VERSION}.")
    return worker_of(request).engine.catalog.get(name)
