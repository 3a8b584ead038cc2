"""What the service tells about a stored scene."""

from datetime import datetime

from pydantic import BaseModel, Field

from feedhorn.radar.scenes.polarimetry import Kind


class SceneDescription(BaseModel):
    id: str = Field(description="Give it as `scene=` in place of an upload.")
    name: str
    height: int
    width: int
    content: str = Field(description="What the scene holds, in words.")
    kind: Kind
    channels: list[str]
    dates: list[str] = Field(description="The dates of a stack. It is empty for a scene of one date.")
    crs: str | None
    transform: list[float] | None = Field(
        description="Affine terms a to f, where x = a column + b row + c and y = d column + e row + f."
    )
    georeferenced: bool
    pixel_area_m2: float | None = Field(
        description="The area of the centre pixel, or null if the scene has no map grid."
    )
    simulated: bool
    options: dict[str, str] = Field(description="The reading options with which it was stored.")
    bytes: int = Field(description="The size of the scene's values on the server's disk.")
    created: datetime
    expires: datetime = Field(description="When the scene and its regions are deleted, unless it is used before.")
    regions: int = Field(description="The number of its labelled regions.")
    tile_size: int
    levels: int = Field(
        description="The number of zoom levels. Level 0 has the full resolution, and the last is one tile."
    )
    exact_levels: int = Field(description="A map's tiles are exact at levels below this, and previews at the others.")
    picture: str = Field(description="What the colours of its picture mean.")

    def __repr__(self) -> str:
        dates = f" on {len(self.dates)} dates" if self.dates else ""
        return f"<stored scene {self.id}, {self.name}: {self.height} x {self.width} pixels of {self.content}{dates}>"

    __str__ = __repr__


class SceneList(BaseModel):
    scenes: list[SceneDescription]
