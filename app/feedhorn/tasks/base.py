"""The types in which a task declares its operations, their options and their replies."""

import html
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, SerializerFunctionWrapHandler, ValidationError, model_serializer
from pydantic.json_schema import SkipJsonSchema

from feedhorn.bundles.bundle import Bundle
from feedhorn.bundles.catalog import Catalog
from feedhorn.bundles.manifest import Manifest
from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput
from feedhorn.io.sources.files import File, InputGroup, MemoryFile
from feedhorn.radar.accuracy import Confusion
from feedhorn.runtime.engine import Engine, Model
from feedhorn.tasks.folders import one_request_each
from feedhorn.tasks.tensors import Signature


@dataclass(frozen=True)
class Encoding:
    """A format of reply. The first suffix is the one that a saved reply gets."""

    media_type: str
    suffixes: tuple[str, ...]


ENCODINGS = {
    "geotiff": Encoding("image/tiff; application=geotiff; profile=cloud-optimized", (".tif", ".tiff")),
    "png": Encoding("image/png", (".png",)),
    "overlay": Encoding("image/png", (".png",)),
    "image": Encoding("image/png", (".png",)),
    "npy": Encoding("application/octet-stream", (".npy",)),
    "npz": Encoding("application/zip", (".npz",)),
    "csv": Encoding("text/csv; charset=utf-8", (".csv",)),
    "html": Encoding("text/html; charset=utf-8", (".html",)),
    "geojson": Encoding("application/geo+json", (".geojson",)),
    "gpkg": Encoding("application/geopackage+sqlite3", (".gpkg",)),
    "json": Encoding("application/json", (".json",)),
}


class Options(BaseModel):
    """An operation's query parameters."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    @classmethod
    def parse(cls, options: Mapping[str, str]) -> Self:
        """Validate options given as text, or raise `BadInput` with a sentence for each bad one."""
        try:
            return cls.model_validate(options)
        except ValidationError as error:
            sentences = [cls._explain(str(item["loc"][0]), item["msg"]) for item in error.errors()]
            raise BadInput(" ".join(sentences)) from None

    @classmethod
    def _explain(cls, name: str, message: str) -> str:
        if name not in cls.model_fields:
            return f"There is no option {name!r}; the options are {', '.join(cls.model_fields)}."
        return f"Option {name!r}: {message}. {cls.model_fields[name].description}"


@dataclass(frozen=True)
class FileReply:
    """A reply that is a file in the workspace. `format` is a key of `ENCODINGS`."""

    path: Path
    format: str
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class MemoryReply:
    """A reply that is held in memory. `format` is a key of `ENCODINGS`."""

    content: bytes
    format: str
    headers: Mapping[str, str] = field(default_factory=dict)


class ModelDescription(Manifest):
    name: str
    route: str = Field(description="Where to post input for this model.")
    version: str = Field("", description="It changes whenever the model does. A request about a scene can require it.")
    deletable: bool = Field(False, description="Whether the request's key may replace or delete the model.")
    familiar: SkipJsonSchema[list[list[float]] | None] = Field(None, exclude=True)

    @model_serializer(mode="wrap")
    def _readable_first(self, serialize: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        """Put the fields that people read first. A return annotation would replace the model's JSON schema."""
        fields = serialize(self)
        return {key: fields[key] for key in ("name", "accuracy", "classes") if key in fields} | fields

    def __repr__(self) -> str:
        accuracy = f"\n{self.accuracy.summary}" if self.accuracy else ""
        return f"<{self.task} model {self.name}: {self.description}{accuracy}>"

    __str__ = __repr__

    def _repr_html_(self) -> str:
        title = f"<p><b>{html.escape(self.name)}</b>: {html.escape(self.description)}</p>"
        accuracy = f"<p>{html.escape(self.accuracy.summary)}</p>" if self.accuracy else ""
        classes = " &emsp;".join(
            f'<span style="color:{entry.color}">&#9632;</span>&nbsp;{html.escape(entry.name)}' for entry in self.classes
        )
        notes = "".join(f"<li>{html.escape(note)}</li>" for note in self.notes)
        return f"{title}{accuracy}<p>{classes}</p><ul>{notes}</ul>"


Reply = FileReply | MemoryReply | BaseModel


@dataclass(frozen=True)
class SmallInput[OptionsT: Options]:
    """How an operation answers one small file on a server's event loop, with no thread and no workspace.

    `fits` decides from the file's header whether the work is quick enough for that. If so, `run` gives the same reply
    or raises the same error as the operation's own `run` would.

    For one file that is no zip, the operation's own `run` must write nothing to its workspace.
    """

    fits: Callable[[MemoryFile, OptionsT, Engine], bool]
    run: Callable[[MemoryFile, OptionsT, Engine], Awaitable[MemoryReply | BaseModel]]


@dataclass(frozen=True)
class Operation[OptionsT: Options]:
    """One thing that a task does, served as `POST /v1/TASK/VERB`.

    `run` blocks until it has the reply. Its docstring is the route's description in OpenAPI.
    """

    verb: str
    summary: str
    options: type[OptionsT]
    run: Callable[[Sequence[File], OptionsT, Engine, Workspace], Reply]
    formats: tuple[str, ...]  # keys of `ENCODINGS`, the default first
    document: type[BaseModel] | None = None  # the reply in JSON
    small: SmallInput[OptionsT] | None = None
    # The multipart parts allowed beside `file`, with their descriptions.
    parts: Mapping[str, str] = field(default_factory=dict)
    required_parts: tuple[str, ...] = ()
    check: Callable[[OptionsT, Engine], object] | None = None  # refuses what it can before the upload

    @property
    def makes_model(self) -> bool:
        return self.document is ModelDescription


@dataclass(frozen=True)
class Task:
    """A kind of radar data with its operations. Routes, commands and jobs all follow from it."""

    name: str
    operations: tuple[Operation[Any], ...]
    evaluate: Callable[[Model, Path, Path | None, Mapping[str, str], Workspace], Confusion]
    signature: Callable[[Manifest], Signature]  # a model's tensors in the Open Inference Protocol
    group_inputs: Callable[[Sequence[Path]], list[InputGroup]] = one_request_each  # for a command's paths
    takes_scenes: bool = False  # if so, a request may name its input by path, and may become a job

    @property
    def predict(self) -> Operation[Any]:
        """The operation that runs a model, as for `feedhorn predict`. It comes first, and has a `model` option."""
        return self.operations[0]

    def operation(self, verb: str) -> Operation[Any]:
        return next(operation for operation in self.operations if operation.verb == verb)

    def route(self, operation: Operation[Any]) -> str:
        return f"/v1/{self.name}/{operation.verb}"

    def describe(self, bundle: Bundle, catalog: Catalog) -> ModelDescription:
        fields = dict(bundle.manifest)
        fields["familiar"] = None  # JSON leaves it out, and a description must be the same here as from a server
        fields |= {"version": bundle.version, "deletable": catalog.may_change(bundle.name)}
        return ModelDescription(name=bundle.name, route=self.route(self.predict), **fields)
