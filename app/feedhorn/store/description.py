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
    dates: list[str] = Field(description="Those of a stack. A scene of one date has none.")
    crs: str | None
    transform: list[float] | None = Field(description="a, b, c, d, e, f: x = a column + b row + c, and y likewise.")
    georeferenced: bool
    pixel_area_m2: float | None = Field(description="At the scene's centre. Null unless it lies on a map grid.")
    simulated: bool
    options: dict[str, str] = Field(description="The reading options with which it was stored.")
    bytes: int = Field(description="That its values take on the server's disk.")
    created: datetime
    expires: datetime = Field(description="When the scene and its regions are deleted, unless it is used before.")
    regions: int = Field(description="How many it has.")
    tile_size: int
    levels: int = Field(description="Of tiles. Level 0 has the full resolution, and the last is one tile.")
    exact_levels: int = Field(description="Below this level a map's tiles are exact, and from it on previews.")
    picture: str = Field(description="What the colours of its picture mean.")

    def __repr__(self) -> str:
        dates = f" on {len(self.dates)} dates" if self.dates else ""
        return f"<stored scene {self.id}, {self.name}: {self.height} x {self.width} pixels of {self.content}{dates}>"

    __str__ = __repr__


class SceneList(BaseModel):
    scenes: list[SceneDescription]
