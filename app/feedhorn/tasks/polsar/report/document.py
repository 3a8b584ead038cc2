"""The accuracy report, as JSON."""

from typing import Literal

from pydantic import BaseModel, Field

from feedhorn.tasks.polsar.legend import ClassArea


class Estimate(BaseModel):
    value: float
    margin: float = Field(description="The 95% confidence interval is the value plus or minus this.")


class AdjustedClass(BaseModel):
    share: Estimate = Field(description="Of the pixels that have data, or on a map grid of their area.")
    area_m2: Estimate | None = Field(description="Null unless the scene lies on a map grid.")
    producers_accuracy: Estimate | None
    users_accuracy: Estimate | None


class Adjusted(BaseModel):
    overall_accuracy: Estimate
    sampling: str = Field(description="What the estimates suppose of the points.")
    unsampled_share: float = Field(description="Of the map: the classes without a point, which no estimate covers.")


class ClassAccuracy(ClassArea):
    """`pixels`, `share` and `area_m2` are those of the whole map."""

    reference_samples: int
    mapped_samples: int
    producers_accuracy: float | None = Field(description="Of the class's samples, those mapped as it; null if none.")
    users_accuracy: float | None = Field(description="Of the samples mapped as the class, those of it; null if none.")
    f1: float | None
    adjusted: AdjustedClass | None = Field(description="Error-adjusted estimates. Null unless the labels are points.")


class AccuracyReport(BaseModel):
    model: str
    overall_accuracy: float
    kappa: float
    samples: int = Field(description="The pixels that have both a label and data.")
    sample_unit: Literal["points", "pixels"]
    confusion: list[list[int]] = Field(
        description="Samples, with a row for each reference class and a column for each mapped one, as in `classes`."
    )
    classes: list[ClassAccuracy]
    adjusted: Adjusted | None = Field(description="Error-adjusted estimates. Null unless the labels are points.")
    notes: list[str] = Field(description="The labels that were left out, and what else limits the figures.")
    labels: str = Field(description="The name of their file.")
    training_data: str
    simulated: bool = Field(description="Whether the model's training data was simulated.")
    height: int
    width: int
    crs: str | None
    nodata_pixels: int
    familiar_share: float | None = Field(description="Of the scene: what resembles the model's training data.")
    thumbnail: str | None = Field(
        None, description="The map, if asked for: a `data:` URL.", exclude_if=lambda url: not url
    )
