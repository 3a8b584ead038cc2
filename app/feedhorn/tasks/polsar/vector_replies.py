"""The replies of `classify` that are features: the user's zones, or the map as polygons."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import Field

from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput
from feedhorn.io.containers.vectors.helper import run_in_helper
from feedhorn.io.containers.vectors.placement import Coordinates
from feedhorn.io.sources.files import File
from feedhorn.io.writers.features import FEATURE_FORMATS, write_layer
from feedhorn.io.writers.label_map import LabelMap
from feedhorn.io.writers.polygons import write_polygons
from feedhorn.scenes.scene import Scene
from feedhorn.tasks.polsar.reading import SceneOptions
from feedhorn.tasks.polsar.zones import Zones

ZONES = "zones"
PARTS = {ZONES: "Optional: features that each get a class, as GeoPackage, GeoJSON, or a Shapefile, zipped or in parts."}


class VectorOptions(SceneOptions):
    min_pixels: int = Field(
        1, ge=1, le=10**9, description="In a map of polygons, a patch with fewer pixels joins its largest neighbour."
    )
    layer_name: str | None = Field(None, description="The layer of zones, in a GeoPackage or a zip that has several.")
    coordinates: Coordinates | None = Field(
        None, description="Whether the zones are in map coordinates or in pixels. By default this is detected."
    )

    def zones(
        self, files: Sequence[File], format_: str | None, layer: str, scene: Scene, workspace: Workspace
    ) -> Zones | None:
        """Read the request's zones, if it has any, and refuse options that contradict their presence or absence."""
        files = [file for file in files if file.part == ZONES]
        if self.min_pixels > 1 and (files or format_ not in FEATURE_FORMATS):
            raise BadInput("min_pixels is for the map as polygons. Ask for geojson, gpkg or csv, and send no zones.")
        if not files:
            if self.layer_name or self.coordinates:
                raise BadInput("layer_name and coordinates apply to zones. Send the zones in a part named 'zones'.")
            return None
        if format_ not in (None, *FEATURE_FORMATS) or layer != "classes":
            raise BadInput("Zones come back as features with a class. Ask for geojson, gpkg or csv, and for no layer.")
        return Zones.read(files, self.layer_name, self.coordinates, scene, workspace)

    def write_features(self, label_map: LabelMap, zones: Zones | None, format_: str, workspace: Workspace) -> Path:
        if not zones:
            return write_polygons(label_map, format_, self.min_pixels, workspace)
        path = workspace.new_path(f".{format_}").absolute()
        run_in_helper(zones.layer.name, write_layer, zones.classified(label_map), format_, path)
        return path
