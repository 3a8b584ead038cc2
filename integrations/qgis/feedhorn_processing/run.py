"""One run of an algorithm on a scene: its parameters, its stored scene and its requests."""

from __future__ import annotations

import math
import re
import shutil
from pathlib import Path
from typing import Any

from qgis import core

from .inputs import scene_parts, write_features
from .results import familiar_share, place_in_pixels, write_style
from .service import Failure, Part, Service
from .uploads import stored_scene

SCALES = ("as detected", "power", "amplitude", "db")
READING_OPTIONS = ("matrix", "channels", "scale", "width", "variable", "looks")  # they apply when a scene is stored
UNFAMILIAR = 0.5


class Run:
    def __init__(
        self, algorithm: Any, parameters: dict[str, Any], context: Any, service: Service, folder: Path
    ) -> None:
        self._algorithm, self._parameters, self.context = algorithm, parameters, context
        self.service, self._folder = service, folder
        self._options = self._given_options()
        if scene_id := self.get("String", "SCENE").strip():
            self._files: list[Part] = []
            self.scene = service.scene(scene_id)
        else:
            self._files = scene_parts(self._sources())
            reading = {name: self._options.pop(name) for name in READING_OPTIONS if name in self._options}
            self.scene = stored_scene(service, self._files, reading)
        self.crs = core.QgsCoordinateReferenceSystem(self.scene["crs"] or "")

    def get(self, kind: str, name: str) -> Any:
        return getattr(self._algorithm, f"parameterAs{kind}")(self._parameters, name, self.context)

    def is_given(self, name: str) -> bool:
        return bool(self._parameters.get(name))

    def sink(self, name: str, fields: Any, kind: Any, crs: Any) -> tuple[Any, str]:
        sink, output = self._algorithm.parameterAsSink(self._parameters, name, self.context, fields, kind, crs)
        return sink, output

    def request(self, verb: str, *parts: Part, **options: Any) -> Path:
        """Run a route on the scene, and return the file of its reply."""
        result = self._folder / "result"
        self.service.run(verb, parts, {**self._options, **options, "scene": self.scene["id"]}, result)
        return result

    def features(self, part: str, features: Any, source_crs: Any, field: str | None = None) -> Part:
        """Write features as a part of a request, with their class from `field`."""
        path = self._folder / part
        write_features(features, source_crs, field, self.crs, self._pixel_size(), self.context, path)
        return part, f"the layer of {part}", path

    def save(self, output: Path, verb: str, *parts: Part, **options: Any) -> str:
        for written in filter(Path.exists, (output, output.with_suffix(".tfw"))):
            if any(written.samefile(path) for _, _, path in self._files):
                raise Failure(f"{written} is of the scene, and would be overwritten. Choose another result file.")
        result = self.request(verb, *parts, **options)
        output.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(result, output)
        return str(output)

    def save_raster(self, name: str, verb: str, **options: Any) -> dict[str, str]:
        """Write the output of that name, for the area in EXTENT or else the whole scene."""
        output, box = Path(self.get("OutputLayer", name)), self._box()
        area = {"bbox": ",".join(map(repr, box))} if box else {}
        self.save(output, verb, **area, **options)
        for stale in (output.with_name(f"{output.name}.aux.xml"), output.with_suffix(".tfw")):
            stale.unlink(missing_ok=True)
        if not self.scene["georeferenced"] and (box or self._pixel_size() != (1, 1)):
            column, row = (max(math.floor(round(edge, 3)), 0) for edge in (box or (0, 0))[:2])
            place_in_pixels(output, column, row, *self._pixel_size())
        write_style(output)
        if (familiar := familiar_share(output)) is not None:
            feedback = self.service.feedback
            tell = feedback.pushWarning if familiar < UNFAMILIAR else feedback.pushInfo
            tell(f"{familiar:.0%} of the {'area' if box else 'scene'} resembles the model's training data.")
        return {name: str(output)}

    def _box(self) -> tuple[float, float, float, float] | None:
        """Return EXTENT in the scene's coordinates. QGIS shows the rows of a scene that has none as negative."""
        if not self.is_given("EXTENT"):
            return None
        area = self._algorithm.parameterAsExtent(self._parameters, "EXTENT", self.context, self.crs)
        if self.scene["georeferenced"]:
            return area.xMinimum(), area.yMinimum(), area.xMaximum(), area.yMaximum()
        width, height = self._pixel_size()
        return area.xMinimum() / width, -area.yMaximum() / height, area.xMaximum() / width, -area.yMinimum() / height

    def _pixel_size(self) -> tuple[int, int]:
        """Return how many of the layer's columns and rows make a pixel after `looks`, if there is no georeference."""
        width = height = 1
        if not self.scene["georeferenced"]:
            for options in (self.scene["options"], self._options):
                looks = [int(number) for number in re.findall(r"[1-9][0-9]*", options.get("looks", ""))] or [1]
                width, height = width * looks[-1], height * looks[0]
        return width, height

    def _given_options(self) -> dict[str, str]:
        scale = self.get("Enum", "SCALE")
        options = {"channels": self.get("String", "CHANNELS").strip(), "scale": SCALES[scale] if scale > 0 else ""}
        pairs = (pair.partition("=") for pair in self.get("String", "OPTIONS").split())
        return {name: value for name, value in options.items() if value} | {name: value for name, _, value in pairs}

    def _sources(self) -> list[str]:
        file, layer = self.get("File", "FILE"), self.get("RasterLayer", "INPUT")
        first = file or (layer and layer.source())  # the file wins, since the dialog fills in a layer by itself
        if not (sources := [*filter(None, [first]), *(date.source() for date in self.get("LayerList", "DATES"))]):
            raise Failure("Choose the scene, as a layer or a file.")
        return sources
