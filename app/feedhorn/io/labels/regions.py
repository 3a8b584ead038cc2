"""The regions that are kept with a stored scene: GeoJSON in the scene's pixels, with a list of classes."""

import hashlib
from itertools import count
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, Field, ValidationError, model_validator

from feedhorn.core.memory import need
from feedhorn.errors import BadInput, TooLarge
from feedhorn.io.containers.vectors.placement import MAX_PIXEL_COORDINATE
from feedhorn.io.labels.codes import MAX_CLASSES, as_code, comparable, plain_text
from feedhorn.io.labels.definitions import ClassDefinition

MAX_BYTES, MAX_REGIONS = 2**24, 20_000
PARSED_BYTES = 40  # the memory that parsing takes for each byte of JSON

Coordinate = Annotated[float, Field(gt=-MAX_PIXEL_COORDINATE, lt=MAX_PIXEL_COORDINATE)]
Position = tuple[Coordinate, Coordinate]
Line = Annotated[list[Position], Field(min_length=2)]
Rings = Annotated[list[Annotated[list[Position], Field(min_length=3)]], Field(min_length=1)]


def _not_blank(name: str) -> str:
    if not plain_text(name):
        raise ValueError("a class needs a name")
    return name


class Point(BaseModel):
    type: Literal["Point"]
    coordinates: Position


class MultiPoint(BaseModel):
    type: Literal["MultiPoint"]
    coordinates: list[Position] = Field(min_length=1)


class LineString(BaseModel):
    type: Literal["LineString"]
    coordinates: Line


class MultiLineString(BaseModel):
    type: Literal["MultiLineString"]
    coordinates: list[Line] = Field(min_length=1)


class Polygon(BaseModel):
    type: Literal["Polygon"]
    coordinates: Rings


class MultiPolygon(BaseModel):
    type: Literal["MultiPolygon"]
    coordinates: list[Rings] = Field(min_length=1)


class RegionProperties(BaseModel, serialize_by_alias=True):
    class_name: str = Field(alias="class", description="One of the classes' names.")
    radius: float | None = Field(None, gt=0, le=10**5, description="Of a brush, in pixels: it widens the geometry.")


class Region(BaseModel):
    type: Literal["Feature"] = "Feature"
    id: int | str | None = None
    properties: RegionProperties
    geometry: Point | MultiPoint | LineString | MultiLineString | Polygon | MultiPolygon = Field(
        discriminator="type", description="In columns and rows from the scene's top left corner."
    )


class RegionClass(BaseModel):
    name: Annotated[str, Field(max_length=100), AfterValidator(_not_blank)]
    color: str = Field(pattern="^#[0-9a-fA-F]{6}$")
    code: int | Annotated[float, Field(allow_inf_nan=False)] | str | None = Field(
        None, description="The class's value in the file that it was loaded from."
    )

    @property
    def key(self) -> str:
        """It is the same for names that `fit` would take for one."""
        return comparable(plain_text(self.name))


class Regions(BaseModel):
    type: Literal["FeatureCollection"] = "FeatureCollection"
    revision: str | None = Field(None, description="It changes with the regions. A PUT gives it in `If-Match`.")
    model: str | None = Field(None, max_length=100, description="The name under which a client fits these regions.")
    classes: list[RegionClass] = Field([], max_length=MAX_CLASSES)
    features: list[Region] = Field(max_length=MAX_REGIONS)

    @classmethod
    def parse(cls, content: bytes) -> Self:
        check_size(len(content), count_regions(content))
        need("regions", PARSED_BYTES * len(content), is_rough=True)
        try:
            return cls.model_validate_json(content)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"])) or "the document"
            raise BadInput(
                f"The regions are not valid at {place}: {first['msg'].removeprefix('Value error, ')}."
            ) from None

    @model_validator(mode="after")
    def _classes_are_listed_once(self) -> Self:
        names = {entry.name for entry in self.classes}
        if len({entry.key for entry in self.classes}) < len(self.classes):
            raise ValueError("two classes have the same name")
        for number, region in enumerate(self.features, 1):
            if region.properties.class_name not in names:
                raise ValueError(f"the class of region {number} is not in `classes`")
        return self

    def content(self) -> bytes:
        """Encode the regions as they are stored."""
        return self.model_dump_json(exclude_none=True, exclude={"revision", "notes"}).encode()

    def definitions(self) -> dict[str, ClassDefinition]:
        """Return each class by its name. If any has a code, those without one get the lowest free numbers."""
        given = [as_code(entry.code) for entry in self.classes]
        free = (number for number in count(1) if number not in given)
        definitions = {}
        for index, (entry, code) in enumerate(zip(self.classes, given, strict=True)):
            name = plain_text(entry.name)
            if code is None or code in given[:index]:
                code = name if set(given) == {None} else next(free)
            definitions[entry.name] = ClassDefinition(code, name, entry.color.lower())
        return definitions


class LoadedRegions(Regions):
    notes: list[str] = Field([], description="Sentences about features that were left out.")

    def added_to(self, present: Regions) -> LoadedRegions:
        """Return the `present` regions followed by these. A class that both have keeps its present colour and code."""
        classes = {entry.key: entry for entry in present.classes}
        names = {entry.name: classes.setdefault(entry.key, entry).name for entry in self.classes}
        features = [region.model_copy(deep=True) for region in self.features]
        for region in features:
            region.properties.class_name = names[region.properties.class_name]
        merged = {"classes": list(classes.values()), "features": present.features + features}
        return self.model_copy(update={"revision": present.revision, "model": present.model, **merged})


def revision_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def with_revision(content: bytes) -> bytes:
    return f'{{"revision":"{revision_of(content)}",'.encode() + content[1:]


def count_regions(content: bytes) -> int:
    """Without parsing them. Within JSON's text, a quotation mark would be escaped."""
    return content.count(b'"geometry":')


def check_size(size: int, regions: int = 0) -> None:
    if size > MAX_BYTES or regions > MAX_REGIONS:
        raise TooLarge(
            f"A scene keeps up to {MAX_REGIONS:,} regions in {MAX_BYTES >> 20} MiB of GeoJSON. Simplify them, or send "
            "their file to `fit` as its labels."
        )
