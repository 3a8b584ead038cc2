"""One run of an algorithm on a scene: its parameters, its stored scene and its requests."""

from __future__ import annotations

import hashlib
import math
import shutil
from pathlib import Path
from typing import Any

from qgis import core

from .inputs import scene_parts, write_features
from .results import familiar_share, place_in_pixels, write_style
from .service import Failure, Missing, Part, Service

SCALES = ("as detected", "power", "amplitude", "db")
READING_OPTIONS = ("matrix", "channels", "scale", "width", "variable", "looks")  # they apply when a scene is stored
UNFAMILIAR = 0.5


class Run:
    def __init__(
        self, algorithm: Any, parameters: dict[str, Any], context: Any, service: Service, folder: Path
    ) -> None:
        self._algorithm, self._parameters, self.context = algorithm, parameters, context
        self.service, self._folder = service, folder
        pairs = (pair.partition("=") for pair in self.get("String", "OPTIONS").split())
        self._options = {name: value for name, _, value in pairs}
        if scene_id := self.get("String", "SCENE").strip():
            self._files: list[Part] = []
            self.scene = service.scene(scene_id)
        else:
            self._files = scene_parts(self._sources())
            self.scene = self._stored()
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
        write_features(features, source_crs, field, self.crs, self.context, path := self._folder / part)
        return part, f"the layer of {part}", path

    def save(self, output: Path, verb: str, *parts: Part, **options: Any) -> str:
        if output.exists() and any(output.samefile(path) for _, _, path in self._files):
            raise Failure(f"{output} is the scene, and would be overwritten. Choose another result file.")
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
        if box and not self.scene["georeferenced"]:
            place_in_pixels(output, *(max(math.floor(round(edge, 3)), 0) for edge in box[:2]))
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
        return area.xMinimum(), -area.yMaximum(), area.xMaximum(), -area.yMinimum()

    def _sources(self) -> list[str]:
        file, layer = self.get("File", "FILE"), self.get("RasterLayer", "INPUT")
        first = file or (layer and layer.source())  # the file wins, since the dialog fills in a layer by itself
        if not (sources := [*filter(None, [first]), *(date.source() for date in self.get("LayerList", "DATES"))]):
            raise Failure("Choose the scene, as a layer or a file.")
        return sources

    def _stored(self) -> dict[str, Any]:
        """Describe the scene on the service. It is uploaded unless an earlier run stored the same files."""
        scale = self.get("Enum", "SCALE")
        reading = {"channels": self.get("String", "CHANNELS").strip(), "scale": SCALES[scale] if scale > 0 else ""}
        reading |= {name: self._options.pop(name) for name in READING_OPTIONS if name in self._options}
        reading = {name: value for name, value in reading.items() if value}
        files = [(str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns) for _, _, path in self._files]
        digest = hashlib.sha256(ascii((self.service.url, files, reading)).encode()).hexdigest()
        settings, entry = core.QgsSettings(), f"feedhorn/scenes/{digest}"
        if scene_id := settings.value(entry):
            try:
                return self.service.scene(scene_id)
            except Missing:
                self.service.feedback.pushInfo("The service no longer has the scene, so it is uploaded again.")
        scene = self.service.store(self._files, reading)
        settings.setValue(entry, scene["id"])
        return scene
