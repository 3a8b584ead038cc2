"""PolSAR scenes to land-cover maps."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from pydantic import Field

from feedhorn.errors import BadInput
from feedhorn.formats.elements import Matrix
from feedhorn.formats.files import File, local_files
from feedhorn.formats.geotiff import write_geotiff
from feedhorn.formats.label_map import LabelMap
from feedhorn.formats.labels import read_labels
from feedhorn.formats.npy import write_npy
from feedhorn.formats.png import write_png
from feedhorn.formats.polsarpro import element_of
from feedhorn.formats.scene import Scene
from feedhorn.formats.scenes import open_scene
from feedhorn.formats.workspace import Workspace
from feedhorn.radar.accuracy import Confusion
from feedhorn.runtime.engine import Engine, Model
from feedhorn.tasks.base import ENCODINGS, FileReply, Operation, Options, Reply, Task
from feedhorn.tasks.polsar.classifier import Classifier
from feedhorn.tasks.polsar.legend import Legend, summarise

WRITERS = {"geotiff": write_geotiff, "png": write_png, "npy": write_npy}


class SceneOptions(Options):
    matrix: Matrix | None = Field(
        None, description="What unnamed bands hold, t3 unless given. It also chooses where a zip has a T3 and a C3."
    )
    width: int | None = Field(
        None, ge=1, description="The number of columns, for raw bands with neither a header nor config.txt."
    )

    def open(self, files: Sequence[File], workspace: Workspace) -> Scene:
        return open_scene(files, workspace, self.matrix, self.width)


class ClassifyOptions(SceneOptions):
    model: str = Field(description="The name of a PolSAR model; GET /v1/models lists them.")
    format: Literal["geotiff", "png", "npy", "json"] = Field("geotiff", description="The kind of reply.")


def classify(files: Sequence[File], options: ClassifyOptions, engine: Engine, workspace: Workspace) -> Reply:
    """Send a quad-pol scene in linear power: a PolSARpro T3 or C3 folder (zipped, or its files as parts),
    a multi-band GeoTIFF or a `.npy` array.

    The reply is a uint8 map of class ids on the scene's grid, with 0 for nodata, or in JSON each class's area.
    A model knows the sensor and the land cover that it was trained on, and gives every pixel one of its classes.
    """
    classifier = Classifier.of(engine.model(options.model, TASK.name))
    scene = options.open(files, workspace)
    label_map = LabelMap(classifier.classify(scene, workspace), classifier.classes, scene.georeference)
    if options.format == "json":
        return summarise(label_map, options.model)
    path = workspace.new_path(ENCODINGS[options.format].suffixes[0])
    WRITERS[options.format](label_map, path)
    return FileReply(path, options.format)


def evaluate(
    model: Model, data: Path, labels: Path | None, options: Mapping[str, str], workspace: Workspace
) -> Confusion:
    if labels is None:
        raise BadInput("A scene is evaluated against a label map: give --labels FILE.")
    scene = SceneOptions.parse(options).open(local_files([data]), workspace)
    return Classifier.of(model).compare(scene, read_labels(labels, scene.shape), workspace)


def group_inputs(paths: Sequence[Path]) -> list[list[Path]]:
    """Each path is a scene, unless they are the loose files of a PolSARpro folder."""
    return [list(paths)] if any(element_of(path.name) for path in paths) else [[path] for path in paths]


TASK: Task = Task(
    name="polsar",
    operations=(
        Operation("classify", "Map a PolSAR scene's land cover", ClassifyOptions, classify, (*WRITERS, "json"), Legend),
    ),
    evaluate=evaluate,
    group_inputs=group_inputs,
)
