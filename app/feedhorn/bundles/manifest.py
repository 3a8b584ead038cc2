"""The schema of a bundle's manifest.json. Stored bundles must open in every later release: add, never rename."""

from typing import Annotated, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

FILE_NAME = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$"


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)


class Class(Strict):
    id: int = Field(ge=1, le=255)
    name: str = Field(min_length=1)
    color: str = Field(pattern="^#[0-9a-fA-F]{6}$")
    code: int | float | str = Field(0, description="The class's value in the labels that it was trained on.")

    @model_validator(mode="before")
    @classmethod
    def _code_defaults_to_id(cls, fields: object) -> object:
        if isinstance(fields, dict) and fields.get("code") is None:
            return fields | {"code": fields.get("id", 0)}
        return fields


class Preprocessing(Strict):
    """The name of a preprocessing function in `feedhorn.radar`, and the statistics that training fixed for it."""

    name: str
    parameters: dict[str, JsonValue]


class Tiling(Strict):
    halo: NonNegativeInt = Field(description="No label depends on a pixel further away than this.")
    alignment: PositiveInt = Field(description="The network takes sizes that are multiples of this.")
    stride: PositiveInt = Field(description="Input pixels for each score, along one axis.")
    pixels: PositiveInt | None = Field(None, description="The most pixels in a tile, if the network needs a limit.")


class Training(Strict):
    recipe: str
    parameters: dict[str, JsonValue]
    data: str
    terms: str
    simulated: bool


class Figure(Strict):
    """A measurement, made with the exported network through the serving code."""

    split: str
    samples: PositiveInt
    simulated: bool
    metrics: dict[str, float]


class Mixup(Strict):
    name: str
    taken_for: str
    share: float = Field(description="The share of the class's tested pixels that were taken for the other.")


class Accuracy(Strict):
    """A scene model's expected accuracy on new fields, estimated by holding whole fields out of training."""

    summary: str
    overall_accuracy: float | None = Field(description="Null if no class has two fields.")
    untested: list[str] = Field(description="The classes that have a single field, and so no figure.")
    confused: list[Mixup]


class Sample(Strict):
    """Files in the bundle: a simulated input, and the model's output for it."""

    input: str = Field(pattern=FILE_NAME)
    output: str = Field(pattern=FILE_NAME)


class Manifest(Strict):
    format_version: Literal[1]
    task: str
    description: str
    accuracy: Accuracy | None = None
    notes: list[str] = Field(description="The method, and the model's limits.")
    sha256: str | None = Field(
        pattern="^[0-9a-f]{64}$", description="The digest of model.onnx, or null if there is no network."
    )
    input: str = Field(description="What the input's values must mean.")
    channels: list[str] | None = Field(None, description="The channels that a scene model was trained on.")
    dates: list[str] | None = Field(
        None, min_length=2, description="The dates that a scene model was trained on. Its input needs as many."
    )
    pixel_size: Annotated[list[PositiveFloat], Field(min_length=2, max_length=2)] | None = Field(
        None, description="The metres between rows and between columns in a chip model's training chips, if known."
    )
    preprocessing: Preprocessing
    tiling: Tiling | None = None
    smoothing: Literal["edge-aware"] | None = Field(
        None, description="How a scene model's class probabilities are smoothed."
    )
    classes: list[Class] = Field(min_length=1, description="In the order of the network's scores.")
    unknown_above: float | None = Field(
        None, description="The network's last score is novelty, and above this the label is `unknown`."
    )
    familiar: list[Annotated[list[float], Field(min_length=2)]] | None = Field(
        None, description="Clusters of a scene model's training data, each as its centre's features and a radius."
    )
    training: Training
    figures: list[Figure]
    sample: Sample

    @model_validator(mode="after")
    def _classes_are_distinct(self) -> Self:
        if any(len({getattr(entry, key) for entry in self.classes}) < len(self.classes) for key in ("id", "name")):
            raise ValueError("two classes share an id or a name")
        return self
