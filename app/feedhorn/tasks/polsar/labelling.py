"""A scene's labels and their classes, from a raster or from a vector layer."""

from collections.abc import Mapping, Sequence

from pydantic import Field

from feedhorn.bundles.classes import definition_of
from feedhorn.bundles.manifest import Class
from feedhorn.core.workspace import Workspace
from feedhorn.errors import BadInput
from feedhorn.io.containers.vectors.layer import VectorLayer
from feedhorn.io.containers.vectors.opening import VECTOR_FORMATS, read_layer
from feedhorn.io.containers.vectors.placement import Coordinates, stated_coordinates
from feedhorn.io.labels.burning import Coverage, burn
from feedhorn.io.labels.definitions import ClassDefinition
from feedhorn.io.labels.feature_classes import feature_classes
from feedhorn.io.labels.raster_classes import RasterClasses
from feedhorn.io.labels.rasters import RASTER_KINDS, open_label_raster
from feedhorn.io.labels.region_layers import read_stored
from feedhorn.io.labels.table import read_table
from feedhorn.io.sources.files import MAIN_PART, STORED_REGIONS, File, in_part, kind_of
from feedhorn.scenes.scene import Scene
from feedhorn.tasks.base import Options
from feedhorn.tasks.polsar.reading import SceneOptions
from feedhorn.tasks.polsar.reference_labels import OUTSIDE, ReferenceLabels, number_classes

ACCEPTED = f"a PNG, GeoTIFF, npy or .mat of class codes, nor {VECTOR_FORMATS}"


class FeatureOptions(Options):
    class_field: str | None = Field(
        None, description="The feature property or .mat variable that holds the classes, if it is not detected."
    )
    layer_name: str | None = Field(None, description="The layer to read from a GeoPackage or a zip that has several.")
    coordinates: Coordinates | None = Field(
        None, description="Whether the features are in map coordinates or in pixels. By default this is detected."
    )

    def coordinates_of(self, layer: VectorLayer) -> Coordinates | None:
        return self.coordinates or stated_coordinates(layer)


class LabelOptions(FeatureOptions, SceneOptions):
    def split(self, files: Sequence[File]) -> tuple[list[File], list[File], File | None]:
        """Return a request's scenes, its labels, and its table of classes if it has one."""
        scenes, labels, tables = (in_part(files, part) for part in (MAIN_PART, "labels", "classes"))
        if not labels or len(tables) > 1:
            raise BadInput(
                "Send a form with the scene in parts named 'file', its labels in 'labels', and at most one 'classes'."
            )
        if labels[0].part == STORED_REGIONS:
            others = self.class_field, self.layer_name, self.coordinates, self.bbox
            if len(labels) > 1 or tables or any(others) or self.request().looks != (1, 1):
                raise BadInput(
                    "Stored regions lie on the whole scene, and have their classes. With regions=, send no labels or "
                    "classes, and leave out bbox, looks, class_field, layer_name and coordinates."
                )
        return scenes, labels, next(iter(tables), None)

    def labels(
        self, files: Sequence[File], scene: Scene, known: Sequence[ClassDefinition], workspace: Workspace
    ) -> ReferenceLabels:
        """Read one raster, or the files of one vector layer. If any classes are `known`, all must be among them."""
        if not any(kind_of(file) in RASTER_KINDS for file in files):
            return self._from_features(files, scene, known, workspace)
        if len(files) > 1:
            raise BadInput(f"The labels are {len(files)} files. Send one raster, or the files of one vector layer.")
        return self._from_raster(files[0], scene, known)

    def labels_for_model(
        self, classes: Sequence[Class], files: Sequence[File], table: File | None, scene: Scene, workspace: Workspace
    ) -> ReferenceLabels:
        """Read labels to measure a model against, numbered with the ids of its `classes`."""
        known = read_table(table) if table else []
        if not known and kind_of(files[0]) in RASTER_KINDS:  # the model tells what 0 and the colours mean
            known = [definition_of(entry) for entry in classes]
        reference = self.labels(files, scene, known, workspace)
        reference.check_on_scene()
        return reference.matched_to(classes)

    def _from_raster(self, file: File, scene: Scene, known: Sequence[ClassDefinition]) -> ReferenceLabels:
        with open_label_raster(file, scene.shape, scene.georeference, self.class_field) as raster:
            found = RasterClasses.find(raster, known)
            ids = number_classes(filter(None, found.classes))
            labels = found.draw([ids[entry] if entry else 0 for entry in found.classes])
        return ReferenceLabels(file.name, labels, {id_: entry for entry, id_ in ids.items()}, found.remarks)

    def _from_features(
        self, files: Sequence[File], scene: Scene, known: Sequence[ClassDefinition], workspace: Workspace
    ) -> ReferenceLabels:
        if files[0].part == STORED_REGIONS:
            layer, classes = read_stored(files[0], scene.shape)
        else:
            layer = read_layer(files, self.layer_name, workspace, ACCEPTED)
            classes = classes_of(layer, self.class_field, known)
        ids, definitions = numbered(classes)
        labels, coverage = burn(layer, ids, scene.shape, scene.georeference, self.coordinates_of(layer), workspace)
        return ReferenceLabels(
            layer.name,
            labels,
            definitions,
            coverage_remarks(layer, coverage),
            features=len(classes),
            outside=len(coverage.outside),
            covered=len(coverage.covered),
            is_points=coverage.is_points,
        )


def classes_of(layer: VectorLayer, field: str | None, known: Sequence[ClassDefinition]) -> dict[int, ClassDefinition]:
    """Return the class of each feature that has a geometry, by its index."""
    properties = {index: layer.properties[index] for index, geometry in enumerate(layer.wkb) if geometry}
    if not properties:
        raise BadInput(f"{layer.name} has no feature with a geometry. Draw some regions.")
    return feature_classes(layer.name, properties, field, known)


def numbered(classes: Mapping[int, ClassDefinition]) -> tuple[dict[int, int], dict[int, ClassDefinition]]:
    """Return the class id of each feature, and the class of each id."""
    ids = number_classes(classes.values())
    return {index: ids[entry] for index, entry in classes.items()}, {id_: entry for entry, id_ in ids.items()}


def coverage_remarks(layer: VectorLayer, coverage: Coverage) -> tuple[str, ...]:
    """Return a sentence for each reason why some features label no pixel."""
    reasons = {
        OUTSIDE: coverage.outside,
        "wholly under another, or too small to cover a pixel's centre": coverage.covered,
        "without a geometry": [index for index, geometry in enumerate(layer.wkb) if not geometry],
    }
    remarks = []
    for reason, indexes in reasons.items():
        if indexes:
            numbers = ", ".join(str(index + 1) for index in indexes[:5]) + (", ..." if len(indexes) > 5 else "")
            verb, noun = ("is", "feature") if len(indexes) == 1 else ("are", "features")
            share = f"{len(indexes):,} of the {len(layer.wkb):,} features"
            remarks.append(f"{share} of {layer.name} {verb} {reason} ({noun} {numbers}).")
    return tuple(remarks)
