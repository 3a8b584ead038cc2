"""The client's calls for stored scenes and their regions."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from feedhorn.client import inputs
from feedhorn.client.backend import Backend
from feedhorn.client.inputs import Input
from feedhorn.client.saving import Target, save
from feedhorn.io.labels.regions import LoadedRegions, Regions
from feedhorn.store.description import SceneDescription


class StoredScenes:
    """The methods of `Client` for stored scenes. They take a stored scene as its description or its id."""

    _backend: Backend

    def store_scene(self, scene: Input | Sequence[Input] | SceneDescription, **options: Any) -> SceneDescription:
        """Store a scene. Every call that takes a scene accepts the returned description in its place."""
        files, source = inputs.scene_request(scene)
        return self._backend.store_scene(files, inputs.as_text(options) | source)

    def scenes(self) -> list[SceneDescription]:
        return self._backend.scenes()

    def scene(self, scene_id: str) -> SceneDescription:
        return self._backend.scene(scene_id)

    def delete_scene(self, scene: SceneDescription | str) -> None:
        self._backend.delete_scene(_id(scene))

    def regions(self, scene: SceneDescription | str) -> Regions:
        """Return the scene's regions, which `fit` and `evaluate` take as labels."""
        return self._backend.regions(_id(scene))

    def save_regions(self, scene: SceneDescription | str, regions: Regions) -> None:
        """Store regions that were got with `regions` and then changed, and update their `revision`.

        This raises `Outdated` if the scene's regions were changed elsewhere meanwhile.
        """
        regions.revision = self._backend.save_regions(_id(scene), regions)

    def add_regions(
        self, scene: SceneDescription | str, features: Input, classes: Input | None = None, **options: Any
    ) -> LoadedRegions:
        """Add a vector file, GeoJSON or a GeoDataFrame to the scene's regions. Return them all, with `notes`."""
        table = [] if classes is None else [inputs.classes(classes)]
        files = [*inputs.labels_as(features, "file"), *table]
        loaded = self._backend.read_regions(_id(scene), files, inputs.as_text(options))
        merged = loaded.added_to(self.regions(scene))
        self.save_regions(scene, merged)
        return merged

    def export_regions(self, scene: SceneDescription | str, path: Target) -> Path:
        """Save the scene's regions as a .gpkg or a .geojson, in its coordinates."""
        export = partial(self._backend.export_regions, _id(scene))
        return save(path, {f".{format_}": partial(export, format_) for format_ in ("gpkg", "geojson")})


def _id(scene: SceneDescription | str) -> str:
    return scene if isinstance(scene, str) else scene.id
