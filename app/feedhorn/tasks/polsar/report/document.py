"""The accuracy report, as JSON."""

from typing import Literal

from pydantic import BaseModel, Field

from feedhorn.tasks.polsar.legend import ClassArea


class Estimate(BaseModel):
    value: float
    margin: float = Field(description="The 95% confidence interval is the value plus or minus this.")


class AdjustedClass(BaseModel):
    share: Estimate = Field(description="The class's share of the pixels with data, or of their area on a map grid.")
    area_m2: Estimate | None = Field(description="Null unless the scene lies on a map grid.")
    producers_accuracy: Estimate | None
    users_accuracy: Estimate | None


class Adjusted(BaseModel):
    overall_accuracy: Estimate
    sampling: str = Field(description="What the estimates assume about how the points were sampled.")
    unsampled_share: float = Field(description="The share of the map in classes that have no point, and no estimate.")


class ClassAccuracy(ClassArea):
    """A class's accuracy. Its `pixels`, `share` and `area_m2` describe the whole map, and not the samples."""

    reference_samples: int
    mapped_samples: int
    producers_accuracy: float | None = Field(description="Recall. Null if the class has no reference sample.")
    users_accuracy: float | None = Field(description="Precision. Null if no sample is mapped as the class.")
    f1: float | None
    adjusted: AdjustedClass | None = Field(description="Error-adjusted estimates. Null unless the labels are points.")


class AccuracyReport(BaseModel):
    model: str
    overall_accuracy: float
    kappa: float
    samples: int = Field(description="The number of pixels that have both a label and data.")
    sample_unit: Literal["points", "pixels"]
    confusion: list[list[int]] = Field(
        description="Sample counts, with a row for each reference class and a column for each mapped class, in the "
        "order of `classes`."
    )
    classes: list[ClassAccuracy]
    adjusted: Adjusted | None = Field(description="Error-adjusted estimates. Null unless the labels are points.")
    notes: list[str] = Field(description="The labels that were left out, and what else limits the figures.")
    labels: str = Field(description="The name of the labels file.")
    training_data: str
    simulated: bool = Field(description="Whether the model's training data was simulated.")
    height: int
    width: int
    crs: str | None
    nodata_pixels: int
    familiar_share: float | None = Field(description="The share of the scene that resembles the training data.")
    thumbnail: str | None = Field(
        None, description="A picture of the map as a `data:` URL, if it was asked for.", exclude_if=lambda url: not url
    )
