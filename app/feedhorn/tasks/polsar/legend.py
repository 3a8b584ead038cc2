"""A label map's legend, with each class's area."""

import numpy as np
from pydantic import BaseModel, Field

from feedhorn.core.arrays import Array
from feedhorn.core.tiles import blocks
from feedhorn.io.writers.label_map import NODATA, LabelMap


class ClassArea(BaseModel):
    id: int
    name: str
    color: str
    code: int | float | str = Field(description="The class's value in the labels that the model was trained on.")
    pixels: int
    share: float = Field(description="The class's share of the pixels that have data, from 0 to 1.")
    area_m2: float | None = Field(description="Null unless the scene lies on a map grid.")


class Legend(BaseModel):
    model: str
    height: int
    width: int
    crs: str | None
    nodata_pixels: int
    familiar_share: float | None = Field(
        description="The share of pixels with data that resemble the training data. Null if the model does not know it."
    )
    classes: list[ClassArea]


def summarise(label_map: LabelMap, model: str) -> Legend:
    height, width = label_map.labels.shape
    pixels = np.zeros(256, np.int64)
    areas: Array | None = np.zeros(256)
    for window in blocks((height, width), unit=(512, 512)):
        labels = label_map.labels[window].ravel()
        pixels += np.bincount(labels, minlength=256)
        if areas is not None:
            weights = label_map.georeference.pixel_areas(window)
            areas = None if weights is None else areas + np.bincount(labels, weights.ravel(), minlength=256)
    with_data = max(height * width - int(pixels[NODATA]), 1)
    classes = [
        ClassArea(
            id=entry.id,
            name=entry.name,
            color=entry.color,
            code=entry.code,
            pixels=int(pixels[entry.id]),
            share=pixels[entry.id] / with_data,
            area_m2=None if areas is None else areas[entry.id],
        )
        for entry in label_map.legend
    ]
    crs = label_map.georeference.crs
    return Legend(
        model=model,
        height=height,
        width=width,
        crs=crs.to_string() if crs else None,
        nodata_pixels=int(pixels[NODATA]),
        familiar_share=label_map.familiar_share,
        classes=classes,
    )
